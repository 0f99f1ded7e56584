"""What is pending for each destination, and how it is faring."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, delete, func, or_, select, update

from turnmeter.ledger.schema import alerts, deliveries, destinations
from turnmeter.ledger.sql import Writer, among, upsert, without_index
from turnmeter.model.alerts import State
from turnmeter.model.times import DAY, HOUR

LONGEST_WAIT = DAY


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    SILENCED = "silenced"
    REFUSED = "refused"
    EXPIRED = "expired"
    CANCELLED = "cancelled"  # Its destination was removed.


class Delivery(NamedTuple):
    """See the `deliveries` table."""

    alert_id: str
    rule: str
    state: str
    since: float
    revision: int
    sent_count: int
    needs_resolve: bool
    sent_at: float | None
    resend_at: float | None
    problem: str | None
    external_ref: str | None


class DestinationHealth(NamedTuple):
    """See the `destinations` table."""

    name: str
    failures: int
    claims: int
    paused_at: float
    retry_at: float
    failing_since: float | None
    problem: str | None
    last_sent: dict[str, float]


_c = deliveries.c
_register = Writer(destinations, ("name", "last_sent"), skip=True)
_OUTCOME = ("sent_count", "needs_resolve", "sent_at", "resend_at", "problem", "external_ref")
_waiting = _c.state == DeliveryState.WAITING.value
_delivery = select(*(deliveries.c[name] for name in Delivery._fields))


# --- For the checks


def _news(now: float) -> dict[str, Any]:
    return {
        "state": DeliveryState.WAITING.value,
        "since": case((_waiting, _c.since), else_=now),
        "expires_at": now + LONGEST_WAIT,
        "attempts": 0,
        "revision": _c.revision + 1,
        "problem": None,
        "held_until": 0,
    }


def enqueue(tx: Connection, pending: Iterable[tuple[str, str, str]], now: float) -> None:
    """Takes the alert's id, the destination and the rule of each."""
    first = {"state": DeliveryState.WAITING.value, "since": now, "expires_at": now + LONGEST_WAIT}
    first |= {"needs_resolve": False}
    if rows := [{"alert_id": alert, "destination": to, "rule": rule, **first} for alert, to, rule in pending]:
        insert = upsert(tx, deliveries)
        tx.execute(insert.on_conflict_do_update(index_elements=deliveries.primary_key, set_=_news(now)), rows)


def owe_ends(tx: Connection, alert_ids: Collection[str], now: float) -> None:
    """A delivery that is still waiting gets the news too, since it may be on its way as firing just now."""
    if alert_ids:
        concerned = among(tx, _c.alert_id, alert_ids), or_(_c.needs_resolve, _waiting)
        tx.execute(update(deliveries).where(*concerned).values(_news(now)))


def unsilence(tx: Connection, now: float, alert_ids: Collection[str] | None = None) -> None:
    """Offers again what was silenced of these alerts, or of all that are firing."""
    firing = select(alerts.c.id).where(alerts.c.state == State.FIRING.value)
    silenced = _c.state == DeliveryState.SILENCED.value
    chosen = _c.alert_id.in_(firing) if alert_ids is None else among(tx, _c.alert_id, alert_ids)
    tx.execute(update(deliveries).where(silenced, chosen).values(_news(now)))


def any_expired(tx: Connection, now: float) -> bool:
    return tx.scalar(select(_c.rule).where(_waiting, _c.expires_at <= now).limit(1)) is not None


def expire(tx: Connection, now: float) -> Counter[str]:
    """Gives up on what has waited too long. Returns how many, by destination."""
    late = update(deliveries).where(_waiting, _c.expires_at <= now)
    values = {"state": DeliveryState.EXPIRED.value, "resend_at": None}
    expired = Counter(tx.scalars(late.values(values).returning(_c.destination)))
    for name, count in expired.items():
        set_health(tx, name, expired=destinations.c.expired + count)
    return expired


def set_destinations(tx: Connection, names: Collection[str]) -> Counter[str]:
    """Makes these the only ones. Returns how many deliveries that cancelled, by destination."""
    _register(tx, [{"name": name, "last_sent": {}} for name in names])
    name = destinations.c.name
    gone = tx.scalars(delete(destinations).where(name.not_in(names)).returning(name))
    theirs = update(deliveries).where(_c.destination.in_(gone.all()))
    cancel = theirs.where(_waiting).values(state=DeliveryState.CANCELLED.value)
    cancelled = Counter(tx.scalars(cancel.returning(_c.destination)))
    held = or_(_c.needs_resolve, _c.state == DeliveryState.SILENCED.value)
    state = case((_c.needs_resolve, _c.state), else_=DeliveryState.CANCELLED.value)
    tx.execute(theirs.where(held).values(state=state, needs_resolve=False, resend_at=None))
    return cancelled


# --- For the dispatchers


