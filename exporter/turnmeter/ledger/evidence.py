"""What the rules and their messages read. Each query is led by its subjects, not by the ledger's size."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, exists, func, or_, select

from turnmeter.config.rules import Match
from turnmeter.ledger.bulk import chunks
from turnmeter.ledger.rows import SessionRow
from turnmeter.ledger.schema.usage import charges, sessions, turns
from turnmeter.ledger.spend import SESSION_LABELS, UNPRICED_TOKENS, Dimension, spend_by
from turnmeter.model.alerts import Subject
from turnmeter.model.evidence import TurnStats, Used
from turnmeter.model.turns import Session

SESSION_COLUMNS = tuple(sessions.c[name] for name in Session._fields)
STEP_COLUMNS = (turns.c.main_model, *(turns.c[name] for name in TurnStats._fields[1:]))

_CANDIDATES = 200  # Labels are matched outside SQL, so this many sessions are read to find one that fits.
_DIMENSIONS: dict[str, tuple[Dimension, ...]] = {
    "agent": ("agent",),
    "model": ("provider", "model"),
    "server": ("server",),
    "all": (),
}
_OF_SESSION = (
    sessions.c.cost,
    sessions.c.input_tokens + sessions.c.output_tokens,
    sessions.c.unpriced_tokens,
    sessions.c.requests,
)
USED_BY_CHARGE = (
    func.coalesce(charges.c.cost, 0),
    charges.c.input_tokens + charges.c.output_tokens,
    UNPRICED_TOKENS,
    charges.c.requests,
)


class Spender(NamedTuple):
    """A session that has turns."""

    pk: int
    session: Session
    first_time: float
    last_time: float
    used: Used


class Times(NamedTuple):
    start: float = 0
    end: float | None = None

    def hold(self, column: ColumnElement[float], last: ColumnElement[float] | None = None) -> Any:
        before_end = [] if self.end is None else [(column if last is None else last) < self.end]
        return and_(column >= self.start, *before_end)


def session_of(values: Sequence[Any]) -> Session:
    return Session._make((*values[:-1], tuple(values[-1])))


def _used(values: Iterable[Any]) -> Used:
    return Used._make(map(int, values))


def _spenders() -> Select[Any]:
    return select(sessions.c.pk, *SESSION_COLUMNS, sessions.c.first_time, sessions.c.last_time, *_OF_SESSION)


def _spender(row: Sequence[Any]) -> Spender:
    return Spender(row[0], session_of(row[1:7]), row[7], row[8], _used(row[9:]))


def spenders(tx: Connection, pks: Collection[int]) -> dict[int, Spender]:
    rows = (row for some in chunks(pks) for row in tx.execute(_spenders().where(sessions.c.pk.in_(some))))
    return {row.pk: _spender(row) for row in rows if row.last_time is not None}


def latest_spenders(tx: Connection, since: float, limit: int | None = None) -> list[Spender]:
    query = _spenders().where(sessions.c.last_time >= since).order_by(sessions.c.last_time.desc())
    return [_spender(row) for row in tx.execute(query.limit(limit))]


def used_by_sessions(tx: Connection, group: Iterable[Spender], times: Times) -> dict[int, Used]:
    used, partial = {}, []
    for spender in group:
        whole = spender.first_time >= times.start and (times.end is None or spender.last_time < times.end)
        used[spender.pk] = spender.used if whole else Used()
        if not whole and spender.last_time >= times.start:
            partial.append(spender.pk)
    for some in chunks(partial):
        query = (
            select(charges.c.session_pk, *map(func.sum, USED_BY_CHARGE))
            # Adding 0 keeps the planner off the index of times, which would read every session's charges.
            .where(charges.c.session_pk.in_(some), times.hold(charges.c.time + 0))
            .group_by(charges.c.session_pk)
        )
        used.update((row[0], _used(row[1:])) for row in tx.execute(query))
    return used


def used_by_customers(tx: Connection, names: Collection[str], times: Times, match: Match) -> dict[str, Used]:
    keys = (sessions.c.customer, sessions.c.server, sessions.c.agent, sessions.c.agent_id, SESSION_LABELS)
    whole = times.hold(sessions.c.first_time, sessions.c.last_time)
    from_totals = select(*keys, *map(func.sum, _OF_SESSION)).where(whole)
    from_charges = (
        select(*keys, *map(func.sum, USED_BY_CHARGE))
        .join_from(sessions, charges, charges.c.session_pk == sessions.c.pk)
        .where(~whole, times.hold(charges.c.time + 0))
    )
    used: defaultdict[str, Used] = defaultdict(Used)
    for some in chunks(names):
        theirs = (sessions.c.customer.in_(some), sessions.c.last_time >= times.start)
        for query in (from_totals, from_charges):
            for customer, server, agent, agent_id, labels, *sums in tx.execute(
                query.where(*theirs).group_by(*keys)
            ):
                if match.covers(server, agent, agent_id, json.loads(labels)):
                    used[customer] = used[customer].plus(_used(sums))
    return dict(used)


def used_by_all(tx: Connection, per: str, times: Times, match: Match) -> dict[str, Used]:
    """By the name of each agent, model or server. The name of `all` is empty."""
    used: defaultdict[str, Used] = defaultdict(Used)
    for key, spent in spend_by(tx, _DIMENSIONS[per], *times, match=match).items():
        name = ":".join(filter(None, key))
        used[name] = used[name].plus(Used(spent.cost, spent.tokens, spent.unpriced_tokens, spent.requests))
    return dict(used)


def latest_steps(tx: Connection, pks: Collection[int], count: int) -> dict[int, list[TurnStats]]:
    """The closed ones among each session's last `count` turns, oldest first."""
    steps: dict[int, list[TurnStats]] = {pk: [] for pk in pks}
    recent = and_(turns.c.session_pk == sessions.c.pk, turns.c.number > sessions.c.last_turn_number - count)
    for some in chunks(pks):
        query = (
            select(sessions.c.pk, *STEP_COLUMNS)
            .outerjoin_from(sessions, turns, recent)  # An outer join fixes the order: sessions first.
            .add_columns(turns.c.turns)
            .where(sessions.c.pk.in_(some))
            .order_by(sessions.c.pk, turns.c.number)
        )
        for row in tx.execute(query):
            if row[-1]:
                steps[row[0]].append(TurnStats._make(row[1:-1]))
    return steps


