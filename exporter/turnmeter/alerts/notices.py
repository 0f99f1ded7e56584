"""Turns what is pending for a destination into messages, one for each cause."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from turnmeter.alerts import wording
from turnmeter.alerts.destinations.base import WORST_FEW, Destination, Message, Notice, NoticeState, Traits
from turnmeter.alerts.figures import exact, unit_name
from turnmeter.alerts.rules.base import AlertDetails, MessageContext
from turnmeter.alerts.settings import AlertSettings
from turnmeter.alerts.wording import worst_first
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.deliveries import Delivery, DeliveryState
from turnmeter.model.alerts import Alert, State
from turnmeter.model.times import ALL_TIME

# --- How a summary treats several alerts about one session

# Where there are no threads, further alerts about a session wait this many times `group_interval`.
_HOLD_INTERVALS = 5


class Told(NamedTuple):
    """What a destination has heard of a session."""

    time: float
    critical: bool
    external_ref: str | None = None


def hold_of(config: Destination, traits: Traits) -> float:
    """Whoever sets `group_interval` to nothing wants every alert at once."""
    return 0 if traits.has_threads else _HOLD_INTERVALS * config.group_interval


def interval_start(last: float | None, interval: float, now: float) -> float:
    """A rule that has been quiet may send a second message at once, so a second runaway does not wait."""
    return now if last is not None and now - last < 2 * interval else now - interval


def is_critical(alert: Alert) -> bool:
    return wording.severity(alert) == "critical"


def escalates(alert: Alert, told: Told | None) -> bool:
    """Whether a further alert says something that cannot wait: a limit that is the first to be passed."""
    return told is None or (is_critical(alert) and not told.critical)


def count_messages(firings: Sequence[tuple[float, Alert]], config: Destination, hold: float) -> int:
    """How many summaries a destination would have been sent, as `DeliveryQueue` makes them."""
    # For each rule, the alerts that wait, and when each can go.
    waiting: defaultdict[str, dict[str, tuple[float, Alert]]] = defaultdict(dict)
    last_sent: dict[str, float] = {}
    told: dict[int, Told] = {}
    messages, wait, interval = 0, config.group_wait, config.group_interval

    def send(due: Iterable[tuple[float, Alert]], now: float) -> None:
        own = [alert for ready, alert in due if ready <= now + wait]
        sessions = {alert.subject.session_pk for alert in own} - {None}
        others = [alert for each in waiting.values() for _, alert in each.values()]
        own += (alert for alert in others if alert.subject.session_pk in sessions)
        for alert in own:
            waiting[alert.rule].pop(alert.id, None)
            if pk := alert.subject.session_pk:
                told[pk] = Told(now, is_critical(alert) or told.get(pk, Told(0, critical=False)).critical)

    for time, alert in (*firings, (float("inf"), None)):
        while turns := [
            (max(min(ready for ready, _ in each.values()), last_sent.get(rule, -interval) + interval), rule)
            for rule, each in waiting.items()
            if each
        ]:
            now, rule = min(turns)
            if now >= time:
                break
            send(list(waiting[rule].values()), now)
            last_sent[rule], messages = interval_start(last_sent.get(rule), interval, now), messages + 1
        if alert:
            earlier = told.get(alert.subject.session_pk or 0)
            held = earlier and alert.notification_count == 1 and not escalates(alert, earlier)
            ready = max(time + wait, earlier.time + hold) if earlier and held else time + wait
            waiting[alert.rule].setdefault(alert.id, (ready, alert))
    return messages


# --- The message

_MOST_REMEMBERED = 20_000


def news_of(alert: Alert, delivery: Delivery, traits: Traits) -> NoticeState | None:
    """What the destination is to hear. None if it knows all that it needs to."""
    untold = delivery.sent_count < alert.notification_count
    if alert.state is State.FIRING:
        return "firing" if untold or delivery.state != DeliveryState.WAITING else None
    if not untold:
        return "resolved" if delivery.needs_resolve or delivery.resend_at else None
    # An idle alert has not resolved. It is closed only where it would otherwise stay open for ever.
    return "firing" if alert.live and not traits.every_resolve else "fired_and_resolved"


def link_to(path: str, settings: AlertSettings) -> str | None:
    listen = settings.listen
    base = settings.public_url or (f"http://{listen}" if listen.is_loopback and listen.port else None)
    return base and base + path


def path_of(alert: Alert, zone: ZoneInfo) -> str:
    """The page that has its cause."""
    subject = alert.subject
    if subject.session not in (None, ".", ".."):  # Browsers take the last two for folders.
        return f"/sessions/{quote(subject.server or '', safe='')}/{quote(subject.session or '', safe='')}"
    if subject.session or alert.kind not in ("spend", "anomaly"):
        return "/alerts"
    times = zip(("since", "until"), alert.times(alert.fired_at), strict=True)
    days = {name: datetime.fromtimestamp(edge, zone).date() for name, edge in times if edge not in ALL_TIME}
    return f"/spend?{urlencode([*subject.filters.items(), *days.items()])}"


class Composer:
    def __init__(self, traits: Traits, settings: AlertSettings) -> None:
        self._traits, self._settings = traits, settings
        # The details of each alert that is sent again and again, so that they are worked out only once.
        self._resent: dict[str, tuple[object, AlertDetails]] = {}

    def compose(
        self,
        tx: Transaction,
        pending: Sequence[tuple[Alert, Delivery, NoticeState]],
        told: Mapping[int, Told],
        now: float,
    ) -> Message:
        """`told` is what the destination has heard of the sessions."""
        settings, summarises = self._settings, self._traits.summarises
        by_id = {item[0].id: item for item in pending}
        context = MessageContext(tx, settings, settings.rules, now)
        groups: defaultdict[object, list[Alert]] = defaultdict(list)
        for alert in worst_first(alert for alert, _, _ in pending):
            together = summarises and by_id[alert.id][2] != "resolved" and alert.subject.session_pk
            groups[alert.subject.session_pk if together else alert.id].append(alert)
        notices: list[Notice] = []
        for rank, group in enumerate(groups.values()):
            shown, first = rank < WORST_FEW or not summarises, len(notices)
            for alert in sorted(group, key=lambda a: (not is_critical(a), a.subject.per != "session")):
                _, delivery, state = by_id[alert.id]
                needed = shown and state != "resolved" and len(notices) == first
                details = self._details(alert, context) if needed else AlertDetails()
                notice = _notice(alert, delivery, state, details, settings)
                if (earlier := told.get(alert.subject.session_pk or 0)) and not delivery.sent_count:
                    is_worse = escalates(alert, earlier)
                    notice = replace(notice, external_ref=earlier.external_ref, escalates=is_worse)
                notices.append(notice)
            if len(group) > 1 and shown:
                notices[first] = _leading(notices[first], group[0], context)
        return Message(notices[0].rule, tuple(notices))

    def _details(self, alert: Alert, context: MessageContext) -> AlertDetails:
        if not self._traits.resend_every:
            return wording.details(alert, context)
        version = alert.value, alert.state, alert.limit, alert.notification_count
        if self._resent.get(alert.id, (None,))[0] != version:
            if len(self._resent) >= _MOST_REMEMBERED:
                del self._resent[next(iter(self._resent))]
            self._resent[alert.id] = version, wording.details(alert, context)
        return self._resent[alert.id][1]


def _leading(notice: Notice, alert: Alert, context: MessageContext) -> Notice:
    """The first of several notices about one session speaks for all: of its cost, and of the main cause."""
    row = context.session(alert.subject.session_pk)
    notice = replace(notice, session_cost=context.cost_of(row))
    return replace(notice, cause=found.cause, fix=found.fix) if (found := context.blame(row)) else notice


def _notice(
    alert: Alert, delivery: Delivery, state: NoticeState, details: AlertDetails, settings: AlertSettings
) -> Notice:
    currency, subject = settings.currency, alert.subject
    title, ending = wording.title(alert, currency), [wording.ending(alert, settings)] if alert.reason else []
    if state == "resolved" and ending:  # Its worst is no longer true, so it gives the present.
        title = wording.present(alert, ending.pop())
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
        title=title,
        lines=(*ending, *details.lines),
        cause=details.cause,
        fix=None if alert.state is State.RESOLVED else details.fix,
        link=link_to(path_of(alert, settings.zone), settings),
        value=exact(alert.unit, alert.value),
        limit=exact(alert.unit, alert.limit),
        unit=unit_name(alert.unit, currency),
        server=subject.server,
        session=subject.session,
        agent=subject.agent,
        started=alert.fired_at,
        raised=delivery.since,
        resolved=None if state == "firing" else alert.ended_at,
        external_ref=delivery.external_ref,
    )
