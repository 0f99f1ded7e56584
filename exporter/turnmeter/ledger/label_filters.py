"""The lists of labels that budgets match on. Bookings keep the roll-ups once more for each."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from turnmeter.clock import DAY
from turnmeter.ledger import rollups
from turnmeter.ledger.charges import spend_of, spend_sums
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.schema.rollups import (
    NO_FILTER,
    SPEND_BY_AGENT,
    SPEND_BY_CUSTOMER,
    SPEND_BY_SESSION,
    Entry,
    Feed,
    Rollup,
    label_filters,
)
from turnmeter.ledger.schema.usage import charges
from turnmeter.ledger.sql import Names, Writer, digest, fetch, holds_any, quarter_hour
from turnmeter.model.times import QUARTER_HOUR

_FILTERED = (SPEND_BY_AGENT, SPEND_BY_CUSTOMER)
_add = Writer(label_filters, skip=True)


def filter_id(labels: Collection[str]) -> int:
    return digest("\0".join(sorted(set(labels)))) if labels else NO_FILTER


def current(tx: Connection) -> dict[int, Collection[str]]:
    """What a booking must feed, by id."""
    return {NO_FILTER: (), **{row.id: set(row.labels) for row in tx.execute(select(label_filters))}}


def readiness(tx: Connection) -> dict[int, bool]:
    return {row.id: row.ready for row in tx.execute(select(label_filters))}


def keep_only(ledger: Ledger, wanted: Iterable[Collection[str]]) -> None:
    """Makes these the only filters, and gives each new one what was spent before. It is safe to repeat."""
    by_id = {filter_id(labels): sorted(labels) for labels in wanted}
    with ledger.write_alone() as tx:  # Every booking that commits after this one feeds the new filters.
        known = readiness(tx)
        unwanted = known.keys() - by_id.keys()
        for table, column in (
            (label_filters, "id"),
            *((rollup.table, "label_filter") for rollup in _FILTERED),
        ):
            tx.execute(delete(table).where(table.c[column].in_(unwanted)))
        _add(tx, ({"id": number, "labels": labels, "ready": False} for number, labels in by_id.items()))
    for number, labels in by_id.items():
        if not known.get(number):
            _fill(ledger, number, labels)


def _fill(ledger: Ledger, number: int, labels: Collection[str]) -> None:
    """Adds the difference between the detail and the filter's rows, both as of one moment.

    Bookings go on meanwhile. They move both sides alike, so the difference still holds when it is written.
    """
    with ledger.read() as tx:
        days = rollups.calendar(tx)
        quarter = quarter_hour(tx, charges.c.time)
        by_model = _detail(tx, charges, quarter, ("provider", "model"), labels)
        by_customer = _detail(tx, charges, quarter, ("customer",), labels)
        # A customer's budget can cover all time, so its days come from what outlives the charges.
        sessions = SPEND_BY_SESSION.table
        customer_days = _detail(tx, sessions, sessions.c.start, ("customer",), labels)
        fed = [fetch(tx, select(each.table).where(each.table.c.label_filter == number)) for each in _FILTERED]

    def rows(rollup: Rollup, sums: list[dict[str, Any]], *widths: int) -> Iterator[dict[str, Any]]:
        spend = [Entry(row["time"], row | {"labels": ()}, spend_of(row)) for row in sums]
        return rollups.rows_of(rollup, rollup.entries(Feed(spend, label_filters={number: ()})), days, widths)

    with ledger.write_alone() as tx:
        unfilled = update(label_filters).where(label_filters.c.id == number, ~label_filters.c.ready)
        if tx.execute(unfilled.values(ready=True)).rowcount:  # Otherwise another replica has filled it.
            for rollup, stored in zip(_FILTERED, fed, strict=True):
                rollup.write(tx, (row | {name: -row[name] for name in rollup.amounts} for row in stored))
            SPEND_BY_AGENT.write(tx, rows(SPEND_BY_AGENT, by_model, QUARTER_HOUR, DAY))
            SPEND_BY_CUSTOMER.write(tx, rows(SPEND_BY_CUSTOMER, by_customer, QUARTER_HOUR))
            SPEND_BY_CUSTOMER.write(tx, rows(SPEND_BY_CUSTOMER, customer_days, DAY))


def _detail(
    tx: Connection, table: Table, time: ColumnElement[int], by: Names, labels: Collection[str]
) -> list[dict[str, Any]]:
    keys = [table.c[name] for name in ("server", "agent_id", *by)]
    query = select(time.label("time"), *keys, *spend_sums(table)).where(holds_any(tx, table.c.labels, labels))
    return fetch(tx, query.group_by(time, *keys))
