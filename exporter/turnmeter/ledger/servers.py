"""Each server's totals, health and place in its source."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from turnmeter.ledger.bulk import Writer
from turnmeter.ledger.rows import totals_of
from turnmeter.ledger.schema.usage import servers
from turnmeter.model.usage import Totals

STALE_AFTER = 30  # Seconds. A worker that has not written for this long is not running.

_register = Writer(servers, ("name", "first_seen"), skip=True)


@dataclass(frozen=True, slots=True)
class ServerRow:
    """See the `servers` table."""

    totals: Totals
    name: str
    first_seen: float
    sessions: int = 0
    skipped_records: int = 0
    unattributed_tokens: int = 0
    kind: str | None = None
    usage_source: str | None = None
    last_poll: float | None = None
    problem: str | None = None
    reading_history: bool = False
    log_streams: int = 0
    log_streams_connected: int = 0
    log_problem: str | None = None
    log_checked: float | None = None
    log_disconnected_seconds: float = 0
    progress: dict[str, Any] | None = None
    listing_refused: bool = False

    def logs_connected(self, now: float) -> bool:
        fresh = self.log_checked is not None and now - self.log_checked < STALE_AFTER
        return fresh and 0 < self.log_streams == self.log_streams_connected


def register(tx: Connection, name: str, now: float) -> ServerRow:
    """The server's row, made now if this is the first that the ledger hears of it."""
    _register(tx, [(name, now)])
    return all_servers(tx)[name]


def all_servers(tx: Connection) -> dict[str, ServerRow]:
    """Every server that the ledger knows, whether or not it is still configured."""
    return {
        row.name: ServerRow(totals_of(row), *(row._mapping[name] for name in ServerRow.__slots__[1:]))
        for row in tx.execute(select(servers).order_by(servers.c.name))
    }


def set_status(tx: Connection, name: str, **columns: object) -> None:
    tx.execute(update(servers).where(servers.c.name == name).values(columns))


def add(tx: Connection, name: str, **amounts: float) -> None:
    """Adds to the named columns, such as `skipped_records`."""
    if sums := {column: servers.c[column] + amount for column, amount in amounts.items() if amount}:
        set_status(tx, name, **sums)
