"""What the tables share. Times are seconds since the epoch; costs are integer billionths."""

from typing import Any

from sqlalchemy import BigInteger, Column, Integer, MetaData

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
    return [Column(name, BigInteger, nullable=False, server_default="0") for name in names]
