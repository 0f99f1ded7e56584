"""Tool calls, as the sources see them and as they are booked."""

from enum import StrEnum
from typing import Any, NamedTuple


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


def load_sighting(stored: list[Any]) -> Sighting:
    channel, tool, time, outcome, lifespan, *sizes = stored
    return Sighting(Channel(channel), tool, time, Outcome(outcome), lifespan and Lifespan(lifespan), *sizes)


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


class Replay(NamedTuple):
    """What one turn's requests spent on re-reading one tool's kept results. An estimate."""

    tool: str
    tokens: int
    cost: int | None
