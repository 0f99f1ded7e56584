"""An alert in words, from nothing but its own row: its rule may be gone. Names stand between backticks."""

from turnmeter.alerts.message import Severity
from turnmeter.clock import DAY, HOUR, MINUTE
from turnmeter.model.alerts import BREACH, Alert, Reason, Subject, Unit
from turnmeter.model.findings import FindingKind
from turnmeter.model.money import BILLION, decimal_text, money_text
from turnmeter.model.wording import counted, named

_BUDGETS = {None: "budget", "day": "daily budget", "week": "weekly budget", "month": "monthly budget"}
_FINDINGS = {
    FindingKind.OVERSIZED_RESULT: "returned an oversized result",
    FindingKind.DEMOTED_RESULT: "returned a result too large to keep",
    FindingKind.OVERSIZED_VARIABLE: "is oversized",
    FindingKind.PAYLOAD_CAP: "hit the payload cap",
    FindingKind.TOOL_ERROR: "had a call fail",
    FindingKind.TOOL_TIMEOUT: "had a call time out",
    FindingKind.REPLAY_GROWTH: "is making prompts grow",
    FindingKind.CACHE_BREAK: "broke the prompt cache",
    FindingKind.CONTEXT_LIMIT: "brought a request near the context limit",
}


def duration(seconds: float) -> str:
    """In the largest unit that it fills exactly."""
    units = {"day": DAY, "hour": HOUR, "minute": MINUTE}
    name = next((name for name, size in units.items() if seconds and seconds % size == 0), "second")
    return counted(round(seconds / units.get(name, 1)), name)


def amount(unit: Unit, value: int, currency: str) -> str:
    if unit == "money":
        return money_text(value, currency)
    if unit == "ratio":
        return f"{value * 1000 // BILLION / 10:g}%"
    return duration(value) if unit == "seconds" else counted(value, unit.removesuffix("s"))


def exact(unit: Unit, value: int) -> str:
    """Decimal text, in its `unit_name`."""
    return decimal_text(value) if unit in ("money", "ratio") else str(value)


def unit_name(unit: Unit, currency: str) -> str:
    return currency if unit == "money" else unit


def severity(alert: Alert) -> Severity:
    over_budget = alert.kind == "spend" and (alert.level or 0) >= BREACH
    return "critical" if over_budget or alert.kind == "silent_server" else "warning"


def who(subject: Subject) -> str:
    if subject.per == "all":
        return "All usage"
    owner = f" of agent {named(subject.agent)}" if subject.per == "session" and subject.agent else ""
    return f"{subject.per.capitalize()} {named(subject.name)}{owner}"


def title(alert: Alert, currency: str) -> str:
    """What crossed what, at its worst."""
    subject, limit = who(alert.subject), alert.limit or 0
    worst = amount(alert.unit, alert.worst, currency)
    match alert.kind:
        case "spend":
            return _spend(alert, currency)
        case "prompt_growth":
            return f"{subject} had its prompt grow by {worst} a turn; the limit is {limit:,}"
        case "prompt_size":
            return f"{subject} sent a prompt of {worst}; the limit is {limit:,}"
        case "cached_ratio":
            least = amount(alert.unit, limit, currency)
            return f"{subject} read {worst} of its input from the cache, below {least}"
        case "finding":
            times = f" ({alert.value:,} times)" if alert.value > 1 else ""
            return f"{subject} {_FINDINGS[alert.detail['finding'][0]]}{times}"
        case "silent_server":
            return f"{subject} has not been read for {worst}"
        case "unpriced_usage":
            return f"{subject} on {named(alert.subject.server or '')} used {worst} with no price"
        case _:
            return f"{subject} has been failing for {worst}"


def _spend(alert: Alert, currency: str) -> str:
    limit = alert.limit or 1
    value, verb = alert.worst, "spent" if alert.window else "has spent"
    if alert.level is None:
        value, verb = alert.detail["projected"], "is on pace to spend"
    elif alert.subject.per == "all":
        verb = "came to" if alert.window else "has come to"
    least = "at least " if alert.detail.get("unpriced_tokens") else ""
    within = f" in {duration(alert.window)}" if alert.window else ""
    size = f"{limit:,}-token" if alert.unit == "tokens" else money_text(limit, currency)
    budget = "limit" if alert.window else _BUDGETS[alert.detail.get("period")]
    spent = f"{least}{amount(alert.unit, value, currency)}{within}"
    return f"{who(alert.subject)} {verb} {spent}, {value * 100 // limit:,}% of its {size} {budget}"


def ending(alert: Alert, currency: str) -> str:
    """Why it is no longer firing."""
    if alert.reason is Reason.CLEARED:
        cleared = {
            "spend": "It is no longer heading for its limit.",
            "prompt_growth": "The growth has stopped.",
            "silent_server": "It is being read again.",
            "unpriced_usage": "Its usage is priced now.",
        }
        if alert.window or alert.kind in ("prompt_size", "cached_ratio"):
            return f"It is now at {amount(alert.unit, alert.value, currency)}."
        return cleared.get(alert.kind, "It is working again.")
    if alert.reason is Reason.INACTIVE:
        inactive = {
            "finding": "It has not been seen for an hour.",
            "unpriced_usage": "The model has not been used for a day.",
        }
        return inactive.get(alert.kind, f"The {alert.subject.per} has been idle for an hour.")
    if alert.reason is Reason.PERIOD_OVER:
        return f"That {alert.detail['period']} is over."
    if alert.reason is Reason.NO_LONGER_MATCHES:
        return "The rule no longer matches this session."
    return "The rule was changed or removed."
