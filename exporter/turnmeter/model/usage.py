"""What a model used, and what that cost."""

import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from turnmeter.model.wording import named

TOOL_PROVIDER = "tool"  # A charge that a tool declared. Its model is the tool's own category.
UNKNOWN = "unknown"  # The model or agent, where the source names none.
# Larger figures are bad records. The first keeps sums of tokens far inside the ledger's 64-bit columns.
MAX_TOKENS = 10**11
MAX_DOLLARS = 10**6
MAX_AMOUNT = 10**12  # In another currency, which may be worth a millionth as much.
MAX_NAME_LENGTH = 256
_EMBEDDERS = re.compile(r"embed|minilm|(^|[/:.])(bge|e5|gte|voyage)-", re.IGNORECASE)
_Sums = TypeVar("_Sums", bound=Sequence[int])


class Assumption(StrEnum):
    # A source makes these.
    FIELD = "field"
    USAGE = "usage"
    DECLINED = "declined"
    CACHE = "cache"
    CACHE_WRITE = "cache_write"  # The pricer drops it where a write costs no more than other input.
    DROPPED = "dropped"
    PARTS = "parts"
    # The pricer makes these.
    TIER = "tier"
    REGION = "region"
    UNIT = "unit"
    RELEASE = "release"
    SELLER = "seller"
    MEAN = "mean"

    def about(self, name: str) -> str:
        return f"{self}:{name}"


_TEXTS: dict[str, str] = {
    Assumption.FIELD: "the usage has a count in {name} that Turnmeter does not understand",
    Assumption.USAGE: "the provider gave no count for some of the usage",
    Assumption.DECLINED: "an attempt was declined before any output, which is billed only in some cases",
    Assumption.CACHE: "the span has no cache counts, so all input is priced as uncached",
    Assumption.CACHE_WRITE: "the span has no count of cache writes, which cost more than other input",
    Assumption.DROPPED: "the span has dropped attributes, which may have held counts",
    Assumption.PARTS: "the span's counts do not add up, so its totals were worked out from their parts",
    Assumption.TIER: "no sure price is known for the service tier {name}",
    Assumption.REGION: "no price is known for the region {name}",
    Assumption.UNIT: "no price is known for {name}",
    Assumption.RELEASE: "the catalog lacks this release of the model",
    Assumption.SELLER: "the catalog lacks this seller's price, so the maker's was used",
    Assumption.MEAN: "several requests were priced by their mean size",
}


def assumption_text(code: str) -> str:
    kind, _, name = code.partition(":")
    return _TEXTS.get(kind, "it rests on an assumption that was not recorded").format(name=named(name))


@lru_cache(maxsize=1024)
def is_embedder(model: str) -> bool:
    return _EMBEDDERS.search(model) is not None


def total_of(kind: type[_Sums], parts: Iterable[_Sums]) -> _Sums:
    """For a record of whole numbers, such as a `Spend`. It is quicker than adding them one by one."""
    return kind(*map(sum, zip(kind(), *parts, strict=True)))


def model_key(provider: str, model: str) -> str:
    return f"{provider}:{model}" if provider else model


class Usage(NamedTuple):
    requests: int = 0  # Metered ones only.
    input_tokens: int = 0  # Includes cache reads and cache writes.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0  # Includes one-hour writes.
    cache_write_1h_tokens: int = 0
    output_tokens: int = 0  # Includes reasoning.
    reasoning_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def uncached_input_tokens(self) -> int:
        return self.input_tokens - self.cache_read_tokens - self.cache_write_tokens

    def plus(self, other: "Usage") -> "Usage":
        return Usage._make(map(operator.add, self, other))


class Money(NamedTuple):
    amount: Decimal
    currency: str


class Extras(NamedTuple):
    """What a price may depend on beyond the counts of a `Usage` and the service tier."""

    region: str = ""  # Where the request had to run. Empty if it could run anywhere.
    units: tuple[tuple[str, int], ...] = ()  # Sorted counts of `pricing.rates.UNITS`, such as audio.
    assumptions: tuple[str, ...] = ()  # What the source could not tell: see `Assumption`.

    def plus(self, other: "Extras") -> "Extras":
        if not (other.units or other.assumptions):
            return self
        units = Counter(dict(self.units)) + Counter(dict(other.units))
        return Extras(self.region, tuple(sorted(units.items())), _union(self.assumptions, other.assumptions))


