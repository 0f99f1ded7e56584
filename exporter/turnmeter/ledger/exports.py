"""How the export of each OTLP signal is going."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from turnmeter.ledger.bulk import Writer
from turnmeter.ledger.schema.telemetry import exports
from turnmeter.ledger.schema.usage import properties

EXPORT_SCOPE = "exports"

_count = Writer(exports, ("signal", "accepted", "refused", "expired"), add=("accepted", "refused", "expired"))
_set_once = Writer(properties, skip=True)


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
    return [ExportHealth(*row) for row in tx.execute(select(exports).order_by(exports.c.signal))]


def count(tx: Connection, signal: str, *, accepted: int = 0, refused: int = 0, expired: int = 0) -> None:
    """The first call for a signal makes its row."""
    _count(tx, [(signal, accepted, refused, expired)])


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


def setdefault_property(tx: Connection, name: str, value: str) -> str:
    """A property of the ledger, which takes `value` only if it has none."""
    _set_once(tx, [(name, value)])
    return str(tx.scalar(select(properties.c.value).where(properties.c.name == name)))
