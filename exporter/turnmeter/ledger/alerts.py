"""Stored alerts, and the rules that they came from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, select, tuple_, update

from turnmeter.ledger import properties
from turnmeter.ledger.deliveries import DeliveryState
from turnmeter.ledger.schema import alerts, deliveries, destinations, rules, sessions
from turnmeter.ledger.sql import Writer, among, contains, during, fetch, without_index
from turnmeter.model.alerts import HEALTH_KINDS, Alert, Lifecycle, Reason, State, Subject
from turnmeter.model.times import ALL_TIME, TimeRange

SCOPE = "alerts"

_c = alerts.c
_live = _c.state.in_([State.FIRING.value, State.IDLE.value])
_save = Writer(alerts, replace=tuple(column.name for column in alerts.c if not column.primary_key))


def _alert_of(row: dict[str, Any]) -> Alert:
    parts = {
        "subject": [row[name] for name in Subject._fields],
        "lifecycle": [row[name] for name in Lifecycle._fields],
        "key": row["key"] or "",
        "period": None if row["period_start"] is None else (row["period_start"], row["period_end"]),
    }
    return msgspec.convert(row | parts, Alert)


def _row(alert: Alert) -> dict[str, Any]:
    lifecycle = alert.lifecycle
    return {
        **{name: getattr(alert, name) for name in Alert.__slots__},
        **alert.subject._asdict(),
        **lifecycle._asdict(),
        "key": alert.key if alert.live else None,
        "subject": str(alert.subject),
        "state": alert.state.value,
        "reason": alert.reason and alert.reason.value,
        "when_idle": lifecycle.when_idle and lifecycle.when_idle.value,
        "level": alert.level and format(alert.level.normalize(), "f"),
        "period_start": alert.period and alert.period.start,
        "period_end": alert.period and alert.period.end,
        "review_at": alert.review_at,
        "prune_after": None if alert.live and lifecycle.cumulative else alert.ended_at,
    }


def save(tx: Connection, changed: Iterable[Alert]) -> None:
    """An alert that gives up its key is written first, since a new one may take that key."""
    _save(tx, map(_row, sorted(changed, key=lambda alert: alert.live)))


def _where(tx: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Alert]:
    return list(map(_alert_of, fetch(tx, select(alerts).where(*conditions).limit(limit))))


def with_keys(tx: Connection, keys: Collection[str]) -> list[Alert]:
    """The live alerts, of any rule, that have one of these keys."""
    return _where(tx, among(tx, _c.key, keys)) if keys else []


def of_sessions(tx: Connection, pks: Collection[int]) -> list[Alert]:
    """The live alerts whose subject is one of these sessions."""
    live = without_index(_c.key).is_not(None)
    return _where(tx, among(tx, _c.session_pk, pks), _c.per == "session", live) if pks else []


def of_agents(tx: Connection, ids: Collection[str]) -> list[Alert]:
    """The live alerts whose subject is one of these agents."""
    return _where(tx, _live, _c.per == "agent", among(tx, _c.agent_id, ids)) if ids else []


def with_ids(tx: Connection, ids: Collection[str]) -> dict[str, Alert]:
    return {alert.id: alert for alert in _where(tx, among(tx, _c.id, ids))}


def due(tx: Connection, now: float) -> list[Alert]:
    return _where(tx, _c.review_at.between(0, now))


def over_since(tx: Connection, rule_names: Collection[str], time: float) -> list[Alert]:
    """The alerts of these rules that have resolved or ended since then, but not by a change of rule."""
    over = without_index(_c.key).is_(None), _c.reason != Reason.RULE_CHANGED.value
    return _where(tx, _c.prune_after >= time, without_index(_c.rule).in_(rule_names), *over)


def live_of(tx: Connection, rule_names: Collection[str], limit: int | None) -> list[Alert]:
    return _where(tx, _live, _c.rule.in_(rule_names), limit=limit)


def prune(tx: Connection, before: float, limit: int) -> int:
    """Removes alerts that were over before this time. Those that prevent a second firing stay."""
    pending = select(deliveries.c.alert_id).where(deliveries.c.state == DeliveryState.WAITING.value)
    old = select(_c.id).where(_c.prune_after < before, _c.id.not_in(pending)).limit(limit)
    # The time is checked again, since a check may have woken one of them meanwhile.
    still = delete(alerts).where(among(tx, _c.id, tx.scalars(old)), _c.prune_after < before)
    gone = tx.scalars(still.returning(_c.id)).all()
    tx.execute(delete(deliveries).where(among(tx, deliveries.c.alert_id, gone)))
    return len(gone)


# --- For people


class ListedAlert(NamedTuple):
    alert: Alert
    deliveries: Sequence[Mapping[str, Any]]  # The `destination`, `state`, `sent_at` and `problem` of each.


def list_alerts(
    tx: Connection,
    *,
    state: State | None = None,
    rule: str | None = None,
    subject: str | None = None,
    session_pk: int | None = None,
    text: str = "",
    times: TimeRange = ALL_TIME,
    after: tuple[float, str] | None = None,
    limit: int = 50,
) -> list[ListedAlert]:
    """Newest first. `after` is the `fired_at` and `id` of the last one on the page before."""
    wanted = {"state": state and state.value, "rule": rule, "subject": subject, "session_pk": session_pk}
    query = select(alerts).where(*(_c[name] == value for name, value in wanted.items() if value))
    if text:  # It is looked for in the subject, and in the agent and the customer of the alert's session.
        theirs = select(sessions.c.pk).where(
            sessions.c.pk == _c.session_pk, contains(text, sessions.c.customer)
        )
        query = query.where(contains(text, *_c["subject", "agent", "session"]) | theirs.exists())
    query = query.where(during(_c.fired_at, times))
    if after:
        query = query.where(tuple_(_c.fired_at, _c.id) < after)
    listed = list(map(_alert_of, fetch(tx, query.order_by(_c.fired_at.desc(), _c.id.desc()).limit(limit))))
    statuses: dict[str, list[dict[str, Any]]] = {alert.id: [] for alert in listed}
    problems = dict(tx.execute(select(destinations.c.name, destinations.c.problem)).all())
    found = select(deliveries).where(among(tx, deliveries.c.alert_id, statuses))
    for row in tx.execute(found.order_by(deliveries.c.destination)):
        problem = problems.get(row.destination) if row.state == DeliveryState.WAITING.value else row.problem
        statuses[row.alert_id].append(row._asdict() | {"problem": problem})
    return [ListedAlert(alert, statuses[alert.id]) for alert in listed]


# --- For telemetry


class DestinationGauges(NamedTuple):
    waiting: int
    oldest: float | None  # Since when the oldest has waited.
    refused: int  # This and `expired` count deliveries, and never fall.
    expired: int
    failing_since: float | None
    problem: str | None


class AlertGauges(NamedTuple):
    firing: dict[str, int]  # By rule, zeros included.
    budget_use: dict[str, float]  # By spend rule: the largest share of its limit that a subject has used.
    destinations: dict[str, DestinationGauges]


def alert_gauges(tx: Connection) -> AlertGauges:
    known = tx.execute(select(rules.c.name, rules.c.budget_use).order_by(rules.c.name)).all()
    firing = select(_c.rule, func.count()).where(_c.state == State.FIRING.value).group_by(_c.rule)
    own, to = deliveries.c, destinations.c
    waits = own.destination == to.name, own.state == DeliveryState.WAITING.value, own.held_until == 0
    queue = (select(each).where(*waits).scalar_subquery() for each in (func.count(), func.min(own.since)))
    rows = tx.execute(select(to.name, *queue, *to[DestinationGauges._fields[2:]]).order_by(to.name))
    return AlertGauges(
        dict.fromkeys([*(row.name for row in known), *HEALTH_KINDS], 0) | dict(tx.execute(firing).all()),
        {row.name: row.budget_use for row in known if row.budget_use is not None},
        {name: DestinationGauges._make(rest) for name, *rest in rows},
    )


# --- The rules as the last check knew them, and the count of checks that have written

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
