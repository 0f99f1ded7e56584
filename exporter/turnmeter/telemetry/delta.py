"""Delta temporality: each point is a total less what the receiver is known to have.

A point is written down before it is sent. If no reply comes, the same point goes again with the same
times, which a back end takes for a repeat. If it surely did not arrive, it is folded into the next one.
"""

from collections.abc import Iterable
from typing import NamedTuple

from turnmeter.clock import MINUTE
from turnmeter.ledger.delta_checkpoints import Checkpoint
from turnmeter.ledger.series import SeriesKey
from turnmeter.telemetry.metrics import Point

MAX_POINT_AGE = 55 * MINUTE  # Datadog takes points of up to an hour.


class Plan(NamedTuple):
    points: list[Point]
    checkpoints: dict[SeriesKey, Checkpoint]  # To store before sending.
    expired: int  # Points that may or may not have arrived, and are now too old to send again.


def plan(totals: Iterable[Point], checkpoints: dict[SeriesKey, Checkpoint], began: float) -> Plan:
    """`began` is when this ledger first exported deltas."""
    points, changed, expired = [], {}, 0
    for total in totals:
        metric, labels, slots, _, now = total
        if metric.kind == "gauge":
            points.append(total)
            continue
        key = metric.name, labels
        checkpoint = checkpoints.get(key) or _first_checkpoint(total, began)
        if checkpoint.offered and checkpoint.offered_time and now - checkpoint.offered_time > MAX_POINT_AGE:
            expired += checkpoint.offered != checkpoint.accepted
            checkpoint = Checkpoint(checkpoint.offered, checkpoint.offered_time)
        if not checkpoint.offered and _is_due(total, checkpoint, is_new=key not in checkpoints):
            checkpoint = checkpoint._replace(offered=list(slots), offered_time=now)
        if checkpoint.offered and checkpoint.offered_time:
            rise = [
                max(new - old, 0) for new, old in zip(checkpoint.offered, checkpoint.accepted, strict=True)
            ]
            points.append(Point(metric, labels, rise, checkpoint.accepted_time, checkpoint.offered_time))
            checkpoint = checkpoint._replace(attempts=checkpoint.attempts + 1)
        if checkpoint != checkpoints.get(key):
            changed[key] = checkpoint
    return Plan(points, changed, expired)


def _first_checkpoint(total: Point, began: float) -> Checkpoint:
    """What a series counted long before deltas were switched on stays out: it would show as a spike."""
    if (total.start or began) < began - MAX_POINT_AGE:
        return Checkpoint(list(total.slots), total.time)
    return Checkpoint([0] * len(total.slots), total.start or began)


def _is_due(total: Point, checkpoint: Checkpoint, *, is_new: bool) -> bool:
    if list(total.slots) == checkpoint.accepted:  # Datadog bills each series that is sent, even as a zero.
        return False
    # A receiver overwrites a point with another of the same second.
    return is_new or int(total.time) != int(checkpoint.accepted_time)
