"""Removes old detail, a small batch at a time. Totals stay, and so does what refuses a turn a second time."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, delete, false, func, or_, select, true

from turnmeter.ledger import properties
from turnmeter.ledger.schema import findings, retired_turns, sessions, signals, turns
from turnmeter.ledger.sql import Writer, among_pairs, digest, without_index
from turnmeter.ledger.turns import remove
from turnmeter.model.times import DAY, END_OF_TIME, MINUTE

_remember = Writer(retired_turns, skip=True)


class OldTurn(NamedTuple):
    session_pk: int
    number: int
    id: str
    time: float
    place: int


def old_turns(tx: Connection, server: str, before: float, limit: int) -> list[OldTurn]:
    """A session that is still to be derived keeps its turns until it has been."""
    query = (
        select(*(turns.c[name] for name in OldTurn._fields))
        .join(sessions, sessions.c.pk == turns.c.session_pk)
        .where(turns.c.stored_at < before, turns.c.turns > 0, without_index(sessions.c.server) == server)
        .where(sessions.c.changed_place.is_(None))
    )
    return [OldTurn(*row) for row in tx.execute(query.order_by(turns.c.stored_at).limit(limit))]


def remove_turns(tx: Connection, old: Sequence[OldTurn]) -> None:
    keys = [(turn.session_pk, turn.number) for turn in old]
    remove(tx, keys)
    tx.execute(delete(findings).where(among_pairs(tx, findings.c.session_pk, findings.c.turn_number, keys)))
    _remember(tx, [(turn.session_pk, digest(turn.id)) for turn in old])
    until = max(float(properties.get(tx, properties.EXPIRED_UNTIL) or 0), *(turn.time for turn in old))
    properties.put(tx, properties.EXPIRED_UNTIL, str(until))


def count_stored_before(tx: Connection, before: float) -> int:
    return tx.execute(select(func.count()).where(turns.c.stored_at < before)).scalar_one()


def earliest_turn(tx: Connection) -> float:
    return float(tx.scalar(select(func.min(turns.c.time))) or END_OF_TIME)


def drop_stray_findings(tx: Connection, before: float, limit: int) -> int:
    old = select(findings.c.pk).where(findings.c.time < before, findings.c.session_pk.is_(None)).limit(limit)
    return tx.execute(delete(findings).where(findings.c.pk.in_(old))).rowcount


def drop_log_events(tx: Connection, now: float, limit: int) -> int:
    """A used log event is kept briefly, to refuse a repeat. One without a session may yet find it."""
    c = signals.c
    expired = or_(
        and_(c.waiting == false(), c.time < now - 10 * MINUTE, or_(c.signal.is_(None), c.time < now - DAY)),
        and_(c.waiting == true(), c.time < now - 30 * DAY),
    )
    return tx.execute(delete(signals).where(c.pk.in_(select(c.pk).where(expired).limit(limit)))).rowcount
