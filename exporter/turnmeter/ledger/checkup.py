"""What the doctor reads from a ledger that it must not change."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from turnmeter.facts import Reading, Usage
from turnmeter.ledger.schema.usage import charges


class Use(NamedTuple):
    """What one model used, and when it last did."""

    reading: Reading
    time: float


def unpriced_use(tx: Connection) -> list[Use]:
    keys = charges.c.provider, charges.c.model
    query = select(*keys, func.max(charges.c.time), *(func.sum(charges.c[name]) for name in Usage._fields))
    unpriced = charges.c.cost.is_(None), charges.c.input_tokens + charges.c.output_tokens > 0
    return [
        Use(Reading(provider, model, Usage._make(map(int, sums))), time)
        for provider, model, time, *sums in tx.execute(query.where(*unpriced).group_by(*keys))
    ]
