"""The totals behind counters and histograms, and the label values that they may use."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from turnmeter.ledger.schema.telemetry import label_values, metric_totals
from turnmeter.ledger.sql import Writer, to_json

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
