"""What a diagnosis remembers of a session's earlier turns. It is saved in checkpoints, so it is bounded.

Its records are stored as lists, so a new field goes last and has a default.
"""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct

from turnmeter.model.turns import BILL_KINDS, Kind, Part, Share, ToolCall, Turn
from turnmeter.model.usage import Charge, Spend

MAX_TOOLS = 16
MAX_MODELS = 3
MAX_THREADS = 4
MAX_RESULTS = 10
_MOST_MODELS_USED = 8
_TURN_OVERHEAD = 100  # Tokens that a framework wraps around a turn's messages; Parlant 3 adds about 50.


class KeptResults(Struct, array_like=True):
    """One tool's results in the session."""

    first_turn: int
    held: int = 0  # Tokens in the history now.
    added: int = 0  # Tokens ever put there.
    results: int = 0
    requests: int = 0  # That re-read them.
    replayed_tokens: int = 0
    cost: int | None = None
    reported: bool = False  # A `replay_growth` has named it since the last compaction.
    excess: int = 0  # How much of `added` was above the limit on a result's size.
    first_send_tokens: int = 0
    first_send_cost: int | None = None

    @property
    def whole_tokens(self) -> int:
        return self.first_send_tokens + self.replayed_tokens

    @property
    def whole_cost(self) -> int:
        return (self.cost or 0) + (self.first_send_cost or 0)


class PromptBaseline(Struct, array_like=True):
    """The turns so far in which one model was the main one."""

    floor: int  # Its prompt without kept results.
    expected: int  # The prompt that messages alone would have made, from its lowest point on.
    held: int  # Tokens of kept results at that point.
    unexplained_turns: int = 0
    # These three have an entry for each measure of the context: tokens, bytes and messages.
    sizes: Sequence[int] = ()
    paces: Sequence[int] = ()
    warned: Sequence[bool] = ()
    # For each request of a turn without new results: its tokens beside the history, and those after it.
    usual: int = 0
    tail: int | None = None


class Thread(Struct, array_like=True):
    """One conversation, whose requests each carry on the last. A session's sub-agents have their own."""

    number: int
    agent: str
    model: str
    # Its latest turn. Sizes are per request.
    prompt_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    end: float = 0
    system: int | None = None
    tools: int | None = None
    messages: bytes = b""
    # Its cache.
    reusable: int = 0  # What the next request can expect to read.
    last_read: int = 0  # By the latest request that read most of that.
    warm: bool = False  # The cache has been read or written.
    writes: bool = False  # The provider bills what it writes, and caches nothing else.
    hours: int | bool = 0  # The lifetime that the latest write paid for. A ledger may hold `true` for one.
    rewrites: int = 0  # One bit for each recent round, set if it changed old messages.
    # The layout of a tool loop's prompt: see `diagnosis.layout`.
    instructions: int = 0
    blocks: list[dict[str, int]] = []
    listed: dict[str, int] = {}  # Each tool's results, as the sender sizes them.
    estimated: int = 0  # The sender's estimate of the results that could be measured, and their true size.
    measured: int = 0
    rounds: int = 0
    trims: dict[str, list[int]] = {}  # See `diagnosis.layout.trim_savings`.
    asks: list[str] = []  # The tools that its latest reply called, if known.
    said: int = 0  # The tokens of the messages that its latest request added.


class SingleResult(Struct, array_like=True):
    """A result that is, or may become, one of the session's most expensive."""

    turn: int
    tool: str
    tokens: int
    thread: int  # The one that holds it, or 0 once it has left the history.
    estimate: int = 0  # Its size as the sender gives it.
    read_tokens: int = 0  # By all requests, the first included.
    cost: int | None = None


class Breaks(Struct, array_like=True):
    """A session's cache misses of one cause."""

    count: int = 0
    tokens: int = 0
    cost: int | None = None
    message: int = 0  # The latest to change first, counted from 1.
    reported: int = 0  # Its tokens at its latest finding.
    turn: int | None = None  # That of the first, or of a later one that lost far more than all before it.


class ContextUse(Struct, array_like=True):
    """What one variable or retriever has added to a session's prompts. The sums are estimates."""

    kind: str
    tokens: int = 0  # Its latest size.
    requests: int = 0
    read_tokens: int = 0
    cost: int | None = None
    first_turn: int | None = None


class ModelUse(Struct, array_like=True):
    spend: Spend
    first_turn: int | None = None
    last_turn: int = 0


