"""Lays out charts for templates/chart.html. Positions are percentages, so text keeps its size on a phone."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import partial, reduce
from itertools import accumulate
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from turnmeter.alerts.rules.spend import Budget
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.spend import spend_extent, spend_over_time
from turnmeter.model.money import BILLION, money_text
from turnmeter.model.queries import SpendQuery
from turnmeter.model.times import DAY, HOUR, QUARTER_HOUR, TimeRange, period_of
from turnmeter.model.usage import Totals
from turnmeter.model.wording import percent
from turnmeter.settings import Settings
from turnmeter.views import wording
from turnmeter.views.bills import TimelineTurn
from turnmeter.views.spend import SpendView
from turnmeter.views.wording import compact

TOKENS, PERCENT = "tokens", "% of input"  # Any other unit is a currency, counted in billionths.
_MIN_SLOTS = 6  # A short session gets bars, not slabs.
_MAX_LABELS = 6
_MAX_STEPS = 4
RangeName = Literal["6h", "24h", "7d", "30d", "90d"]


@dataclass(slots=True)
class Slot:
    """One place on the x axis. The stack's keys and the marks are CSS classes."""

    label: str
    title: str
    stack: Mapping[str, int] = field(default_factory=dict)  # From the bottom up.
    replayed: int = 0  # A share of the stack, drawn in front of it.
    point: float | None = None  # On the line. None leaves a gap.
    marks: Sequence[str] = ()
    link: str = ""


class Box(NamedTuple):
    style: str
    x: float
    y: float
    width: float
    height: float


class Column(NamedTuple):
    slot: Slot
    x: float  # Its middle.
    boxes: list[Box]
    y: float | None  # Of its point.
    labelled: bool


class Level(NamedTuple):
    label: str
    y: float


class Chart(NamedTuple):
    unit: str
    columns: list[Column]
    width: float  # Of one column.
    ticks: list[Level]
    limit: Level | None


