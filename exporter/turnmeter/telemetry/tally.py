"""What derived turns add to the counters and histograms."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping

from turnmeter.diagnosis.findings.kinds import FINDING_KINDS
from turnmeter.diagnosis.threads import Cause
from turnmeter.ledger import exports
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.exports import SeriesKey
from turnmeter.ledger.sql import to_json
from turnmeter.model.money import BILLION
from turnmeter.model.turns import Finding, Kind, TurnNews, breakdown_of, replays_in
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, Spend, total_of
from turnmeter.telemetry import metrics
from turnmeter.telemetry.metrics import METRICS, OTHER, TOKEN_KINDS, Metric

_KINDS_WITHOUT_TOOL = [kind.name for kind in FINDING_KINDS if kind.blames == "prompt"]
_KINDS_WITH_TOOL = [kind.name for kind in FINDING_KINDS if kind.blames == "tool"]
_CAPPED = ("agent", "provider", "model", "tool")
# Bytes of one value as JSON. A series is stored under its labels, and PostgreSQL limits the size of a key.
_LONGEST_VALUE = 700


class LabelCap:
    """The first `limit` values of a label keep their names for good, and later ones are `other`."""

    def __init__(self, admitted: defaultdict[str, set[str]], limit: int) -> None:
        self._admitted, self._limit = admitted, limit
        self.new: list[tuple[str, str]] = []

    def __call__(self, label: str, value: str) -> str:
        admitted = self._admitted[label]
        if value in admitted or value in ("", OTHER):
            return value
        if len(admitted) >= self._limit or len(to_json(value).encode()) > _LONGEST_VALUE:
            return OTHER
        admitted.add(value)
        self.new.append((label, value))
        return value

    def apply(self, amounts: Mapping[SeriesKey, Mapping[int, int]]) -> dict[SeriesKey, Mapping[int, int]]:
        capped: dict[SeriesKey, Mapping[int, int]] = {}
        for (name, values), slots in amounts.items():
            labels = zip(METRICS[name].labels, values, strict=True)
            key = name, tuple(self(label, value) if label in _CAPPED else value for label, value in labels)
            if earlier := capped.get(key):
                slots = {slot: earlier.get(slot, 0) + slots.get(slot, 0) for slot in {*earlier, *slots}}
            capped[key] = slots
        return capped


def count(
    tx: Transaction,
    server: str,
    turns: Iterable[TurnNews],
    strays: Iterable[Finding],
    label_limit: int,
    now: float,
) -> None:
    """`strays` are findings that belong to no turn. Only one writer at a time may admit a server's labels."""
    sums = _Tally(server)
    for news in turns:
        sums.add_turn(news)
    for finding in strays:
        sums.add_finding(finding, live=True)
    cap = LabelCap(exports.admitted_labels(tx, server), label_limit)
    exports.add_to_series(tx, cap.apply(sums.finish()), now)
    exports.admit_labels(tx, server, cap.new)


class _Tally:
    """History adds nothing, as it would show as a spike, but it starts its series at zero."""

    def __init__(self, server: str) -> None:
        self._server = server
        self._amounts = defaultdict[SeriesKey, dict[int, int]](lambda: {0: 0})
        # Turns are only gathered as they come. Summing a column at a time is several times faster.
        self._turns = defaultdict[str, list[TurnNews]](list)
        self._spend = defaultdict[tuple[str, str, str], list[Spend]](list)
        self._tools: set[str] = set()

    def add_turn(self, news: TurnNews) -> None:
        live, agent = not news.turn.history, news.turn.owner.agent
        turns = self._turns[agent]
        if live:
            turns.append(news)
        for charge in news.spent:
            spend = charge.spend if live else Spend(priced_charges=charge.spend.priced_charges)
            self._spend[agent, charge.provider, charge.model].append(spend)
        for call in news.calls:
            tool = self._tool(call.tool)
            if call.tokens is not None:
                sizes = (call.tokens,) if live else ()
                self._observe(metrics.TOOL_RESULT_TOKENS, (tool, call.lifespan or UNKNOWN), sizes)
        for finding in news.findings:
            self.add_finding(finding, live)

    def add_finding(self, finding: Finding, live: bool) -> None:
        self._count(metrics.FINDINGS, (finding.kind, finding.tool), int(live))

    def finish(self) -> dict[SeriesKey, dict[int, int]]:
        for kind in _KINDS_WITHOUT_TOOL:
            self._count(metrics.FINDINGS, (kind, ""), 0)
        for agent, changes in self._turns.items():
            self._sum_turns((agent,), changes)
        for labels, parts in self._spend.items():
            self._sum_spend(labels, total_of(Spend, parts))
        # A late fact can shrink a part of the bill, but no counter falls.
        for slots in self._amounts.values():
            slots[0] = max(slots[0], 0)
        return self._amounts

    def _sum_turns(self, labels: tuple[str], changes: list[TurnNews]) -> None:
        self._count(metrics.TURNS, labels, sum(news.closing for news in changes))
        self._count(metrics.SESSIONS, labels, sum(news.opens_session for news in changes))
        self._sum_shares(labels, changes)
        turns = [news.turn.totals for news in changes if news.measured]
        ratios = [
            turn.cache_read_tokens * BILLION // turn.input_tokens for turn in turns if turn.input_tokens
        ]
        self._observe(metrics.TURN_INPUT_TOKENS, labels, [turn.input_tokens for turn in turns])
        self._observe(metrics.TURN_OUTPUT_TOKENS, labels, [turn.output_tokens for turn in turns])
        self._observe(metrics.TURN_CACHED_RATIO, labels, ratios)
        self._observe(metrics.TURN_COST, labels, [turn.cost for turn in turns if turn.priced_charges])

    def _sum_shares(self, labels: tuple[str], changes: list[TurnNews]) -> None:
        shares = [share for news in changes for share in news.shares]
        charges = [charge for news in changes for charge in news.charges]
        tokens, cost = sum(each.usage.tokens for each in charges), sum(each.cost or 0 for each in charges)
        for part, amounts in breakdown_of(shares, tokens, cost).items():
            for metric, amount in zip((metrics.PART_TOKENS, metrics.PART_COST), amounts, strict=True):
                self._count(metric, (*labels, part), amount)
        for replay in replays_in(shares):
            self._count(metrics.REPLAYED_TOKENS, (self._tool(replay.tool),), replay.tokens)
            self._count(metrics.REPLAY_COST, (replay.tool,), replay.cost or 0)
        losses = [(share.name, share.tokens, share.cost or 0) for share in shares if share.kind is Kind.LOSS]
        for cause, lost, extra in (*((cause.value, 0, 0) for cause in Cause), *losses):
            self._count(metrics.CACHE_LOSS_TOKENS, (*labels, cause), lost)
            self._count(metrics.CACHE_LOSS_COST, (*labels, cause), extra)

    def _sum_spend(self, labels: tuple[str, str, str], spend: Spend) -> None:
        if spend.priced_charges:  # A cost of zero would call an unpriced model free.
            self._count(metrics.COST, labels, spend.cost)
            self._count(metrics.ESTIMATED_COST, labels, spend.estimated_cost)
        _, provider, _ = labels
        if provider != TOOL_PROVIDER:
            self._count(metrics.REQUESTS, labels, spend.requests)
            self._count(metrics.UNPRICED_TOKENS, labels, spend.unpriced_tokens)
            for kind in TOKEN_KINDS:
                self._count(metrics.TOKENS, (*labels, kind), getattr(spend, f"{kind}_tokens"))

    def _tool(self, tool: str) -> str:
        """A tool's series start with its first call, so that Prometheus sees them rise."""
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
