"""The `refusals` table: the requests that each `stop` rule has lately refused."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select

from turnmeter.ledger.schema import refusals
from turnmeter.ledger.sql import Writer
from turnmeter.model.times import DAY

_c = refusals.c
_add = Writer(refusals, add=("requests",), peak=("time",))
_KEPT = 40 * DAY


class Refusals(NamedTuple):
    requests: int
    time: float  # Of the last.


def add(tx: Connection, rule: str, subject: str, session_pk: int, now: float) -> None:
    tx.execute(delete(refusals).where(_c.time < now - _KEPT))
    _add(tx, [{"rule": rule, "subject": subject, "session_pk": session_pk, "requests": 1, "time": now}])


def since(
    tx: Connection, rule: str, subject: str, time: float, session_pk: int | None = None
) -> Refusals | None:
    """Of the sessions that were last refused after that time, or only of one."""
    query = select(func.sum(_c.requests), func.max(_c.time)).where(
        _c.rule == rule, _c.subject == subject, _c.time >= time
    )
    requests, last = tx.execute(query.where(_c.session_pk == session_pk) if session_pk else query).one()
    return Refusals(int(requests), last) if requests else None