def _load(tx: Connection, query: Select[Any]) -> list[Delivery]:
    return [Delivery._make(row) for row in tx.execute(query)]


def health(tx: Connection) -> dict[str, DestinationHealth]:
    rows = tx.execute(select(*(destinations.c[name] for name in DestinationHealth._fields)))
    return {row.name: DestinationHealth(**row._mapping) for row in rows}


def set_health(tx: Connection, name: str, **columns: object) -> None:
    tx.execute(update(destinations).where(destinations.c.name == name).values(columns))


def claim(tx: Connection, seen: DestinationHealth, now: float, until: float) -> bool:
    """Keeps other replicas from sending until then. False if one has got to it since `seen` was read."""
    unclaimed = update(destinations).filter_by(name=seen.name, claims=seen.claims)
    return tx.execute(unclaimed.values(claims=seen.claims + 1, paused_at=now, retry_at=until)).rowcount > 0


def _is_free(now: float) -> ColumnElement[bool]:
    """A hold that ends too far ahead was set before the clock went back."""
    return or_(_c.held_until <= now, _c.held_until > now + HOUR)


def hold(tx: Connection, destination: str, until: Mapping[str, float]) -> None:
    """By the alert's id."""
    mine = _c.destination == destination, _c.alert_id == bindparam("its_id")
    held = update(deliveries).where(*mine).values(held_until=bindparam("its_time"))
    if until:
        tx.execute(held, [{"its_id": alert_id, "its_time": time} for alert_id, time in until.items()])


def of_sessions(tx: Connection, destination: str, pks: Collection[int]) -> list[Delivery]:
    """Whatever their state, those of the alerts that are about these sessions or were last seen in them."""
    theirs = _c.alert_id.in_(select(alerts.c.id).where(among(tx, alerts.c.session_pk, pks)))
    return _load(tx, _delivery.where(theirs, without_index(_c.destination) == destination)) if pks else []


def queues(tx: Connection, destination: str, now: float) -> list[tuple[str, float]]:
    """Each rule that has something waiting, and since when, in the order in which they are to be tried."""
    query = select(_c.rule, func.min(_c.since)).where(_waiting, _c.destination == destination, _is_free(now))
    order = func.min(_c.attempts), func.min(_c.since), _c.rule
    return list(tx.execute(query.group_by(_c.rule).order_by(*order)).all())


def waiting(tx: Connection, destination: str, rule: str, limit: int, now: float) -> list[Delivery]:
    """Those that have failed go last, so that one which always fails holds up no other."""
    query = _delivery.where(_waiting, _c.destination == destination, _c.rule == rule)
    order = _c.attempts, _c.since, _c.alert_id
    return _load(tx, query.where(_is_free(now)).order_by(*order).limit(limit))


def to_resend(tx: Connection, destination: str, now: float, horizon: float, limit: int) -> list[Delivery]:
    """Those of one rule. A time beyond `horizon` was set before the clock went back, and is due too."""
    ripe = or_(_c.resend_at <= now, _c.resend_at > horizon)
    due = _delivery.where(_c.destination == destination, ripe, ~_waiting)
    first = tx.execute(due.order_by(_c.resend_at).limit(1)).first()
    return _load(tx, due.where(_c.rule == first.rule).limit(limit)) if first else []


def _each(tx: Connection, destination: str, rows: Sequence[Delivery], values: Mapping[str, Any]) -> None:
    mine = _c.destination == destination, _c.alert_id == bindparam("its_alert_id")
    if rows:
        parameters = [{f"its_{name}": value for name, value in row._asdict().items()} for row in rows]
        tx.execute(update(deliveries).where(*mine).values(values), parameters)


def settle(tx: Connection, destination: str, rows: Sequence[Delivery]) -> None:
    """Stores these as they are given, except that one with further news goes on waiting."""
    unchanged: ColumnElement[bool] = _c.revision == bindparam("its_revision")
    values: dict[str, Any] = {name: bindparam(f"its_{name}") for name in _OUTCOME}
    state = case((unchanged, bindparam("its_state")), else_=_c.state)
    _each(tx, destination, rows, {**values, "state": state})


def count_attempt(tx: Connection, destination: str, rows: Sequence[Delivery]) -> None:
    _each(tx, destination, rows, {"attempts": _c.attempts + 1})


def count_refused(tx: Connection, destination: str, rows: Sequence[Delivery]) -> None:
    """Leaves out those that were waiting and have been settled since: an outcome can be recorded twice."""
    stored = select(_c.alert_id, _c.state).where(_c.destination == destination)
    theirs = among(tx, _c.alert_id, (row.alert_id for row in rows))
    states = dict(tx.execute(stored.where(theirs)).all())
    count = sum(states.get(row.alert_id) == row.state for row in rows)
    set_health(tx, destination, refused=destinations.c.refused + count)
