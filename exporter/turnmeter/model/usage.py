"""What a model used, and what that cost."""

import operator
import re
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

TOOL_PROVIDER = "tool"  # A charge that a tool declared. Its model is the tool's own category.
UNKNOWN = "unknown"  # The model or agent, where the source names none.
# Larger figures are bad records. These bounds keep sums far inside the ledger's 64-bit columns.
MAX_TOKENS = 10**11
MAX_AMOUNT = 10**6
MAX_NAME_LENGTH = 256
_EMBEDDERS = re.compile(r"embed|minilm|(^|[/:.])(bge|e5|gte|voyage)-", re.IGNORECASE)


@lru_cache(maxsize=1024)
def is_embedder(model: str) -> bool:
    return _EMBEDDERS.search(model) is not None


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


class Reading(NamedTuple):
    """What a source says that one model used in one turn. `provider` is empty if it does not say."""

    provider: str
    model: str
    usage: Usage
    reported: Money | None = None


class Origin(StrEnum):
    """Where a cost came from, in order of preference."""

    REPORTED = "reported"
    PRICES = "prices"
    CATALOG = "catalog"
    UNPRICED = "unpriced"


class Charge(NamedTuple):
    """A reading with its cost. None means unpriced; zero means free."""

    provider: str
    model: str
    usage: Usage
    cost: int | None
    origin: Origin
    estimated: bool = False  # The cost rests on an assumption, such as a tier chosen from a mean.

    @property
    def model_key(self) -> str:
        return f"{self.provider}:{self.model}" if self.provider else self.model

    @property
    def reads_history(self) -> bool:
        return self.provider != TOOL_PROVIDER and not is_embedder(self.model)


class Totals(NamedTuple):
    """What adds up from turns to sessions to servers."""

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
    def known_cost(self) -> int | None:
        return self.cost if self.priced_charges else None

    @property
    def cached_ratio(self) -> float | None:
        return self.cache_read_tokens / self.input_tokens if self.input_tokens else None

    def plus(self, other: "Totals") -> "Totals":
        return Totals._make(map(operator.add, self, other))

    def minus(self, other: "Totals") -> "Totals":
        return Totals._make(map(operator.sub, self, other))
