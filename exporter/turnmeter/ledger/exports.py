"""How the export of each OTLP signal is going."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from turnmeter.ledger.schema.telemetry import exports
from turnmeter.ledger.sql import Writer

EXPORT_SCOPE = "exports"
SPANS_WANTED = "spans_wanted"  # The property that says whether the service exports spans: `yes` or `no`.

_count = Writer(exports, ("signal", "accepted", "refused", "expired"), add=("accepted", "refused", "expired"))


class ExportHealth(NamedTuple):
    """Counts are of spans or of data points."""

    signal: str  # `traces` or `metrics`.
    accepted: int = 0
    refused: int = 0
    expired: int = 0
    last_success: float | None = None
    failing_since: float | None = None  # None while all is well.
    problem: str | None = None  # A sentence, with the fix where we know it.


def export_health(tx: Connection) -> list[ExportHealth]:
    """Each signal that this ledger exports, or once did."""
    return [ExportHealth(**row._mapping) for row in tx.execute(select(exports).order_by(exports.c.signal))]


def count(tx: Connection, signal: str, *, accepted: int = 0, refused: int = 0, expired: int = 0) -> None:
    """The first call for a signal makes its row."""
    _count(tx, [{"signal": signal, "accepted": accepted, "refused": refused, "expired": expired}])


def note_attempt(tx: Connection, signal: str, now: float, problem: str | None) -> None:
    columns = (
        {"failing_since": func.coalesce(exports.c.failing_since, now)}
        if problem
        else {"failing_since": None, "last_success": now}
    )
    tx.execute(update(exports).where(exports.c.signal == signal).values(problem=problem, **columns))


def switch_off(tx: Connection, signal: str) -> None:
    """A signal that is no longer exported is not failing."""
    tx.execute(update(exports).where(exports.c.signal == signal).values(failing_since=None, problem=None))
