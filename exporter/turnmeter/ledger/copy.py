"""Whole ledgers: a copy into another database, and a backup of a SQLite file that is in use."""

import os
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Connection, Table, Text, cast, delete, func, inspect, select

from turnmeter.errors import UserError
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases, in_use
from turnmeter.ledger.schema import metadata, properties
from turnmeter.ledger.sql import for_sqlite

_BATCH = 5000


def find_ledger(ledger: Ledger) -> str:
    """Makes sure that the database holds a ledger, and returns its currency. Creates nothing."""
    if not ledger.is_sqlite or Path(ledger.name).is_file():
        with ledger.read() as tx:
            if inspect(tx).has_table(properties.name):
                return str(tx.scalar(select(properties.c.value).where(properties.c.name == "currency")))
    raise UserError(f"There is no ledger at {ledger.name}.")


def require_idle(ledger: Ledger) -> None:
    if in_use(ledger):
        raise UserError(f"Turnmeter is running on {ledger.name}. Stop it, then copy.")


def copy_ledger(source: Ledger, target: Ledger, report: Callable[[str, int], None]) -> None:
    """Copies every table in one transaction, so the target ends up complete or as it was."""
    if source.url == target.url:
        raise UserError("The source and the target are the same ledger.")
    with ExitStack() as stack:
        for ledger in (source, target):
            require_idle(ledger)
            stack.enter_context(closing(Leases(ledger)))  # On SQLite, nobody can start it meanwhile.
        reading = stack.enter_context(source.read())
        writing = stack.enter_context(target.write_alone())
        for tx in (reading, writing):
            if tx.dialect.name == "postgresql":  # Each side sits idle while the other works.
                tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        _require_empty(writing, target.name)
        writing.execute(delete(properties))
        for table in metadata.sorted_tables:
            _copy_rows(table, reading, writing)
            copied, expected = _count(writing, table), _count(reading, table)
            if copied != expected:
                raise UserError(f"{table.name}: {copied:,} of {expected:,} rows arrived. Nothing was kept.")
            if not target.is_sqlite:
                _continue_sequence(writing, table)
                writing.exec_driver_sql(f"ANALYZE {_quoted(writing, table)}")
            report(table.name, copied)


def _count(tx: Connection, table: Table) -> int:
    return tx.execute(select(func.count()).select_from(table)).scalar_one()


def _quoted(tx: Connection, table: Table) -> str:
    return tx.dialect.identifier_preparer.format_table(table)


def _require_empty(tx: Connection, name: str) -> None:
    for table in metadata.sorted_tables:
        if table is not properties and tx.execute(select(table).limit(1)).first():
            raise UserError(
                f"The ledger {name} is not empty (it has {table.name}), and two ledgers cannot be merged. "
                "Copy into a new database."
            )


def _copy_rows(table: Table, reading: Connection, writing: Connection) -> None:
    # JSON travels as text, which keeps a JSON null apart from NULL.
    columns: list[Any] = [cast(c, Text) if isinstance(c.type, JSON) else c for c in table.columns]
    rows = reading.execute(select(*columns).execution_options(yield_per=_BATCH))
    names = ", ".join(writing.dialect.identifier_preparer.quote(column.name) for column in table.columns)
    into = f"{_quoted(writing, table)} ({names})"
    for batch in rows.partitions():
        values = [tuple(row) for row in batch]
        if writing.dialect.name == "sqlite":
            values = [
                tuple(for_sqlite(each) if type(each) is int else each for each in row) for row in values
            ]
            writing.exec_driver_sql(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", values)
        else:
            _copy_in(writing, table, into, values)


def _copy_in(tx: Connection, table: Table, into: str, rows: list[tuple[Any, ...]]) -> None:
    driver: Any = tx.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(f"COPY {into} FROM STDIN") as stream:
            for row in rows:
                stream.write_row(row)
    except (driver.Error, UnicodeError) as error:  # Its text can quote a row.
        raise UserError(
            f"PostgreSQL did not take the rows of {table.name} ({type(error).__name__}). Nothing was kept."
        ) from None


def _continue_sequence(tx: Connection, table: Table) -> None:
    """PostgreSQL would otherwise hand out keys that the copied rows have."""
    column = table.autoincrement_column
    if column is not None:
        sequence = func.pg_get_serial_sequence(_quoted(tx, table), column.name)
        tx.execute(select(func.setval(sequence, func.coalesce(func.max(column), 0) + 1, False)))


def back_up(ledger: Ledger, path: Path) -> None:
    """Writes one state of a SQLite ledger to a new file, which is itself a ledger. Holds up no writer."""
    if os.path.lexists(path):
        raise UserError(f"{path} exists already. Name a new file.")
    try:
        # Under another name until it is whole, so that a broken-off backup cannot pass for a good one.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".turnmeter-") as folder:
            partial = Path(folder, "backup")
            partial.touch(mode=0o600)
            with closing(sqlite3.connect(ledger.name)) as live, closing(sqlite3.connect(partial)) as backup:
                live.backup(backup)
                backup.execute("PRAGMA journal_mode=DELETE")
                if backup.execute("PRAGMA quick_check").fetchone() != ("ok",):
                    raise UserError(f"The ledger {ledger.name} is damaged, so no backup was written.")
            partial.rename(path)
    except (OSError, sqlite3.Error) as error:
        raise UserError(f"Cannot write {path}: {getattr(error, 'strerror', error)}.") from None
