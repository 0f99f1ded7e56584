"""Removes old detail, a small batch at a time. Totals stay, and so does what refuses a turn a second time."""

from collections import Counter

from sqlalchemy import Connection, and_, bindparam, delete, false, func, or_, select, true, update

from turnmeter.clock import DAY, MINUTE
from turnmeter.ledger import properties
from turnmeter.ledger.schema.usage import charges, findings, retired_turns, sessions, signals, turns
from turnmeter.ledger.sql import Writer, digest, without_index
from turnmeter.model.times import END_OF_TIME

_retire = Writer(retired_turns, skip=True)


def retire_turns(tx: Connection, server: str, before: float, limit: int) -> int:
    """Returns how many of the server's turns it removed."""
    old = tx.execute(
        select(turns.c.session_pk, turns.c.number, turns.c.id, turns.c.time)
        .join(sessions, sessions.c.pk == turns.c.session_pk)
        .where(turns.c.stored_at < before, turns.c.turns > 0, without_index(sessions.c.server) == server)
        .order_by(turns.c.stored_at)
        .limit(limit)
    ).all()
    if not old:
        return 0
    keys = [{"owner": turn.session_pk, "n": turn.number} for turn in old]
    for table, number in ((charges, "turn_number"), (findings, "turn_number"), (turns, "number")):
        own = table.c.session_pk == bindparam("owner"), table.c[number] == bindparam("n")
        tx.execute(delete(table).where(*own), keys)
    _retire(tx, [{"session_pk": turn.session_pk, "id_digest": digest(turn.id)} for turn in old])
    tx.execute(
        update(sessions)
        .where(sessions.c.pk == bindparam("owner"))
        .values(retired_turns=sessions.c.retired_turns + bindparam("n"), revision=sessions.c.revision + 1),
        [{"owner": pk, "n": count} for pk, count in Counter(turn.session_pk for turn in old).items()],
    )
    until = max(float(properties.get(tx, properties.EXPIRED_UNTIL) or 0), *(turn.time for turn in old))
    properties.put(tx, properties.EXPIRED_UNTIL, str(until))
    return len(old)


def count_stored_before(tx: Connection, before: float) -> int:
    return tx.execute(select(func.count()).where(turns.c.stored_at < before)).scalar_one()


def earliest_turn(tx: Connection) -> float:
    return float(tx.scalar(select(func.min(turns.c.time))) or END_OF_TIME)


def drop_stray_findings(tx: Connection, before: float, limit: int) -> int:
    old = select(findings.c.pk).where(findings.c.time < before, findings.c.session_pk.is_(None)).limit(limit)
    return tx.execute(delete(findings).where(findings.c.pk.in_(old))).rowcount


def drop_signals(tx: Connection, now: float, limit: int) -> int:
    """A booked signal is kept briefly, to refuse a repeat. One without a session may still find its turn."""
    c = signals.c
    expired = or_(
        and_(c.waiting == false(), c.time < now - 10 * MINUTE, or_(c.signal.is_(None), c.time < now - DAY)),
        and_(c.waiting == true(), c.time < now - 30 * DAY),
    )
    return tx.execute(delete(signals).where(c.pk.in_(select(c.pk).where(expired).limit(limit)))).rowcount
