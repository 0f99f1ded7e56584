"""Finds sessions for people."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, Integer, cast, exists, func, literal, or_, select, tuple_

from turnmeter.ledger import slices, spend
from turnmeter.ledger.schema import SPEND_BY_AGENT, SPEND_BY_SESSION, charges, sessions, turns
from turnmeter.ledger.sessions import SessionRow, with_pks
from turnmeter.ledger.sql import contains, during, holds_any, without_index
from turnmeter.model.queries import SessionQuery
from turnmeter.model.times import ALL_TIME, DAY

Place = tuple[int, float, int]  # Whether a session is an exact match, what it is sorted by, and its key.


def search(
    tx: Connection, query: SessionQuery, limit: int, after: Place | None = None
) -> list[tuple[Place, SessionRow]]:
    c, found = sessions.c, select().select_from(sessions).where(*_conditions(tx, query))
    value = func.coalesce(c[query.sort], 0) if c[query.sort].nullable else c[query.sort]
    if query.ranks_range:
        spent = slices.by_session(tx, slices.Selection(query.times).narrowed(query.filters), ("cost",))
        within = during(without_index(turns.c.time), query.times)
        has_turn = exists().where(turns.c.session_pk == c.pk, within)
        found = found.outerjoin(spent, spent.c.session_pk == c.pk).where(spent.c.cost.is_not(None) | has_turn)
        value = func.coalesce(spent.c.cost, 0)
    is_exact = or_(*(func.lower(each) == func.lower(query.text) for each in (c.id, c.customer)))
    order = [*([cast(is_exact, Integer)] if query.text else []), value, c.pk]
    if after:
        edge = (literal(each, key.type) for each, key in zip(after[-len(order) :], order, strict=True))
        found = found.where(tuple_(*order) < tuple_(*edge))
    ranked = found.add_columns(*order).order_by(*(each.desc() for each in order))
    places = tx.execute(ranked.limit(limit)).all()
    rows = with_pks(tx, [place[-1] for place in places])
    return [((place[0] if query.text else 0, place[-2], place[-1]), rows[place[-1]]) for place in places]


def _conditions(tx: Connection, query: SessionQuery) -> Iterator[ColumnElement[bool]]:
    c, owners = sessions.c, SPEND_BY_SESSION.table.c
    yield c.moved_to.is_(None)
    if query.text:
        earlier = select(owners.session_pk).where(contains(query.text, owners.customer))
        yield or_(contains(query.text, c.id, c.customer), c.pk.in_(earlier))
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
