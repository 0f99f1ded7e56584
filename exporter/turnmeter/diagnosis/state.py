"""What the analysis remembers of a session. It is rewritten on every booking, so all of it is bounded.

Its records are stored as lists: see `model.stored`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from turnmeter.model.stored import from_list
from turnmeter.model.tools import Replay

MAX_TOOLS = 16
MAX_MODELS = 3
MAX_ADDITIONS = 8
MAX_CONTEXT = 8


@dataclass
class KeptResults:
    """One tool's results in the session's history."""

    first_turn: int
    held: int = 0  # Tokens in the history now.
    added: int = 0  # Tokens ever put there.
    results: int = 0
    requests: int = 0  # That re-read them.
    replayed_tokens: int = 0
    cost: int | None = None
    reported: bool = False  # A `replay_growth` has named it since the last compaction.


@dataclass
class PromptBaseline:
    """The turns so far in which one model was the main one."""

    floor: int  # Its prompt without kept results.
    expected: int  # The prompt that messages alone would have made, from its lowest point on.
    held: int  # Tokens of kept results at that point.
    unexplained_turns: int = 0
    # Its latest turn.
    prompt_tokens: int = 0
    cached_tokens: int = 0  # Per request.
    result_tokens: int = 0
    end: float = 0
    # A tool loop's latest request, and how it has been changing.
    system: int | None = None
    tools: int | None = None
    messages: str = ""
    rewrites: int = 0  # One bit for each recent round, set if it changed old messages.
    # These three have an entry for each measure of the context: tokens, bytes and messages.
    sizes: Sequence[int] = ()
    paces: Sequence[int] = ()
    warned: Sequence[bool] = ()


@dataclass
class Breaks:
    """A session's cache breaks of one cause."""

    count: int = 0
    tokens: int = 0
    cost: int | None = None
    message: int = 0  # The latest to change first, counted from 1.
    reported: bool = False


@dataclass
class ContextUse:
    """What one variable or retriever has added to a session's prompts. The sums are estimates."""

    kind: str
    tokens: int = 0  # Its latest size.
    requests: int = 0
    read_tokens: int = 0
    cost: int | None = None


class Addition(NamedTuple):
    position: float
    tool: str
    tokens: int


class Culprit(NamedTuple):
    """A tool whose results stayed in a session's history. The replay figures are estimates."""

    tool: str
    tokens: int  # Put in the history, over all its results.
    results: int
    first_turn: int
    requests: int  # That have re-read them since.
    replayed_tokens: int
    cost: int | None


