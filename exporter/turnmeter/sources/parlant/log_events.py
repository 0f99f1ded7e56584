"""What log frames say of a trace, with their content gone, and how that adds up to news of a turn."""

from collections.abc import Sequence
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from turnmeter.model.findings import Finding
from turnmeter.model.usage import UNKNOWN, Extras, ModelUsage, Money, Usage
from turnmeter.sources.parlant.records import UsageSource, split_model
from turnmeter.sources.parlant.tool_events import ToolEvent
from turnmeter.sources.parlant.turns import ParlantTurn

_SAME_REQUEST = 0.5  # Seconds. A model frame follows its usage frame with no request in between.


class TurnStarted(NamedTuple):
    """A turn has begun in this session. The frame's own trace id may be no turn's."""

    session: str


class UsageFrame(NamedTuple):
    stamp: float  # Seconds since the trace began.
    usages: tuple[ModelUsage, ...]


class ModelFrame(NamedTuple):
    """The model of the request whose usage came just before."""

    stamp: float
    provider: str
    model: str


class Mark(StrEnum):
    END = "end"  # The engine has finished with the turn.
    GAP = "gap"  # Some of the trace's frames may have been missed.


LogEvent = TurnStarted | UsageFrame | ModelFrame | Mark | ToolEvent | Finding


USAGE_FRAME = "used"
_USAGE_FIELDS = 6
_STORED_AS = {ModelFrame: "named", TurnStarted: "started", ToolEvent: "sighting", Finding: "finding"}


def dump_log_event(signal: LogEvent) -> list[Any]:
    if isinstance(signal, UsageFrame):
        first, *others = map(_dump_usage, signal.usages)
        return [USAGE_FRAME, signal.stamp, *first, *others]
    return [signal.value] if isinstance(signal, Mark) else [_STORED_AS[type(signal)], *signal]


def _dump_usage(used: ModelUsage) -> list[Any]:
    money = used.reported and (str(used.reported.amount), used.reported.currency)
    return [used.provider, used.model, used.usage, money, used.service_tier, used.extras]


def _load_usage(
    provider: str, model: str, usage: Any, money: Any, tier: str = "", extras: Any = None
) -> ModelUsage:
    return ModelUsage(
        provider=provider,
        model=model,
        usage=Usage(*usage),
        reported=money and Money(Decimal(money[0]), money[1]),
        service_tier=tier,
        extras=msgspec.convert(extras or (), Extras),
    )


def load_log_event(stored: list[Any]) -> LogEvent:
    match stored:
        case ["used", stamp, *values]:
            first, others = values[:_USAGE_FIELDS], values[_USAGE_FIELDS:]
            return UsageFrame(stamp, tuple(_load_usage(*each) for each in (first, *others)))
        case ["named", *values]:
            return ModelFrame(*values)
        case ["started", session]:
            return TurnStarted(session)
        case ["sighting", *values]:
            return msgspec.convert(values, ToolEvent)
        case ["finding", *values]:
            return Finding(*values)
    return Mark(stored[0])


def fold(
    trace: str, signals: Sequence[LogEvent], default_model: str | None, *, with_usage: bool
) -> ParlantTurn:
    """Each request's usage stays apart, so that it is priced at its own tier."""
    usages = _usages(signals, default_model) if with_usage else ()
    return ParlantTurn(
        trace,
        source=UsageSource.LOGS if usages else None,
        usages=usages,
        lower_bound=Mark.GAP in signals,
        tool_events=tuple(signal for signal in signals if isinstance(signal, ToolEvent)),
        findings=tuple(signal for signal in signals if isinstance(signal, Finding)),
    )


def _usages(signals: Sequence[LogEvent], default_model: str | None) -> tuple[ModelUsage, ...]:
    frames = sorted(
        (signal for signal in signals if isinstance(signal, UsageFrame | ModelFrame)), key=lambda s: s.stamp
    )
    usages = []
    for frame, following in zip(frames, [*frames[1:], None], strict=False):
        if isinstance(frame, UsageFrame):
            provider, model = split_model(default_model or UNKNOWN)
            if isinstance(following, ModelFrame) and following.stamp - frame.stamp < _SAME_REQUEST:
                provider, model = following.provider, following.model
            usages += [
                replace(each, provider=provider or each.provider, model=model)
                if each.model == UNKNOWN
                else each
                for each in frame.usages
            ]
    return tuple(usages)
