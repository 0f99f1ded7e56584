"""A turn: its facts, and the breakdown and the findings that are derived from them."""

import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from turnmeter.model.sessions import Owner, Session, SourceProfile
from turnmeter.model.usage import MAX_TOKENS, Charge, Origin, Spend, Totals, main_charge, total_of

# --- Its tool calls, and what a tool has cost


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
        size, estimated = tokens or None, estimated and bool(tokens)
        return cls(tool, time, lifespan=Lifespan.SESSION, tokens=size, kept=True, estimated=estimated)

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


class ToolUse(NamedTuple):
    """What one tool's calls came to."""

    calls: int = 0
    kept_calls: int = 0
    result_tokens: int = 0
    kept_tokens: int = 0
    replayed_tokens: int = 0
    replay_cost: int = 0
    unpriced_replayed_tokens: int = 0
    max_tokens: int = 0
    max_payload_bytes: int = 0
    findings: int = 0
    first_send_tokens: int = 0
    first_send_cost: int = 0
    cap_saves_tokens: int = 0
    cap_saves_cost: int = 0
    trim_saves_tokens: int = 0
    trim_saves_cost: int = 0

    @property
    def cost(self) -> int:
        """A tool's one total: its first sends and its replays, as far as they are priced."""
        return self.first_send_cost + self.replay_cost

    @property
    def known_cost(self) -> int | None:
        return self.cost or (None if self.first_send_tokens else 0)

    @property
    def mean_tokens(self) -> int | None:
        return round(self.result_tokens / self.calls) if self.calls else None

    @property
    def kept_ratio(self) -> float:
        return self.kept_tokens / max(self.result_tokens, 1)


class ToolStats(NamedTuple):
    """All that one server has seen of one tool."""

    server: str
    tool: str
    profile: SourceProfile
    use: ToolUse = ToolUse()
    findings: Mapping[str, int] = {}  # Counts by kind.


class Stretch(NamedTuple):
    """A tool's use in one session on one day or, further back, on a whole day."""

    day: float
    time: float
    last_time: float
    release: str
    use: ToolUse


# --- Findings

OVERSIZED_VARIABLE = "oversized_variable"
_FAILURES = frozenset(Outcome)


class Finding(NamedTuple):
    kind: str  # The name of a `diagnosis.findings` kind.
    tool: str = ""  # The variable's name for `oversized_variable`; empty if nothing is to blame.
    tokens: int | None = None
    limit: int | None = None
    cost: int | None = None  # What it wasted, as an estimate.
    detail: Mapping[str, str | int] = {}  # Evidence for the advice: names and numbers only.

    @property
    def identity(self) -> tuple[str, str]:
        """What stays the same when later news gives the tool's service, or the reason of its failure."""
        return bare_name(self.tool), "failure" if self.kind in _FAILURES else self.kind


def names_tool(kind: str, tool: str) -> bool:
    """Whether such a finding counts against a tool."""
    return bool(tool) and kind != OVERSIZED_VARIABLE


Alike = tuple[str, str, str]  # The server, kind and tool that findings share.


class LocatedFinding(NamedTuple):
    """A finding, and where it was seen."""

    server: str
    time: float
    finding: Finding
    session_pk: int | None
    session: Session | None  # None if its trace belongs to no known session.

    @property
    def alike(self) -> Alike:
        return self.server, self.finding.kind, self.finding.tool


# --- What its tokens were spent on


class Kind(StrEnum):
    # These are parts of the bill, and do not overlap.
    INSTRUCTIONS = "instructions"
    MESSAGES = "messages"
    REPLIES = "replies"
    FIRST_SEND = "first"  # Of a tool's new results.
    REPLAY = "replay"  # Of a tool's earlier results.
    OUTPUT = "output"
    # These cut across the parts.
    CONTEXT = "context"  # A variable or a retriever.
    LOSS = "loss"  # What missed the cache, by its cause. Its cost is what it cost above cache reads.
    CAP = "cap"  # What a limit on the size of a tool's results would have saved.
    TRIM = "trim"  # What trimming a tool's results would have saved, less the cache that it would break.


BILL_KINDS = frozenset(list(Kind)[:6])
WHAT_IFS = frozenset({Kind.CAP, Kind.TRIM})
_PART_NAMES = {
    kind: "results" if kind in (Kind.FIRST_SEND, Kind.REPLAY) else kind.value for kind in list(Kind)[:6]
}


class Share(Struct, frozen=True, array_like=True, gc=False):
    """Some of one model's tokens in one turn. It says how they were billed, so that it can be repriced."""

    kind: Kind
    name: str  # Of the tool, variable or cause. Empty for the other kinds.
    model: str
    tokens: int
    read: int = 0  # How many of them came from the cache.
    written: int = 0
    cost: int | None = None

    def negated(self) -> "Share":
        return replace(self, tokens=-self.tokens, cost=self.cost and -self.cost)


class Replay(NamedTuple):
    """What one turn's requests spent on re-reading one tool's kept results. An estimate."""

    tool: str
    tokens: int
    cost: int | None


