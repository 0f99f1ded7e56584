"""What log frames say of a trace, with their content gone, and how that adds up to news of a turn."""

from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec

from turnmeter.model.findings import Finding
from turnmeter.model.usage import UNKNOWN, Extras, Money, Reading, Usage
from turnmeter.sources.parlant.records import UsageSource, split_model
from turnmeter.sources.parlant.tool_events import Sighting
from turnmeter.sources.parlant.turns import ParlantTurn

_SAME_REQUEST = 0.5  # Seconds. A model frame follows its usage frame with no request in between.


class TurnStarted(NamedTuple):
    """A turn has begun in this session. The frame's own trace id may be no turn's."""

    session: str


class UsageFrame(NamedTuple):
    stamp: float  # Seconds since the trace began.
    readings: tuple[Reading, ...]


class ModelFrame(NamedTuple):
    """The model of the request whose usage came just before."""

    stamp: float
    provider: str
    model: str


class Mark(StrEnum):
    END = "end"  # The engine has finished with the turn.
    GAP = "gap"  # Some of the trace's frames may have been missed.


Signal = TurnStarted | UsageFrame | ModelFrame | Mark | Sighting | Finding


USAGE_FRAME = "used"
_READING_FIELDS = 6
_STORED_AS = {ModelFrame: "named", TurnStarted: "started", Sighting: "sighting", Finding: "finding"}


def dump_signal(signal: Signal) -> list[Any]:
    if isinstance(signal, UsageFrame):
        first, *others = map(_dump_reading, signal.readings)
        return [USAGE_FRAME, signal.stamp, *first, *others]
    return [signal.value] if isinstance(signal, Mark) else [_STORED_AS[type(signal)], *signal]


def _dump_reading(reading: Reading) -> list[Any]:
    money = reading.reported and (str(reading.reported.amount), reading.reported.currency)
    return [reading.provider, reading.model, reading.usage, money, reading.service_tier, reading.extras]


def _load_reading(
    provider: str, model: str, usage: Any, money: Any, tier: str = "", extras: Any = None
) -> Reading:
    return Reading(
        provider=provider,
        model=model,
        usage=Usage(*usage),
        reported=money and Money(Decimal(money[0]), money[1]),
        service_tier=tier,
        extras=msgspec.convert(extras or (), Extras),
    )


def load_signal(stored: list[Any]) -> Signal:
    match stored:
        case ["used", stamp, *values]:
            first, others = values[:_READING_FIELDS], values[_READING_FIELDS:]
            return UsageFrame(stamp, tuple(_load_reading(*each) for each in (first, *others)))
        case ["named", *values]:
            return ModelFrame(*values)
        case ["started", session]:
            return TurnStarted(session)
        case ["sighting", *values]:
            return msgspec.convert(values, Sighting)
        case ["finding", *values]:
            return Finding(*values)
    return Mark(stored[0])


def fold(
    trace: str, signals: Sequence[Signal], default_model: str | None, *, with_usage: bool
) -> ParlantTurn:
    """Each request stays a reading of its own, so that it is priced at its own tier."""
    readings = _readings(signals, default_model) if with_usage else ()
    return ParlantTurn(
        trace,
        source=UsageSource.LOGS if readings else None,
        readings=readings,
        lower_bound=Mark.GAP in signals,
        sightings=tuple(signal for signal in signals if isinstance(signal, Sighting)),
        findings=tuple(signal for signal in signals if isinstance(signal, Finding)),
    )


def _readings(signals: Sequence[Signal], default_model: str | None) -> tuple[Reading, ...]:
    frames = sorted(
        (signal for signal in signals if isinstance(signal, UsageFrame | ModelFrame)), key=lambda s: s.stamp
    )
    readings = []
    for frame, following in zip(frames, [*frames[1:], None], strict=False):
        if isinstance(frame, UsageFrame):
            provider, model = split_model(default_model or UNKNOWN)
            if isinstance(following, ModelFrame) and following.stamp - frame.stamp < _SAME_REQUEST:
                provider, model = following.provider, following.model
            readings += [
                each._replace(provider=provider or each.provider, model=model)
                if each.model == UNKNOWN
                else each
                for each in frame.readings
            ]
    return tuple(readings)
