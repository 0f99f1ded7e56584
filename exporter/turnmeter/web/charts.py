"""Lays out charts for templates/chart.html. Positions are percentages, so text keeps its size at any width."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_MIN_SLOTS = 8  # A short session gets bars, not slabs.
_MAX_LABELS = 6


@dataclass(slots=True)
class Slot:
    """One place on the x axis. Keys and marks are CSS classes."""

    label: str
    title: str
    stack: Mapping[str, float] = field(default_factory=dict)  # From the bottom up.
    overlay: float = 0  # A share of the stack, hatched.
    point: float | None = None  # On the line. None leaves a gap.
    marks: Sequence[str] = ()


class Box(NamedTuple):
    style: str
    y: float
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
    columns: list[Column]
    width: float  # Of one column.
    ticks: list[Level]
    limits: list[Level]


def _step(peak: float) -> float:
    """A round number, of which at most four reach the peak."""
    unit = 10.0 ** math.floor(math.log10(peak / 4))
    return max(
        1,
        next(unit * size for size in (1, 2, 2.5, 5, 10) if unit * size * 4 >= peak and unit * size % 1 == 0),
    )


def lay_out(
    slots: Sequence[Slot],
    tick_text: Callable[[int], str],
    limits: Mapping[str, float] | None = None,
    at_least: float = 4,
) -> Chart:
    """Values are in a unit whose fractions do not matter, such as tokens or billionths."""
    limits = limits or {}
    heights = (max(sum(slot.stack.values()), slot.point or 0) for slot in slots)
    peak = max(at_least, *heights, *limits.values(), 4)
    step = _step(peak)
    steps = math.ceil(peak / step)
    scale = 100 / (steps * step)
    width = 100 / max(len(slots), _MIN_SLOTS)
    every = math.ceil(max(len(slots), _MIN_SLOTS) / _MAX_LABELS) if len(slots) > _MIN_SLOTS else 1

    def y(value: float) -> float:
        return round(100 - value * scale, 2)

    columns = []
    for index, slot in enumerate(slots):
        boxes, reached = [], 0.0
        for style, value in slot.stack.items():
            reached += value
            if value > 0:
                boxes.append(Box(style, y(reached), round(value * scale, 2)))
        if slot.overlay > 0:
            boxes.append(Box("replayed", y(slot.overlay), round(slot.overlay * scale, 2)))
        point = None if slot.point is None else y(slot.point)
        columns.append(Column(slot, round((index + 0.5) * width, 3), boxes, point, index % every == 0))
    ticks = [Level(tick_text(round(index * step)), y(index * step)) for index in range(steps + 1)]
    return Chart(columns, round(width, 3), ticks, [Level(label, y(value)) for label, value in limits.items()])