def replays_in(shares: Iterable[Share]) -> list[Replay]:
    """What is priced stays apart from what is not."""
    sums: dict[tuple[str, bool], list[int]] = {}
    for share in shares:
        if share.name and share.kind == "replay":
            figures = sums.setdefault((share.name, share.cost is None), [0, 0])
            figures[0] += share.tokens
            figures[1] += share.cost or 0
    return [
        Replay(tool, tokens, None if unpriced else cost) for (tool, unpriced), (tokens, cost) in sums.items()
    ]


class Part(Struct, array_like=True, gc=False):
    """A sum of shares of one kind and name."""

    kind: Kind
    name: str = ""
    tokens: int = 0
    cost: int = 0
    # In a session, these tell of the messages or replies that it is made of.
    turn: int | None = None  # Where it began, or where a far larger one came.
    size: int = 0  # Of that one.
    added: int = 0  # The size of them all.

    def note(self, turn: int, size: int) -> None:
        self.added += size
        if size > 2 * self.size:
            self.turn, self.size = turn, size


def breakdown_of(parts: Iterable[Part | Share], tokens: int, cost: int) -> dict[str, tuple[int, int]]:
    """The tokens and cost of each part of a whole. What nothing accounts for is `other`."""
    sums = dict.fromkeys(_PART_NAMES.values(), (0, 0))
    for part in parts:
        if name := _PART_NAMES.get(part.kind):
            sums[name] = sums[name][0] + part.tokens, sums[name][1] + (part.cost or 0)
    told_tokens, told_cost = map(sum, zip(*sums.values(), strict=True))
    return sums | {"other": (tokens - told_tokens, cost - told_cost)}


# --- The turn

MAX_MESSAGES = 512
Count = Annotated[int, Meta(ge=0, le=MAX_TOKENS)]
UNKNOWN_THREAD = -1


class ToolResult(Struct, frozen=True, gc=False):
    tool: str
    tokens: Count = 0
    message: Count = 0  # The index of the message that holds it.


class Prompt(NamedTuple):
    """It is stored with its turn, so it is small. Its hashes are only good for comparing."""

    request_bytes: int = 0
    message_count: int = 0
    system: int | None = None
    tools: int | None = None
    messages: bytes = b""  # Two bytes each. A collision only makes the next changed message take the blame.
    held: Mapping[str, int] = {}  # The tokens of each tool's results in the request, old and new.
    sizes: bytes = b""  # Two bytes of each result's size, to tell when it has left the history.
    # A traced source does not know which results are new, and gives these for `threads.new_results`.
    unanswered: Sequence[ToolResult] = ()  # The results that follow the model's last reply.
    ran: Sequence[str] = ()  # The tools that have run since the request before.
    asks: Sequence[str] = ()  # Those that this request's reply calls.

    @classmethod
    def of(
        cls,
        *,
        system: str | None,
        tools: str | None,
        messages: Sequence[str],
        results: Sequence[ToolResult],
        request_bytes: int = 0,
        message_count: int = 0,
    ) -> "Prompt":
        """The texts are fingerprints."""
        held: dict[str, int] = {}
        for result in results:
            held[result.tool] = held.get(result.tool, 0) + result.tokens
        return cls(
            request_bytes=request_bytes,
            message_count=message_count or len(messages),
            system=None if system is None else zlib.crc32(system.encode()),
            tools=None if tools is None else zlib.crc32(tools.encode()),
            messages=_two_bytes_each([*map(zlib.crc32, map(str.encode, messages[:MAX_MESSAGES]))]),
            held=held,
            sizes=_two_bytes_each([result.tokens for result in results]),
        )

    @property
    def lists_results(self) -> bool:
        return bool(self.held or self.messages)

    @property
    def has_sizes(self) -> bool:
        """Whether a traced source has told the sizes of the new results."""
        return bool(self.messages or self.unanswered)

    def holds(self, tool: str, tokens: int) -> bool:
        return tool in self.held and (tokens & 0xFFFF,) in struct.iter_unpack(">H", self.sizes)


def _two_bytes_each(numbers: Sequence[int]) -> bytes:
    """The lowest two."""
    return memoryview(struct.pack(f">{len(numbers)}Q", *numbers)).cast("H")[3::4].tobytes()


class StoredCharge(Struct, frozen=True, array_like=True):
    """A charge with its time and its owner. The ledger fills in the rest."""

    time: float
    owner: Owner
    charge: Charge
    server: str = ""
    session_pk: int = 0
    turn_number: int = 0
    pk: int = 0


class Facts(Struct, frozen=True, omit_defaults=True):
    """What a source has said of a turn, beyond its usage and its columns."""

    calls: tuple[ToolCall, ...] = ()
    prompt: Prompt | None = None
    context: tuple[ContextPart, ...] = ()
    warnings: tuple[Finding, ...] = ()  # Findings that no call implies.
    counted: tuple[Finding, ...] = ()  # Those that were stored while the turn's session was not known.
    owner: Owner | None = None  # Only while it has no charge to say so.
    unnamed: bool = False  # Its session or owner may yet change, so its counters and spans wait.
    notes: Any = None  # Whatever its source needs to take in further news of it.


