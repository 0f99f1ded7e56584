"""What each server offers, what that misses, and whether it is being read."""

from dataclasses import dataclass
from functools import reduce

from turnmeter.config.servers import Server
from turnmeter.config.settings import Settings
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.servers import STALE_AFTER, ServerRow, all_servers
from turnmeter.model.turns import PUSH_SERVER, UsageSource
from turnmeter.model.usage import Totals

_CANCELLED = "Requests that were cancelled in flight, so a cancelled turn is a lower bound."
_MISSES = {
    UsageSource.RECORD: (_CANCELLED,),
    UsageSource.METADATA: (_CANCELLED, "Turns from before the server began to record usage."),
    UsageSource.LOGS: (
        _CANCELLED,
        "Embedding requests, and adapters that log no usage.",
        "Whatever is spent while the log stream is not connected; `turnmeter plugin` closes that gap.",
    ),
    UsageSource.PUSH: ("Requests that are not pushed.",),
}
_NO_USAGE = (
    "All usage so far. Parlant 3 gives it only on the log stream, with some adapters, "
    "or through the plug-in that `turnmeter plugin` prints."
)
_NO_LISTING = "Sessions that have no turn while the log stream is connected: listing them is refused."
_NO_LOGS = "What only the log stream tells, such as results that last for one response: `logs` is off."


@dataclass(frozen=True, slots=True)
class ServerStatus:
    row: ServerRow
    misses: tuple[str, ...]
    healthy: bool | None  # None if it is no longer configured.
    problem: str | None = None
    log_streams_connected: int = 0
    log_problem: str | None = None


def misses(source: str | None, kind: str | None, logs: bool) -> tuple[str, ...]:
    """What the figures of such a server leave out. `logs` is the setting."""
    missed: tuple[str, ...] = ()
    if source:
        missed = _MISSES[UsageSource(source)]
    elif kind == "parlant3":
        missed = (_NO_USAGE,)
    return missed if logs else (*missed, _NO_LOGS)


def _poll_problem(row: ServerRow, server: Server, now: float) -> str | None:
    if row.problem:
        return row.problem
    if row.last_poll is None:
        return "It has not answered yet."
    if now - row.last_poll > server.silent_after:
        return "It is no longer being polled. Look at Turnmeter's log."
    return None


def _status(row: ServerRow, server: Server | None, now: float) -> ServerStatus:
    source = UsageSource.PUSH if row.name == PUSH_SERVER else row.usage_source
    missed = misses(source, row.kind, server is None or server.logs)
    missed += (_NO_LISTING,) if row.listing_refused else ()
    if server is None:
        return ServerStatus(row, missed, True if row.name == PUSH_SERVER else None)
    problem = _poll_problem(row, server, now)
    fresh = row.log_checked is not None and now - row.log_checked < STALE_AFTER
    log_problem = None
    if server.logs and not row.logs_connected(now):
        log_problem = row.log_problem or (None if problem else "The log stream is not connected.")
        if row.usage_source == UsageSource.LOGS:
            problem = problem or "Usage comes from the log stream, so it is being missed."
    connected = row.log_streams_connected if fresh else 0
    return ServerStatus(row, missed, problem is None, problem, connected, log_problem)


def server_statuses(tx: Transaction, settings: Settings, now: float) -> list[ServerStatus]:
    """Each server that is configured or has anything in the ledger."""
    configured = {server.name: server for server in settings.servers}
    rows = {name: ServerRow(Totals(), name, now) for name in configured} | all_servers(tx)
    return [
        _status(row, configured.get(name), now)
        for name, row in rows.items()
        if name in configured or row.sessions or row.skipped_records
    ]


def grand_total(statuses: list[ServerStatus]) -> Totals:
    return reduce(Totals.plus, (status.row.totals for status in statuses), Totals())
