"""Opens the ledger and hands out transactions. A transaction blocks, so it belongs in a worker thread."""

import asyncio
import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import pydantic_core
from sqlalchemy import URL, Connection, Engine, Select, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from turnmeter.errors import UserError
from turnmeter.ledger.migrate import check, migrate
from turnmeter.ledger.sql import add_functions, digest, to_json
from turnmeter.ledger.watchdog import Watchdog

log = logging.getLogger(__name__)
# These two are for other packages, which pass a transaction on and run no SQL of their own.
Transaction = Connection
StatementFailed = DBAPIError
_T = TypeVar("_T")
_FROZEN = "the database does not answer"
_GONE = "its file has been removed or replaced. Put it back, or start Turnmeter again."
_SQLITE_PRAGMAS = (
    "synchronous=FULL",  # What was acknowledged or exported must survive a power cut too.
    "journal_size_limit=67108864",
    "cache_size=-12000",  # In KB. One batch of many sessions changes more pages than the default holds.
    # In pages. One large batch passes the default, so each of its pages would be written twice.
    "wal_autocheckpoint=8000",
)
# A frozen replica must not keep its locks, and nobody waits for ever on one.
_POSTGRES_OPTIONS = (
    "-c idle_in_transaction_session_timeout=8s -c lock_timeout=20s -c jit=off -c work_mem=32MB"
)


class LedgerUnavailable(UserError):
    """The database cannot be used just now. Nothing of the transaction was kept."""


class RowRefused(Exception):
    """The database cannot hold some value, so trying again would not help. Nothing was kept."""


def database_url(text: str) -> URL:
    """Reads the `database` setting: a SQLite or PostgreSQL URL, or a bare file name."""
    text = text.strip()
    if text.lower().startswith(("postgres://", "postgresql://", "postgresql+")):
        with suppress(ArgumentError, ValueError):
            return make_url(text).set(drivername="postgresql+psycopg")
    name = re.sub(r"(?i)^sqlite(\+\w+)?:///", "", text)  # It is taken as typed: `?` and `%` mean nothing.
    if name not in ("", ":memory:") and "://" not in name:
        return URL.create("sqlite", database=str(Path(name).expanduser()))
    raise UserError("database: write it like sqlite:///turnmeter.db or postgresql://user:password@host/name")


