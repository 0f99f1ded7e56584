"""The tariff of one model in one service tier and region, from `prices`, the catalog and the premiums."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from turnmeter.config.prices import Price
from turnmeter.model.assumptions import Assumption
from turnmeter.model.usage import Origin, Usage
from turnmeter.pricing.catalog import Listing
from turnmeter.pricing.premiums import REGIONS, SELLERS_FEES, SERVICE_TIERS, find_premium
from turnmeter.pricing.rates import PriceList, Tariff, Units
from turnmeter.pricing.units import UNITS

_STANDARD_TIERS = ("", "standard", "default", "auto", "on_demand", "standard_only")
_SAME_TIER = {"fast": "priority", "priority": "fast"}  # OpenAI's two names.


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
