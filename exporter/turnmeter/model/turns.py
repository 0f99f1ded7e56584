"""What sources report of turns and sessions, and what a booking made of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from turnmeter.model.findings import Finding
from turnmeter.model.sessions import Session
from turnmeter.model.shares import Parts, Replay, Share
from turnmeter.model.tools import ContextPart, Sighting, ToolCall
from turnmeter.model.usage import Charge, Reading, Totals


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
    # A traced source does not know which results are new, and gives these for `diagnosis.new_results`.
    answered: int = 0  # How many of the messages come up to the model's last reply.
    ran: Sequence[str] = ()  # The tools that have run since the request before.
    asks: Sequence[str] = ()  # Those that this request's reply calls.


@dataclass(frozen=True, slots=True)
class TurnUpdate:
    """News of one turn. What is left at its default says nothing."""

    id: str
    start: float | None = None
    end: float | None = None
    source: str | None = None  # How `readings` arrived: a key of the profile's `merges`. None without usage.
    readings: tuple[Reading, ...] = ()
    unmetered_requests: int = 0
    sightings: tuple[Sighting, ...] = ()
    findings: tuple[Finding, ...] = ()  # Those that no tool call implies.
    context: tuple[ContextPart, ...] = ()  # All of it, so it replaces what was said before.
    counted: tuple[Finding, ...] = ()  # Booked already, while the turn's session was not known.
    message_tokens: int = 0  # New customer and agent messages.
    prompt: Prompt | None = None
    conversational: bool = False  # It took part in the conversation, as a warm-up does not.
    ended: bool = False  # The agent has finished, though spending may go on.
    lower_bound: bool = False  # `readings` may have missed some usage.
    cancelled: bool = False  # Requests in flight were billed, but nobody saw their usage.
    failed: bool = False
    compacted: bool = False  # The history was replaced by a summary after the reply.
    stop_reason: str | None = None  # Why the agent chose to stop without a reply.
    follows: str | None = None  # The id of an earlier turn that this work carries on.
    close: bool = False


class EventRange(NamedTuple):
    """The events that an update covers. It is booked only if the ledger still stands at `first`."""

    first: int
    next: int
    spare_message_tokens: int = 0  # Messages that no turn has answered yet.
    last_event: int | None = None  # A digest of the event before `next`, to tell if it is ever replaced.


@dataclass(frozen=True, slots=True)
class SessionUpdate:
    """News of one session. None leaves what the ledger has."""

    id: str
    turns: tuple[TurnUpdate, ...] = ()
    agent: str | None = None  # Its name, or its id where the name cannot be read.
    agent_id: str | None = None
    customer: str | None = None
    release: str | None = None
    labels: tuple[str, ...] | None = None
    server_release: str | None = None  # For turns that are not history, where the session has no release.
    time: float | None = None  # For turns that have no time of their own.
    events: EventRange | None = None
    version: str | None = None  # Changes when the source's copy does, so that a sweep can skip the rest.
    imported: bool = False  # Its turns are history, whatever their time.


class BookedCharge(NamedTuple):
    session: Session  # Its owner is the charge's stamp.
    turn_number: int
    time: float
    charge: Charge


@dataclass(slots=True, kw_only=True)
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
    stop_reason: str | None = None
    closing: bool = False  # This booking closed it.
    late: int = 0  # Above zero if it was closed before: how many bookings have added to it since.
    measured: bool = False  # It is now both closed and metered, for the first time.
    new_charges: list[BookedCharge] = field(default_factory=list)
    rises: list[BookedCharge] = field(default_factory=list)  # What corrections added to earlier charges.
    prompt: Prompt | None = None
    message_tokens: int = 0
    # The rest is filled in once the turn is closed. It holds everything when the turn closes, and afterwards
    # only what is new.
    charges: list[Charge] = field(default_factory=list)  # One for each model.
    answer: Charge | None = None  # Of the attempt that answered, if the turn is one request.
    calls: list[ToolCall] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    context: tuple[ContextPart, ...] = ()
    shares: list[Share] = field(default_factory=list)
    parts: Parts = Parts()  # This and `replays` are sums of the shares.
    replays: list[Replay] = field(default_factory=list)
    thread: int = 0
    blame: "Blame | None" = None


BlameKind = Literal["tool", "cache", "context", "instructions", "model", "output", "rounds"]


class Blame(NamedTuple):
    """One cause of a cost, with what to do about it."""

    tool: str  # Empty unless its kind is `tool`.
    cause: str
    fix: str
    kind: BlameKind = "tool"
    title: str = ""
    cost: int | None = None  # None if it is unpriced.
    tokens: int = 0
    share: float = 0  # Of the cost, or of the tokens if there is none.
    turn: int | None = None  # Where it began.


class TurnStats(NamedTuple):
    """A closed turn, as the rules see it."""

    main_model: str | None  # None if it has no usage.
    prompt_tokens: int | None  # The main model's mean input per request.
    input_tokens: int
    cache_read_tokens: int
    output_tokens: int
    cost: int
    warmup: bool
    lower_bound: bool
    compacted: bool
    time: float = 0
    thread: int = 0

    @property
    def counts(self) -> bool:
        """Whether it shows the true size of the conversation's prompt."""
        return bool(self.prompt_tokens) and not (self.warmup or self.lower_bound)


class Receipt(StrEnum):
    """What became of one update."""

    BOOKED = "booked"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"  # A pushed id came again with usage that is neither the same nor a correction.
    STALE = "stale"  # Someone else booked these events first.
    REFUSED = "refused"  # The database cannot hold it, or one of its turns. The other turns are booked.
