"""Puts a cost on usage: the source's own figure, then `prices`, then the catalog."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from turnmeter.config.settings import CoreSettings, Price
from turnmeter.model.money import to_billionths
from turnmeter.model.times import quarter_hour_of
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Assumption, Charge, ModelUsage, Money, Origin, Usage
from turnmeter.pricing import catalog
from turnmeter.pricing.rates import UNITS, Amounts, PriceList, Rates, Tariff, Units

# --- The tariff of one model in one service tier and region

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


class Seller(NamedTuple):
    """All that is known of one model's price."""

    entries: Sequence[Price] = ()  # Those of `prices` that apply, the most specific first.
    listing: catalog.Listing | None = None  # None if an entry has rates of its own.
    exchange_rate: Decimal = Decimal(1)  # What a dollar of the catalog is worth.
    region: str = ""  # The one in the model's name.

    @property
    def stated(self) -> Price | None:
        return next((entry for entry in self.entries if entry.input is not None), None)

    def offer(self, tier: str, region: str, time: float) -> Offer | None:
        if (prices := self._standard(time)) is None:
            return None
        assumptions = list(self.listing.assumptions if self.listing else ())
        if tier not in _STANDARD_TIERS:
            prices, sure = self._in_tier(prices, tier, time)
            assumptions += [] if sure else [Assumption.TIER.about(tier)]
        usual = next((entry.region for entry in self.entries if entry.region), "")
        if (region := region or self.region or usual) not in ("", "global"):
            factor = self._regional_factor(region, time)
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

    def _in_tier(self, standard: PriceList, tier: str, time: float) -> tuple[PriceList, bool]:
        """The nearest prices that are known, and whether they are sure."""
        listing = self.listing
        is_openai = listing is not None and listing.seller == "openai"
        names = [tier, _SAME_TIER[tier]] if is_openai and tier in _SAME_TIER else [tier]
        for entry in self.entries:
            for stated in filter(None, map(entry.service_tiers.get, names)):
                return standard.times(stated.factor).with_amounts(stated.amounts()), True
        if listing is None:
            return standard, False
        for name in names:
            if listed := self._converted(listing.of_tier(name, time)):
                return listed, True
        rule = find_premium(SERVICE_TIERS, listing.seller, tier, listing.entry.id, time)
        later = self._converted(listing.of_tier(tier, time, or_later=True))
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


# --- The cost of a charge

_REMEMBERED = 2048
_MAX_COST = 10**24  # In any currency, a charge of more comes from a mistyped price.


