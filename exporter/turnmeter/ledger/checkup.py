"""What the doctor reads from a ledger that it must not change."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from turnmeter.ledger.schema.usage import charges, sessions, turns
from turnmeter.ledger.unpriced import UNPRICED
from turnmeter.model.usage import Reading, Usage


class Use(NamedTuple):
    """What one model used, and when it last did."""

    reading: Reading
    time: float


def has_live_turn(tx: Connection, server: str) -> bool:
    """Whether a turn has closed that is neither history nor a warm-up."""
    live = turns.c.turns > 0, ~turns.c.history, ~turns.c.warmup, sessions.c.server == server
    query = select(turns.c.number).join(sessions, sessions.c.pk == turns.c.session_pk).where(*live)
    return tx.scalar(query.limit(1)) is not None


def unpriced_use(tx: Connection) -> list[Use]:
    keys = charges.c.provider, charges.c.model
    query = select(*keys, func.max(charges.c.time), *(func.sum(charges.c[name]) for name in Usage._fields))
    return [
        Use(Reading(provider, model, Usage._make(map(int, sums))), time)
        for provider, model, time, *sums in tx.execute(query.where(*UNPRICED).group_by(*keys))
    ]
