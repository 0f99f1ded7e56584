"""The `charges` table."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from turnmeter.ledger import sql
from turnmeter.ledger.schema import charges
from turnmeter.model.sessions import Owner
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import StoredCharge, Turn
from turnmeter.model.usage import NO_EXTRAS, ModelUsage, Origin, Spend, Usage, model_key

_c = charges.c
_UNPRICED = _c.cost.is_(None), _c.input_tokens + _c.output_tokens > 0
_usage = itemgetter(*Usage._fields)
_spend = itemgetter(*Spend._fields)
_PLACE = ("time", "server", "session_pk", "turn_number")
_TERMS = ("provider", "model", "cost", "origin", "estimated", "assumptions", "service_tier", "request_id")
_COLUMNS = (*_PLACE, *_TERMS, *Owner._fields, *Usage._fields, "extras")
_insert = sql.Writer(charges, _COLUMNS)
_NONE = sa.literal_column("'[]'", sa.Text)
_EXTRAS = sql.Raw(sa.func.coalesce(sa.cast(_c.extras, sa.Text), _NONE))
_USED = _c.provider, _c.model, sql.as_json(*_c[Usage._fields])
_CHARGE = sql.as_json(*_USED, _c.cost, _c.origin, sql.Raw(_NONE), _c.service_tier, _c.request_id, _EXTRAS)
_STORED = sql.as_json(
    _c.time, sql.as_json(*_c[Owner._fields]), _CHARGE, *_c["server", "session_pk", "turn_number", "pk"]
)
_read = sql.Reader(
    tuple[StoredCharge, str], sql.as_json(_STORED, sa.case((_c.estimated, _c.assumptions), else_=""))
)


class ModelUse(NamedTuple):
    """What one model used, and when it last did."""

    used: ModelUsage
    time: float


class Estimate(NamedTuple):
    """The charges of one model that rest on the same assumptions."""

    model: str
    assumptions: list[str]
    cost: int


def owner_of(row: Mapping[str, Any]) -> Owner:
    return Owner(**{name: row[name] for name in Owner._fields})._replace(labels=tuple(row["labels"]))


def spend_of(row: Mapping[str, Any]) -> Spend:
    return Spend._make(map(int, _spend(row)))  # PostgreSQL gives its sums as decimals.


def spend_columns(table: sa.Table) -> dict[str, sa.ColumnElement[int]]:
    """The fields of a Spend, for one row of `charges` or of a roll-up."""
    worked_out: dict[str, sa.ColumnElement[int]] = {}
    if table is charges:
        unpriced, zero = _c.cost.is_(None), sa.literal_column("0", sa.BigInteger)
        worked_out = {
            "priced_charges": sa.case((unpriced, zero), else_=sa.literal_column("1")),
            "unpriced_tokens": sa.case((unpriced, _c.input_tokens + _c.output_tokens), else_=zero),
            "estimated_cost": sa.case((_c.estimated, _c.cost), else_=zero),
        }
    return {name: worked_out[name] if name in worked_out else table.c[name] for name in Spend._fields}


def amount_of(table: sa.Table, unit: str) -> sa.ColumnElement[int]:
    """`Spend.amount` in SQL."""
    return table.c.input_tokens + table.c.output_tokens if unit == "tokens" else table.c.cost


@cache
def spend_sums(table: sa.Table) -> tuple[sa.Label[Any], ...]:
    return tuple(sql.sum_of(column).label(name) for name, column in spend_columns(table).items())


def insert_charges(tx: sa.Connection, server: str, turns: Iterable[tuple[int, Turn]]) -> None:
    """Each turn comes with the key of its session."""
    rows = (
        (
            stored.time,
            server,
            session_pk,
            turn.number,
            charge.provider,
            charge.model,
            charge.cost,
            str(charge.origin),
            bool(charge.assumptions),
            "\n".join(charge.assumptions),
            charge.service_tier,
            charge.request_id,
            *(owner if owner.agent_id else owner._replace(agent_id=owner.agent)),
            *charge.usage,
            None if charge.extras == NO_EXTRAS else charge.extras,
        )
        for session_pk, turn in turns
        for stored in turn.charges
        for owner, charge in [(stored.owner, stored.charge)]
    )
    _insert(tx, rows)


def _load(tx: sa.Connection, query: sa.Select[str]) -> list[StoredCharge]:
    """In the order of arrival. Sorting in SQL would tempt the planner to read the whole table by its key."""
    found = [
        replace(each, charge=replace(each.charge, assumptions=tuple(reasons.split("\n"))))
        if reasons
        else each
        for each, reasons in _read(tx, query)
    ]
    return sorted(found, key=attrgetter("pk"))


def of_turns(
    tx: sa.Connection, turns: Collection[tuple[int, int]]
) -> defaultdict[tuple[int, int], list[StoredCharge]]:
    """A turn is given by its session's key and its number."""
    found = defaultdict(list)
    if turns:
        for row in _load(tx, _read.query.where(sql.among_pairs(tx, _c.session_pk, _c.turn_number, turns))):
            found[row.session_pk, row.turn_number].append(row)
    return found


