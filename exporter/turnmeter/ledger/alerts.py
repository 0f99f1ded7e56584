"""Stored alerts: for the checks, the API, the gauges and retention."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, tuple_

from turnmeter.ledger.bulk import Writer, chunks
from turnmeter.ledger.schema.alerts import alerts, deliveries, destinations, rules
from turnmeter.model.alerts import STANDING, Alert, Reason, State, Subject
from turnmeter.model.times import TimeRange

SCOPE = "alerts"

_save = Writer(alerts, replace=tuple(alerts.columns.keys())[1:])


def alert_of(row: Row[Any]) -> Alert:
    return Alert(
        id=row.id,
        rule=row.rule,
        kind=row.kind,
        subject=Subject(row.per, row.name, row.server, row.agent, row.session, row.session_pk),
        key=row.key or "",
        state=State(row.state),
        reason=row.reason and Reason(row.reason),
        level=row.level and Decimal(row.level),
        forecast=row.forecast,
        fires=row.fires,
        unit=row.unit,
        value=row.value,
        worst=row.worst,
        limit=row.limit,
        period=None if row.period_start is None else TimeRange(row.period_start, row.period_end),
        window=row.window,
        fired_at=row.fired_at,
        seen_at=row.seen_at,
        ended_at=row.ended_at,
        detail=row.detail,
    )


def _row(alert: Alert) -> tuple[Any, ...]:
    return (
        *(alert.id, alert.rule, alert.kind, alert.key if alert.live else None),
        *(str(alert.subject), *alert.subject, alert.state.value, alert.reason and alert.reason.value),
        *(alert.level and format(alert.level.normalize(), "f"), alert.forecast, alert.fires),
        *(alert.unit, alert.value, alert.worst, alert.limit, *(alert.period or (None, None)), alert.window),
        *(alert.fired_at, alert.seen_at, alert.ended_at, alert.review_at),
        None if alert.live and alert.cumulative else alert.ended_at,
        dict(alert.detail),
    )


def save(tx: Connection, changed: Iterable[Alert]) -> None:
    """Those that give up their key go first, since another may take it."""
    _save(tx, map(_row, sorted(changed, key=lambda alert: alert.live)))


def _where(tx: Connection, *conditions: ColumnElement[bool]) -> list[Alert]:
    return [alert_of(row) for row in tx.execute(select(alerts).where(*conditions))]


def with_keys(tx: Connection, keys: Collection[str]) -> list[Alert]:
    """The live alerts, of any rule, that have one of these keys."""
    return [alert for some in chunks(keys) for alert in _where(tx, alerts.c.key.in_(some))]


def with_ids(tx: Connection, ids: Collection[str]) -> dict[str, Alert]:
    return {alert.id: alert for some in chunks(ids) for alert in _where(tx, alerts.c.id.in_(some))}


def due(tx: Connection, now: float) -> list[Alert]:
    return _where(tx, alerts.c.review_at.between(0, now))


def live_of(tx: Connection, rule_names: Collection[str], limit: int) -> list[Alert]:
    live = alerts.c.state.in_([State.FIRING.value, State.IDLE.value])
    query = select(alerts).where(live, alerts.c.rule.in_(rule_names)).limit(limit)
    return [alert_of(row) for row in tx.execute(query)]


def prune(tx: Connection, before: float, limit: int) -> int:
    """Removes alerts that were over before this time. Those that prevent a second firing stay."""
    owed = select(deliveries.c.alert_id).where(deliveries.c.state == "waiting")
    old = select(alerts.c.id).where(alerts.c.prune_after < before, alerts.c.id.not_in(owed)).limit(limit)
    removed = 0
    for ids in chunks(tx.scalars(old).all()):
        still = delete(alerts).where(alerts.c.id.in_(ids), alerts.c.prune_after < before)  # None has woken.
        gone = tx.scalars(still.returning(alerts.c.id)).all()
        tx.execute(delete(deliveries).where(deliveries.c.alert_id.in_(gone)))
        removed += len(gone)
    return removed


# --- For people


class DeliveryStatus(NamedTuple):
    destination: str
    state: str  # A ledger.deliveries.DeliveryState.
    sent_at: float | None
    problem: str | None


class ListedAlert(NamedTuple):
    alert: Alert
    deliveries: tuple[DeliveryStatus, ...]


def list_alerts(
    tx: Connection,
    *,
    state: State | None = None,
    rule: str | None = None,
    subject: str | None = None,
    session_pk: int | None = None,
    after: tuple[float, str] | None = None,
    limit: int = 50,
) -> list[ListedAlert]:
    """Newest first. `after` is the `fired_at` and `id` of the last one on the page before."""
    wanted = {"state": state and state.value, "rule": rule, "subject": subject, "session_pk": session_pk}
    query = select(alerts).where(*(alerts.c[name] == value for name, value in wanted.items() if value))
    if after:
        query = query.where(tuple_(alerts.c.fired_at, alerts.c.id) < after)
    rows = tx.execute(query.order_by(alerts.c.fired_at.desc(), alerts.c.id.desc()).limit(limit)).all()
    statuses: dict[str, list[DeliveryStatus]] = {row.id: [] for row in rows}
    problems = dict(tx.execute(select(destinations.c.name, destinations.c.problem)).all())
    for ids in chunks(statuses):
        found = select(deliveries).where(deliveries.c.alert_id.in_(ids)).order_by(deliveries.c.destination)
        for row in tx.execute(found):
            problem = problems.get(row.destination) if row.state == "waiting" else row.problem
            statuses[row.alert_id].append(DeliveryStatus(row.destination, row.state, row.sent_at, problem))
    return [ListedAlert(alert_of(row), tuple(statuses[row.id])) for row in rows]


# --- For telemetry


class DestinationGauges(NamedTuple):
    waiting: int
    oldest: float | None  # Since when the oldest has waited.
    refused: int  # This and `expired` count deliveries, and never fall.
    expired: int
    failing_since: float | None
    problem: str | None


@dataclass(frozen=True, slots=True)
class AlertGauges:
    firing: dict[str, int]  # By rule, zeros included.
    budget_use: dict[str, float]  # By spend rule: the largest share of its limit that a subject has used.
    destinations: dict[str, DestinationGauges]


def alert_gauges(tx: Connection) -> AlertGauges:
    known = tx.execute(select(rules.c.name, rules.c.budget_use).order_by(rules.c.name)).all()
    firing = select(alerts.c.rule, func.count()).where(alerts.c.state == "firing").group_by(alerts.c.rule)
    waiting = (
        select(deliveries.c.destination, func.count(), func.min(deliveries.c.since))
        .where(deliveries.c.state == "waiting")
        .group_by(deliveries.c.destination)
    )
    queues = {name: (count, oldest) for name, count, oldest in tx.execute(waiting)}
    return AlertGauges(
        dict.fromkeys([*(row.name for row in known), *STANDING], 0) | dict(tx.execute(firing).all()),
        {row.name: row.budget_use for row in known if row.budget_use is not None},
        {
            row.name: DestinationGauges(
                *queues.get(row.name, (0, None)), row.refused, row.expired, row.failing_since, row.problem
            )
            for row in tx.execute(select(destinations).order_by(destinations.c.name))
        },
    )
