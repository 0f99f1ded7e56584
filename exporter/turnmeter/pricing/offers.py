"""The tariff of one model in one service tier and region, from `prices`, the catalog and the premiums."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from turnmeter.config.settings import Price
from turnmeter.model.usage import Assumption, Origin, Usage
from turnmeter.pricing.catalog import Listing
from turnmeter.pricing.rates import UNITS, Amounts, PriceList, Tariff, Units

ANY = ".+"
_CLAUDE_FROM_4_5 = r"claude-[a-z]+-(4-[5-9]|[5-9]).*"
_ANTHROPIC = "https://platform.claude.com/docs/en/about-claude/pricing"
_OPENAI = "https://developers.openai.com/api/docs/pricing"
_RESIDENCY = "https://developers.openai.com/api/docs/guides/data-residency"
_GEMINI = "https://ai.google.dev/gemini-api/docs/pricing"
_VERTEX = "https://cloud.google.com/vertex-ai/generative-ai/pricing"
_BEDROCK = "https://aws.amazon.com/bedrock/pricing/"
_AZURE = "https://azure.microsoft.com/en-us/pricing/details/azure-openai/"
_XAI = "https://docs.x.ai/developers/pricing"
_STANDARD_TIERS = ("", "standard", "default", "auto", "on_demand", "standard_only")
_SAME_TIER = {"fast": "priority", "priority": "fast"}  # OpenAI's two names.


class Premium(NamedTuple):
    """A factor on the rates of tokens. The first rule that fits applies."""

    seller: str
    applies_to: str  # A pattern for the service tier or the region.
    models: str  # A pattern for the model's id in the catalog.
    factor: str
    source: str
    exact: bool = True  # Otherwise it is the usual factor, and some models differ.
    since: float = 0


SERVICE_TIERS = (
    Premium("anthropic", "batch", ANY, "0.5", _ANTHROPIC),
    Premium("openai", "batch|flex", ANY, "0.5", _OPENAI, exact=False),
    Premium("azure", "batch", ANY, "0.5", _AZURE, exact=False),
    Premium("google", "batch|flex", ANY, "0.5", _GEMINI, exact=False),
    Premium("google", "priority", "gemini.+", "1.8", _GEMINI, exact=False),
    Premium("aws", "batch|flex", ANY, "0.5", _BEDROCK),
    Premium("aws", "priority", ANY, "1.75", _BEDROCK),
    Premium("x-ai", "priority", ANY, "2", _XAI),
)
_JULY_2026 = datetime(2026, 7, 1, tzinfo=UTC).timestamp()
REGIONS = (
    Premium("anthropic", "us", ANY, "1.1", _ANTHROPIC),
    Premium("azure", "us", "claude.+", "1.1", _ANTHROPIC),
    Premium("google", ANY, _CLAUDE_FROM_4_5, "1.1", _ANTHROPIC),
    Premium("google", ANY, r"gemini-[3-9](?!.*preview).*", "1.1", _VERTEX, since=_JULY_2026),
    Premium("google", ANY, ANY, "1", _VERTEX),
    Premium("aws", ANY, ANY, "1", _BEDROCK),  # The inference profile in the model's name sets the price.
    # The premium is for models that were released from 5 March 2026 on.
    Premium("openai", ANY, r"gpt-(5\.[4-9]|[6-9]).*", "1.1", _RESIDENCY),
    Premium("openai", ANY, r"(gpt-[345]|o[134]|text-embedding-3).*", "1", _RESIDENCY),
    Premium("x-ai", "us", ANY, "1.1", _XAI),
)
# Per thousand. The sources are the sellers' pages above.
SELLERS_FEES: dict[str, Amounts] = {
    "x-ai": {"web_searches": Decimal(5), "code_executions": Decimal(5), "storage_searches": Decimal("2.5")},
}


def find_premium(rules: Iterable[Premium], seller: str, name: str, model: str, time: float) -> Premium | None:
    for rule in rules:
        fits = re.fullmatch(rule.applies_to, name) and re.fullmatch(rule.models, model)
        if rule.seller == seller and fits and time >= rule.since:
            return rule
    return None


class Offer(NamedTuple):
    tariff: Tariff
    origin: Origin
    assumptions: tuple[str, ...]
    plain_units: frozenset[str]  # Those that are known to cost what other tokens do.
    lacks_hourly_rate: bool = False

    def assumptions_for(self, usage: Usage, units: Units) -> tuple[str, ...]:
        found = self.assumptions
        if self.tariff.is_uncertain(usage):
            found += (Assumption.MEAN,)
        if usage.cache_write_1h_tokens and self.lacks_hourly_rate:
            found += (Assumption.UNIT.about("cache_write_1h"),)
        for name, _ in units:
            if name not in self.tariff.base.units and name not in self.plain_units:
                found += (Assumption.UNIT.about(UNITS[name].rate if name in UNITS else name),)
        return found


class Terms(NamedTuple):
    service_tier: str
    region: str
    time: float


class Seller(NamedTuple):
    """All that is known of one model's price."""

    entries: Sequence[Price] = ()  # Those of `prices` that apply, the most specific first.
    listing: Listing | None = None  # None if an entry has rates of its own.
    exchange_rate: Decimal = Decimal(1)  # What a dollar of the catalog is worth.
    region: str = ""  # The one in the model's name.

    @property
    def stated(self) -> Price | None:
        return next((entry for entry in self.entries if entry.input is not None), None)

    def offer(self, terms: Terms) -> Offer | None:
        if (prices := self._standard(terms.time)) is None:
            return None
        assumptions = list(self.listing.assumptions if self.listing else ())
        if terms.service_tier not in _STANDARD_TIERS:
            prices, sure = self._in_tier(prices, terms)
            assumptions += [] if sure else [Assumption.TIER.about(terms.service_tier)]
        usual = next((entry.region for entry in self.entries if entry.region), "")
        if (region := terms.region or self.region or usual) not in ("", "global"):
            factor = self._regional_factor(region, terms.time)
            prices = prices.times(factor or Decimal(1))
            assumptions += [] if factor else [Assumption.REGION.about(region)]
        for entry in reversed(self.entries):
            prices = prices.with_amounts(entry.fees.model_dump(exclude_none=True))
        discount = next((entry.discount for entry in self.entries if entry.discount), Decimal(0))
        # The catalog lists a rate for audio wherever Google has one.
        any_input = self.listing is not None and self.listing.seller == "google"
        return Offer(
            tariff=prices.tariff(1 - discount / 100),
            origin=Origin.PRICES if self.stated else Origin.CATALOG,
            assumptions=tuple(map(str, assumptions)),
            plain_units=frozenset(
                name
                for name, unit in UNITS.items()
                if not unit.needs_rate or (any_input and unit.replaces in ("input", "cache_read"))
            ),
            lacks_hourly_rate=self.listing is not None and "cache_write_1h" not in prices.base,
        )

    def _standard(self, time: float) -> PriceList | None:
        if stated := self.stated:
            base = stated.amounts()
            tiers = sorted(stated.tiers, key=lambda tier: tier.above)
            return PriceList(base, tuple((tier.above, base | tier.amounts()) for tier in tiers))
        return self._converted(self.listing.standard(time)) if self.listing else None

    def _converted(self, listed: PriceList | None) -> PriceList | None:
        if listed is None or self.listing is None:
            return None
        fees = SELLERS_FEES.get(self.listing.seller, {})
        lacking = {name: amount for name, amount in fees.items() if name not in listed.base}
        return listed.with_amounts(lacking).converted(self.exchange_rate)

    def _in_tier(self, standard: PriceList, terms: Terms) -> tuple[PriceList, bool]:
        """The nearest prices that are known, and whether they are sure."""
        tier, listing = terms.service_tier, self.listing
        is_openai = listing is not None and listing.seller == "openai"
        names = [tier, _SAME_TIER[tier]] if is_openai and tier in _SAME_TIER else [tier]
        for entry in self.entries:
            for stated in filter(None, map(entry.service_tiers.get, names)):
                return standard.times(stated.factor).with_amounts(stated.amounts()), True
        if listing is None:
            return standard, False
        for name in names:
            if listed := self._converted(listing.of_tier(name, terms.time)):
                return listed, True
        rule = find_premium(SERVICE_TIERS, listing.seller, tier, listing.entry.id, terms.time)
        later = self._converted(listing.of_tier(tier, terms.time, or_later=True))
        if rule and (rule.exact or not later):
            return standard.times(Decimal(rule.factor)), rule.exact
        return later or standard, False

    def _regional_factor(self, region: str, time: float) -> Decimal | None:
        for entry in self.entries:
            if region in entry.regions:
                return entry.regions[region]
        listing = self.listing
        rule = listing and find_premium(REGIONS, listing.seller, region, listing.entry.id, time)
        return Decimal(rule.factor) if rule else None
