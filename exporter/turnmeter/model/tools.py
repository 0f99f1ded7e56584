"""Tool calls, as the sources see them and as they are booked."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from turnmeter.model.sources import SourceProfile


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


ToolCharges = tuple[tuple[str, str], ...]  # What a result says that it cost: each category, with its dollars.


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
    charges: ToolCharges = ()


def load_sighting(stored: list[Any]) -> Sighting:
    plain = Sighting(*stored)
    return plain._replace(
        channel=Channel(plain.channel),
        outcome=Outcome(plain.outcome),
        lifespan=plain.lifespan and Lifespan(plain.lifespan),
        charges=_load_charges(plain.charges),
    )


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
    charges: ToolCharges = ()


def dump_call(call: ToolCall) -> tuple[Any, ...]:
    """The encoder of JSON takes many times as long for an enum as for its text."""
    tool, time, outcome, lifespan, *rest = call
    return tool, time, str(outcome), lifespan and str(lifespan), *rest


def load_call(stored: list[Any]) -> ToolCall:
    plain = ToolCall(*stored)
    return plain._replace(
        outcome=Outcome(plain.outcome),
        lifespan=plain.lifespan and Lifespan(plain.lifespan),
        charges=_load_charges(plain.charges),
    )


def _load_charges(stored: Iterable[Sequence[str]]) -> ToolCharges:
    return tuple((category, amount) for category, amount in stored)


class ContextPart(NamedTuple):
    """Something that a turn's prompts carried beside the history."""

    kind: Literal["variable", "retriever"]
    name: str
    tokens: int


class DeclaredCharge(NamedTuple):
    """What one of a turn's usage records says that its tools cost, in one category."""

    request_id: str
    category: str
    cost: int | None


class ToolStats(NamedTuple):
    """All that one server has seen of one tool."""

    server: str
    tool: str
    profile: SourceProfile
    calls: int = 0
    kept_calls: int = 0
    result_tokens: int = 0
    kept_tokens: int = 0
    replayed_tokens: int = 0
    replay_cost: int = 0
    unpriced_replayed_tokens: int = 0
    max_tokens: int = 0
    max_payload_bytes: int = 0
    findings: Mapping[str, int] = {}  # Counts by kind.
    first_send_tokens: int = 0
    first_send_cost: int = 0
    cap_saves_tokens: int = 0
    cap_saves_cost: int = 0
    trim_saves_tokens: int = 0
    trim_saves_cost: int = 0

    @property
    def cost(self) -> int:
        """Of its results, first sends and replays."""
        return self.first_send_cost + self.replay_cost