@dataclass(slots=True)
class SessionState:
    """A turn's position is its number, or its time in a tool loop, whose turns can arrive in any order."""

    turn_is_request: bool = False
    latest: float = 0  # The position of the latest turn seen.
    compacted: float = 0  # The position of the latest compaction.
    forgotten: float = 0  # The latest position that has dropped out of `additions`.
    kept_results: dict[str, KeptResults] = field(default_factory=dict)
    additions: list[Addition] = field(default_factory=list)  # The latest, to wind back for a late turn.
    baselines: dict[str, PromptBaseline] = field(default_factory=dict)  # The latest main model comes last.
    breaks: dict[str, Breaks] = field(default_factory=dict)
    context: dict[str, ContextUse] = field(default_factory=dict)

    @classmethod
    def load(cls, stored: Mapping[str, Any] | None) -> Self:
        if not stored:
            return cls()
        turn_is_request, latest, compacted, forgotten = stored["state"][:4]
        return cls(
            turn_is_request=turn_is_request,
            latest=latest,
            compacted=compacted,
            forgotten=forgotten,
            kept_results={
                tool: from_list(KeptResults, values) for tool, *values in stored.get("holdings", ())
            },
            additions=[from_list(Addition, values) for values in stored.get("additions", ())],
            baselines={
                model: from_list(PromptBaseline, values) for model, *values in stored.get("baselines", ())
            },
            breaks={cause: from_list(Breaks, values) for cause, *values in stored.get("breaks", ())},
            context={name: from_list(ContextUse, values) for name, *values in stored.get("context", ())},
        )

    def dump(self) -> dict[str, Any]:
        parts = {
            "state": [self.turn_is_request, self.latest, self.compacted, self.forgotten],
            "holdings": _rows(self.kept_results),
            "additions": [list(addition) for addition in self.additions],
            "baselines": _rows(self.baselines),
            "breaks": _rows(self.breaks),
            "context": _rows(self.context),
        }
        return {name: part for name, part in parts.items() if part}

    def culprits(self) -> list[Culprit]:
        """Most expensive first; by replayed tokens, and then by size, where costs do not decide."""
        culprits = (
            Culprit(
                tool=tool,
                tokens=kept.added,
                results=kept.results or 1,
                first_turn=kept.first_turn,
                requests=kept.requests,
                replayed_tokens=kept.replayed_tokens,
                cost=kept.cost,
            )
            for tool, kept in self.kept_results.items()
        )
        return sorted(culprits, key=lambda c: (-(c.cost or 0), -c.replayed_tokens, -c.tokens, c.tool))

    def held_before(self, position: float, *, late: bool) -> dict[str, int]:
        """Tokens by tool that a turn found in the history. Nothing, if that can no longer be told."""
        if position < max(self.compacted, self.forgotten) or (late and position == self.forgotten):
            return {}
        held = {tool: kept.held for tool, kept in self.kept_results.items()}
        for at, tool, tokens in self.additions:
            if tool in held and (at > position or (late and at == position)):
                held[tool] -= tokens
        return {tool: tokens for tool, tokens in held.items() if tokens > 0}

    def keep(self, position: float, turn: int, tool: str, tokens: int) -> None:
        kept = self.kept_results.setdefault(tool, KeptResults(turn))
        kept.added = kept.added + tokens if kept.results else tokens
        kept.results += 1
        if position > self.compacted:
            kept.held += tokens
            if self.additions and self.additions[-1][:2] == (position, tool):
                tokens += self.additions.pop().tokens
            self.additions.append(Addition(position, tool, tokens))
            if len(self.additions) > MAX_ADDITIONS:
                self.forgotten = max(self.forgotten, self.additions.pop(0).position)
        self._drop_least()

    def hold_only(self, turn: int, held: Mapping[str, int]) -> None:
        """Replaces what the history is thought to hold with what a request lists."""
        for tool, tokens in held.items():
            if tool not in self.kept_results:
                self.kept_results[tool] = KeptResults(turn, added=tokens)  # Its call may yet arrive.
        for tool, kept in self.kept_results.items():
            kept.held = held.get(tool, 0)
        self.additions.clear()
        self.forgotten = self.latest
        self._drop_least()

    def compact(self, position: float) -> None:
        """A summary replaced the history up to and including that turn."""
        self.compacted = position
        self.additions = [addition for addition in self.additions if addition.position > position]
        for tool, kept in self.kept_results.items():
            kept.held = sum(addition.tokens for addition in self.additions if addition.tool == tool)
            kept.reported = False
        self.baselines.clear()

    def add_replay_cost(self, replay: Replay) -> None:
        if replay.cost is not None and (kept := self.kept_results.get(replay.tool)):
            kept.cost = (kept.cost or 0) + replay.cost

    def follow(self, model: str, baseline: PromptBaseline) -> None:
        """Makes `model` the latest main model."""
        self.baselines.pop(model, None)
        self.baselines[model] = baseline
        if len(self.baselines) > MAX_MODELS:
            del self.baselines[next(iter(self.baselines))]

    def _drop_least(self) -> None:
        if len(self.kept_results) <= MAX_TOOLS:
            return
        # The most expensive stay for the blame, and the largest for what they are about to cost.
        expensive = {culprit.tool for culprit in self.culprits()[: MAX_TOOLS // 4]}
        others = sorted(
            self.kept_results.keys() - expensive, key=lambda tool: (self.kept_results[tool].held, tool)
        )
        for tool in others[: len(self.kept_results) - MAX_TOOLS]:
            del self.kept_results[tool]


def _rows(records: Mapping[str, KeptResults | PromptBaseline | Breaks | ContextUse]) -> list[list[Any]]:
    return [[name, *vars(record).values()] for name, record in records.items()]
