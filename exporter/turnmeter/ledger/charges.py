"""The `charges` table."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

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
from turnmeter.ledger.sql import Writer, all_but, among, among_pairs, during, fetch, within, without_index
from turnmeter.ledger.wide import sum_of
from turnmeter.model.sessions import Owner
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import BookedCharge
from turnmeter.model.usage import NO_EXTRAS, Charge, Extras, Origin, Reading, Spend, Usage, model_key

_UNPRICED = charges.c.cost.is_(None), charges.c.input_tokens + charges.c.output_tokens > 0
_usage = itemgetter(*Usage._fields)
_spend = itemgetter(*Spend._fields)
_CHARGE_PATHS = {
    **within("charge", (*Charge._fields, "estimated")),
    **within("charge.usage", Usage._fields),
    **within("owner", Owner._fields),
    "agent_id": "owner.agent_key",
    "origin": "charge.origin.value",
    **{name: name for name in ("pk", "session_pk", "turn_number", "time", "server", "assumptions", "extras")},
}
_insert = Writer(charges, paths=_CHARGE_PATHS)
_replace = Writer(charges, replace=all_but(charges, "pk"), paths=_CHARGE_PATHS)


class StoredCharge(NamedTuple):
    pk: int
    session_pk: int
    turn_number: int
    time: float
    server: str
    owner: Owner
    charge: Charge

    @property
    def assumptions(self) -> str:
        return "\n".join(self.charge.assumptions)

    @property
    def extras(self) -> Extras | None:
        return None if self.charge.extras == NO_EXTRAS else self.charge.extras

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "StoredCharge":
        charge = Charge(
            provider=row["provider"],
            model=row["model"],
            usage=Usage._make(_usage(row)),
            cost=row["cost"],
            origin=Origin(row["origin"]),
            # Format 0001 did not keep what an estimate rested on, so such a one has an empty assumption.
            assumptions=tuple(row["assumptions"].split("\n")) if row["estimated"] else (),
            extras=Extras.load(row["extras"]),
            service_tier=row["service_tier"],
            request_id=row["request_id"],
        )
        return cls(
            pk=row["pk"],
            session_pk=row["session_pk"],
            turn_number=row["turn_number"],
            time=row["time"],
            server=row["server"],
            owner=owner_of(row),
            charge=charge,
        )


class ModelUse(NamedTuple):
    """What one model used, and when it last did."""

    reading: Reading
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


def insert_charges(tx: Connection, booked: Iterable[BookedCharge], session_pks: Mapping[str, int]) -> None:
    rows = (
        StoredCharge(
            pk=0,
            session_pk=session_pks[each.session.id],
            turn_number=each.turn_number,
            time=each.time,
            server=each.session.server,
            owner=each.session.owner,
            charge=each.charge,
        )
        for each in booked
    )
    _insert(tx, rows)


def replace_charges(tx: Connection, changed: Sequence[StoredCharge]) -> None:
    _replace(tx, changed)


def _load(tx: Connection, *conditions: ColumnElement[bool]) -> list[StoredCharge]:
    """In the order of booking. Sorting in SQL would tempt the planner to read the whole table by its key."""
    return sorted(map(StoredCharge.of, fetch(tx, select(charges).where(*conditions))))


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
        ModelUse(Reading(row["provider"], row["model"], Usage._make(map(int, _usage(row)))), row["time"])
        for row in fetch(tx, query)
    ]


def computed_within(
    tx: Connection, times: TimeRange, after: StoredCharge | None, limit: int
) -> list[StoredCharge]:
    """The next charges, in the order of time, whose cost no source reported."""
    c = charges.c
    query = select(charges).where(c.time >= (after.time if after else times.start), c.time < times.end)
    if after:
        query = query.where(or_(c.time > after.time, c.pk > after.pk))
    query = query.where(c.origin != Origin.REPORTED.value).order_by(c.time, c.pk).limit(limit)
    return list(map(StoredCharge.of, fetch(tx, query)))


def estimates_since(tx: Connection, since: float) -> list[Estimate]:
    keys = charges.c.provider, charges.c.model, charges.c.assumptions
    query = select(*keys, sum_of(charges.c.cost)).where(
        charges.c.estimated, charges.c.cost.is_not(None), charges.c.time >= since
    )
    return [
        Estimate(model_key(provider, model), assumptions.split("\n"), int(cost))
        for provider, model, assumptions, cost in tx.execute(query.group_by(*keys))
    ]
