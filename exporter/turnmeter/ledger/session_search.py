"""Finds sessions for people."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, exists, func, literal, or_, select, tuple_

from turnmeter.clock import DAY
from turnmeter.ledger import spend
from turnmeter.ledger.schema import SPEND_BY_AGENT, SPEND_BY_SESSION, charges, sessions
from turnmeter.ledger.sessions import SessionRow, with_pks
from turnmeter.ledger.sql import holds_any
from turnmeter.model.times import ALL_TIME, SessionQuery

Place = tuple[float, int]  # What a session is sorted by, and its key.


def search(
    tx: Connection, query: SessionQuery, limit: int, after: Place | None = None
) -> list[tuple[Place, SessionRow]]:
    column = sessions.c[query.sort]
    value = func.coalesce(column, 0) if column.nullable else column
    found = select(value, sessions.c.pk).where(*_conditions(tx, query))
    if after:
        found = found.where(
            tuple_(value, sessions.c.pk) < tuple_(literal(after[0], column.type), literal(after[1]))
        )
    places = tx.execute(found.order_by(value.desc(), sessions.c.pk.desc()).limit(limit)).all()
    rows = with_pks(tx, [pk for _, pk in places])
    return [((sorted_by, pk), rows[pk]) for sorted_by, pk in places]


def _conditions(tx: Connection, query: SessionQuery) -> Iterator[ColumnElement[bool]]:
    c, owners = sessions.c, SPEND_BY_SESSION.table.c
    yield c.moved_to.is_(None)
    if query.text:
        yield or_(*(column.icontains(query.text, autoescape=True) for column in (c.id, c.customer)))
    if query.label:
        yield holds_any(tx, c.labels, [query.label])
    if query.times != ALL_TIME:
        yield from (c.last_time >= query.times.start, c.first_time < query.times.end)
    for key, value in query.filters.items():
        # A session that has changed hands is found under everyone who spent in it.
        if key == "server":
            yield c.server == value
        elif key == "model":
            yield from _used(tx, value)
        elif key == "agent":
            ids = spend.agent_ids(tx, [value])
            spent = select(owners.session_pk).where(owners.agent_id.in_(ids))
            yield or_(c.agent == value, c.agent_id.in_(ids), c.pk.in_(spent))
        else:
            yield or_(c[key] == value, c.pk.in_(select(owners.session_pk).where(owners[key] == value)))


def _used(tx: Connection, model: str) -> Iterator[ColumnElement[bool]]:
    """The roll-up says when it was in use, which spares a look at most charges if it is rare."""
    table = SPEND_BY_AGENT.table
    days = select(func.min(table.c.start), func.max(table.c.start))
    first, last = tx.execute(days.where(table.c.width == DAY, spend.is_model(table, model))).one()
    yield from (sessions.c.last_time >= (first or 0), sessions.c.first_time < (last or 0) + 2 * DAY)
    yield exists().where(charges.c.session_pk == sessions.c.pk, spend.is_model(charges, model))
