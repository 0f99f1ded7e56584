"""The `sessions` table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Text, and_, cast, func, select

from turnmeter.ledger.charges import amount_of, spend_of, owner_of
from turnmeter.ledger.schema.usage import sessions
from turnmeter.ledger.sql import Writer, all_but, among, during, fetch, within, without_index
from turnmeter.model.sessions import Session, SessionSpend, Owner
from turnmeter.model.times import TimeRange
from turnmeter.model.usage import Spend, Totals

_totals = itemgetter(*Totals._fields)
_WHOLE = select(*(sessions.c[name] for name in all_but(sessions, "state")), cast(sessions.c.state, Text))
_SPEND = select(
    *(
        sessions.c[name]
        for name in ("pk", "server", "id", "first_time", "last_time", *Owner._fields, *Spend._fields)
    )
)


@dataclass(slots=True, kw_only=True)
class SessionRow:
    """See the `sessions` table."""

    session: Session
    pk: int = 0  # Zero until it has been written.
    revision: int = 0
    first_time: float | None = None
    last_time: float | None = None
    totals: Totals = Totals()
    findings: Mapping[str, int] = field(default_factory=dict)
    state: str | None = None  # As JSON. Only whoever needs it parses it, and then holds it briefly.
    last_turn_number: int = 0
    retired_turns: int = 0
    next_offset: int = 0
    spare_message_tokens: int = 0
    version: str | None = None
    last_event: int | None = None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "SessionRow":
        return cls(session=session_of(row), totals=totals_of(row), **{name: row[name] for name in _PLAIN})

    @property
    def next_revision(self) -> int:
        return self.revision + 1


_PLAIN = tuple(name for name in SessionRow.__slots__ if name not in ("session", "totals"))


_PATHS = {
    **{name: name for name in _PLAIN},
    **within("session", ("server", "id")),
    **within("session.owner", Owner._fields),
    **within("totals", Totals._fields),
    "revision": "next_revision",
}
_insert = Writer(sessions, paths=_PATHS, encoded=("state",))
_save = Writer(sessions, replace=all_but(sessions, "pk", "server", "id"), paths=_PATHS, encoded=("state",))


class Position(NamedTuple):
    """Where the ledger stands in a session's events."""

    next_offset: int = 0
    spare_message_tokens: int = 0
    has_turns: bool = False
    version: str | None = None
    known: bool = False
    last_event: int | None = None


def totals_of(row: Mapping[str, Any]) -> Totals:
    return Totals._make(_totals(row))


def session_of(row: Mapping[str, Any]) -> Session:
    return Session(row["server"], row["id"], owner_of(row))


def _named(tx: Connection, server: str, ids: Collection[str]) -> ColumnElement[bool]:
    return and_(sessions.c.server == server, among(tx, sessions.c.id, ids))


def _load(tx: Connection, *conditions: ColumnElement[bool]) -> list[SessionRow]:
    return list(map(SessionRow.of, fetch(tx, _WHOLE.where(*conditions))))


# --- For bookings


def with_ids(tx: Connection, server: str, ids: Collection[str]) -> dict[str, SessionRow]:
    return {row.session.id: row for row in _load(tx, _named(tx, server, ids))}


def with_pks(tx: Connection, pks: Collection[int]) -> dict[int, SessionRow]:
    return {row.pk: row for row in _load(tx, among(tx, sessions.c.pk, pks))}


def positions(tx: Connection, server: str, ids: Collection[str]) -> dict[str, Position]:
    c = sessions.c
    query = select(c.id, c.next_offset, c.spare_message_tokens, c.last_turn_number, c.version, c.last_event)
    return dict.fromkeys(ids, Position()) | {
        row.id: Position(
            next_offset=row.next_offset,
            spare_message_tokens=row.spare_message_tokens,
            has_turns=row.last_turn_number > 0,
            version=row.version,
            known=True,
            last_event=row.last_event,
        )
        for row in tx.execute(query.where(_named(tx, server, ids)))
    }


def are_unchanged(tx: Connection, server: str, rows: Mapping[str, SessionRow]) -> bool:
    """Whether nobody has written or created any of these sessions since they were loaded."""
    stored = tx.execute(select(sessions.c.id, sessions.c.revision).where(_named(tx, server, rows))).all()
    return dict(stored) == {name: row.revision for name, row in rows.items() if row.pk}


