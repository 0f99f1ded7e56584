"""Reads what happened in the order in which it happened, for trying rules on the past."""

from collections import defaultdict, deque
from collections.abc import Collection
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection, select

from turnmeter.ledger.bulk import chunks
from turnmeter.ledger.evidence import STEP_COLUMNS, USED_BY_CHARGE, Times
from turnmeter.ledger.rows import finding_of
from turnmeter.ledger.schema.usage import charges, findings, turns
from turnmeter.model.evidence import TurnStats, Used
from turnmeter.model.findings import Finding

PAGE = 5000  # Turns.


class Charged(NamedTuple):
    time: float
    session_pk: int
    model: str  # `provider:model`
    used: Used


class Closed(NamedTuple):
    time: float
    session_pk: int
    step: TurnStats


class Found(NamedTuple):
    time: float
    session_pk: int | None
    server: str
    finding: Finding


Event = Charged | Closed | Found


def page(tx: Connection, start: float, end: float) -> tuple[list[Event], float]:
    """The first events from `start` until before `end`, and where the next page starts."""
    ahead = select(turns.c.time).where(turns.c.time > start).order_by(turns.c.time).offset(PAGE).limit(1)
    stop = min(tx.scalar(ahead) or end, end)
    times = Times(start, stop)
    paid = select(charges.c.time, charges.c.session_pk, charges.c.provider, charges.c.model, *USED_BY_CHARGE)
    closed = select(turns.c.time, turns.c.session_pk, *STEP_COLUMNS).where(turns.c.turns > 0)
    events: list[Event] = [
        Charged(time, pk, f"{provider}:{model}" if provider else model, Used(*used))
        for time, pk, provider, model, *used in tx.execute(paid.where(times.hold(charges.c.time)))
    ]
    events += (
        Closed(time, pk, TurnStats(*step))
        for time, pk, *step in tx.execute(
            closed.where(times.hold(turns.c.time)).order_by(turns.c.time, turns.c.number)
        )
    )
    events += (
        Found(row.time, row.session_pk, row.server, finding_of(row))
        for row in tx.execute(select(findings).where(times.hold(findings.c.time)))
    )
    return sorted(events, key=attrgetter("time")), stop


def steps_before(
    tx: Connection, pks: Collection[int], time: float, count: int
) -> defaultdict[int, deque[TurnStats]]:
    """Each session's last `count` turns before then, with room for no more."""
    steps: defaultdict[int, deque[TurnStats]] = defaultdict(lambda: deque(maxlen=count))
    query = select(turns.c.session_pk, *STEP_COLUMNS).where(turns.c.time + 0 < time, turns.c.turns > 0)
    for some in chunks(pks):
        in_order = query.where(turns.c.session_pk.in_(some)).order_by(turns.c.session_pk, turns.c.number)
        for pk, *step in tx.execute(in_order):
            steps[pk].append(TurnStats(*step))
    return steps