NO_EXTRAS = Extras()


def _union(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second)) if second else first


class ModelUsage(Struct, frozen=True, array_like=True):
    """What a source says that one model used in one turn. `provider` is empty if it does not say."""

    provider: str
    model: str
    usage: Usage
    reported: Money | None = None
    service_tier: str = ""  # Such as `priority`. Empty if the source does not say.
    request_id: str = ""  # Empty unless the reading is of one request that has an id.
    extras: Extras = NO_EXTRAS

    @property
    def model_key(self) -> str:
        return model_key(self.provider, self.model)


class Origin(StrEnum):
    """Where a cost came from, in order of preference."""

    REPORTED = "reported"
    PRICES = "prices"
    CATALOG = "catalog"
    UNPRICED = "unpriced"


class Charge(Struct, frozen=True, array_like=True):
    """A model's usage with its cost. None means unpriced; zero means free."""

    provider: str
    model: str
    usage: Usage
    cost: int | None
    origin: Origin
    assumptions: tuple[str, ...] = ()  # What the cost rests on: see `Assumption`.
    service_tier: str = ""
    request_id: str = ""
    extras: Extras = NO_EXTRAS

    @property
    def estimated(self) -> bool:
        return bool(self.assumptions)

    @property
    def model_key(self) -> str:
        return f"{self.provider}:{self.model}" if self.provider else self.model

    @property
    def used(self) -> ModelUsage:
        """What was used, without its cost."""
        return ModelUsage(
            provider=self.provider,
            model=self.model,
            usage=self.usage,
            service_tier=self.service_tier,
            request_id=self.request_id,
            extras=self.extras,
        )

    @property
    def spend(self) -> "Spend":
        usage, priced = self.usage, self.cost is not None
        return Spend(
            requests=usage.requests,
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            output_tokens=usage.output_tokens,
            cost=self.cost or 0,
            priced_charges=int(priced),
            unpriced_tokens=0 if priced else usage.tokens,
            estimated_cost=(self.cost or 0) if self.assumptions else 0,
        )

    @property
    def reads_history(self) -> bool:
        return self.provider != TOOL_PROVIDER and not is_embedder(self.model)

    def plus(self, other: "Charge") -> "Charge":
        """Two charges of one model as one, which is unpriced if either is."""
        return replace(
            self,
            usage=self.usage.plus(other.usage),
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
            assumptions=_union(self.assumptions, other.assumptions),
            extras=self.extras.plus(other.extras),
        )


def by_model(charges: Iterable[Charge]) -> list[Charge]:
    """Adds up a turn's charges for each model. What is priced stays apart from what is not."""
    merged: dict[tuple[str, str, bool], Charge] = {}
    for charge in charges:
        key = charge.provider, charge.model, charge.cost is None
        merged[key] = merged[key].plus(charge) if key in merged else charge
    return list(merged.values())


def main_charge(charges: Sequence[Charge]) -> Charge | None:
    """All that the model with most input used, embedders aside. None if its requests were not counted."""
    if len(charges) == 1:
        only = charges[0]
        return only if only.usage.requests and only.usage.input_tokens and only.reads_history else None
    sums: dict[str, Charge] = {}
    for charge in charges:
        if charge.usage.input_tokens and charge.reads_history:
            key = charge.model_key
            sums[key] = sums[key].plus(charge) if key in sums else charge
    main = max(
        sums.values(), key=lambda each: (each.usage.input_tokens, each.model, each.provider), default=None
    )
    return main if main and main.usage.requests else None