def _step(peak: float) -> int:
    """The smallest round number that reaches the peak in a few steps."""
    sizes = (tenths * 10**power // 10 for power in itertools.count() for tenths in (10, 20, 25, 50))
    return int(next(size for size in sizes if size * _MAX_STEPS >= peak))


def _tick(value: int, step: int, unit: str) -> str:
    if unit in (TOKENS, PERCENT):
        return compact(value)
    symbol = money_text(0, unit).partition("0")[0]
    if step >= BILLION and step % BILLION == 0:
        return symbol + compact(value // BILLION)
    places = max(2, 9 - (len(str(step)) - len(str(step).rstrip("0"))))
    return f"{symbol}{Decimal(value).scaleb(-9):.{places}f}"


def _boxes(slot: Slot, left: float, width: float, scale: float) -> list[Box]:
    tops = itertools.accumulate(slot.stack.values())
    parts = [(style, top, size, 0.72) for (style, size), top in zip(slot.stack.items(), tops, strict=True)]
    parts.append(("replayed", slot.replayed, slot.replayed, 0.36))
    return [
        Box(style, left + width * (0.86 - share), 100 - top * scale, width * share, size * scale)
        for style, top, size, share in parts
        if size > 0
    ]


def lay_out(slots: Sequence[Slot], unit: str, limit: tuple[str, int] | None = None) -> Chart:
    heights = [max(sum(slot.stack.values()), slot.point or 0) for slot in slots]
    peak = 100 if unit == PERCENT else max([*heights, limit[1] if limit else 0])
    peak = peak or (1000 if unit == TOKENS else BILLION)
    step = _step(peak)
    steps = math.ceil(peak / step)
    scale, places = 100 / (steps * step), max(len(slots), _MIN_SLOTS)
    width, every = 100 / places, math.ceil(places / _MAX_LABELS)
    columns = [
        Column(
            slot,
            (index + 0.5) * width,
            _boxes(slot, index * width, width, scale),
            None if slot.point is None else 100 - slot.point * scale,
            index % every == 0,
        )
        for index, slot in enumerate(slots)
    ]
    ticks = [Level(_tick(index * step, step, unit), 100 - 100 * index / steps) for index in range(steps + 1)]
    return Chart(unit, columns, width, ticks, Level(limit[0], 100 - limit[1] * scale) if limit else None)


def day_label(day: date) -> str:
    return f"{day:%b} {day.day}"


class Range(NamedTuple):
    name: str
    step: int
    steps: int
    unit: str

    @property
    def seconds(self) -> int:
        return self.step * self.steps


RANGES: dict[RangeName, Range] = {
    "6h": Range("6 hours", QUARTER_HOUR, 24, "15 minutes"),
    "24h": Range("24 hours", HOUR, 24, "hour"),
    "7d": Range("7 days", DAY, 7, "day"),
    "30d": Range("30 days", DAY, 30, "day"),
    "90d": Range("90 days", DAY, 90, "day"),
}


class SpendCharts(NamedTuple):
    key: RangeName
    range: Range
    axis: str
    totals: Totals
    in_tokens: bool  # Nothing is priced, so the first chart shows tokens.
    spend: Chart
    ratio: Chart


def _fitting_range(tx: Transaction, now: float) -> RangeName:
    """A day, unless the ledger is much younger than that or has been idle for longer."""
    first, last = spend_extent(tx, QUARTER_HOUR) or (now, now)
    if now - first < 5 * HOUR:
        return "6h"
    shown = (key for key, span in RANGES.items() if key != "6h" and now - last < span.seconds - span.step)
    return next(shown, "90d")


def _edges(span: Range, now: float, zone: ZoneInfo) -> list[int]:
    """Where each step begins, and where the last one ends. A day is a day in `zone`."""
    today = period_of("day", now, zone)
    if span.step != DAY:
        last = int(now - (now - today.start) % span.step + 0.5)
        return list(range(last - span.seconds + span.step, last + span.step + 1, span.step))
    edges = [today.end, today.start]
    while len(edges) <= span.steps:
        edges.append(period_of("day", edges[-1] - 1, zone).start)
    return [int(edge) for edge in reversed(edges)]


def spend_charts(tx: Transaction, settings: Settings, now: float, key: RangeName | None) -> SpendCharts:
    key = key or _fitting_range(tx, now)
    span, currency = RANGES[key], settings.currency
    daily, zone = span.step == DAY, settings.zone
    edges = _edges(span, now, zone)
    series = [Totals(**spend._asdict()) for spend in spend_over_time(tx, edges)]
    asked = SpendQuery(times=TimeRange(edges[0], edges[-1]))
    whole = reduce(Totals.plus, series)._replace(unmetered_turns=SpendView(tx, asked, zone).gaps)
    in_tokens = whole.known_cost is None and whole.unpriced_tokens > 0
    spend, ratio = [], []
    for start, totals in zip(edges, series, strict=False):
        time = datetime.fromtimestamp(start, zone)
        label = day_label(time) if daily else f"{time:%H:%M}"
        tokens, cached = totals.tokens, totals.cached_ratio
        used = (
            f"{wording.cost_text(totals, currency)}, {tokens:,} tokens" if tokens or totals.cost else "none"
        )
        spend.append(Slot(label, f"{label}: {used}", {"spend": tokens if in_tokens else totals.cost}))
        share = "no input" if cached is None else f"{percent(cached)} cached"
        ratio.append(Slot(label, f"{label}: {share}", point=cached and cached * 100))
    return SpendCharts(
        key,
        span,
        f"{'Day' if daily else 'Time'} ({zone})",
        whole,
        in_tokens,
        lay_out(spend, TOKENS if in_tokens else currency),
        lay_out(ratio, PERCENT),
    )


def cap_among(budgets: Iterable[Budget]) -> Budget | None:
    """The lowest limit on the whole session; one in money if there is a choice."""
    caps = (
        each
        for each in budgets
        if each.limit and each.measure.per == "session" and not (each.measure.period or each.measure.window)
    )
    return min(caps, key=lambda each: (each.measure.unit != "money", each.limit), default=None)


def _turn_slot(detail: TimelineTurn) -> Slot:
    turn, totals = detail.turn, detail.turn.totals
    stack = {
        "cached": totals.cache_read_tokens,
        "uncached": totals.input_tokens - totals.cache_read_tokens,
        "output": totals.output_tokens,
    }
    flags = {"finding": detail.findings, "compaction": turn.compacted, "unmetered": turn.unmetered}
    lines = [f"Turn {turn.position:,}"]
    lines += [f"{count:,} {name}" for name, count in stack.items()] if turn.source else ["Usage unknown"]
    lines += [f"≈{totals.replayed_tokens:,} replayed"] if totals.replayed_tokens else []
    lines += [wording.kind_text(finding.kind) for finding in detail.findings]
    lines += ["History compacted"] if turn.compacted else []
    marks = [mark for mark, present in flags.items() if present]
    return Slot(str(turn.position), "\n".join(lines), stack, totals.replayed_tokens, marks=marks)


def token_chart(turns: Sequence[TimelineTurn]) -> Chart:
    return lay_out([_turn_slot(turn) for turn in turns], TOKENS)


def cumulative_chart(
    turns: Sequence[TimelineTurn], before: Totals, budget: Budget | None, currency: str | None
) -> Chart:
    """In tokens if `currency` is None. `before` is what earlier turns used, expired ones included."""
    text = partial(money_text, currency=currency) if currency else wording.compact
    running = accumulate((detail.turn.totals for detail in turns), Totals.plus, initial=before)
    _, *sums = (t.cost if currency else t.tokens for t in running)
    slots = [
        Slot(str(turn.position), f"{text(total)} after turn {turn.position:,}", point=total)
        for (turn, _, _), total in zip(turns, sums, strict=True)
    ]
    limit = (f"Budget {text(budget.limit)}", budget.limit) if budget and budget.limit else None
    return lay_out(slots, currency or TOKENS, limit)
