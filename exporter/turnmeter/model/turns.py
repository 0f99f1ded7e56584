"""What sources report of turns and sessions, and what a booking made of it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from turnmeter.model.findings import Finding
from turnmeter.model.tools import Replay, Sighting, ToolCall
from turnmeter.model.usage import Charge, Reading, Totals

PUSH_SERVER = "push"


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
    blame: tuple[str, str, str] | None = (
        None  # The session's most expensive tool so far, the cause and the fix.
    )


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
