"""The `silences` table."""

from sqlalchemy import Connection, delete, insert, select, update

from turnmeter.ledger.schema import silences
from turnmeter.model.alerts import Silence


def add(tx: Connection, silence: Silence) -> None:
    tx.execute(insert(silences).values(silence._asdict()))


def active(tx: Connection, now: float) -> list[Silence]:
    query = select(silences).where(silences.c.expires_at > now).order_by(silences.c.expires_at, silences.c.id)
    return [Silence(**row._mapping) for row in tx.execute(query)]


def end(tx: Connection, silence_id: str, now: float) -> bool:
    """Lets it expire now, so that the next check sends what it held back. False if there is no such one."""
    its = update(silences).where(silences.c.id == silence_id, silences.c.expires_at > now)
    return tx.execute(its.values(expires_at=0)).rowcount > 0


def any_expired(tx: Connection, now: float) -> bool:
    return tx.scalar(select(silences.c.id).where(silences.c.expires_at <= now).limit(1)) is not None


def remove_expired(tx: Connection, now: float) -> bool:
    return tx.execute(delete(silences).where(silences.c.expires_at <= now)).rowcount > 0
