"""List prices from the data bundled with genai-prices, which is loaded on first use.

Its own matching accepts `claude-sonnet-4-5-foo` as `claude-sonnet-4-5`. Here a name must also be one that
the entry spells out, apart from a path and the marks of a release.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from turnmeter.pricing.names import listed_forms, releases
from turnmeter.pricing.providers import catalog_provider
from turnmeter.pricing.rates import Rates, Tariff

if TYPE_CHECKING:
    from genai_prices.types import MatchLogic, ModelInfo, ModelPrice, Provider

CURRENCY = "USD"

_KINDS = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
_ROUTERS = ("", "litellm")  # They bill nothing themselves, so the model's path or maker says who does.
_RESELLERS = ("openrouter", "openai")  # The second, because its client is how most gateways are called.
_OWN_PATHS = ("accounts", "@cf", "models")  # Any other names a host that the catalog lacks, like `ollama/`.


class Listing(NamedTuple):
    """A model's tariffs over time. The last one in force applies, or else the first."""

    first: Tariff | None
    later: tuple[tuple[Callable[[datetime], bool] | None, Tariff | None], ...] = ()
    assumed: bool = False  # It is the price of another release of the model, or of another seller.

    def at(self, time: float) -> Tariff | None:
        if self.later:
            moment = datetime.fromtimestamp(time, UTC)
            for in_force, tariff in reversed(self.later):
                if in_force is None or in_force(moment):
                    return tariff
        return self.first


def find_listing(provider: str, model: str, exchange_rate: Decimal) -> Listing | None:
    """Names are in lower case. `exchange_rate` is what a dollar is worth."""
    for seller, name, assumed in _sellers(catalog_provider(provider), model):
        for release in releases(name):
            if entry := _entry(seller, release):
                return _listing(entry, exchange_rate, assumed or release != name)
    return None


def maker(model: str) -> str:
    """The provider whose own model this is, or an empty string."""
    makers = (p.id for p in _providers().values() if p.model_match and p.model_match.is_match(model))
    return next(makers, "")


def _sellers(provider: str, model: str, assumed: bool = False) -> Iterator[tuple[str, str, bool]]:
    if provider in _providers():
        yield provider, model, assumed
    head, slash, rest = model.partition("/")
    upstream = catalog_provider(head) if slash else None
    if upstream in _providers() or (upstream and upstream in _ROUTERS):
        if upstream == provider or provider in _ROUTERS:
            yield from _sellers(upstream, rest, assumed)
        elif provider in _RESELLERS:
            yield from _sellers(upstream, rest, assumed=True)
    elif head == "models" and provider == "google":
        yield provider, rest, assumed
    elif provider in _ROUTERS and (not slash or head in _OWN_PATHS) and (own := maker(model)):
        yield from _sellers(own, model, assumed)


def _entry(provider: str, model: str) -> "ModelInfo | None":
    for source in (provider, *(_providers()[provider].fallback_model_providers or ())):
        index = _index(source)
        for form in listed_forms(model):
            for entry in index.get(form, ()):
                if entry.is_match(model):
                    return entry
    return None


@cache
def _providers() -> "dict[str, Provider]":
    from genai_prices.data import providers

    return {provider.id: provider for provider in providers}


@cache
def _index(provider: str) -> "dict[str, list[ModelInfo]]":
    index = defaultdict(list)
    for entry in _providers()[provider].models:
        for name in {entry.id, *_spellings(entry.match)}:
            index[name.lower().lstrip("/").rstrip("-@:")].append(entry)
    return dict(index)


def _spellings(rule: "MatchLogic") -> Iterator[str]:
    for kind, value in vars(rule).items():
        if isinstance(value, list):
            for clause in value:
                yield from _spellings(clause)
        elif kind != "regex":
            yield value


def _listing(entry: "ModelInfo", exchange_rate: Decimal, assumed: bool) -> Listing:
    if not isinstance(entry.prices, list):
        return Listing(_tariff(entry.prices, exchange_rate), assumed=assumed)
    periods = [
        (period.constraint.active if period.constraint else None, _tariff(period.prices, exchange_rate))
        for period in entry.prices
    ]
    return Listing(periods[0][1], tuple(periods[1:]), assumed)


def _tariff(price: "ModelPrice", exchange_rate: Decimal) -> Tariff | None:
    listed = {kind: rate for kind in _KINDS if (rate := getattr(price, f"{kind}_mtok")) is not None}
    if "input" not in listed:
        return None
    if isinstance(price.requests_kcount, Decimal):
        listed["request"] = price.requests_kcount * 1000

    def above(tokens: int) -> Rates:
        amounts = {}
        for kind, rate in listed.items():
            if not isinstance(rate, Decimal):
                rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= tokens)][-1]
            amounts[kind] = rate
        return Rates.per_million(amounts, exchange_rate)

    base = above(-1)
    if not any(base):  # The catalog also writes zero where it has no figure.
        return None
    starts = {tier.start for rate in listed.values() if not isinstance(rate, Decimal) for tier in rate.tiers}
    return Tariff(base, tuple((start, above(start)) for start in sorted(starts)))
