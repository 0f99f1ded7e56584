"""The `rules` table: the rules as the last check knew them, and the count of checks that have written."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from turnmeter.ledger import properties
from turnmeter.ledger.schema import rules
from turnmeter.ledger.sql import Writer

_VERSION = "alerts_version"
_set_rules = Writer(rules, ("name", "basis", "fingerprint"), replace=("basis", "fingerprint"))


class KnownRule(NamedTuple):
    basis: str
    fingerprint: str


def version(tx: Connection) -> int:
    """Rises with every check that writes."""
    return int(properties.get(tx, _VERSION) or 0)


def advance_version(tx: Connection, expected: int) -> bool:
    """False if another check has written since `expected` was read."""
    if version(tx) != expected:
        return False
    properties.put(tx, _VERSION, str(expected + 1))
    return True


def known_rules(tx: Connection) -> dict[str, KnownRule]:
    return {row.name: KnownRule(row.basis, row.fingerprint) for row in tx.execute(select(rules))}


def set_rules(tx: Connection, current: Mapping[str, KnownRule]) -> None:
    tx.execute(delete(rules).where(rules.c.name.not_in(current)))
    _set_rules(tx, [{"name": name, **rule._asdict()} for name, rule in current.items()])


def budget_use(tx: Connection) -> dict[str, float | None]:
    return dict(tx.execute(select(rules.c.name, rules.c.budget_use)).all())


def set_budget_use(tx: Connection, shares: Mapping[str, float | None]) -> None:
    for name, share in shares.items():
        tx.execute(update(rules).where(rules.c.name == name).values(budget_use=share))