class Exported(Struct, array_like=True):
    """What counters and spans have been told of a turn. They cannot take it back."""

    charges: Sequence[Charge] = ()  # For each model, the most that it has been.
    closed: bool = False  # Its span has been made, and the counters have its breakdown.
    measured: bool = False  # The histograms have it.
    compacted: bool = False
    late: int = 0  # How many times spans have been added since.
    session: str = ""  # The one in which its span was made, if it has moved since.


class Breakdown(Struct, array_like=True):
    """What a turn's tokens were spent on, and the rows of the sums to which that has been added."""

    session_pk: int
    agent_id: str
    release: str
    customer: str
    labels: tuple[str, ...]
    time: float
    shares: Sequence[Share]
    calls: Sequence[ToolCall]
    exported: Exported


class Turn(Struct, array_like=True):
    """See the `turns` table."""

    number: int
    id: str
    start: float
    time: float
    stored_at: float
    place: int
    position: int
    history: bool = False
    source: str | None = None
    main_model: str | None = None
    prompt_tokens: int | None = None
    warmup: bool = True
    ended: bool = False
    lower_bound: bool = False
    failed: bool = False
    compacted: bool = False
    cancelled: bool = False
    corrected: bool = False
    stop_reason: str | None = None
    message_tokens: int = 0
    thread: int = 0
    open_since: float | None = None
    totals: Totals = Totals()
    facts: Facts = Facts()
    breakdown: Breakdown | None = None  # None until it has been derived.
    charges: tuple[StoredCharge, ...] = ()

    @property
    def closed(self) -> bool:
        return self.totals.turns > 0

    @property
    def unmetered(self) -> bool:
        """A turn that the agent stopped before any request has no usage, and lacks none."""
        return self.source is None and self.stop_reason is None

    @property
    def owner(self) -> Owner:
        return self.charges[0].owner if self.charges else self.facts.owner or Owner()

    @property
    def spent(self) -> list[Charge]:
        return [stored.charge for stored in self.charges]

    @property
    def calls(self) -> Sequence[ToolCall]:
        """Of those that came together, the largest is first."""
        calls = self.breakdown.calls if self.breakdown else self.facts.calls
        return sorted(calls, key=lambda call: (call.time, -(call.tokens or 0)))

    @property
    def replays(self) -> list[Replay]:
        return replays_in(self.breakdown.shares if self.breakdown else ())

    def put_charge(self, charge: Charge, owner: Owner, index: int | None = None) -> None:
        """Adds a charge, or replaces the one at `index`, which keeps its time and its owner."""
        charges = self.charges
        if index is None:
            self.charges = (*charges, StoredCharge(self.time, owner, charge))
        else:
            self.charges = (*charges[:index], replace(charges[index], charge=charge), *charges[index + 1 :])

    def add_up(self, *, closed: bool, unmetered_requests: int) -> None:
        """Brings its totals and its main model into line with its charges."""
        charges = self.spent
        main = main_charge(charges)
        self.main_model = main.model_key if main else None
        self.prompt_tokens = main.usage.input_tokens // main.usage.requests if main else None
        spend = charges[0].spend if len(charges) == 1 else total_of(Spend, (each.spend for each in charges))
        reported = (each for each in charges if each.origin is Origin.REPORTED and not each.assumptions)
        self.totals = Totals(
            **spend._asdict(),
            turns=int(closed),
            reported_cost=sum(each.cost or 0 for each in reported),
            lower_bound_cost=spend.cost if self.lower_bound else 0,
            unmetered_turns=int(closed and self.unmetered),
            unmetered_requests=unmetered_requests,
            lower_bound_turns=int(closed and self.lower_bound),
            replayed_tokens=self.totals.replayed_tokens,
            replay_cost=self.totals.replay_cost,
        )


BlameKind = Literal["tool", "cache", "context", "instructions", "message", "model", "output", "rounds"]


class Blame(NamedTuple):
    """One cause of a cost, with what to do about it."""

    kind: BlameKind
    title: str
    cause: str
    fix: str
    cost: int | None  # None if causes are ranked by their tokens.
    tokens: int
    share: float  # Of the cost, or else of the tokens.
    turn: int | None = None  # Where it matters.
    server: str = ""  # A tool's.
    session: Session | None = None  # The one that has that turn, if the cause is of many sessions.

    @property
    def tool(self) -> str:
        return self.title if self.kind == "tool" else ""


class TurnStats(Struct, frozen=True, array_like=True):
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


class TurnNews(Struct, kw_only=True):
    """What counters and spans have not yet been told of one turn."""

    session: str
    turn: Turn
    spent: Sequence[Charge] = ()  # How much each model's usage and cost have risen.
    # The rest waits until the turn is closed. It then holds everything, and afterwards only what is new.
    closing: bool = False
    opens_session: bool = False
    late: int = 0  # Above zero if there is something to add to a span that has been made.
    measured: bool = False  # It is both closed and metered, for the first time.
    charges: Sequence[Charge] = ()
    calls: Sequence[ToolCall] = ()
    findings: Sequence[Finding] = ()
    shares: Sequence[Share] = ()  # Those that no longer hold are negative.
    blame: Blame | None = None
