"""Delta temporality: each point is a total less what the receiver is known to have.

A point is written down before it is sent. If no reply comes, the same point goes again with the same
times, which a back end takes for a repeat. If it surely did not arrive, it is folded into the next one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from turnmeter.clock import MINUTE
from turnmeter.ledger.delta_checkpoints import Mark
from turnmeter.ledger.series import SeriesKey
from turnmeter.telemetry.otlp.messages import DataPoint

MAX_POINT_AGE = 55 * MINUTE  # Datadog takes points of up to an hour.


class Plan(NamedTuple):
    points: list[DataPoint]
    marks: dict[SeriesKey, Mark]  # To store before sending.
    expired: int  # Points that may or may not have arrived, and are now too old to send again.


def plan(totals: Iterable[DataPoint], marks: dict[SeriesKey, Mark], began: float) -> Plan:
    """`began` is when this ledger first exported deltas."""
    points, changed, expired = [], {}, 0
    for total in totals:
        metric, labels, slots, _, now = total
        if metric.kind == "gauge":
            points.append(total)
            continue
        key = metric.name, labels
        mark = marks.get(key) or _first_mark(total, began)
        if mark.offered and mark.offered_time and now - mark.offered_time > MAX_POINT_AGE:
            expired += mark.offered != mark.accepted
            mark = Mark(mark.offered, mark.offered_time)
        if not mark.offered and _is_due(total, mark, is_new=key not in marks):
            mark = mark._replace(offered=list(slots), offered_time=now)
        if mark.offered and mark.offered_time:
            rise = [max(new - old, 0) for new, old in zip(mark.offered, mark.accepted, strict=True)]
            points.append(DataPoint(metric, labels, rise, mark.accepted_time, mark.offered_time))
            mark = mark._replace(attempts=mark.attempts + 1)
        if mark != marks.get(key):
            changed[key] = mark
    return Plan(points, changed, expired)


def _first_mark(total: DataPoint, began: float) -> Mark:
    """What a series counted long before deltas were switched on stays out: it would show as a spike."""
    if total.start < began - MAX_POINT_AGE:
        return Mark(list(total.slots), total.time)
    return Mark([0] * len(total.slots), total.start)


def _is_due(total: DataPoint, mark: Mark, *, is_new: bool) -> bool:
    if total.metric.kind == "histogram" and list(total.slots) == mark.accepted:
        return False
    return is_new or int(total.time) != int(mark.accepted_time)  # Points of one second overwrite each other.
