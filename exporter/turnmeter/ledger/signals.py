"""Log signals that wait for their turn, and turns that wait to be closed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, false, null, select, true, update

from turnmeter.ledger.bulk import Writer, chunks
from turnmeter.ledger.schema.usage import sessions, signals, turns

_stage = Writer(signals, ("server", "trace", "digest", "time", "signal", "waiting"), skip=True)
_SIGNAL = select(signals.c.pk, signals.c.time, signals.c.signal, signals.c.waiting, signals.c.trace)
_TURN = select(
    turns.c.id,
    sessions.c.id,
    turns.c.open_since,
    turns.c.ended,
    turns.c.warmup,
    turns.c.cancelled,
    turns.c.source,
    turns.c.number < sessions.c.last_turn_number,
).join_from(turns, sessions, sessions.c.pk == turns.c.session_pk)


class Staged(NamedTuple):
    pk: int
    time: float
    signal: list[Any]
    waiting: bool


class TurnState(NamedTuple):
    id: str
    session: str
    open_since: float | None
    ended: bool
    warmup: bool
    cancelled: bool
    source: str | None
    followed: bool  # Its session has a later turn.


def stage(tx: Connection, server: str, rows: Iterable[tuple[str, int, float, list[Any]]]) -> None:
    """Each row is a trace, a digest, a time and a signal. A digest that the trace has had is left out."""
    _stage(tx, [(server, *row, True) for row in rows])


def _by_trace(rows: Iterable[Any]) -> dict[str, list[Staged]]:
    found = defaultdict(list)
    for *values, trace in sorted(rows):
        found[trace].append(Staged(*values))
    return dict(found)


def waiting(tx: Connection, server: str, limit: int = 20_000) -> dict[str, list[Staged]]:
    query = _SIGNAL.where(
        signals.c.waiting == true(), signals.c.server.concat("") == server
    )  # Not that index.
    return _by_trace(tx.execute(query.order_by(signals.c.time).limit(limit)))


def unbooked(tx: Connection, server: str, traces: Iterable[str]) -> dict[str, list[Staged]]:
    """These traces' signals, including those that stopped waiting for want of a session."""
    query = _SIGNAL.where(signals.c.server == server, signals.c.signal.is_not(None))
    if tx.execute(query.limit(1)).first() is None:
        return {}
    return _by_trace(
        row for chunk in chunks(traces) for row in tx.execute(query.where(signals.c.trace.in_(chunk)))
    )


def release(tx: Connection, staged: Iterable[Staged], *, booked: bool) -> None:
    values: dict[str, Any] = {"waiting": false(), **({"signal": null()} if booked else {})}
    for chunk in chunks(row.pk for row in staged):
        tx.execute(update(signals).where(signals.c.pk.in_(chunk)).values(values))


def unsettled_turns(tx: Connection, server: str, traces: Iterable[str]) -> dict[str, TurnState]:
    """The server's open turns, and those of `traces` that it has and that are not history."""
    query = _TURN.where(
        sessions.c.server.concat("") == server
    )  # Start from the turns, not from every session.
    rows = list(tx.execute(query.where(turns.c.open_since > 0).order_by(turns.c.open_since).limit(5000)))
    for chunk in chunks(traces):
        rows += tx.execute(query.where(turns.c.id.in_(chunk), turns.c.history == false()))
    return {row[0]: TurnState(*row) for row in rows}


def recent_sessions(tx: Connection, server: str, since: float, limit: int) -> list[str]:
    query = select(sessions.c.id).where(sessions.c.last_time >= since, sessions.c.server.concat("") == server)
    return list(tx.scalars(query.order_by(sessions.c.last_time.desc()).limit(limit)))
