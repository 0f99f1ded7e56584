"""Brings a database to this version's format, or refuses it untouched."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, column, insert, inspect, select, table

from turnmeter.errors import UserError
from turnmeter.ledger.schema import metadata, properties

if TYPE_CHECKING:
    from alembic.config import Config

# Every format in migrations/versions, oldest first. Listing them spares most starts the import of Alembic.
FORMATS = ("0001", "0002", "0003", "0007")
VERSION_TABLE = "turnmeter_version"


def check(tx: Connection, name: str, currency: str) -> bool:
    """Whether the ledger can be used as it is. Raises UserError if migrating would not help. Only reads."""
    tables = set(inspect(tx).get_table_names())
    if VERSION_TABLE not in tables:
        # A PostgreSQL database may be shared, but a SQLite file is one program's.
        if foreign := tables if tx.dialect.name == "sqlite" else tables & metadata.tables.keys():
            raise UserError(
                f"database: {name} is not a Turnmeter ledger: it has a table {min(foreign)!r} of its own. "
                "Name an empty database, or a file that does not exist yet."
            )
        return False
    stored_format = tx.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))
    if stored_format not in FORMATS:
        raise UserError(
            f"The ledger {name} was written by a newer Turnmeter (format {stored_format}), and is left as it "
            "is. Upgrade Turnmeter, or restore a backup from before the upgrade."
        )
    stored = tx.scalar(select(properties.c.value).where(properties.c.name == "currency"))
    if stored != currency:
        raise UserError(
            f"currency: the ledger {name} is kept in {stored}, not {currency}. "
            f"Set `currency: {stored}`, or start another ledger."
        )
    return bool(stored_format == FORMATS[-1])


def migrate(tx: Connection, name: str, currency: str, timezone: str, say: Callable[[str], None]) -> None:
    """It all happens in the caller's transaction, so a migration that is cut short leaves nothing."""
    if check(tx, name, currency):  # Another replica has done it meanwhile.
        return
    from alembic.command import upgrade

    config = alembic_config(tx)
    config.attributes |= {"timezone": timezone, "say": lambda text: None}
    if not inspect(tx).has_table(VERSION_TABLE):
        upgrade(config, "head")
        tx.execute(insert(properties).values(name="currency", value=currency))
        return
    say(f"Upgrading the ledger {name} to format {FORMATS[-1]}. If this is stopped, it stays as it was.")
    config.attributes["say"] = say
    upgrade(config, "head")
    say("The upgrade is complete.")


def is_outdated(tx: Connection, name: str, currency: str) -> bool:
    """Whether opening this ledger would migrate it."""
    return inspect(tx).has_table(VERSION_TABLE) and not check(tx, name, currency)


def alembic_config(tx: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config
