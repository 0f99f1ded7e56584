"""Turns what a destination is owed into a message, from the alerts as they stand now."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote

from turnmeter.alerts import wording
from turnmeter.alerts.destinations.base import WORST_FEW, Message, Notice, NoticeState, Traits
from turnmeter.alerts.figures import exact, unit_name
from turnmeter.alerts.rules.base import AlertDetails
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.settings import AlertSettings
from turnmeter.alerts.wording import worst_first
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.deliveries import Delivery, DeliveryState
from turnmeter.model.alerts import Alert, State, Subject


def news_of(alert: Alert, delivery: Delivery, traits: Traits) -> NoticeState | None:
    """What the destination is to hear. None if it knows all that it needs to."""
    untold = delivery.sent_count < alert.notification_count
    if alert.state is State.FIRING:
        return "firing" if untold or delivery.state != DeliveryState.WAITING else None
    if not untold:
        return "resolved" if delivery.needs_resolve else None
    # An idle alert has not resolved. It is closed only where it would otherwise stay open for ever.
    return "firing" if alert.live and not traits.every_resolve else "fired_and_resolved"


def link_to(subject: Subject, settings: AlertSettings) -> str | None:
    listen = settings.listen
    base = settings.public_url or (f"http://{listen}" if listen.is_loopback and listen.port else None)
    if base is None:
        return None
    if subject.session in (None, ".", ".."):  # Browsers take the last two for folders.
        return f"{base}/#alerts"
    return f"{base}/sessions/{quote(subject.server or '', safe='')}/{quote(subject.session or '', safe='')}"


def compose(
    tx: Transaction,
    owed: Sequence[tuple[Alert, Delivery, NoticeState]],
    traits: Traits,
    settings: AlertSettings,
    now: float,
) -> Message:
    by_id: Mapping[str, tuple[Alert, Delivery, NoticeState]] = {item[0].id: item for item in owed}
    notices, context = [], MessageContext(tx, settings, settings.rules, now)
    for rank, alert in enumerate(worst_first(alert for alert, _, _ in owed)):
        shown = rank < WORST_FEW or not traits.summarises
        details = wording.details(alert, context) if shown else AlertDetails()
        notices.append(_notice(*by_id[alert.id], details, settings))
    return Message(notices[0].rule, tuple(notices))


def _notice(
    alert: Alert, delivery: Delivery, state: NoticeState, details: AlertDetails, settings: AlertSettings
) -> Notice:
    currency, subject = settings.currency, alert.subject
    return Notice(
        key=alert.id,
        delivery=f"{alert.id}-{delivery.revision}",
        rule=alert.rule,
        kind=alert.kind,
        per=subject.per,
        subject=str(subject),
        state=state,
        severity=wording.severity(alert),
        early=alert.early,
        title=wording.title(alert, currency),
        lines=(*([wording.ending(alert, currency)] if alert.reason else []), *details.lines),
        cause=details.cause,
        fix=details.fix,
        link=link_to(subject, settings),
        value=exact(alert.unit, alert.value),
        limit=None if alert.limit is None else exact(alert.unit, alert.limit),
        unit=unit_name(alert.unit, currency),
        server=subject.server,
        session=subject.session,
        agent=subject.agent,
        started=alert.fired_at,
        resolved=None if state == "firing" else alert.ended_at,
        external_ref=delivery.external_ref,
    )
