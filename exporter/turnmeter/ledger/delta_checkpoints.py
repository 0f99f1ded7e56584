"""For delta temporality: how much of each series the receiver has."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, Update, bindparam, null, select, update

from turnmeter.ledger.schema.telemetry import delta_checkpoints
from turnmeter.ledger.series import SeriesKey
from turnmeter.ledger.sql import Writer, fetch, to_json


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
    return {
        (row["metric"], tuple(json.loads(row["labels"]))): Checkpoint(
            **{name: row[name] for name in Checkpoint._fields}
        )
        for row in fetch(tx, select(delta_checkpoints))
    }


def store(tx: Connection, checkpoints: Mapping[SeriesKey, Checkpoint]) -> None:
    _store(
        tx,
        (
            {"metric": metric, "labels": to_json(labels), **checkpoint._asdict()}
            for (metric, labels), checkpoint in checkpoints.items()
        ),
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
