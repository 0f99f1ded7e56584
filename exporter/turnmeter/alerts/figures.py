"""The figures of an alert, and its forecast."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Any

from turnmeter.model.alerts import Subject, Unit
from turnmeter.model.money import BILLION, decimal_text, money_text
from turnmeter.model.times import DAY, HOUR, MINUTE, TimeRange
from turnmeter.model.turns import TurnStats
from turnmeter.model.wording import counted, named

# --- How a subject and its figures are written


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


# --- Where spending is heading

# Any less, and one early burst would be taken for the pace.
_LEAST_TIME = 0.1  # Of the period.
_LEAST_SPEND = 0.2  # Of the limit.
_LEAST_REQUESTS = 10

_RECENT_TURNS = 6
_LEAST_TURNS = 3


def projected(value: int, requests: int, limit: int, period: TimeRange, now: float) -> int | None:
    """The period's total at the pace so far. None until there is enough to go on."""
    elapsed = (now - period.start) / (period.end - period.start)
    if elapsed < _LEAST_TIME or value < limit * _LEAST_SPEND or requests < _LEAST_REQUESTS:
        return None
    return round(value / elapsed)


def turns_left(amounts: Sequence[int], remaining: int) -> int | None:
    """How many more turns use up `remaining`, if each costs more than the last by as much as lately."""
    amounts = amounts[-_RECENT_TURNS:]
    if len(amounts) < _LEAST_TURNS or remaining <= 0 or not any(amounts):
        return None
    growth, latest = statistics.linear_regression(range(1 - len(amounts), 1), amounts)
    if growth <= 0:  # Turns do not go on getting cheaper.
        growth, latest = 0, statistics.fmean(amounts)
    # Solves n * latest + growth * n * (n + 1) / 2 = remaining, in the form that allows no growth.
    linear = latest + growth / 2
    turns = 2 * remaining / (linear + math.sqrt(linear**2 + 2 * growth * remaining))
    return max(math.ceil(round(turns, 6)), 1)


def since_restart(turns: Sequence[TurnStats]) -> tuple[list[TurnStats], bool]:
    """The turns that count since the last compaction or change of main model, and whether there was one."""
    run: list[TurnStats] = []
    restarted = False
    for turn in turns:
        if turn.counts:
            if run and run[-1].main_model != turn.main_model:
                run, restarted = [], True
            run.append(turn)
        if turn.compacted:
            run, restarted = [], True
    return run, restarted


def of_main_thread(turns: Sequence[TurnStats]) -> Sequence[TurnStats]:
    """Those of the thread with the largest prompt, so that sub-agents and parallel calls make no trend."""
    if len({turn.thread for turn in turns}) < 2:
        return turns
    rounds = Counter(turn.thread for turn in turns if turn.counts)
    if len(rounds) < 2:
        return turns
    sizes = {turn.thread: turn.prompt_tokens or 0 for turn in turns if turn.counts}
    main = max(sizes, key=lambda thread: (rounds[thread] > 1, sizes[thread]))
    return [turn for turn in turns if turn.thread == main]
