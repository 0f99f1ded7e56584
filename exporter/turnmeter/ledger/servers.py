"""Each server's totals, health and place in its source."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from turnmeter.ledger.schema import servers
from turnmeter.ledger.sessions import totals_of
from turnmeter.ledger.sql import Writer, fetch
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.usage import Totals

STALE_AFTER = 30  # Seconds. A follower that has not written for this long is not running.

_SUMS = (*Totals._fields, "sessions")
_add_totals = Writer(servers, ("name", "first_seen", "profile", *_SUMS), add=_SUMS, replace=("profile",))


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerRow:
    """See the `servers` table."""

    name: str
    profile: SourceProfile
    first_seen: float
    totals: Totals = Totals()
    sessions: int = 0
    skipped_records: int = 0
    unattributed_tokens: int = 0
    recovered_turns: int = 0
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

    def streams_connected(self, now: float) -> int:
        """None are, if the follower that counted them is no longer running."""
        fresh = self.log_checked is not None and now - self.log_checked < STALE_AFTER
        return self.log_streams_connected if fresh else 0

    def logs_connected(self, now: float) -> bool:
        return 0 < self.log_streams == self.streams_connected(now)


def register(tx: Connection, name: str, profile: SourceProfile, now: float) -> ServerRow:
    """The server's row, made now if this is the first that the ledger hears of it."""
    add_totals(tx, name, profile, now, Totals(), 0)
    return all_servers(tx)[name]


def add_totals(
    tx: Connection, name: str, profile: SourceProfile, now: float, totals: Totals, sessions: int
) -> None:
    row = {"name": name, "first_seen": now, "profile": profile._asdict(), "sessions": sessions}
    _add_totals(tx, [row | totals._asdict()])


def first_seen(tx: Connection, name: str) -> float | None:
    return tx.scalars(select(servers.c.first_seen).where(servers.c.name == name)).first()


def all_servers(tx: Connection) -> dict[str, ServerRow]:
    """Every server that the ledger knows, whether or not it is still configured."""
    plain = [name for name in ServerRow.__slots__ if name not in ("profile", "totals")]
    return {
        row["name"]: ServerRow(
            profile=SourceProfile(**row["profile"]),
            totals=totals_of(row),
            **{name: row[name] for name in plain},
        )
        for row in fetch(tx, select(servers).order_by(servers.c.name))
    }


def set_status(tx: Connection, name: str, **columns: object) -> None:
    tx.execute(update(servers).where(servers.c.name == name).values(columns))


def add(tx: Connection, name: str, **amounts: float) -> None:
    """Adds to the named columns, such as `skipped_records`."""
    if sums := {column: servers.c[column] + amount for column, amount in amounts.items() if amount}:
        set_status(tx, name, **sums)