def _engine(url: URL) -> Engine:
    options: dict[str, Any] = {
        "hide_parameters": True,
        "json_serializer": to_json,
        "json_deserializer": pydantic_core.from_json,
    }
    if url.drivername != "sqlite":
        arguments = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
        session = f"{_POSTGRES_OPTIONS} {url.query.get('options', '')}"
        try:
            # Without an encoding, a SQL_ASCII database would hand back bytes.
            connect = {**arguments, "options": session, "client_encoding": "utf8"}
            return create_engine(url, pool_pre_ping=True, connect_args=connect, **options)
        except ImportError:
            raise UserError(
                "PostgreSQL needs Turnmeter's `postgres` extra: pip install '.[postgres]'"
            ) from None
    # The driver's own transaction handling is off, since it begins too late for a consistent read.
    # The connection that was used last has the pages and the prepared statements that are needed next.
    engine = create_engine(
        url, connect_args={"isolation_level": None, "timeout": 10}, pool_use_lifo=True, **options
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        add_functions(connection)

    return engine


class Ledger:
    def __init__(self, database: str) -> None:
        self.url = database_url(database)
        self.engine = _engine(self.url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.name = str(self.url.database if self.is_sqlite else self.url.set(query={}))  # Has no password.
        self._path = Path(self.name).absolute()
        # SQLite makes a second writer sleep and poll. Queueing here wakes it at once.
        self._writer = threading.Lock() if self.is_sqlite else nullcontext()
        self._watchdog = None if self.is_sqlite else Watchdog(self.engine)
        self._inode: int | None = None  # Of the SQLite file, once it is in use.

    @classmethod
    def open(
        cls, database: str, currency: str, timezone: str = "UTC", say: Callable[[str], None] = log.info
    ) -> "Ledger":
        """Opens a ledger, and creates or migrates it if need be."""
        ledger = cls(database)
        try:
            ledger.check_file(create=True)
            ledger.prepare(currency, timezone, say)
        except UserError:
            ledger.close()
            raise
        return ledger

    def check_file(self, *, create: bool) -> None:
        if self.is_sqlite:
            path = self._path
            if not (create or path.exists()):
                raise UserError(f"There is no ledger at {path}. Name yours with --database or --config.")
            if not path.parent.is_dir():
                raise UserError(f"database: the folder {path.parent} does not exist. Create it first.")

    def prepare(self, currency: str, timezone: str, say: Callable[[str], None] = log.info) -> None:
        """`timezone` is where the days of a new or upgraded ledger begin. `say` is told of the progress."""
        with self.read() as tx:
            is_current = check(tx, self.name, currency)
        if not is_current:
            with self.write_alone() as tx:
                migrate(tx, self.name, currency, timezone, say)
        if self.is_sqlite:  # Only now, so that a file that was refused is untouched.
            with self._connection() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            self._inode = self._path.stat().st_ino

    def lock_key(self, name: str) -> int:
        """Advisory locks belong to a whole database, in which each schema may hold a ledger."""
        schema = self.engine.dialect.default_schema_name
        return digest(name if schema == "public" else f"{schema}.{name}")

    def close(self) -> None:
        if self._watchdog:
            self._watchdog.stop()
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view. It blocks no writer."""
        with self._connection() as connection:
            if self.is_sqlite:
                _begin_on_sqlite(connection, "DEFERRED", is_small=False)
            else:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield connection

    @contextmanager
    def write(self, scope: str) -> Iterator[Transaction]:
        """Commits on the way out. Writers of one scope take turns, across processes too.

        Rows that belong to a server are written in `server_scope(name)`.
        """
        locks = (
            func.pg_advisory_xact_lock_shared(self.lock_key("write")),
            func.pg_advisory_xact_lock(self.lock_key(f"write:{scope}")),
        )
        with self._writing(select(*locks), is_small=True) as tx:
            yield tx

    @contextmanager
    def write_alone(self) -> Iterator[Transaction]:
        """Waits for the writers of every scope and keeps them out. It has no time limit."""
        unlimited = (
            func.set_config(name, "0", True)
            for name in ("lock_timeout", "idle_in_transaction_session_timeout")
        )
        locks = select(*unlimited), select(func.pg_advisory_xact_lock(self.lock_key("write")))
        with self._writing(*locks, is_small=False) as tx:
            yield tx

    async def read_in_thread(self, query: Callable[[Transaction], _T]) -> _T:
        return await asyncio.to_thread(_within, self.read(), query)

    async def write_in_thread(self, scope: str, change: Callable[[Transaction], _T]) -> _T:
        return await asyncio.to_thread(_within, self.write(scope), change)

    @contextmanager
    def _writing(self, *postgres_locks: Select[Any], is_small: bool) -> Iterator[Transaction]:
        with self._writer, self._connection() as connection:
            if self.is_sqlite:
                _begin_on_sqlite(connection, "IMMEDIATE", is_small=is_small)
            else:
                for lock in postgres_locks:
                    connection.execute(lock)
            yield connection
            connection.commit()

    def _is_gone(self) -> bool:
        """SQLite goes on committing to a file that has lost its name, and loses all of that at the end."""
        try:
            return self._path.stat().st_ino != self._inode
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        watchdog = self._watchdog
        if watchdog and watchdog.frozen:
            raise LedgerUnavailable(f"The ledger {self.name} cannot be used: {_FROZEN}")
        if self._inode and self._is_gone():
            raise LedgerUnavailable(f"The ledger {self.name} cannot be used: {_GONE}")
        try:
            with watchdog.watching() if watchdog else nullcontext(), self.engine.connect() as connection:
                yield connection
        except OverflowError as error:  # SQLite's driver raises this for a number of over 64 bits.
            raise RowRefused("a number is too large") from error
        except (DBAPIError, PoolTimeout) as error:
            cause = getattr(error, "orig", "every connection is busy")
            # Class 54 is of PostgreSQL's limits, such as that on the size of an index row.
            over_a_limit = str(getattr(cause, "sqlstate", "")).startswith("54")
            if over_a_limit or isinstance(error, IntegrityError | DataError):
                # The database's own text can quote the row, so only its kind is passed on.
                raise RowRefused(type(cause).__name__) from error
            reason = _FROZEN if watchdog and watchdog.frozen else str(cause).partition("\n")[0]
            raise LedgerUnavailable(f"The ledger {self.name} cannot be used: {reason}") from error


def _begin_on_sqlite(connection: Connection, mode: str, *, is_small: bool) -> None:
    """A statement of many rows keeps a copy of each page that it changes, which is slow in a file.

    Reads and migrations do use files, since what they sort or change can be as large as the ledger.
    """
    connection.exec_driver_sql(f"PRAGMA temp_store={'MEMORY' if is_small else 'FILE'}")
    connection.exec_driver_sql(f"BEGIN {mode}")


def _within(transaction: AbstractContextManager[Transaction], work: Callable[[Transaction], _T]) -> _T:
    with transaction as tx:
        return work(tx)


def server_scope(server: str) -> str:
    return f"server:{server}"
