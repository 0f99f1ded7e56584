"""The checks' own records: their queues, and the rules as they last knew them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, false, insert, select, update

from turnmeter.ledger.bulk import Writer, chunks
from turnmeter.ledger.evidence import SESSION_COLUMNS, session_of
from turnmeter.ledger.rows import finding_of
from turnmeter.ledger.schema.alerts import rules
from turnmeter.ledger.schema.usage import changes, findings, properties, sessions
from turnmeter.model.evidence import LocatedFinding

_VERSION = "alerts_version"
_set_property = Writer(properties, replace=("value",))
_set_rules = Writer(rules, ("name", "basis", "fingerprint"), replace=("basis", "fingerprint"))


class KnownRule(NamedTuple):
    basis: str
    fingerprint: str


def version(tx: Connection) -> int:
    """Rises with every check that writes."""
    return int(tx.scalar(select(properties.c.value).where(properties.c.name == _VERSION)) or 0)


def advance_version(tx: Connection, expected: int) -> bool:
    """False if another check has written since `expected` was read."""
    if version(tx) != expected:
        return False
    _set_property(tx, [(_VERSION, str(expected + 1))])
    return True


def queued_changes(tx: Connection, limit: int) -> dict[int, int]:
    """Session keys, by the key of their place in the queue."""
    return dict(tx.execute(select(changes).order_by(changes.c.pk).limit(limit)).all())


def queued_findings(tx: Connection, limit: int) -> dict[int, LocatedFinding]:
    some = (
        select(findings).where(findings.c.checked == false()).order_by(findings.c.pk).limit(limit).subquery()
    )
    query = (
        select(some, *(column.label(f"session_{column.name}") for column in SESSION_COLUMNS))
        .outerjoin_from(some, sessions, sessions.c.pk == some.c.session_pk)
        .order_by(some.c.time, some.c.pk)
    )
    return {
        row.pk: LocatedFinding(
            row.server,
            row.time,
            finding_of(row),
            row.session_pk,
            None if row.session_id is None else session_of(row[-len(SESSION_COLUMNS) :]),
        )
        for row in tx.execute(query)
    }


def dequeue(tx: Connection, change_pks: Collection[int], finding_pks: Collection[int]) -> None:
    """By key, not by range: on PostgreSQL a lower key can be committed later."""
    for some in chunks(change_pks):
        tx.execute(delete(changes).where(changes.c.pk.in_(some)))
    for some in chunks(finding_pks):
        tx.execute(update(findings).where(findings.c.pk.in_(some)).values(checked=True))


def queue_active(tx: Connection, since: float) -> None:
    active = select(sessions.c.pk).where(sessions.c.last_time >= since)
    tx.execute(insert(changes).from_select(["session_pk"], active))


def known_rules(tx: Connection) -> dict[str, KnownRule]:
    return {row.name: KnownRule(row.basis, row.fingerprint) for row in tx.execute(select(rules))}


def set_rules(tx: Connection, current: Mapping[str, KnownRule]) -> None:
    tx.execute(delete(rules).where(rules.c.name.not_in(current)))
    _set_rules(tx, [(name, *rule) for name, rule in current.items()])


def budget_use(tx: Connection) -> dict[str, float | None]:
    return dict(tx.execute(select(rules.c.name, rules.c.budget_use)).all())


def set_budget_use(tx: Connection, shares: Mapping[str, float | None]) -> None:
    for name, share in shares.items():
        tx.execute(update(rules).where(rules.c.name == name).values(budget_use=share))
