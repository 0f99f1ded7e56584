"""Finds the charges that have no price, and stores the one that they get later."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, func, select, update

from turnmeter.ledger.rows import SessionRow, TurnRow, charge_of
from turnmeter.ledger.schema.usage import charges, sessions, turns
from turnmeter.model.usage import Charge

UNPRICED = charges.c.cost.is_(None), charges.c.input_tokens + charges.c.output_tokens > 0


class Entry(NamedTuple):
    pk: int
    session_pk: int
    turn_number: int
    time: float
    charge: Charge


def latest_of_each_model(tx: Connection) -> list[Entry]:
    latest = select(func.max(charges.c.pk)).where(*UNPRICED).group_by(charges.c.provider, charges.c.model)
    return _entries(tx, select(charges).where(charges.c.pk.in_(latest)))


def entries(tx: Connection, server: str, provider: str, model: str, after: int, limit: int) -> list[Entry]:
    query = (
        select(charges)
        .join(sessions, sessions.c.pk == charges.c.session_pk)
        .where(*UNPRICED, charges.c.provider == provider, charges.c.model == model, charges.c.pk > after)
        .where(sessions.c.server.concat("") == server)
    )
    return _entries(tx, query.order_by(charges.c.pk).limit(limit))


def _entries(tx: Connection, query: Select[Any]) -> list[Entry]:
    return [
        Entry(row.pk, row.session_pk, row.turn_number, row.time, charge_of(row)) for row in tx.execute(query)
    ]


def load_session(tx: Connection, pk: int, numbers: set[int]) -> tuple[SessionRow, dict[int, TurnRow]]:
    session = SessionRow.of(tx.execute(select(sessions).where(sessions.c.pk == pk)).one())
    rows = tx.execute(select(turns).where(turns.c.session_pk == pk, turns.c.number.in_(numbers)))
    return session, {row.number: TurnRow.of(row) for row in rows}


def store_prices(tx: Connection, priced: list[Entry]) -> None:
    values = [
        {
            "entry": e.pk,
            "cost": e.charge.cost,
            "origin": e.charge.origin.value,
            "estimated": e.charge.estimated,
        }
        for e in priced
    ]
    tx.execute(update(charges).where(charges.c.pk == bindparam("entry")), values)
