"""Decides which replica runs what. Leases save double work; no total depends on them.

On PostgreSQL a replica holds a shared advisory lock on each lease that it could run, and an exclusive one
on each that it does run. Every replica reads all of these from `pg_locks` and works out the same plan, so
replicas whose configurations differ, as in a rolling update, leave no lease out.
"""

import logging
import sqlite3
import threading
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from sqlalchemy import Connection, text
from sqlalchemy.exc import SQLAlchemyError

from turnmeter.errors import UserError
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.sql import digest

log = logging.getLogger(__name__)

# The server ends a session that is silent for this long, which frees the leases of a frozen replica.
SILENCE = 8  # Seconds.

Key = tuple[int, int]  # Hashes of a lease's family (`server` in `server:main`) and of its name.

# The two-number and one-number forms are different locks, which `pg_locks` shows under the same numbers.
_OFFER = text("SELECT pg_advisory_lock_shared(CAST(:family AS int), CAST(:name AS int))")
_WITHDRAW = text("SELECT pg_advisory_unlock_shared(CAST(:family AS int), CAST(:name AS int))")
_TAKE = text("SELECT pg_try_advisory_lock((CAST(:family AS bigint) << 32) + :name)")
_RELEASE = text("SELECT pg_advisory_unlock((CAST(:family AS bigint) << 32) + :name)")
_LOCKS = text(
    "SELECT classid, objid, pid, objsubid = 2 AND mode = 'ShareLock' FROM pg_locks"
    " WHERE locktype = 'advisory' AND granted"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


def plan(offers: Mapping[Key, Sequence[int]], holders: Mapping[Key, int]) -> dict[Key, int]:
    """Who should hold each lease. Each family is spread evenly, with as few moves as that takes."""
    owners = {key: holders[key] for key in offers if holders.get(key) in offers[key]}
    in_family = Counter((key[0], owner) for key, owner in owners.items())
    in_all = Counter(owners.values())
    for key in sorted(offers, key=lambda key: (key in owners, key)):  # The free ones first.
        family, owner = key[0], owners.get(key)
        load, _, idlest = min((in_family[family, pid], in_all[pid], pid) for pid in offers[key])
        if owner is not None:
            if in_family[family, owner] - load < 2:
                continue
            in_family[family, owner] -= 1
            in_all[owner] -= 1
        owners[key] = idlest
        in_family[family, idlest] += 1
        in_all[idlest] += 1
    return owners


def _key(ledger: Ledger, name: str) -> Key:
    family, colon, _ = name.partition(":")
    return ledger.lock_key(f"family:{family if colon else ''}") % 2**31, digest(name) % 2**31


def _read_locks(connection: Connection) -> tuple[dict[Key, list[int]], dict[Key, int]]:
    offers: dict[Key, list[int]] = defaultdict(list)
    holders: dict[Key, int] = {}
    for family, name, pid, is_offer in connection.execute(_LOCKS):
        if is_offer:
            offers[family, name].append(pid)
        else:
            holders[family, name] = pid
    return offers, holders


class _Session:
    """One connection, whose locks end with it."""

    def __init__(self, ledger: Ledger) -> None:
        self.connection = ledger.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self.connection.detach()  # Back in the pool, it would keep its locks.
        self._pid = 0
        self._offered: set[Key] = set()
        self._held: set[Key] = set()
        self._leaving: set[Key] = set()

    def claim(self, wanted: set[Key]) -> set[Key]:
        if not self._pid:
            self.connection.execute(text(f"SET idle_session_timeout = '{SILENCE}s'"))
            self._pid = self.connection.execute(text("SELECT pg_backend_pid()")).scalar_one()
        for statement, keys in (
            (_RELEASE, self._leaving),
            (_WITHDRAW, self._offered - wanted),
            (_OFFER, wanted - self._offered),
        ):
            for family, name in keys:
                self.connection.execute(statement, {"family": family, "name": name})
        self._offered = wanted
        mine = {key for key, pid in plan(*_read_locks(self.connection)).items() if pid == self._pid}
        # A lease that moves stays locked for one more round, so that its work stops here first.
        self._leaving, self._held = self._held - mine, self._held & mine
        for family, name in mine - self._held:
            if self.connection.scalar(_TAKE, {"family": family, "name": name}):
                self._held.add((family, name))
        return self._held


def _lock_file(ledger: Ledger) -> sqlite3.Connection:
    """SQLite's own locking, on an empty file: it works on every system, and ends with the process."""
    path = Path(ledger.name).resolve()
    lock = None
    try:
        lock = sqlite3.connect(f"{path}.lock", timeout=0, isolation_level=None, check_same_thread=False)
        lock.execute("PRAGMA journal_mode=OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if lock:
            lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise UserError(f"Cannot lock {path}.lock: {error}. Its folder must be writable.") from None
        raise UserError(
            f"Another Turnmeter is using the ledger {path}, and SQLite allows only one. Stop the other, "
            "name another file with --database, or use PostgreSQL for several replicas."
        ) from None
    return lock


def in_use(ledger: Ledger) -> bool:
    """Whether a service is running on this ledger."""
    if not ledger.is_sqlite:
        with ledger.read() as tx:
            return any(family == _key(ledger, "job")[0] for family, _ in _read_locks(tx)[0])
    try:
        _lock_file(ledger).close()
    except UserError:
        return True
    return False


class Leases:
    def __init__(self, ledger: Ledger) -> None:
        if not ledger.is_sqlite and (ledger.engine.dialect.server_version_info or (14,)) < (14,):
            raise UserError("database: Turnmeter needs PostgreSQL 14 or later.")
        self._ledger = ledger
        self._file = _lock_file(ledger) if ledger.is_sqlite else None
        self._session: _Session | None = None
        self._guard = threading.Lock()  # A cancelled caller's thread may still be in `claim`.
        self._closed = self._failing = False

    def claim(self, names: Sequence[str]) -> frozenset[str]:
        """Those of `names` that this replica holds now. Blocks; call it well within every `SILENCE`."""
        with self._guard:
            if self._closed:
                return frozenset()
            if self._file:
                return frozenset(names)
            try:
                self._session = self._session or _Session(self._ledger)
                held = self._session.claim({_key(self._ledger, name) for name in names})
            except SQLAlchemyError:
                # No second try in this round: the caller must learn that others may have done its work.
                self._disconnect()
                if not self._failing:
                    log.warning("The ledger's connection was lost; this replica rests until it is back.")
                self._failing = True
                return frozenset()
            self._failing = False
            return frozenset(name for name in names if _key(self._ledger, name) in held)

    def close(self) -> None:
        """Gives up every lease at once."""
        with self._guard:
            self._closed = True
            self._disconnect()
            if self._file:
                self._file.close()

    def _disconnect(self) -> None:
        if self._session:
            self._session.connection.invalidate()
            self._session.connection.close()
            self._session = None
