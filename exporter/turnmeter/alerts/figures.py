"""How an alert's subject and figures are written."""

from typing import Any

from turnmeter.clock import DAY, HOUR, MINUTE
from turnmeter.model.alerts import Subject, Unit
from turnmeter.model.money import BILLION, decimal_text, money_text
from turnmeter.model.wording import counted, named


def exact_duration(seconds: float) -> str:
    """In the largest unit that it fills exactly."""
    units = {"day": DAY, "hour": HOUR, "minute": MINUTE}
    name = next((name for name, size in units.items() if seconds and seconds % size == 0), "second")
    return counted(round(seconds / units.get(name, 1)), name)


def amount(unit: Unit, value: int, currency: str) -> str:
    if unit == "money":
        return money_text(value, currency)
    if unit == "ratio":
        return f"{value * 1000 // BILLION / 10:g}%"
    return exact_duration(value) if unit == "seconds" else counted(value, unit.removesuffix("s"))


def exact(unit: Unit, value: int | None) -> Any:
    """Decimal text, in its `unit_name`. None stays None."""
    return None if value is None else decimal_text(value) if unit in ("money", "ratio") else str(value)


def unit_name(unit: Unit, currency: str) -> str:
    return currency if unit == "money" else unit


def who(subject: Subject) -> str:
    if subject.per == "all":
        return "All usage"
    owner = f" of agent {named(subject.agent)}" if subject.per == "session" and subject.agent else ""
    return f"{subject.per.capitalize()} {named(subject.name)}{owner}"
