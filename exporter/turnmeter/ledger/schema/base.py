"""What the tables share. Times are seconds since the epoch; costs are integer billionths."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Column, Integer, MetaData, Text

from turnmeter.ledger.sql import Wide

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)


def serial() -> Column[int]:
    """A generated primary key. SQLite generates one only for a plain INTEGER."""
    return Column("pk", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def counters(*names: str) -> list[Column[Any]]:
    """A name that ends in `cost` is of money."""
    return [
        Column(name, Wide if name.endswith("cost") else BigInteger, nullable=False, server_default="0")
        for name in names
    ]


def texts(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, nullable=False, server_default="") for name in names]


def owner_columns() -> list[Column[Any]]:
    """The fields of a `model.sessions.Owner`."""
    labels = Column("labels", JSON, nullable=False, server_default="[]")
    return [*texts("agent", "agent_id", "customer", "release"), labels]
