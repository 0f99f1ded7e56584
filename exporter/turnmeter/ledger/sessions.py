"""The `sessions` table."""

from collections.abc import Collection, Iterable, Mapping
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, and_, func, select

from turnmeter.ledger.schema import servers, sessions
from turnmeter.ledger.sql import Reader, Writer, among, as_json, columns_for, during, without_index
from turnmeter.model.sessions import Owner, Session, SessionSpend
from turnmeter.model.times import TimeRange
from turnmeter.model.usage import Spend, Totals

_c = sessions.c
_totals = itemgetter(*Totals._fields)


class SessionRow(Struct, array_like=True):
    """See the `sessions` table."""

    session: Session
    totals: Totals = Totals()
    pk: int = 0  # Zero until it has been written.
    first_time: float | None = None
    last_time: float | None = None
    findings: Mapping[str, int] = {}
    last_turn_number: int = 0
    retired_turns: int = 0
    next_offset: int = 0
    spare_message_tokens: int = 0
    version: str | None = None
    last_event: int | None = None
    last_place: int = 0
    floor: int = 0
    changed_place: int | None = None
    changed_at: float | None = None
    moved_to: int | None = None
    withdrawn: list[list[Any]] | None = None

    def mark_changed(self, place: int, time: float) -> None:
        self.changed_place = min(self.changed_place or place, place)
        self.changed_at = min(self.changed_at or time, time)

    def count_finding(self, kind: str, sign: int) -> None:
        counts = {**self.findings, kind: self.findings.get(kind, 0) + sign}
        self.findings = {name: count for name, count in counts.items() if count}


_PLAIN = SessionRow.__match_args__[3:]
_COLUMNS = ("server", "id", *Owner._fields, *Totals._fields, *_PLAIN)
_SESSION = as_json(_c.server, _c.id, as_json(*_c[Owner._fields]))
_load = Reader(SessionRow, as_json(_SESSION, as_json(*_c[Totals._fields]), *_c[("pk", *_PLAIN)]))
_spends = Reader(
    SessionSpend,
    as_json(_c.pk, _SESSION, *_c["first_time", "last_time"], as_json(*_c[Spend._fields])),
)
_plain = attrgetter(*_PLAIN)
_insert = Writer(sessions, _COLUMNS)
_update = Writer(sessions, (*Totals._fields, *_PLAIN, "pk"), update=True)
_set_owner = Writer(sessions, (*Owner._fields, "pk"), update=True)


class Position(NamedTuple):
    """Where the ledger stands in a session's events."""

    next_offset: int = 0
    spare_message_tokens: int = 0
    has_turns: bool = False
    version: str | None = None
    known: bool = False
    last_event: int | None = None


class ChangedSession(NamedTuple):
    pk: int
    server: str
    since: float


def totals_of(row: Mapping[str, Any]) -> Totals:
    return Totals._make(_totals(row))


def _named(tx: Connection, server: str, ids: Collection[str]) -> ColumnElement[bool]:
    return and_(_c.server == server, among(tx, _c.id, ids))


# --- For the pipeline


def with_ids(tx: Connection, server: str, ids: Collection[str]) -> dict[str, SessionRow]:
    return {row.session.id: row for row in _load(tx, _load.query.where(_named(tx, server, ids)))}


def with_pks(tx: Connection, pks: Collection[int]) -> dict[int, SessionRow]:
    return {row.pk: row for row in _load(tx, _load.query.where(among(tx, _c.pk, pks)))}


def positions(tx: Connection, server: str, ids: Collection[str]) -> dict[str, Position]:
    worked_out = {"has_turns": _c.last_turn_number > 0, "known": _c.pk > 0}
    query = select(_c.id, *columns_for(Position._fields, sessions, worked_out))
    found = {name: Position._make(row) for name, *row in tx.execute(query.where(_named(tx, server, ids)))}
    return dict.fromkeys(ids, Position()) | found


