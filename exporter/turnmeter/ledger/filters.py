"""A rule's `match`, in SQL."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, Connection, Table, and_, or_, select

from turnmeter.config.match import Conditions, Match
from turnmeter.ledger.schema.rollups import AGENT_NAMES
from turnmeter.ledger.sql import among, holds_any


def matching(tx: Connection, table: Table, match: Match) -> list[ColumnElement[bool]]:
    excluded = [~and_(*_fitting(tx, table, match.excluded))] if match.excluded else []
    return [*_fitting(tx, table, match), *excluded]


def signed_rows(tx: Connection, table: Table, match: Match) -> list[tuple[int, list[ColumnElement[bool]]]]:
    """The rows of a table of spend to add, and with a sign of -1 those to take away."""
    if "labelled" not in table.c:
        return [(1, matching(tx, table, match))]
    if match.label or not (match.excluded and match.excluded.label):
        return [(1, [table.c.labelled == int(bool(match.label)), *matching(tx, table, match)])]
    wanted, excluded = [*_fitting(tx, table, match)], _fitting(tx, table, match.excluded)
    return [(1, [table.c.labelled == 0, *wanted]), (-1, [table.c.labelled == 1, *wanted, *excluded])]


def _fitting(tx: Connection, table: Table, wanted: Conditions) -> Iterator[ColumnElement[bool]]:
    for name in ("server", "customer", "release"):
        if values := getattr(wanted, name):
            yield among(tx, table.c[name], values)
    if wanted.agent:
        names = AGENT_NAMES.table.c
        named = select(names.agent_id).where(names.agent.in_(wanted.agent))
        yield or_(table.c.agent_id.in_(wanted.agent), table.c.agent_id.in_(named))
    if wanted.label:
        yield holds_any(tx, table.c.labels, wanted.label)


def is_model(table: Table, name: str) -> ColumnElement[bool]:
    """With its provider in front, or without."""
    provider, _, model = name.partition(":")
    return or_(table.c.model == name, and_(table.c.provider == provider, table.c.model == model))