def save_sessions(tx: Connection, server: str, rows: Mapping[str, SessionRow]) -> dict[str, int]:
    """Returns each one's key, by its id."""
    _save(tx, (row for row in rows.values() if row.pk))
    pks = {name: row.pk for name, row in rows.items()}
    if new := [name for name, pk in pks.items() if not pk]:
        _insert(tx, (rows[name] for name in new))
        pks.update(tx.execute(select(sessions.c.id, sessions.c.pk).where(_named(tx, server, new))).all())
    return pks


def recent_ids(tx: Connection, server: str, since: float, limit: int) -> list[str]:
    query = select(sessions.c.id).where(
        sessions.c.last_time >= since, without_index(sessions.c.server) == server
    )
    return list(tx.scalars(query.order_by(sessions.c.last_time.desc()).limit(limit)))


# --- For the rules


def _spends(tx: Connection, query: Select[Any]) -> dict[int, SessionSpend]:
    return {
        row["pk"]: SessionSpend(
            pk=row["pk"],
            session=session_of(row),
            first_time=row["first_time"],
            last_time=row["last_time"],
            spend=spend_of(row),
        )
        for row in fetch(tx, query)
        if row["last_time"] is not None
    }


def spends(tx: Connection, pks: Collection[int]) -> dict[int, SessionSpend]:
    return _spends(tx, _SPEND.where(among(tx, sessions.c.pk, pks))) if pks else {}


def spends_since(tx: Connection, since: float, limit: int | None = None) -> dict[int, SessionSpend]:
    """The sessions that were active since then, the latest first."""
    query = _SPEND.where(sessions.c.last_time >= since).order_by(sessions.c.last_time.desc())
    return _spends(tx, query.limit(limit))


def costs_of_agent(tx: Connection, agent_id: str, times: TimeRange, limit: int) -> dict[int, int]:
    """What the agent's latest sessions that were last active within `times` have cost, by their keys."""
    c = sessions.c
    query = select(c.pk, c.cost).where(c.agent_id == agent_id, during(c.last_time, times))
    return dict(tx.execute(query.where(c.priced_charges > 0).order_by(c.last_time.desc()).limit(limit)).all())


def agents_with_few(tx: Connection, since: float, enough: int) -> list[tuple[str, Owner, int]]:
    """Each agent that has had fewer priced sessions since then, with a server that it is on, and how many."""
    c, priced = sessions.c, func.count().filter(sessions.c.priced_charges > 0)
    query = select(func.max(c.server), func.max(c.agent), c.agent_id, priced).where(c.last_time >= since)
    rows = tx.execute(query.group_by(c.agent_id).having(priced < enough).order_by(c.agent_id))
    return [
        (server, Owner(agent=agent, agent_id=agent_id), count) for server, agent, agent_id, count in rows
    ]


# --- For people


def latest_of_customers(tx: Connection, customers: Collection[str]) -> dict[str, Session]:
    names = ("server", "id", *Owner._fields)
    c = sessions.c
    place = func.row_number().over(partition_by=c.customer, order_by=c.last_time.desc()).label("place")
    ranked = (
        select(*(c[name] for name in names), place)
        .where(among(tx, c.customer, customers), without_index(c.last_time).is_not(None))
        .subquery()
    )
    return {row["customer"]: session_of(row) for row in fetch(tx, select(ranked).where(ranked.c.place == 1))}


def by_amount(tx: Connection, since: float, unit: str) -> list[tuple[int, int]]:
    """The key of each session that was active since then, with all that it has spent, the largest first."""
    amount = amount_of(sessions, unit)
    query = select(sessions.c.pk, amount).where(sessions.c.last_time >= since)
    return sorted(tx.execute(query).all(), key=itemgetter(1), reverse=True)


def find(tx: Connection, server: str, session: str) -> SessionRow | None:
    if "\0" in server + session:  # No id holds one, and PostgreSQL refuses even to look.
        return None
    return next(iter(_load(tx, sessions.c.server == server, sessions.c.id == session)), None)
