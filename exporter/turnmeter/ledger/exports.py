"""What is kept for export: metric totals, the spans that wait, what the receiver has, and how it is going."""

import json
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import Connection, Update, bindparam, delete, func, null, select, update

from turnmeter.ledger.schema import delta_checkpoints, exports, label_values, metric_totals, span_outbox
from turnmeter.ledger.sql import Writer, to_json

# --- The totals behind counters and histograms, and the label values that they may use

SeriesKey = tuple[str, tuple[str, ...]]  # A metric's name and its labels' values.

_admit = Writer(label_values, skip=True)
_add = Writer(metric_totals, add=("value",))


class Series(NamedTuple):
    since: float
    slots: dict[int, int]  # A bucket that nothing fell into is left out.


def admitted_labels(tx: Connection, server: str) -> defaultdict[str, set[str]]:
    query = select(label_values.c.label, label_values.c.value).where(label_values.c.server == server)
    admitted = defaultdict[str, set[str]](set)
    for label, value in tx.execute(query).all():
        admitted[label].add(value)
    return admitted


def admit_labels(tx: Connection, server: str, values: Iterable[tuple[str, str]]) -> None:
    _admit(tx, ({"server": server, "label": label, "value": value} for label, value in values))


def add_to_series(tx: Connection, amounts: Mapping[SeriesKey, Mapping[int, int]], now: float) -> None:
    """Adds to the slots of each series, and starts those that are new."""
    rows = []
    for (metric, labels), slots in amounts.items():
        text = to_json(labels)
        rows += [
            {"metric": metric, "labels": text, "slot": slot, "since": now, "value": amount}
            for slot, amount in slots.items()
        ]
    _add(tx, rows)


def all_series(tx: Connection) -> dict[SeriesKey, Series]:
    found: dict[tuple[str, str], Series] = {}
    c = metric_totals.c
    query = select(c.metric, c.labels, c.slot, c.since, c.value).order_by(*metric_totals.primary_key)
    for metric, labels, slot, since, value in tx.execute(query).all():
        if slot == 0:  # Every series has this one, and it comes first.
            series = found[metric, labels] = Series(since, {})
        series.slots[slot] = value
    return {(metric, tuple(json.loads(labels))): series for (metric, labels), series in found.items()}


# --- How the export of each signal is going

EXPORT_SCOPE = "exports"
SPANS_WANTED = "spans_wanted"  # The property that says whether the service exports spans: `yes` or `no`.

_count = Writer(exports, ("signal", "accepted", "refused", "expired"), add=("accepted", "refused", "expired"))


class ExportHealth(NamedTuple):
    """Counts are of spans or of data points."""

    signal: str  # `traces` or `metrics`.
    accepted: int = 0
    refused: int = 0
    expired: int = 0
    last_success: float | None = None
    failing_since: float | None = None  # None while all is well.
    problem: str | None = None  # A sentence, with the fix where we know it.


def export_health(tx: Connection) -> list[ExportHealth]:
    """Each signal that this ledger exports, or once did."""
    return [ExportHealth(**row._mapping) for row in tx.execute(select(exports).order_by(exports.c.signal))]


def count(tx: Connection, signal: str, *, accepted: int = 0, refused: int = 0, expired: int = 0) -> None:
    """The first call for a signal makes its row."""
    _count(tx, [{"signal": signal, "accepted": accepted, "refused": refused, "expired": expired}])


def note_attempt(tx: Connection, signal: str, now: float, problem: str | None) -> None:
    since = func.coalesce(exports.c.failing_since, now)
    columns = {"failing_since": since} if problem else {"failing_since": None, "last_success": now}
    tx.execute(update(exports).where(exports.c.signal == signal).values(problem=problem, **columns))


def switch_off(tx: Connection, signal: str) -> None:
    """A signal that is no longer exported is not failing."""
    tx.execute(update(exports).where(exports.c.signal == signal).values(failing_since=None, problem=None))


# --- Spans that wait for the receiver, in ready-encoded bundles

_MAX_BUNDLES = 500  # In one request; they are named in an IN list.
_insert = Writer(span_outbox)


