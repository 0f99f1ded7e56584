"""The `properties` table: facts about the ledger itself."""

from sqlalchemy import Connection, select

from turnmeter.ledger.schema import properties
from turnmeter.ledger.sql import Writer

RELOAD_PROBLEM = "reload_problem"  # Why the latest reload failed. Empty if it did not.
RETENTION = "retention"  # For how many seconds turns stay.
EXPIRED_UNTIL = "expired_until"  # The time of the latest turn that retention has removed.
MODELS_SINCE = "models_since"  # Before this, a migrated ledger does not know which models a customer used.

_set = Writer(properties, replace=("value",))
_set_once = Writer(properties, skip=True)


def get(tx: Connection, name: str) -> str | None:
    return tx.scalars(select(properties.c.value).where(properties.c.name == name)).first()


def put(tx: Connection, name: str, value: str) -> None:
    _set(tx, [{"name": name, "value": value}])


def setdefault(tx: Connection, name: str, value: str) -> str:
    """Returns the property, which takes `value` only if it has none."""
    _set_once(tx, [{"name": name, "value": value}])
    return str(get(tx, name))


def signed_out(tx: Connection) -> list[str]:
    """The sign-ins that were ended early. Each reads as the time at which it would have expired."""
    return (get(tx, "signed_out") or "").split()


def sign_out(tx: Connection, sign_in: str, now: float) -> None:
    put(tx, "signed_out", " ".join({sign_in, *(each for each in signed_out(tx) if float(each) > now)}))
