"""Frozen values that every part shares.

Times are seconds since the epoch. Costs are integer billionths of the ledger's currency. Nothing here
can hold customer content: sources measure it and drop it.
"""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

PUSH_SERVER = "push"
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


# --- Usage and cost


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


# --- Tools and findings


class Lifespan(StrEnum):
    RESPONSE = "response"
    SESSION = "session"
    AUTO = "auto"


class Outcome(StrEnum):
    OK = "ok"
    ERROR = "tool_error"
    TIMEOUT = "tool_timeout"
    PAYLOAD_CAP = "payload_cap"


class Channel(StrEnum):
    """The ways to hear of a tool call. One call shows at most once on each."""

    EVENT = "event"  # The session's events, or a pushed record.
    RESULT = "result"  # A log frame with the result or the failure.
    WARNING = "warning"  # Parlant's size warning.
    DEMOTION = "demotion"  # Parlant's notice that an `auto` result was not kept.


class Sighting(NamedTuple):
    """One channel's account of one tool call."""

    channel: Channel
    tool: str  # `service:name`, or the bare name where the channel gives no more.
    time: float
    outcome: Outcome = Outcome.OK
    lifespan: Lifespan | None = None
    tokens: int | None = None  # Of the data that the model reads.
    payload_bytes: int | None = None  # Of the whole result, metadata included, which the cap applies to.
    limit: int | None = None  # The payload cap in KB, or the timeout in seconds.


class ToolCall(NamedTuple):
    """One tool call, put together from its sightings."""

    tool: str
    time: float
    outcome: Outcome = Outcome.OK
    lifespan: Lifespan | None = None
    tokens: int | None = None
    payload_bytes: int | None = None
    limit: int | None = None
    kept: bool = False  # The result stays in the history for later turns.


class FindingKind(StrEnum):
    OVERSIZED_RESULT = "oversized_result"
    DEMOTED_RESULT = "demoted_result"
    OVERSIZED_VARIABLE = "oversized_variable"
    PAYLOAD_CAP = "payload_cap"
    TOOL_ERROR = "tool_error"
    TOOL_TIMEOUT = "tool_timeout"
    REPLAY_GROWTH = "replay_growth"
    CACHE_BREAK = "cache_break"
    CONTEXT_LIMIT = "context_limit"


class Finding(NamedTuple):
    kind: FindingKind
    tool: str = ""  # The variable's name for `oversized_variable`; empty if nothing is to blame.
    tokens: int | None = None
    limit: int | None = None
    cost: int | None = None  # What it wasted, as an estimate.
    detail: Mapping[str, str | int] = {}  # Evidence for the advice: names and numbers only.


def load_sighting(stored: list[Any]) -> Sighting:
    channel, tool, time, outcome, lifespan, *sizes = stored
    return Sighting(Channel(channel), tool, time, Outcome(outcome), lifespan and Lifespan(lifespan), *sizes)


def load_finding(stored: list[Any]) -> Finding:
    return Finding(FindingKind(stored[0]), *stored[1:])


class Replay(NamedTuple):
    """What one turn's requests spent on re-reading one tool's kept results. An estimate."""

    tool: str
    tokens: int
    cost: int | None


# --- What sources hand to the ledger


class PromptResult(NamedTuple):
    tool: str
    tokens: int
    message: int  # The index of the message that holds it.


class Prompt(NamedTuple):
    """A tool loop's request without its content. Fingerprints are keyed hashes, only good for comparing."""

    request_bytes: int | None = None
    message_count: int | None = None
    system: str | None = None
    tools: str | None = None
    messages: tuple[str, ...] = ()
    results: tuple[PromptResult, ...] = ()  # Every tool result in the request, old and new.


class UsageSource(StrEnum):
    RECORD = "record"  # Parlant 4's `usage`: written once.
    METADATA = "metadata"  # `metadata.usage`: a running total that may be revised upward.
    LOGS = "logs"  # Log frames: each is a further request.
    PUSH = "push"  # Written once; other usage under the same id is a conflict.


@dataclass(frozen=True, slots=True)
class TurnUpdate:
    """News of one turn. What is left at its default says nothing."""

    id: str
    start: float | None = None
    end: float | None = None
    source: UsageSource | None = None  # Of `readings`. None if the update says nothing of usage.
    readings: tuple[Reading, ...] = ()
    unmetered_requests: int = 0
    sightings: tuple[Sighting, ...] = ()
    findings: tuple[Finding, ...] = ()  # Those that no tool call implies.
    counted: tuple[Finding, ...] = ()  # Booked already, while the turn's session was not known.
    message_tokens: int = 0  # New customer and agent messages.
    prompt: Prompt | None = None
    conversational: bool = False  # It took part in the conversation, as a warm-up does not.
    ended: bool = False  # The agent has finished, though spending may go on.
    lower_bound: bool = False  # `readings` may have missed some usage.
    cancelled: bool = False  # Requests in flight were billed, but nobody saw their usage.
    failed: bool = False
    compacted: bool = False  # The history was replaced by a summary after the reply.
    close: bool = False


class EventRange(NamedTuple):
    """The events that an update covers. It is booked only if the ledger still stands at `first`."""

    first: int
    next: int
    spare_message_tokens: int = 0  # Messages that no turn has answered yet.


@dataclass(frozen=True, slots=True)
class SessionUpdate:
    """News of one session. None leaves what the ledger has."""

    id: str
    turns: tuple[TurnUpdate, ...] = ()
    agent: str | None = None  # Its name, or its id where the name cannot be read.
    agent_id: str | None = None
    customer: str | None = None
    labels: tuple[str, ...] | None = None
    time: float | None = None  # For turns that have no time of their own.
    events: EventRange | None = None
    version: str | None = None  # Changes when the source's copy does, so that a sweep can skip the rest.
    imported: bool = False  # Its turns are history, whatever their time.


# --- What a booking changed


class Session(NamedTuple):
    server: str
    id: str
    agent: str
    agent_id: str
    customer: str
    labels: tuple[str, ...]


@dataclass(slots=True)
class TurnChange:
    """What one booking added to one turn."""

    session: Session
    id: str
    number: int  # Counts from 1 in its session.
    start: float
    end: float
    totals: Totals  # The whole turn so far.
    history: bool = False
    warmup: bool = False
    failed: bool = False
    compacted: bool = False
    closing: bool = False  # This booking closed it.
    late: int = 0  # Above zero if it was closed before: how many bookings have added to it since.
    measured: bool = False  # It is now both closed and metered, for the first time.
    new_charges: list[Charge] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)  # For spans: all if closing, the new ones if late.
    calls: list[ToolCall] = field(default_factory=list)  # This and the rest: new, once the turn is closed.
    findings: list[Finding] = field(default_factory=list)
    replays: list[Replay] = field(default_factory=list)
    prompt: Prompt | None = None
    message_tokens: int = 0
    blame: tuple[str, str, str] | None = None  # The session's dearest tool so far, the cause and the fix.


class Receipt(StrEnum):
    BOOKED = "booked"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"  # A pushed id came again with other usage.
    STALE = "stale"  # Someone else booked these events first.


@dataclass(slots=True)
class Booking:
    """Everything that one transaction booked for one server."""

    server: str
    time: float
    turns: list[TurnChange] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)  # One for each update, in order.
    stray_findings: list[Finding] = field(default_factory=list)  # From traces of no known session.