class Pricer:
    def __init__(self, settings: CoreSettings) -> None:
        self._currency = settings.currency
        self._exchange_rates = {**settings.exchange_rates, settings.currency: Decimal(1)}
        self._providers = {name.lower(): known.lower() for name, known in settings.providers.items()}
        self._prices = {key.lower(): price for key, price in settings.prices.items()}
        # A bad file must stop the start. The bundled data is large, so it is loaded only once it is needed.
        self._own_catalog = catalog.open_catalog(settings.price_catalog) if settings.price_catalog else None
        self._seller = lru_cache(_REMEMBERED)(self._find_seller)
        self._offer = lru_cache(_REMEMBERED)(self._make_offer)

    @cached_property
    def catalog(self) -> catalog.Catalog:
        return self._own_catalog or catalog.open_catalog(None)

    def charge(self, used: ModelUsage, time: float) -> Charge:
        cost, origin, assumptions = self._cost(used, time)
        return Charge(
            provider=used.provider,
            model=used.model,
            usage=used.usage,
            cost=cost,
            origin=origin,
            assumptions=assumptions,
            service_tier=used.service_tier,
            request_id=used.request_id,
            extras=used.extras,
        )

    def rates(self, used: ModelUsage | Charge, time: float) -> Rates | None:
        """The rates that such usage is priced at, or None if its model has none."""
        offer = self._offer_for(used, time)
        return offer.tariff.rates(used.usage.input_tokens, used.usage.requests) if offer else None

    def setting_keys(self, provider: str, model: str) -> Iterator[str]:
        """The lower-case keys under which a per-model setting applies to this model, best first."""
        provider, model = provider.lower(), model.lower()
        yield from catalog.setting_keys(self._spellings(provider), model)
        if not provider:
            yield from catalog.setting_keys([self.catalog.maker(model)], model)

    def biller(self, provider: str, model: str) -> str:
        """Whose invoice has this usage, by its id in the catalog."""
        known, model = self._spellings(provider.lower())[-1], model.lower()
        if known not in catalog.ROUTERS:
            return known
        head, slash, _ = model.partition("/")
        return catalog.catalog_provider(head) if slash else self.catalog.maker(model)

    def _spellings(self, provider: str) -> list[str]:
        known = self._providers.get(provider, provider)
        return [provider, known, known.removesuffix("-streaming"), catalog.catalog_provider(known)]

    def _cost(self, used: ModelUsage, time: float) -> tuple[int | None, Origin, tuple[str, ...]]:
        """The cost, where it came from, and what it rests on."""
        usage, reported, extras = used.usage, used.reported, used.extras
        # Usage of no tokens and no money has no cost, or an unknown total would look like zero.
        if not (usage.tokens or extras.units or (reported and reported.amount)):
            return None, Origin.UNPRICED, ()
        if reported and (cost := self._reported_cost(used, reported)) is not None:
            return cost, Origin.REPORTED, ()
        if (usage.tokens or extras.units) and (offer := self._offer_for(used, time)):
            rates, assumed = offer.tariff.rates(usage.input_tokens, usage.requests), extras.assumptions
            if assumed and rates.cache_write == rates.input:
                assumed = tuple(code for code in assumed if code != Assumption.CACHE_WRITE)
            if (cost := rates.cost(usage, extras.units)) is not None and cost < _MAX_COST:
                return cost, offer.origin, assumed + offer.assumptions_for(usage, extras.units)
        return None, Origin.UNPRICED, extras.assumptions

    def _reported_cost(self, used: ModelUsage, reported: Money) -> int | None:
        currency = reported.currency.upper()
        if currency not in self._exchange_rates:
            return None
        if currency != self._currency and self._seller(used.provider, used.model).stated:
            return None
        cost = to_billionths(reported.amount * self._exchange_rates[currency])
        return cost if cost < _MAX_COST else None

    def _offer_for(self, used: ModelUsage | Charge, time: float) -> Offer | None:
        """List prices change at midnight or, for off-peak rates, on the half hour."""
        return self._offer(
            used.provider, used.model, used.service_tier, used.extras.region, quarter_hour_of(time)
        )

    def _make_offer(self, provider: str, model: str, tier: str, region: str, time: int) -> Offer | None:
        return self._seller(provider, model).offer(tier, region, time)

    def _find_seller(self, provider: str, model: str) -> Seller:
        if provider == TOOL_PROVIDER:
            return Seller()
        provider, model = provider.lower(), model.lower()
        name = catalog.without_resource_path(self._providers.get(provider, provider), model)
        keys = [*self.setting_keys(provider, model)] if self._prices else []
        wide = [f"{spelling}:*" for spelling in self._spellings(provider)]
        seller = Seller(self._entries([*keys, *wide]), region=name.region)
        dollar = self._exchange_rates.get(catalog.CURRENCY)
        if seller.stated or model == UNKNOWN or not dollar:
            return seller
        if not (listing := self.catalog.find(name.provider, name.model)):
            return seller
        seller = seller._replace(entries=self._entries([*keys, *wide, f"{listing.seller}:*"]))
        return seller if seller.stated else seller._replace(listing=listing, exchange_rate=dollar)

    def _entries(self, keys: list[str]) -> list[Price]:
        """A model's own rates are final, so no wider entry adjusts them."""
        entries = []
        for key in dict.fromkeys(keys):
            if key in self._prices:
                entries.append(self._prices[key])
                if entries[-1].input is not None:
                    break
        return entries