# --- For messages


def session_row(tx: Connection, pk: int) -> SessionRow:
    return SessionRow.of(tx.execute(select(sessions).where(sessions.c.pk == pk)).one())


def most_expensive_session(tx: Connection, subject: Subject, match: Match, times: Times) -> SessionRow | None:
    """Of those that spent from a shared budget in this time, by their whole cost."""
    order = (sessions.c.cost + 0).desc(), sessions.c.input_tokens.desc()
    spender = _first(tx, _members(subject, match, times).order_by(*order), match)
    return spender and session_row(tx, spender.pk)


def has_gaps(tx: Connection, subject: Subject, match: Match, times: Times) -> bool:
    """Whether a turn in this time was cut short or has requests without usage."""

    def incomplete(columns: Any) -> ColumnElement[bool]:
        return or_(columns.lower_bound_turns > 0, columns.unmetered_turns > 0, columns.unmetered_requests > 0)

    turn = exists().where(
        turns.c.session_pk == sessions.c.pk, times.hold(turns.c.time + 0), incomplete(turns.c)
    )
    whole = times.hold(sessions.c.first_time, sessions.c.last_time)  # Retention may have taken its turns.
    query = _members(subject, match, times).where(incomplete(sessions.c), or_(whole, turn))
    return _first(tx, query, match) is not None


def _members(subject: Subject, match: Match, times: Times) -> Select[Any]:
    query = _spenders().where(sessions.c.last_time >= times.start)
    if subject.per == "session":
        return query.where(sessions.c.pk == subject.session_pk)
    if subject.per == "model":
        named = or_(
            charges.c.model == subject.name, charges.c.provider + ":" + charges.c.model == subject.name
        )
        query = query.where(exists().where(charges.c.session_pk == sessions.c.pk, named))
    elif subject.per != "all":
        query = query.where(sessions.c[subject.per] == subject.name)
    if match.server:
        query = query.where(sessions.c.server.in_(match.server))
    if match.agent:
        query = query.where(or_(sessions.c.agent.in_(match.agent), sessions.c.agent_id.in_(match.agent)))
    return query if times.end is None else query.where(sessions.c.first_time < times.end)


def _first(tx: Connection, query: Select[Any], match: Match) -> Spender | None:
    found = map(_spender, tx.execute(query.limit(_CANDIDATES if match.label else 1)).all())
    return next((spender for spender in found if match.covers_session(spender.session)), None)
