"""Tool calls, and what a tool has cost."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Literal, NamedTuple

from turnmeter.model.sessions import SourceProfile


class Lifespan(StrEnum):
    RESPONSE = "response"
    SESSION = "session"
    AUTO = "auto"


class Outcome(StrEnum):
    OK = "ok"
    ERROR = "tool_error"
    TIMEOUT = "tool_timeout"
    PAYLOAD_CAP = "payload_cap"


ToolCharges = tuple[tuple[str, str], ...]  # What a result says that it cost: each category, with its dollars.


class ToolCall(NamedTuple):
    tool: str
    time: float
    outcome: Outcome = Outcome.OK
    lifespan: Lifespan | None = None
    tokens: int | None = None  # Of the data that the model reads.
    payload_bytes: int | None = None  # Of the whole result, metadata included, which the cap applies to.
    limit: int | None = None  # The payload cap in KB, or the timeout in seconds.
    kept: bool = False  # The result stays in the history for later turns.
    charges: ToolCharges = ()
    estimated: bool = False  # Its size was not reported, and is worked out from the prompt's growth.

    @classmethod
    def in_history(cls, tool: str, time: float, tokens: int | None, *, estimated: bool = False) -> "ToolCall":
        """As in a tool loop, which keeps every result."""
        return cls(
            tool,
            time,
            lifespan=Lifespan.SESSION,
            tokens=tokens or None,
            kept=True,
            estimated=estimated and bool(tokens),
        )

    @property
    def identity(self) -> tuple[str, bool]:
        """What stays the same when later news gives its service, or the reason of its failure."""
        return bare_name(self.tool), self.outcome is Outcome.OK


def bare_name(tool: str) -> str:
    return tool.rpartition(":")[2]


class ContextPart(NamedTuple):
    """Something that a turn's prompts carried beside the history."""

    kind: Literal["variable", "retriever"]
    name: str
    tokens: int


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


class ResultPoint(NamedTuple):
    """A tool's calls in one session on one day or, further back, on a whole day."""

    time: float
    release: str
    calls: int
    result_tokens: int
    kept_tokens: int
    first_send_cost: int
    replay_cost: int
    last_time: float