def usage_beyond(totals: Sequence[ModelUsage | Charge], known: Sequence[Charge]) -> list[Usage]:
    """For each of the running totals, the part of its usage that is not yet known.

    Nothing is taken back. What is known beyond the totals (log frames may have named the model differently,
    or not at all) is set against the rest, so that no token counts twice.
    """
    had: dict[tuple[str, str], Usage] = {}
    for charge in known:
        key = charge.provider, charge.model
        had[key] = had.get(key, Usage()).plus(charge.usage)
    whole, before = total_of(Usage, (each.usage for each in totals)), total_of(Usage, had.values())
    room, input_room = _rises(before, whole), max(whole.input_tokens - before.input_tokens, 0)
    fresh = []
    for total in totals:
        old = had.get((total.provider, total.model), Usage())
        rises = _rises(old, total.usage)
        for index, rise in enumerate(rises):
            is_input = 1 <= index <= 4  # Tokens that were uncached may be called cached now.
            rises[index] = min(rise, room[index], input_room if is_input else rise)
            room[index] -= rises[index]
            input_room -= rises[index] if is_input else 0
        requests, uncached, read, short, long, output = rises
        usage = Usage(
            requests=requests,
            input_tokens=uncached + read + short + long,
            cache_read_tokens=read,
            cache_write_tokens=short + long,
            cache_write_1h_tokens=long,
            output_tokens=output,
            reasoning_tokens=min(max(total.usage.reasoning_tokens - old.reasoning_tokens, 0), output),
        )
        fresh.append(usage)
    return fresh


def _rises(old: Usage, new: Usage) -> list[int]:
    """Of counts that do not overlap, so that each can be compared alone."""
    rise = Usage._make(map(operator.sub, new, old))
    short = rise.cache_write_tokens - rise.cache_write_1h_tokens
    inputs = rise.uncached_input_tokens, rise.cache_read_tokens, short, rise.cache_write_1h_tokens
    return [max(count, 0) for count in (rise.requests, *inputs, rise.output_tokens)]


class Spend(NamedTuple):
    """A sum of charges."""

    requests: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: int = 0  # Of what is priced.
    priced_charges: int = 0
    unpriced_tokens: int = 0
    estimated_cost: int = 0  # The part of `cost` that rests on an assumption.

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def uncached_input_tokens(self) -> int:
        return self.input_tokens - self.cache_read_tokens - self.cache_write_tokens

    @property
    def known_cost(self) -> int | None:
        return self.cost if self.priced_charges else None

    def amount(self, unit: str) -> int:
        """What a budget in `money` or in `tokens` counts."""
        return self.tokens if unit == "tokens" else self.cost

    def plus(self, other: "Spend") -> "Spend":
        return Spend._make(map(operator.add, self, other))

    def minus(self, other: "Spend") -> "Spend":
        return Spend._make(map(operator.sub, self, other))


class Totals(NamedTuple):
    """A sum of turns: their spend, how well it is known, and what they replayed."""

    turns: int = 0  # Closed ones.
    requests: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: int = 0  # Reported, estimated and the rest, which is computed. Unknown if nothing is priced.
    reported_cost: int = 0
    estimated_cost: int = 0
    lower_bound_cost: int = 0  # The part of `cost` that belongs to lower-bound turns.
    priced_charges: int = 0
    unpriced_tokens: int = 0
    unmetered_turns: int = 0
    unmetered_requests: int = 0
    lower_bound_turns: int = 0
    replayed_tokens: int = 0
    replay_cost: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def computed_cost(self) -> int:
        return self.cost - self.reported_cost - self.estimated_cost

    @property
    def known_cost(self) -> int | None:
        """Turns that made no request, such as one that was handed to a person, are known to be free."""
        unknown = self.requests or self.unpriced_tokens or self.unmetered_turns or self.unmetered_requests
        return self.cost if self.priced_charges or (self.turns and not unknown) else None

    @property
    def has_gaps(self) -> bool:
        """Whether there was usage that nobody saw."""
        return bool(self.unmetered_turns or self.unmetered_requests or self.lower_bound_turns)

    @property
    def cached_ratio(self) -> float | None:
        return self.cache_read_tokens / self.input_tokens if self.input_tokens else None

    def plus(self, other: "Totals") -> "Totals":
        return Totals._make(map(operator.add, self, other))

    def minus(self, other: "Totals") -> "Totals":
        return Totals._make(map(operator.sub, self, other))
