"""What one booking adds to the counters and histograms."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from turnmeter.ledger.series import SeriesKey
from turnmeter.model.findings import Finding, FindingKind
from turnmeter.model.money import BILLION
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Usage
from turnmeter.telemetry import metrics
from turnmeter.telemetry.metrics import OTHER, TOKEN_KINDS, Metric

_KINDS_WITHOUT_TOOL = (FindingKind.CACHE_BREAK, FindingKind.CONTEXT_LIMIT)
_KINDS_WITH_TOOL = tuple(set(FindingKind) - {*_KINDS_WITHOUT_TOOL, FindingKind.OVERSIZED_VARIABLE})
_TURN_HISTOGRAMS = (
    metrics.TURN_INPUT_TOKENS,
    metrics.TURN_OUTPUT_TOKENS,
    metrics.TURN_CACHED_RATIO,
    metrics.TURN_COST,
)


class LabelCap:
    """The first `limit` values of a label keep their names for good, and later ones are `other`."""

    def __init__(self, admitted: defaultdict[str, set[str]], limit: int) -> None:
        self._admitted, self._limit = admitted, limit
        self.new: list[tuple[str, str]] = []

    def __call__(self, label: str, value: str) -> str:
        admitted = self._admitted[label]
        if value in admitted or value in ("", OTHER):
            return value
        if len(admitted) >= self._limit:
            return OTHER
        admitted.add(value)
        self.new.append((label, value))
        return value


class Tally:
    """History adds nothing, as it would show as a spike, but it starts its series at zero."""

    def __init__(self, server: str, cap: LabelCap) -> None:
        self._server, self._cap = server, cap
        self._amounts = defaultdict[SeriesKey, dict[int, int]](lambda: {0: 0})
        # Turns are only gathered as they come. Summing a column at a time is several times faster.
        self._turns = defaultdict[str, list[TurnChange]](list)
        self._usage = defaultdict[tuple[str, str, str], list[tuple[int, ...]]](list)
        self._tools: set[str] = set()

    def add_turn(self, change: TurnChange) -> None:
        live, agent = not change.history, change.session.agent
        turns = self._turns[agent]
        if live:
            turns.append(change)
        for provider, model, usage, cost, *_ in change.new_charges:
            priced = cost is not None
            amounts = (cost or 0, 0 if priced else usage.tokens, *usage) if live else (0, 0, *Usage())
            self._usage[agent, provider, model].append((priced, *amounts))
        for call in change.calls:
            tool = self._tool(call.tool)
            if call.tokens is not None:
                sizes = (call.tokens,) if live else ()
                self._observe(metrics.TOOL_RESULT_TOKENS, (tool, call.lifespan or UNKNOWN), sizes)
        for replay in change.replays:
            tool = self._tool(replay.tool)
            if live:
                self._count(metrics.REPLAYED_TOKENS, (tool,), replay.tokens)
                self._count(metrics.REPLAY_COST, (tool,), replay.cost or 0)
        for finding in change.findings:
            self.add_finding(finding, live)

    def add_finding(self, finding: Finding, live: bool) -> None:
        self._count(metrics.FINDINGS, (finding.kind, self._cap("tool", finding.tool)), int(live))

    def finish(self) -> dict[SeriesKey, dict[int, int]]:
        for kind in _KINDS_WITHOUT_TOOL:
            self._count(metrics.FINDINGS, (kind, ""), 0)
        for agent, changes in self._turns.items():
            self._sum_turns((self._cap("agent", agent),), changes)
        for (agent, provider, model), rows in self._usage.items():
            labels = self._cap("agent", agent), self._cap("provider", provider), self._cap("model", model)
            priced, cost, unpriced, *usage = map(sum, zip(*rows, strict=True))
            if priced:  # A cost of zero would call an unpriced model free.
                self._count(metrics.COST, labels, cost)
            if provider != TOOL_PROVIDER:
                self._sum_usage(labels, Usage(*usage), unpriced)
        return self._amounts

    def _sum_turns(self, labels: tuple[str], changes: list[TurnChange]) -> None:
        self._count(metrics.TURNS, labels, sum(change.closing for change in changes))
        turns = [change.totals for change in changes if change.measured]
        values = (
            [turn.input_tokens for turn in turns],
            [turn.output_tokens for turn in turns],
            [turn.cache_read_tokens * BILLION // turn.input_tokens for turn in turns if turn.input_tokens],
            [turn.cost for turn in turns if turn.priced_charges],
        )
        for metric, observed in zip(_TURN_HISTOGRAMS, values, strict=True):
            self._observe(metric, labels, observed)

    def _sum_usage(self, labels: tuple[str, ...], usage: Usage, unpriced: int) -> None:
        self._count(metrics.REQUESTS, labels, usage.requests)
        self._count(metrics.UNPRICED_TOKENS, labels, unpriced)
        for kind in TOKEN_KINDS:
            self._count(metrics.TOKENS, (*labels, kind), getattr(usage, f"{kind}_tokens"))

    def _tool(self, name: str) -> str:
        """Its label. A tool's series start with its first call, so that Prometheus sees them rise."""
        tool = self._cap("tool", name)
        if tool not in self._tools:
            self._tools.add(tool)
            self._count(metrics.REPLAYED_TOKENS, (tool,), 0)
            self._count(metrics.REPLAY_COST, (tool,), 0)
            for kind in _KINDS_WITH_TOOL:
                self._count(metrics.FINDINGS, (kind, tool), 0)
        return tool

    def _count(self, metric: Metric, labels: tuple[str, ...], amount: int) -> None:
        self._amounts[metric.name, (self._server, *labels)][0] += amount

    def _observe(self, metric: Metric, labels: tuple[str, ...], values: Iterable[int]) -> None:
        slots = self._amounts[metric.name, (self._server, *labels)]
        for value in values:
            slot = bisect_left(metric.bounds, value) + 1
            slots[slot] = slots.get(slot, 0) + 1
            slots[0] += value
