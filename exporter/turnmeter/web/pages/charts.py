"""Lays out charts for templates/chart.html. Positions are percentages, so text keeps its size on a phone."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from turnmeter.model.money import BILLION, money_text
from turnmeter.views.wording import compact

TOKENS, PERCENT = "tokens", "% of input"  # Any other unit is a currency, counted in billionths.

_MIN_SLOTS = 6  # A short session gets bars, not slabs.
_MAX_LABELS = 6
_MAX_STEPS = 4


@dataclass(slots=True)
class Slot:
    """One place on the x axis. The stack's keys and the marks are CSS classes."""

    label: str
    title: str
    stack: Mapping[str, int] = field(default_factory=dict)  # From the bottom up.
    replayed: int = 0  # A share of the stack, drawn in front of it.
    point: float | None = None  # On the line. None leaves a gap.
    marks: Sequence[str] = ()


class Box(NamedTuple):
    style: str
    x: float
    y: float
    width: float
    height: float


class Column(NamedTuple):
    slot: Slot
    x: float  # Its middle.
    boxes: list[Box]
    y: float | None  # Of its point.
    labelled: bool


class Level(NamedTuple):
    label: str
    y: float


class Chart(NamedTuple):
    unit: str
    columns: list[Column]
    width: float  # Of one column.
    ticks: list[Level]
    limit: Level | None


def _step(peak: float) -> int:
    """The smallest round number that reaches the peak in a few steps."""
    sizes = (tenths * 10**power // 10 for power in itertools.count() for tenths in (10, 20, 25, 50))
    return int(next(size for size in sizes if size * _MAX_STEPS >= peak))


def _tick(value: int, step: int, unit: str) -> str:
    if unit in (TOKENS, PERCENT):
        return compact(value)
    symbol = money_text(0, unit).partition("0")[0]
    if step >= BILLION and step % BILLION == 0:
        return symbol + compact(value // BILLION)
    places = max(2, 9 - (len(str(step)) - len(str(step).rstrip("0"))))
    return f"{symbol}{Decimal(value).scaleb(-9):.{places}f}"


def _boxes(slot: Slot, left: float, width: float, scale: float) -> list[Box]:
    tops = itertools.accumulate(slot.stack.values())
    parts = [(style, top, size, 0.72) for (style, size), top in zip(slot.stack.items(), tops, strict=True)]
    parts.append(("replayed", slot.replayed, slot.replayed, 0.36))
    return [
        Box(style, left + width * (0.86 - share), 100 - top * scale, width * share, size * scale)
        for style, top, size, share in parts
        if size > 0
    ]


def lay_out(slots: Sequence[Slot], unit: str, limit: tuple[str, int] | None = None) -> Chart:
    heights = [max(sum(slot.stack.values()), slot.point or 0) for slot in slots]
    peak = 100 if unit == PERCENT else max([*heights, limit[1] if limit else 0])
    peak = peak or (1000 if unit == TOKENS else BILLION)
    step = _step(peak)
    steps = math.ceil(peak / step)
    scale, places = 100 / (steps * step), max(len(slots), _MIN_SLOTS)
    width, every = 100 / places, math.ceil(places / _MAX_LABELS)
    columns = [
        Column(
            slot,
            (index + 0.5) * width,
            _boxes(slot, index * width, width, scale),
            None if slot.point is None else 100 - slot.point * scale,
            index % every == 0,
        )
        for index, slot in enumerate(slots)
    ]
    ticks = [Level(_tick(index * step, step, unit), 100 - 100 * index / steps) for index in range(steps + 1)]
    return Chart(unit, columns, width, ticks, Level(limit[0], 100 - limit[1] * scale) if limit else None)


def day_label(day: date) -> str:
    return f"{day:%b} {day.day}"
