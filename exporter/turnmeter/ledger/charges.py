"""The `charges` table."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Label,
    Table,
    case,
    func,
    literal_column,
    or_,
    select,
)

from turnmeter.ledger.schema.usage import charges
from turnmeter.ledger.sql import Writer, among, among_pairs, during, fetch, sum_of, without_index
from turnmeter.model.sessions import Owner
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import StoredCharge, Turn
from turnmeter.model.usage import NO_EXTRAS, Charge, Extras, ModelUsage, Origin, Spend, Usage, model_key

_UNPRICED = charges.c.cost.is_(None), charges.c.input_tokens + charges.c.output_tokens > 0
_usage = itemgetter(*Usage._fields)
_spend = itemgetter(*Spend._fields)
_PLACE = ("time", "server", "session_pk", "turn_number")
_TERMS = ("provider", "model", "cost", "origin", "estimated", "assumptions", "service_tier", "request_id")
_COLUMNS = (*_PLACE, *_TERMS, *Owner._fields, *Usage._fields, "extras")
_insert = Writer(charges, _COLUMNS)
_ALL = select(*(charges.c[name] for name in ("pk", *_COLUMNS)))
_ORIGINS = {origin.value: origin for origin in Origin}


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
    return Owner(
        agent=row["agent"],
        agent_id=row["agent_id"],
        customer=row["customer"],
        release=row["release"],
        labels=tuple(row["labels"]),
    )


def spend_of(row: Mapping[str, Any]) -> Spend:
    return Spend._make(map(int, _spend(row)))  # PostgreSQL gives its sums as decimals.


def spend_columns(table: Table) -> dict[str, ColumnElement[int]]:
    """The fields of a Spend, for one row of `charges` or of a roll-up."""
    worked_out: dict[str, ColumnElement[int]] = {}
    if table is charges:
        unpriced, zero = charges.c.cost.is_(None), literal_column("0", BigInteger)
        worked_out = {
            "priced_charges": case((unpriced, zero), else_=literal_column("1")),
            "unpriced_tokens": case((unpriced, charges.c.input_tokens + charges.c.output_tokens), else_=zero),
            "estimated_cost": case((charges.c.estimated, charges.c.cost), else_=zero),
        }
    return {name: worked_out[name] if name in worked_out else table.c[name] for name in Spend._fields}


def amount_of(table: Table, unit: str) -> ColumnElement[int]:
    """`Spend.amount` in SQL."""
    return table.c.input_tokens + table.c.output_tokens if unit == "tokens" else table.c.cost


def spend_sums(table: Table) -> list[Label[Any]]:
    return [sum_of(column).label(name) for name, column in spend_columns(table).items()]


def insert_charges(tx: Connection, server: str, turns: Iterable[tuple[int, Turn]]) -> None:
    """Each turn comes with the key of its session."""
    rows = (
        (
            time,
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
        for time, owner, charge, *_ in turn.charges
    )
    _insert(tx, rows)


def _stored(row: Sequence[Any]) -> StoredCharge:
    pk, time, server, session_pk, number, provider, model, cost, origin, estimated, reasons, *rest = row
    tier, request_id, agent, agent_id, customer, release, labels, *usage, extras = rest
    charge = Charge(
        provider=provider,
        model=model,
        usage=Usage._make(usage),
        cost=cost,
        origin=_ORIGINS[origin],
        assumptions=tuple(reasons.split("\n")) if estimated else (),
        service_tier=tier,
        request_id=request_id,
        extras=msgspec.convert(extras, Extras) if extras else NO_EXTRAS,
    )
    owner = Owner(agent, agent_id, customer, release, tuple(labels))
    return StoredCharge(time, owner, charge, server, session_pk, number, pk)


def _load(tx: Connection, *conditions: ColumnElement[bool]) -> list[StoredCharge]:
    """In the order of arrival. Sorting in SQL would tempt the planner to read the whole table by its key."""
    return list(map(_stored, sorted(tx.execute(_ALL.where(*conditions)).all(), key=itemgetter(0))))


def of_turns(
    tx: Connection, turns: Collection[tuple[int, int]]
) -> defaultdict[tuple[int, int], list[StoredCharge]]:
    """A turn is given by its session's key and its number."""
    found = defaultdict(list)
    if turns:
        for row in _load(tx, among_pairs(tx, charges.c.session_pk, charges.c.turn_number, turns)):
            found[row.session_pk, row.turn_number].append(row)
    return found


def between(
    tx: Connection, times: TimeRange, session_pks: Collection[int] | None = None
) -> list[StoredCharge]:
    time, own = charges.c.time, []
    if session_pks is not None:
        own = [among(tx, charges.c.session_pk, session_pks)]
    chosen = without_index(time) if own else time
    return sorted(_load(tx, during(chosen, times), *own), key=attrgetter("time"))


def latest_unpriced(tx: Connection) -> list[StoredCharge]:
    """One for each server and model that has charges without a cost."""
    latest = select(func.max(charges.c.pk)).where(*_UNPRICED)
    return _load(tx, charges.c.pk.in_(latest.group_by(charges.c.provider, charges.c.model, charges.c.server)))


def unpriced_like(tx: Connection, sample: StoredCharge, after: int, limit: int) -> dict[int, tuple[int, int]]:
    """The next unpriced charges of the sample's server and model: the turn of each, by its key."""
    alike = charges.c.provider == sample.charge.provider, charges.c.model == sample.charge.model
    query = select(charges.c.pk, charges.c.session_pk, charges.c.turn_number).where(
        *_UNPRICED, *alike, charges.c.server == sample.server, charges.c.pk > after
    )
    rows = tx.execute(query.order_by(charges.c.pk).limit(limit))
    return {row.pk: (row.session_pk, row.turn_number) for row in rows}


def unpriced_use(tx: Connection) -> list[ModelUse]:
    keys = charges.c.provider, charges.c.model
    sums = (func.sum(charges.c[name]).label(name) for name in Usage._fields)
    query = select(*keys, func.max(charges.c.time).label("time"), *sums).where(*_UNPRICED).group_by(*keys)
    return [
        ModelUse(ModelUsage(row["provider"], row["model"], Usage._make(map(int, _usage(row)))), row["time"])
        for row in fetch(tx, query)
    ]


def computed_within(
    tx: Connection, times: TimeRange, after: StoredCharge | None, limit: int
) -> list[StoredCharge]:
    """The next charges, in the order of time, whose cost no source reported."""
    c = charges.c
    query = _ALL.where(c.time >= (after.time if after else times.start), c.time < times.end)
    if after:
        query = query.where(or_(c.time > after.time, c.pk > after.pk))
    query = query.where(c.origin != Origin.REPORTED.value).order_by(c.time, c.pk).limit(limit)
    return list(map(_stored, tx.execute(query).all()))


def estimates_since(tx: Connection, since: float) -> list[Estimate]:
    keys = charges.c.provider, charges.c.model, charges.c.assumptions
    query = select(*keys, sum_of(charges.c.cost)).where(
        charges.c.estimated, charges.c.cost.is_not(None), charges.c.time >= since
    )
    return [
        Estimate(model_key(provider, model), assumptions.split("\n"), int(cost))
        for provider, model, assumptions, cost in tx.execute(query.group_by(*keys))
    ]