def between(
    tx: sa.Connection, times: TimeRange, session_pks: Collection[int] | None = None
) -> list[StoredCharge]:
    own = [] if session_pks is None else [sql.among(tx, _c.session_pk, session_pks)]
    chosen = sql.without_index(_c.time) if own else _c.time
    return sorted(_load(tx, _read.query.where(sql.during(chosen, times), *own)), key=attrgetter("time"))


def latest_unpriced(tx: sa.Connection) -> list[StoredCharge]:
    """One for each server and model that has charges without a cost."""
    latest = sa.select(sa.func.max(_c.pk)).where(*_UNPRICED)
    return _load(tx, _read.query.where(_c.pk.in_(latest.group_by(_c.provider, _c.model, _c.server))))


def unpriced_like(
    tx: sa.Connection, sample: StoredCharge, after: int, limit: int
) -> dict[int, tuple[int, int]]:
    """The next unpriced charges of the sample's server and model: the turn of each, by its key."""
    alike = _c.provider == sample.charge.provider, _c.model == sample.charge.model
    query = sa.select(_c.pk, _c.session_pk, _c.turn_number).where(
        *_UNPRICED, *alike, _c.server == sample.server, _c.pk > after
    )
    rows = tx.execute(query.order_by(_c.pk).limit(limit))
    return {row.pk: (row.session_pk, row.turn_number) for row in rows}


def unpriced_use(tx: sa.Connection) -> list[ModelUse]:
    keys = _c.provider, _c.model
    sums = (sa.func.sum(charges.c[name]).label(name) for name in Usage._fields)
    query = sa.select(*keys, sa.func.max(_c.time).label("time"), *sums).where(*_UNPRICED).group_by(*keys)
    return [
        ModelUse(ModelUsage(row["provider"], row["model"], Usage._make(map(int, _usage(row)))), row["time"])
        for row in sql.fetch(tx, query)
    ]


def computed_within(
    tx: sa.Connection, times: TimeRange, after: StoredCharge | None, limit: int
) -> list[StoredCharge]:
    """The next charges, in the order of time, whose cost no source reported."""
    query = _read.query.where(_c.time >= (after.time if after else times.start), _c.time < times.end)
    if after:
        query = query.where(sa.or_(_c.time > after.time, _c.pk > after.pk))
    query = query.where(_c.origin != Origin.REPORTED.value).order_by(_c.time, _c.pk).limit(limit)
    return sorted(_load(tx, query), key=attrgetter("time"))


def estimates_since(tx: sa.Connection, since: float) -> list[Estimate]:
    keys = _c.provider, _c.model, _c.assumptions
    query = sa.select(*keys, sql.sum_of(_c.cost)).where(_c.estimated, _c.cost.is_not(None), _c.time >= since)
    return [
        Estimate(model_key(provider, model), assumptions.split("\n"), int(cost))
        for provider, model, assumptions, cost in tx.execute(query.group_by(*keys))
    ]