def changed(
    tx: Connection,
    but: Collection[int] = (),
    *,
    only: Collection[int] | None = None,
    limit: int | None = None,
) -> list[ChangedSession]:
    """Those that must be derived again, the longest waiting first."""
    query = select(_c.pk, _c.server, _c.changed_at).where(_c.changed_at > 0, _c.pk.not_in(but))
    query = query if only is None else query.where(_c.pk.in_(only))
    return list(map(ChangedSession._make, tx.execute(query.order_by(_c.changed_at).limit(limit))))


def insert(tx: Connection, rows: Collection[SessionRow]) -> None:
    """Gives each its key. They are all of one server."""
    if new := {row.session.id: row for row in rows}:
        _insert(tx, ((*row.session[:2], *row.session.owner, *row.totals, *_plain(row)) for row in rows))
        named = _named(tx, next(iter(rows)).session.server, new)
        for name, pk in tx.execute(select(_c.id, _c.pk).where(named)).all():
            new[name].pk = pk


def update(tx: Connection, rows: Iterable[SessionRow]) -> None:
    """All but their owners, which seldom change."""
    _update(tx, ((*row.totals, *_plain(row), row.pk) for row in rows))


def set_owners(tx: Connection, rows: Iterable[SessionRow]) -> None:
    _set_owner(tx, ((*row.session.owner, row.pk) for row in rows))


def recent_ids(tx: Connection, server: str, since: float, limit: int) -> list[str]:
    query = select(_c.id).where(_c.last_time >= since, without_index(_c.server) == server)
    return list(tx.scalars(query.order_by(_c.last_time.desc()).limit(limit)))


# --- For the rules


def spends(tx: Connection, pks: Collection[int]) -> dict[int, SessionSpend]:
    query = _spends.query.where(among(tx, _c.pk, pks), without_index(_c.last_time).is_not(None))
    return {each.pk: each for each in _spends(tx, query)} if pks else {}


def spends_since(tx: Connection, since: float, limit: int | None = None) -> dict[int, SessionSpend]:
    """The sessions that were active since then, the latest first."""
    query = _spends.query.where(_c.last_time >= since).order_by(_c.last_time.desc())
    found = sorted(_spends(tx, query.limit(limit)), key=attrgetter("last_time"), reverse=True)
    return {each.pk: each for each in found}


def costs_of_agent(tx: Connection, agent_id: str, times: TimeRange, limit: int) -> dict[int, int]:
    """What the agent's latest sessions that were last active within `times` have cost, by their keys."""
    query = select(_c.pk, _c.cost).where(_c.agent_id == agent_id, during(_c.last_time, times))
    return dict(
        tx.execute(query.where(_c.priced_charges > 0).order_by(_c.last_time.desc()).limit(limit)).all()
    )


def agents_with_few(tx: Connection, since: float, enough: int) -> list[tuple[str, Owner, int]]:
    """Each agent that has had fewer priced sessions since then, with a server that it is on, and how many."""
    priced = func.count().filter(_c.priced_charges > 0)
    query = select(func.max(_c.server), func.max(_c.agent), _c.agent_id, priced).where(_c.last_time >= since)
    rows = tx.execute(query.group_by(_c.agent_id).having(priced < enough).order_by(_c.agent_id))
    return [(server, Owner(agent=agent, agent_id=agent_id), count) for server, agent, agent_id, count in rows]


# --- For people


def find_anywhere(tx: Connection, session: str) -> SessionRow | None:
    """On the server where it was active last."""
    found = filter(None, (find(tx, name, session) for name in tx.scalars(select(servers.c.name)).all()))
    return max(found, key=lambda row: row.last_time or 0, default=None)


def find(tx: Connection, server: str, session: str) -> SessionRow | None:
    """The id of a session whose turns have moved leads to the one that has them now."""
    if "\0" in server + session:  # No id holds one, and PostgreSQL refuses even to look.
        return None
    row = with_ids(tx, server, [session]).get(session)
    while row and row.moved_to:
        row = with_pks(tx, [row.moved_to])[row.moved_to]
    return row
