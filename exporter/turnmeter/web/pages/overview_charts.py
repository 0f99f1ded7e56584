"""The overview's charts: spend and cached ratio over time."""

from datetime import datetime
from functools import reduce
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from turnmeter.clock import DAY, HOUR
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.spend import spend_extent, spend_over_time
from turnmeter.model.queries import SpendQuery
from turnmeter.model.times import QUARTER_HOUR, TimeRange, period_of
from turnmeter.model.usage import Totals
from turnmeter.settings import Settings
from turnmeter.views import wording
from turnmeter.views.spend import SpendView
from turnmeter.web.pages.charts import PERCENT, TOKENS, Chart, Slot, day_label, lay_out

RangeName = Literal["6h", "24h", "7d", "30d", "90d"]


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
    has_gaps = SpendView(tx, asked, zone).has_gaps
    whole = reduce(Totals.plus, series)._replace(unmetered_turns=int(has_gaps))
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
        share = "no input" if cached is None else f"{wording.percent(cached)} cached"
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