class Bundle(NamedTuple):
    """See the `span_outbox` table. The payload is not compressed."""

    queued: float
    oldest: float
    newest: float
    spans: int
    payload: bytes


def enqueue(tx: Connection, bundles: Iterable[Bundle]) -> None:
    _insert(
        tx, (b._asdict() | {"size": len(b.payload), "payload": zlib.compress(b.payload, 1)} for b in bundles)
    )


def next_bundles(tx: Connection, max_bytes: int) -> tuple[dict[int, Bundle], bool]:
    """By key, what fits in `max_bytes` but at least one; and whether more may wait.

    The newest go first, so that no backlog holds up what is happening now.
    """
    rows = span_outbox.c
    waiting = tx.execute(select(rows.pk, rows.size).order_by(rows.newest.desc()).limit(_MAX_BUNDLES)).all()
    if not waiting:
        return {}, False
    fitting = max(1, bisect_right(list(accumulate(row.size for row in waiting)), max_bytes))
    chosen = select(span_outbox).where(rows.pk.in_([row.pk for row in waiting[:fitting]])).order_by(rows.pk)
    bundles = {
        row.pk: Bundle(row.queued, row.oldest, row.newest, row.spans, payload=zlib.decompress(row.payload))
        for row in tx.execute(chosen)
    }
    return bundles, fitting < len(waiting) or fitting == _MAX_BUNDLES


def remove(tx: Connection, keys: Sequence[int]) -> int:
    """The number of spans removed, which leaves out any that another replica has settled."""
    removed = delete(span_outbox).where(span_outbox.c.pk.in_(keys))
    return sum(tx.scalars(removed.returning(span_outbox.c.spans)))


def older_than(tx: Connection, time: float) -> Sequence[int]:
    """The keys of some bundles in which every span ended before `time`."""
    return tx.scalars(select(span_outbox.c.pk).where(span_outbox.c.newest < time).limit(_MAX_BUNDLES)).all()


def backlog(tx: Connection) -> tuple[int, float | None]:
    """How many spans wait, and since when."""
    spans, since = tx.execute(select(func.sum(span_outbox.c.spans), func.min(span_outbox.c.queued))).one()
    return int(spans or 0), since


# --- For delta temporality: how much of each series the receiver has


class Checkpoint(NamedTuple):
    """See the `delta_checkpoints` table."""

    accepted: list[float]
    accepted_time: float
    offered: list[float] | None = None
    offered_time: float | None = None
    attempts: int = 0


_store = Writer(delta_checkpoints, replace=Checkpoint._fields)
_columns = delta_checkpoints.c
_offer = update(delta_checkpoints).where(
    _columns.metric == bindparam("name"),
    _columns.labels == bindparam("values"),
    _columns.offered_time == bindparam("time"),
)
_CLEARED: dict[str, Any] = {"offered": null(), "offered_time": null(), "attempts": 0}


def all_checkpoints(tx: Connection) -> dict[SeriesKey, Checkpoint]:
    rows = tx.execute(select(*_columns["metric", "labels", *Checkpoint._fields]))
    return {(metric, tuple(json.loads(labels))): Checkpoint._make(rest) for metric, labels, *rest in rows}


def store(tx: Connection, checkpoints: Mapping[SeriesKey, Checkpoint]) -> None:
    _store(tx, ((metric, to_json(labels), *each) for (metric, labels), each in checkpoints.items()))


def accept(tx: Connection, offers: Collection[tuple[SeriesKey, float]]) -> None:
    """An offer is a series and the time of its point. One that was settled already is left alone."""
    taken = _offer.values(accepted=_columns.offered, accepted_time=_columns.offered_time, **_CLEARED)
    _settle(tx, taken, offers)


def withdraw(tx: Connection, offers: Collection[tuple[SeriesKey, float]]) -> None:
    """For offers that surely did not arrive. One that was made before may have arrived then, and stays."""
    _settle(tx, _offer.where(_columns.attempts == 1).values(**_CLEARED), offers)


def _settle(tx: Connection, statement: Update, offers: Collection[tuple[SeriesKey, float]]) -> None:
    if offers:
        rows = [{"name": name, "values": to_json(labels), "time": time} for (name, labels), time in offers]
        tx.execute(statement, rows)
