"""An alert in words, from its kind. An alert whose words fail is put plainly, so that it is never lost."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache
from typing import TypeVar

from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import who
from turnmeter.alerts.rules.base import AlertDetails, AlertWords, MessageContext
from turnmeter.alerts.rules.kinds import WORDS_BY_KIND
from turnmeter.config.settings import CoreSettings
from turnmeter.jobs import fault_report
from turnmeter.ledger.database import StatementFailed
from turnmeter.model.alerts import Alert, Reason
from turnmeter.model.wording import duration, local_time, named

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_NO_WORDS = "Turnmeter could not put this alert into words. Its log has the reason."


def title(alert: Alert, currency: str) -> str:
    plain = f"{who(alert.subject)} has an alert of the rule {named(alert.rule)}"
    return _ask(alert, lambda words: words.title(alert, currency), plain)


def details(alert: Alert, context: MessageContext) -> AlertDetails:
    found = _ask(alert, lambda words: words.details(alert, context), AlertDetails([_NO_WORDS]))
    if late := alert.detail.get("late"):
        happened, seen = late
        when = local_time(happened, context.settings.zone)
        delay = duration(max(seen - happened, 1))
        found.lines[:0] = [f"This alert is late: the usage is from {when}, and was seen {delay} afterwards."]
    return found


def severity(alert: Alert) -> Severity:
    plain: Severity = "warning"
    return _ask(alert, lambda words: words.severity(alert), plain)


def ending(alert: Alert, settings: CoreSettings) -> str:
    """Why it is no longer firing."""
    match alert.reason:
        case Reason.CLEARED:
            return _ask(alert, lambda words: words.cleared(alert, settings.currency), "It is over.")
        case Reason.INACTIVE:
            return _ask(alert, lambda words: words.inactive(alert), "It has been idle.")
        case Reason.PERIOD_OVER:
            period = alert.detail.get("period", "day")
            start = datetime.fromtimestamp(alert.times(0).start, settings.zone)
            return f"The {period} of {start:%Y-%m-%d} is over."
        case Reason.NO_LONGER_MATCHES:
            return "The rule no longer matches this session."
    return "The rule was changed or removed."


def present(alert: Alert, ending: str) -> str:
    """The title of an alert that is over."""
    return f"{who(alert.subject)}: {ending[:1].lower()}{ending[1:].removesuffix('.')}"


def worst_first(alerts: Iterable[Alert]) -> list[Alert]:
    """A subject's further alerts go last, so that one which came and went all night hides no other."""

    def badness(alert: Alert) -> tuple[float, ...]:
        return alert.live, *_ask(alert, lambda words: words.badness(alert), tuple[float, ...]([0]))

    seen, ranked = Counter[str](), []
    for alert in sorted(alerts, key=badness, reverse=True):
        ranked.append((seen[str(alert.subject)] if not alert.live else 0, alert))
        seen[str(alert.subject)] += 1
    return [alert for _, alert in sorted(ranked, key=lambda pair: pair[0])]


def _ask(alert: Alert, question: Callable[[type[AlertWords]], _T], plain: _T) -> _T:
    try:
        return question(WORDS_BY_KIND[alert.kind])
    except StatementFailed:  # The ledger is at fault and not this alert, so the message must wait.
        raise
    except Exception as error:
        _log_once(alert.rule, alert.kind, fault_report(error))
        return plain


@lru_cache(maxsize=256)
def _log_once(rule: str, kind: str, report: str) -> None:
    log.error("An alert of the rule %s, of kind %s, cannot be put into words: %s", rule, kind, report)
