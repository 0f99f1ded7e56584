"""For delta temporality: how much of each series the receiver has."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Update, bindparam, null, select, update

from turnmeter.ledger.bulk import Writer, to_json
from turnmeter.ledger.schema.telemetry import delta_marks
from turnmeter.ledger.series import SeriesKey


class Checkpoint(NamedTuple):
    """See the `delta_marks` table."""

    accepted: list[float]
    accepted_time: float
    offered: list[float] | None = None
    offered_time: float | None = None
    attempts: int = 0


_store = Writer(delta_marks, replace=Checkpoint._fields)
_columns = delta_marks.c
_offer = update(delta_marks).where(
    _columns.metric == bindparam("name"),
    _columns.labels == bindparam("values"),
    _columns.offered_time == bindparam("time"),
)
_CLEARED: dict[str, Any] = {"offered": null(), "offered_time": null(), "attempts": 0}


def all_checkpoints(tx: Connection) -> dict[SeriesKey, Checkpoint]:
    rows = tx.execute(select(delta_marks)).all()
    return {(metric, tuple(json.loads(labels))): Checkpoint(*rest) for metric, labels, *rest in rows}


def store(tx: Connection, checkpoints: Mapping[SeriesKey, Checkpoint]) -> None:
    _store(
        tx, ((metric, to_json(labels), *checkpoint) for (metric, labels), checkpoint in checkpoints.items())
    )


def accept(tx: Connection, offers: Collection[tuple[SeriesKey, float]]) -> None:
    """An offer is a series and the time of its point. One that was settled already is left alone."""
    _settle(
        tx, _offer.values(accepted=_columns.offered, accepted_time=_columns.offered_time, **_CLEARED), offers
    )


def withdraw(tx: Connection, offers: Collection[tuple[SeriesKey, float]]) -> None:
    """For offers that surely did not arrive. One that was made before may have arrived then, and stays."""
    _settle(tx, _offer.where(_columns.attempts == 1).values(**_CLEARED), offers)


def _settle(tx: Connection, statement: Update, offers: Collection[tuple[SeriesKey, float]]) -> None:
    if offers:
        rows = [{"name": name, "values": to_json(labels), "time": time} for (name, labels), time in offers]
        tx.execute(statement, rows)
