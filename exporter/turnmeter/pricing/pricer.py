"""Puts a cost on usage: the source's own figure, then `prices`, then the catalog."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property, lru_cache

from turnmeter.config.settings import CoreSettings, Price
from turnmeter.model.money import to_billionths
from turnmeter.model.times import quarter_hour_of
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Assumption, Charge, ModelUsage, Money, Origin
from turnmeter.pricing.catalog import CURRENCY, Catalog, open_catalog
from turnmeter.pricing.names import catalog_provider, setting_keys, without_resource_path
from turnmeter.pricing.offers import Offer, Seller, Terms
from turnmeter.pricing.rates import Rates

_REMEMBERED = 2048
_MAX_COST = 10**24  # In any currency, a charge of more comes from a mistyped price.


class Pricer:
    def __init__(self, settings: CoreSettings) -> None:
        self._currency = settings.currency
        self._exchange_rates = {**settings.exchange_rates, settings.currency: Decimal(1)}
        self._providers = {name.lower(): known.lower() for name, known in settings.providers.items()}
        self._prices = {key.lower(): price for key, price in settings.prices.items()}
        # A bad file must stop the start. The bundled data is large, so it is loaded only once it is needed.
        self._own_catalog = open_catalog(settings.price_catalog) if settings.price_catalog else None
        self._seller = lru_cache(_REMEMBERED)(self._find_seller)
        self._offer = lru_cache(_REMEMBERED)(self._make_offer)

    @cached_property
    def catalog(self) -> Catalog:
        return self._own_catalog or open_catalog(None)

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
        yield from setting_keys(self._spellings(provider), model)
        if not provider:
            yield from setting_keys([self.catalog.maker(model)], model)

    def _spellings(self, provider: str) -> list[str]:
        known = self._providers.get(provider, provider)
        return [provider, known, known.removesuffix("-streaming"), catalog_provider(known)]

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
        return self._seller(provider, model).offer(Terms(service_tier=tier, region=region, time=time))

    def _find_seller(self, provider: str, model: str) -> Seller:
        if provider == TOOL_PROVIDER:
            return Seller()
        provider, model = provider.lower(), model.lower()
        name = without_resource_path(self._providers.get(provider, provider), model)
        keys = [*self.setting_keys(provider, model)] if self._prices else []
        wide = [f"{spelling}:*" for spelling in self._spellings(provider)]
        seller = Seller(self._entries([*keys, *wide]), region=name.region)
        dollar = self._exchange_rates.get(CURRENCY)
        if (
            seller.stated
            or model == UNKNOWN
            or not dollar
            or not (listing := self.catalog.find(name.provider, name.model))
        ):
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
