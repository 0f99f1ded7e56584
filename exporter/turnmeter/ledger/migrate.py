"""Brings a database to this version's format, or refuses it untouched."""

from sqlalchemy import Connection, insert, select

from turnmeter.errors import UserError
from turnmeter.ledger.schema import metadata
from turnmeter.ledger.schema.usage import properties


def migrate(tx: Connection, name: str, currency: str) -> None:
    metadata.create_all(tx)
    stored = tx.scalar(select(properties.c.value).where(properties.c.name == "currency"))
    if stored is None:
        tx.execute(insert(properties).values(name="currency", value=currency))
    elif stored != currency:
        raise UserError(
            f"currency: the ledger {name} is kept in {stored}, not {currency}. "
            f"Set `currency: {stored}`, or start another ledger."
        )