class SessionState(Struct, array_like=True):
    turn_is_request: bool = False
    is_traced: bool = False
    turns: int = 0
    kept_results: dict[str, KeptResults] = {}
    baselines: dict[str, PromptBaseline] = {}  # The latest main model comes last.
    breaks: dict[str, Breaks] = {}
    context: dict[str, ContextUse] = {}
    threads: list[Thread] = []  # The latest comes last.
    results: list[SingleResult] = []
    parts: dict[Kind, Part] = {}  # Those of the bill.
    message_tokens: int = 0  # In the history of a source that measures its messages.
    models: dict[str, ModelUse] = {}
    unsent: list[tuple[str, int]] = []  # Results of turns without usage, which the next request holds.

    @classmethod
    def load(cls, text: str) -> "SessionState":
        return msgspec.json.decode(text, type=cls)

    def keep(self, turn: int, tool: str, tokens: int, limit: int) -> None:
        kept = self.kept_results.setdefault(tool, KeptResults(turn))
        kept.excess += max(tokens - limit, 0)
        kept.added = kept.added + tokens if kept.results else tokens
        kept.results += 1
        kept.held += tokens

    def hold_only(self, turn: int, held: Mapping[str, int]) -> None:
        """Replaces what the history is thought to hold with what a request lists."""
        for tool, tokens in held.items():
            if tool not in self.kept_results:
                self.kept_results[tool] = KeptResults(turn, added=tokens)  # Its call was not seen.
        for tool, kept in self.kept_results.items():
            kept.held = held.get(tool, 0)

    def compact(self) -> None:
        """A summary has replaced the history."""
        for kept in self.kept_results.values():
            kept.held, kept.reported = 0, False
        self.baselines.clear()
        self.threads.clear()
        self.message_tokens = 0
        for result in self.results:
            result.thread = 0

    def part(self, kind: Kind) -> Part:
        return self.parts.get(kind) or self.parts.setdefault(kind, Part(kind))

    def add_charges(self, turn: int, charges: Sequence[Charge]) -> None:
        for charge in charges:
            if use := self.models.get(charge.model_key):
                use.spend, use.last_turn = use.spend.plus(charge.spend), turn
            elif charge.reads_history and len(self.models) < _MOST_MODELS_USED:
                self.models[charge.model_key] = ModelUse(charge.spend, turn, turn)

    def add(self, shares: Sequence[Share]) -> None:
        """Adds to every sum."""
        for share in shares:
            kind, name, tokens, cost = share.kind, share.name, share.tokens, share.cost
            if kind in BILL_KINDS:
                part = self.part(kind)
                part.tokens, part.cost = part.tokens + tokens, part.cost + (cost or 0)
            if not name:
                continue
            if kind is Kind.REPLAY and (kept := self.kept_results.get(name)):
                kept.replayed_tokens, kept.cost = kept.replayed_tokens + tokens, _plus(kept.cost, cost)
            elif kind is Kind.FIRST_SEND and (kept := self.kept_results.get(name)):
                kept.first_send_tokens += tokens
                kept.first_send_cost = _plus(kept.first_send_cost, cost)
            elif kind is Kind.LOSS and (breaks := self.breaks.get(name)):
                breaks.tokens, breaks.cost = breaks.tokens + tokens, _plus(breaks.cost, cost)
            elif kind is Kind.CONTEXT and (use := self.context.get(name)):
                use.read_tokens, use.cost = use.read_tokens + tokens, _plus(use.cost, cost)

    def follow(self, model: str, baseline: PromptBaseline) -> None:
        """Makes `model` the latest main model."""
        self.baselines.pop(model, None)
        self.baselines[model] = baseline
        if len(self.baselines) > MAX_MODELS:
            del self.baselines[next(iter(self.baselines))]

    def drop_least(self) -> None:
        if len(self.kept_results) <= MAX_TOOLS:
            return
        # The most expensive stay for the blame, and the largest for what they are about to cost.
        spent = {tool: (kept.whole_cost, kept.whole_tokens) for tool, kept in self.kept_results.items()}
        expensive = set(sorted(spent, key=spent.__getitem__, reverse=True)[: MAX_TOOLS // 2])
        others = sorted(
            (kept.held, tool) for tool, kept in self.kept_results.items() if tool not in expensive
        )
        for _, tool in others[: len(self.kept_results) - MAX_TOOLS]:
            del self.kept_results[tool]


def _plus(cost: int | None, more: int | None) -> int | None:
    return cost if more is None else (cost or 0) + more


class PromptSample(Struct, frozen=True):
    """A metered turn of the conversation, as its main model saw it."""

    charge: Charge
    prompt_tokens: int  # Mean input per request.
    held: Mapping[str, int]  # Tokens of earlier turns' results, by tool.
    new_tokens: int  # Of this turn's own results, kept or not.
    message_tokens: int


class Step(Struct, frozen=True):
    """A turn under diagnosis."""

    turn: Turn
    position: int
    charges: Sequence[Charge]  # One for each model.
    main: Charge | None  # In a tool loop, that of the attempt that answered.
    calls: Sequence[ToolCall]
    held: Mapping[str, int]  # What it found of each tool's earlier results, by the sender's estimates.
    sample: PromptSample | None  # None unless it is a whole, metered turn of the conversation.


def allowance(message_tokens: int) -> int:
    """How much a turn's messages may add to the prompt. Generous, as the model's tokenizer is not ours."""
    return message_tokens * 5 // 4 + _TURN_OVERHEAD


def without_own_results(sample: PromptSample, *, turn_is_request: bool) -> int:
    """Some of a Parlant turn's requests come before its tool calls, so the mean holds only a part."""
    return max(sample.prompt_tokens - (sample.new_tokens if turn_is_request else sample.new_tokens // 2), 0)


def start_baseline(sample: PromptSample, *, turn_is_request: bool) -> PromptBaseline:
    held = sum(sample.held.values())
    return PromptBaseline(
        floor=max(sample.prompt_tokens - held - sample.new_tokens, 0),
        expected=without_own_results(sample, turn_is_request=turn_is_request)
        + allowance(sample.message_tokens),
        held=held,
    )
