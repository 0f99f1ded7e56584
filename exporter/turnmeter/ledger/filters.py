"""What budgets match on beyond servers and agents. Bookings keep the roll-ups once more for each."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, and_, delete, or_, select, update

from turnmeter.clock import DAY
from turnmeter.config.match import EVERYTHING, Conditions, Match
from turnmeter.ledger import rollups
from turnmeter.ledger.charges import spend_of, spend_sums
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.schema.rollups import (
    AGENT_NAMES,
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
from turnmeter.ledger.sql import Names, Writer, among, digest, fetch, holds_any, quarter_hour, to_json
from turnmeter.model.sessions import Owner
from turnmeter.model.times import QUARTER_HOUR

_FILTERED = (SPEND_BY_AGENT, SPEND_BY_CUSTOMER)
_add = Writer(label_filters, skip=True)


def _stored(match: Match) -> Any:
    """A filter of labels alone is stored as their list."""
    given = match.beyond_owner.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return sorted(set(match.label)) if given.keys() <= {"label"} else given


@lru_cache(maxsize=256)
def filter_id(match: Match) -> int:
    stored = _stored(match)
    return digest("\0".join(stored) if isinstance(stored, list) else to_json(stored)) if stored else NO_FILTER


def current(tx: Connection) -> dict[int, Match]:
    """What a booking must feed, by id."""
    return {
        NO_FILTER: EVERYTHING,
        **{row.id: _loaded(to_json(row.labels)) for row in tx.execute(select(label_filters))},
    }


@lru_cache(maxsize=256)
def _loaded(stored: str) -> Match:
    return Match.model_validate_json(f'{{"label": {stored}}}' if stored.startswith("[") else stored)


def matching(tx: Connection, table: Table, match: Match) -> list[ColumnElement[bool]]:
    """A roll-up without stamps has been chosen by its filter, so only servers and agents are left."""
    owners = {"server": match.server, "agent_id": match.agent}
    conditions: list[ColumnElement[bool]] = [
        table.c[name].in_(values) for name, values in owners.items() if values
    ]
    if "labels" in table.c:
        conditions += _fitting(tx, table, match.beyond_owner)
        if match.excluded:
            conditions.append(~and_(*_fitting(tx, table, match.excluded)))
    return conditions


def _fitting(tx: Connection, table: Table, wanted: Conditions) -> Iterator[ColumnElement[bool]]:
    for name in ("server", "customer", "release"):
        if values := getattr(wanted, name):
            yield among(tx, table.c[name], values)
    if wanted.agent:
        names = AGENT_NAMES.table.c
        by_name = (
            table.c.agent.in_(wanted.agent)
            if "agent" in table.c
            else table.c.agent_id.in_(select(names.agent_id).where(names.agent.in_(wanted.agent)))
        )
        yield or_(table.c.agent_id.in_(wanted.agent), by_name)
    if wanted.label:
        yield holds_any(tx, table.c.labels, wanted.label)


def is_model(table: Table, name: str) -> ColumnElement[bool]:
    """With its provider in front, or without."""
    provider, _, model = name.partition(":")
    return or_(table.c.model == name, and_(table.c.provider == provider, table.c.model == model))


def readiness(tx: Connection) -> dict[int, bool]:
    return {row.id: row.ready for row in tx.execute(select(label_filters))}


def keep_only(ledger: Ledger, wanted: Iterable[Match]) -> None:
    """Makes these the only filters, and gives each new one what was spent before. It is safe to repeat."""
    by_id = {filter_id(match): match.beyond_owner for match in wanted if filter_id(match) != NO_FILTER}
    with ledger.write_alone() as tx:  # Every booking that commits after this one feeds the new filters.
        known = readiness(tx)
        unwanted = known.keys() - by_id.keys()
        for table, column in (
            (label_filters, "id"),
            *((rollup.table, "label_filter") for rollup in _FILTERED),
        ):
            tx.execute(delete(table).where(table.c[column].in_(unwanted)))
        _add(
            tx, ({"id": number, "labels": _stored(match), "ready": False} for number, match in by_id.items())
        )
    for number, match in by_id.items():
        if not known.get(number):
            _fill(ledger, number, match)


def _fill(ledger: Ledger, number: int, match: Match) -> None:
    """Adds the difference between the detail and the filter's rows, both as of one moment.

    Bookings go on meanwhile. They move both sides alike, so the difference still holds when it is written.
    """
    with ledger.read() as tx:
        days = rollups.calendar(tx)
        quarter = quarter_hour(tx, charges.c.time)
        by_model = _detail(tx, charges, quarter, ("provider", "model"), match)
        by_customer = _detail(tx, charges, quarter, ("customer",), match)
        # A customer's budget can cover all time, so its days come from what outlives the charges.
        sessions = SPEND_BY_SESSION.table
        customer_days = _detail(tx, sessions, sessions.c.start, ("customer",), match)
        fed = [fetch(tx, select(each.table).where(each.table.c.label_filter == number)) for each in _FILTERED]

    def rows(rollup: Rollup, sums: list[dict[str, Any]], *widths: int) -> list[tuple[Any, ...]]:
        spend = [Entry(row["time"], row | {"owner": Owner()}, spend_of(row)) for row in sums]
        return rollups.rows_of(
            rollup, rollup.entries(Feed(spend, label_filters={number: EVERYTHING})), days, widths
        )

    with ledger.write_alone() as tx:
        unfilled = update(label_filters).where(label_filters.c.id == number, ~label_filters.c.ready)
        if tx.execute(unfilled.values(ready=True)).rowcount:  # Otherwise another replica has filled it.
            for rollup, stored in zip(_FILTERED, fed, strict=True):
                negated = (row | {name: -row[name] for name in rollup.amounts} for row in stored)
                rollup.write(tx, map(itemgetter(*rollup.columns), negated))
            SPEND_BY_AGENT.write(tx, rows(SPEND_BY_AGENT, by_model, QUARTER_HOUR, DAY))
            SPEND_BY_CUSTOMER.write(tx, rows(SPEND_BY_CUSTOMER, by_customer, QUARTER_HOUR))
            SPEND_BY_CUSTOMER.write(tx, rows(SPEND_BY_CUSTOMER, customer_days, DAY))


def _detail(
    tx: Connection, table: Table, time: ColumnElement[int], by: Names, match: Match
) -> list[dict[str, Any]]:
    keys = [table.c[name] for name in ("server", "agent_id", *by)]
    query = select(time.label("time"), *keys, *spend_sums(table)).where(*matching(tx, table, match))
    return fetch(tx, query.group_by(time, *keys))
