"""One message for one cause: how a summary treats several alerts about one session."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from turnmeter.alerts import wording
from turnmeter.alerts.destinations.base import Destination, Traits
from turnmeter.model.alerts import Alert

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


def is_critical(alert: Alert) -> bool:
    return wording.severity(alert) == "critical"


def escalates(alert: Alert, told: Told | None) -> bool:
    """Whether a further alert says something that cannot wait: a limit that is the first to be passed."""
    return told is None or (is_critical(alert) and not told.critical)


def count_messages(firings: Sequence[tuple[float, Alert]], wait: float, interval: float, hold: float) -> int:
    """How many summaries a destination would have been sent, as `DeliveryQueue` makes them."""
    # For each rule, the alerts that wait, and when each can go.
    waiting: defaultdict[str, dict[str, tuple[float, Alert]]] = defaultdict(dict)
    last_sent: dict[str, float] = {}
    told: dict[int, Told] = {}
    messages = 0

    def send(due: Iterable[tuple[float, Alert]], now: float) -> None:
        own = [alert for ready, alert in due if ready <= now + wait]
        sessions = {alert.subject.session_pk for alert in own} - {None}
        own += (
            alert
            for each in waiting.values()
            for _, alert in each.values()
            if alert.subject.session_pk in sessions
        )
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
            last_sent[rule], messages = now, messages + 1
        if alert:
            earlier = told.get(alert.subject.session_pk or 0)
            held = earlier and alert.notification_count == 1 and not escalates(alert, earlier)
            ready = max(time + wait, earlier.time + hold) if earlier and held else time + wait
            waiting[alert.rule].setdefault(alert.id, (ready, alert))
    return messages
