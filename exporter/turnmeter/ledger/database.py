"""Opens the ledger and hands out transactions. Everything here blocks: call it from a worker thread."""

import functools
import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from turnmeter.errors import UserError
from turnmeter.ledger.migrate import migrate

Transaction = Connection  # For other packages, which pass it on and run no SQL of their own.

_SQLITE_PRAGMAS = (
    "synchronous=FULL",  # What was acknowledged or exported must survive a power cut too.
    "journal_size_limit=67108864",
)
# A frozen replica must not keep its locks, and nobody waits for ever on one.
_POSTGRES_OPTIONS = "-c idle_in_transaction_session_timeout=8s -c lock_timeout=20s -c jit=off"


class LedgerUnavailable(UserError):
    """The database cannot be used just now. Nothing of the transaction was kept."""


def digest(text: str) -> int:
    """A stable hash that fits a signed 64-bit column."""
    data = text.encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def database_url(text: str) -> URL:
    """Reads the `database` setting: a SQLite or PostgreSQL URL, or a bare file name."""
    text = text.strip()
    try:
        url = make_url(text if "://" in text else f"sqlite:///{text}")
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    backend = url.get_backend_name().lower()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and url.database not in (None, "", ":memory:") and not url.host:
        return url.set(drivername="sqlite", database=str(Path(url.database or "").expanduser()))
    raise UserError("database: write it like sqlite:///turnmeter.db or postgresql://user:password@host/name")


def _engine(url: URL) -> Engine:
    options: dict[str, Any] = {
        "hide_parameters": True,
        "json_serializer": functools.partial(json.dumps, separators=(",", ":")),
    }
    if url.drivername != "sqlite":
        arguments = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5}
        session = f"{_POSTGRES_OPTIONS} {url.query.get('options', '')}"
        try:
            return create_engine(
                url, pool_pre_ping=True, connect_args={**arguments, "options": session}, **options
            )
        except ImportError:
            raise UserError(
                "PostgreSQL needs Turnmeter's `postgres` extra: pip install '.[postgres]'"
            ) from None
    # The driver's own transaction handling is off, since it begins too late for a consistent read.
    engine = create_engine(url, connect_args={"isolation_level": None, "timeout": 10}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


class Ledger:
    def __init__(self, database: str) -> None:
        self.url = database_url(database)
        self.engine = _engine(self.url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.name = str(self.url.database if self.is_sqlite else self.url.set(query={}))  # Has no password.
        # SQLite makes a second writer sleep and poll. Queueing here wakes it at once.
        self._writer = threading.Lock() if self.is_sqlite else nullcontext()

    @classmethod
    def open(cls, database: str, currency: str, *, create: bool = True) -> "Ledger":
        """Opens a ledger, and creates or migrates it if need be."""
        ledger = cls(database)
        try:
            ledger.check_file(create=create)
            ledger.prepare(currency)
        except UserError:
            ledger.close()
            raise
        return ledger

    def check_file(self, *, create: bool) -> None:
        if self.is_sqlite:
            path = Path(self.name).absolute()
            if not (create or path.exists()):
                raise UserError(f"There is no ledger at {path}. Name yours with --database or --config.")
            if not path.parent.is_dir():
                raise UserError(f"database: the folder {path.parent} does not exist. Create it first.")

    def prepare(self, currency: str) -> None:
        with self.write("schema") as tx:
            migrate(tx, self.name, currency)
        if self.is_sqlite:  # Only now, so that a file that was refused is untouched.
            with self._connection() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view. It blocks no writer."""
        with self._connection() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            )
            yield connection

    @contextmanager
    def write(self, scope: str) -> Iterator[Transaction]:
        """Commits on the way out. Writers of one scope take turns, across processes too.

        Rows that belong to a server are written in `server_scope(name)`.
        """
        with self._writer, self._connection() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(digest(f"write:{scope}"))))
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, PoolTimeout) as error:
            reason = str(getattr(error, "orig", "every connection is busy")).partition("\n")[0]
            raise LedgerUnavailable(f"The ledger {self.name} cannot be used: {reason}") from error


def server_scope(server: str) -> str:
    return f"server:{server}"
