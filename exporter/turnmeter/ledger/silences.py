"""Silences: alerts that one covers are recorded and logged, but not sent."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from turnmeter.ledger.schema.alerts import silences
from turnmeter.model.alerts import Alert


class Silence(NamedTuple):
    id: str
    rule: str | None
    subject: str | None
    comment: str
    created_at: float
    expires_at: float

    def covers(self, alert: Alert) -> bool:
        """An agent or a server also stands for its sessions and tools."""
        subject = alert.subject
        owners = {"agent": subject.agent, "server": subject.server}
        names = [str(subject), *(f"{per}:{name}" for per, name in owners.items() if name)]
        return self.rule in (None, alert.rule) and self.subject in (None, *names)


def add(tx: Connection, silence: Silence) -> None:
    tx.execute(insert(silences).values(silence._asdict()))


def active(tx: Connection, now: float) -> list[Silence]:
    query = select(silences).where(silences.c.expires_at > now).order_by(silences.c.expires_at, silences.c.id)
    return [Silence(*row) for row in tx.execute(query)]


def end(tx: Connection, silence_id: str, now: float) -> bool:
    """Lets it expire now, so that the next check sends what it held back. False if there is no such one."""
    its = update(silences).where(silences.c.id == silence_id, silences.c.expires_at > now)
    return tx.execute(its.values(expires_at=0)).rowcount > 0


def any_expired(tx: Connection, now: float) -> bool:
    return tx.scalar(select(silences.c.id).where(silences.c.expires_at <= now).limit(1)) is not None


def remove_expired(tx: Connection, now: float) -> bool:
    return tx.execute(delete(silences).where(silences.c.expires_at <= now)).rowcount > 0
