"""Price lists, and the integer rates that make a cost exact and quick to work out."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, Self

from turnmeter.model.usage import Usage

MODALITIES = ("audio", "image", "video")
_SCALE = 10**15  # Rates are this many times finer than the ledger's billionths.
_PER_MILLION = 10**9 * _SCALE // 10**6
_PER_THOUSAND = 1000 * _PER_MILLION
Amounts = Mapping[str, Decimal]  # By the name of each rate: per million tokens, or per thousand of a fee.
Units = tuple[tuple[str, int], ...]


class Unit(NamedTuple):
    rate: str
    replaces: str = ""  # The plain rate that has already counted these tokens. Empty for a fee.
    needs_rate: bool = True  # Otherwise providers bill it at the plain rate, unless they list another.


UNITS = {
    # Each count of input leaves out what was read from the cache.
    **{f"input_{kind}_tokens": Unit(f"input_{kind}", "input", kind == "audio") for kind in MODALITIES},
    **{
        f"cache_{kind}_read_tokens": Unit(f"cache_{kind}_read", "cache_read", kind == "audio")
        for kind in MODALITIES
    },
    **{f"output_{kind}_tokens": Unit(f"output_{kind}", "output") for kind in MODALITIES},
    "cache_write_12h_tokens": Unit("cache_write_12h", "cache_write"),
    "output_citation_tokens": Unit("output_citation"),
    **{fee: Unit(fee) for fee in ("web_searches", "social_searches", "storage_searches", "code_executions")},
}
FEES = frozenset({"requests", *(name for name in UNITS if not name.endswith("_tokens"))})  # Per thousand.


class Rates(NamedTuple):
    """What one token of each kind costs, in a unit of their own: use `cost` to get money."""

    input: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    output: int | None
    request: int = 0
    reasoning: int = 0  # What a token of reasoning costs above other output.
    units: Mapping[str, int] = {}  # What one of each of `UNITS` adds to the cost.

    @classmethod
    def of(cls, amounts: Amounts, factor: Decimal) -> Self:
        """A missing cache price is that of the wider kind of input."""
        rates = {
            name: round(
                Fraction(amount) * Fraction(factor) * (_PER_THOUSAND if name in FEES else _PER_MILLION)
            )
            for name, amount in amounts.items()
        }
        plain, output = rates["input"], rates.get("output")
        read, write = rates.setdefault("cache_read", plain), rates.setdefault("cache_write", plain)
        return cls(
            input=plain,
            cache_read=read,
            cache_write=write,
            cache_write_1h=rates.get("cache_write_1h", write),
            output=output,
            request=rates.get("requests", 0),
            reasoning=rates.get("output_reasoning", output or 0) - (output or 0),
            units={
                name: rates[unit.rate] - rates.get(unit.replaces, 0)
                for name, unit in UNITS.items()
                if unit.rate in rates
            },
        )

    def weigh(self, usage: Usage, units: Units = ()) -> int:
        """The unrounded cost, in the rates' own unit."""
        requests, sent, read, written, written_1h, output, reasoning = usage
        return (
            (sent - read - written) * self.input
            + read * self.cache_read
            + (written - written_1h) * self.cache_write
            + written_1h * self.cache_write_1h
            + output * (self.output or 0)
            + reasoning * self.reasoning
            + requests * self.request
            + (sum(count * self.units.get(name, 0) for name, count in units) if units else 0)
        )

    def cost(self, usage: Usage, units: Units = ()) -> int | None:
        """Billionths, or None if there is output and no price for it."""
        if self.output is None and usage.output_tokens:
            return None
        return (self.weigh(usage, units) + _SCALE // 2) // _SCALE


class Tariff(NamedTuple):
    """A model's rates, and those of requests with more input than each threshold, in rising order."""

    base: Rates
    tiers: tuple[tuple[int, Rates], ...] = ()

    def rates(self, input_tokens: int, requests: int = 1) -> Rates:
        """By the mean request. Of an unknown number of requests, none is known to reach a tier."""
        if requests:
            for above, rates in reversed(self.tiers):
                if input_tokens > above * requests:
                    return rates
        return self.base

    def is_uncertain(self, usage: Usage) -> bool:
        """Whether the requests in a sum could have fallen into different tiers."""
        return bool(self.tiers) and usage.requests != 1 and usage.input_tokens > self.tiers[0][0]


class PriceList(NamedTuple):
    """A tariff as people write it. The amounts of a tier are complete."""

    base: Amounts
    tiers: tuple[tuple[int, Amounts], ...] = ()

    def times(self, factor: Decimal) -> "PriceList":
        """Service tiers and regions change what tokens cost, and leave fees alone."""

        def scaled(amounts: Amounts) -> Amounts:
            return {name: amount * (1 if name in FEES else factor) for name, amount in amounts.items()}

        return PriceList(scaled(self.base), tuple((above, scaled(each)) for above, each in self.tiers))

    def converted(self, exchange_rate: Decimal) -> "PriceList":
        fees = {name: amount * exchange_rate for name, amount in self.base.items() if name in FEES}
        return self.times(exchange_rate).with_amounts(fees)

    def with_amounts(self, amounts: Amounts) -> "PriceList":
        tiers = tuple((above, {**each, **amounts}) for above, each in self.tiers)
        return PriceList({**self.base, **amounts}, tiers)

    def tariff(self, factor: Decimal) -> Tariff:
        tiers = tuple((above, Rates.of(amounts, factor)) for above, amounts in self.tiers)
        return Tariff(Rates.of(self.base, factor), tiers)
