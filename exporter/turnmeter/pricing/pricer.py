"""Puts a cost on a reading: the source's own figure, then `prices`, then the catalog."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from turnmeter.config.prices import Price
from turnmeter.config.settings import CoreSettings
from turnmeter.model.money import to_billionths
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Charge, Money, Origin, Reading
from turnmeter.pricing import catalog
from turnmeter.pricing.catalog import Listing
from turnmeter.pricing.names import setting_keys
from turnmeter.pricing.providers import catalog_provider
from turnmeter.pricing.rates import Rates, Tariff

_REMEMBERED_MODELS = 2048
_MAX_COST = 10**24  # In any currency, a charge of more comes from a mistyped price.
_NO_PRICE = Listing(None), Origin.UNPRICED


class Pricer:
    def __init__(self, settings: CoreSettings) -> None:
        self._currency = settings.currency
        self._exchange_rates = {**settings.exchange_rates, settings.currency: Decimal(1)}
        self._providers = {name.lower(): known.lower() for name, known in settings.providers.items()}
        self._prices = {key.lower(): _tariff(price) for key, price in settings.prices.items()}
        self._find = lru_cache(_REMEMBERED_MODELS)(self._search)

    def charge(self, reading: Reading, time: float) -> Charge:
        cost, origin, estimated = self._cost(reading, time) or (None, Origin.UNPRICED, False)
        return Charge(
            provider=reading.provider,
            model=reading.model,
            usage=reading.usage,
            cost=cost,
            origin=origin,
            estimated=estimated or reading.estimated,
            service_tier=reading.service_tier,
            request_id=reading.request_id,
        )

    def _cost(self, reading: Reading, time: float) -> tuple[int, Origin, bool] | None:
        """The cost, where it came from, and whether it rests on an assumption."""
        usage, reported = reading.usage, reading.reported
        # A reading of no tokens and no money has no cost, or an unknown total would look like zero.
        if not usage.tokens and not (reported and reported.amount):
            return None
        if reported and (cost := self._reported_cost(reading, reported)) is not None:
            return cost, Origin.REPORTED, False
        listing, origin = self._find(reading.provider, reading.model)
        if usage.tokens and (tariff := listing.at(time)):
            cost = tariff.rates(usage.input_tokens, usage.requests).cost(usage)
            if cost is not None and cost < _MAX_COST:
                return cost, origin, listing.assumed or tariff.is_uncertain(usage)
        return None

    def rates(self, provider: str, model: str, time: float, prompt_tokens: int = 0) -> Rates | None:
        """The rates of one request of that size, or None if the model is unpriced."""
        tariff = self._find(provider, model)[0].at(time)
        return tariff.rates(prompt_tokens) if tariff else None

    def setting_keys(self, provider: str, model: str) -> Iterator[str]:
        """The lower-case keys under which a per-model setting applies to this model, best first."""
        provider, model = provider.lower(), model.lower()
        known = self._providers.get(provider, provider)
        spellings = [provider, known, known.removesuffix("-streaming"), catalog_provider(known)]
        yield from setting_keys(spellings, model)
        if not provider:
            yield from setting_keys([catalog.maker(model)], model)

    def _reported_cost(self, reading: Reading, reported: Money) -> int | None:
        currency = reported.currency.upper()
        if currency not in self._exchange_rates:
            return None
        if currency != self._currency and self._find(reading.provider, reading.model)[1] is Origin.PRICES:
            return None
        cost = to_billionths(reported.amount * self._exchange_rates[currency])
        return cost if cost < _MAX_COST else None

    def _search(self, provider: str, model: str) -> tuple[Listing, Origin]:
        if provider == TOOL_PROVIDER or model == UNKNOWN:
            return _NO_PRICE
        for key in self.setting_keys(provider, model) if self._prices else ():
            if key in self._prices:
                return Listing(self._prices[key]), Origin.PRICES
        if dollar := self._exchange_rates.get(catalog.CURRENCY):
            provider = self._providers.get(provider.lower(), provider.lower())
            if listing := catalog.find_listing(provider, model.lower(), dollar):
                return listing, Origin.CATALOG
        return _NO_PRICE


def _tariff(price: Price) -> Tariff:
    base = price.model_dump(exclude={"tiers"})
    tiers = (
        (tier.above, Rates.per_million(base | tier.model_dump(exclude={"above"}, exclude_none=True)))
        for tier in sorted(price.tiers, key=lambda tier: tier.above)
    )
    return Tariff(Rates.per_million(base), tuple(tiers))
