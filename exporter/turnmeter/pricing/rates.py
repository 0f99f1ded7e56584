"""Prices as integers, so that a cost is exact and quick to work out."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, Self

from turnmeter.model.usage import Usage

_SCALE = 10**15  # Rates are this many times finer than the ledger's billionths.
_PER_MILLION = 10**9 * _SCALE // 10**6


class Rates(NamedTuple):
    """What one token of each kind costs, in a unit of their own: use `cost` to get money."""

    input: int
    cache_read: int
    cache_write: int
    cache_write_1h: int
    output: int | None
    request: int = 0

    @classmethod
    def per_million(cls, amounts: Mapping[str, Decimal | None], exchange_rate: Decimal = Decimal(1)) -> Self:
        """From amounts keyed like the fields. A missing cache price is that of the wider kind of input."""
        factor = Fraction(exchange_rate) * _PER_MILLION
        rates = {kind: round(Fraction(rate) * factor) for kind, rate in amounts.items() if rate is not None}
        plain = rates["input"]
        write = rates.get("cache_write", plain)
        return cls(
            plain,
            rates.get("cache_read", plain),
            write,
            rates.get("cache_write_1h", write),
            rates.get("output"),
            rates.get("request", 0),
        )

    def weigh(self, usage: Usage) -> int:
        """The unrounded cost, in the rates' own unit."""
        requests, sent, read, written, written_1h, output, _ = usage
        return (
            (sent - read - written) * self.input
            + read * self.cache_read
            + (written - written_1h) * self.cache_write
            + written_1h * self.cache_write_1h
            + output * (self.output or 0)
            + requests * self.request
        )

    def cost(self, usage: Usage) -> int | None:
        """Billionths, or None if there is output and no price for it."""
        if self.output is None and usage.output_tokens:
            return None
        return (self.weigh(usage) + _SCALE // 2) // _SCALE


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
