"""Turns what a destination is owed into a message, from the alerts as they stand now."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote

from turnmeter.alerts import wording
from turnmeter.alerts.message import WORST_FEW, Message, Notice, NoticeState, Traits
from turnmeter.alerts.stories import AlertDetails, story_of
from turnmeter.config.settings import Settings
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.deliveries import Delivery, DeliveryState
from turnmeter.model.alerts import Alert, State, Subject
from turnmeter.model.findings import load_finding


def worst_first(alerts: Iterable[Alert]) -> list[Alert]:
    """A subject's further alerts go last, so that one which came and went all night hides no other."""
    seen: Counter[str] = Counter()
    ranked = []
    for alert in sorted(alerts, key=lambda alert: (alert.live, *_badness(alert)), reverse=True):
        ranked.append((seen[str(alert.subject)] if not alert.live else 0, alert))
        seen[str(alert.subject)] += 1
    return [alert for _, alert in sorted(ranked, key=lambda pair: pair[0])]


def _badness(alert: Alert) -> tuple[float, ...]:
    if alert.kind == "finding":
        finding = load_finding(alert.detail["finding"])
        return finding.cost or 0, finding.tokens or 0, alert.value
    share = alert.worst / (alert.limit or 1)
    return (-share if alert.unit == "ratio" else share,)


def news_of(alert: Alert, delivery: Delivery, traits: Traits) -> NoticeState | None:
    """What the destination is to hear. None if it knows all that it needs to."""
    untold = delivery.told < alert.fires
    if alert.state is State.FIRING:
        return "firing" if untold or delivery.state != DeliveryState.WAITING else None
    if not untold:
        return "resolved" if delivery.owes_end else None
    # An idle alert has not resolved. It is closed only where it would otherwise stay open for ever.
    return "firing" if alert.live and not traits.every_resolve else "fired_and_resolved"


def link_to(subject: Subject, settings: Settings) -> str | None:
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
    settings: Settings,
    now: float,
) -> Message:
    by_id: Mapping[str, tuple[Alert, Delivery, NoticeState]] = {item[0].id: item for item in owed}
    notices = []
    for rank, alert in enumerate(worst_first(alert for alert, _, _ in owed)):
        shown = rank < WORST_FEW or not traits.summarises
        story = story_of(tx, alert, settings, now) if shown else AlertDetails()
        notices.append(_notice(*by_id[alert.id], story, settings))
    return Message(notices[0].rule, tuple(notices))


def _notice(
    alert: Alert, delivery: Delivery, state: NoticeState, story: AlertDetails, settings: Settings
) -> Notice:
    currency, subject = settings.currency, alert.subject
    return Notice(
        key=alert.id,
        delivery=f"{alert.id}-{delivery.news}",
        rule=alert.rule,
        kind=alert.kind,
        per=subject.per,
        subject=str(subject),
        state=state,
        severity=wording.severity(alert),
        early=alert.early,
        title=wording.title(alert, currency),
        lines=(*([wording.ending(alert, currency)] if alert.reason else []), *story.lines),
        cause=story.cause,
        fix=story.fix,
        link=link_to(subject, settings),
        value=wording.exact(alert.unit, alert.value),
        limit=None if alert.limit is None else wording.exact(alert.unit, alert.limit),
        unit=wording.unit_name(alert.unit, currency),
        server=subject.server,
        session=subject.session,
        agent=subject.agent,
        started=alert.fired_at,
        resolved=None if state == "firing" else alert.ended_at,
        memo=delivery.memo,
    )
