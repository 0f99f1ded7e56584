"""Puts a turn's tool calls together from what each of Parlant's channels tells of them.

The channels share no id, so their events pair up by tool and outcome, and then by size. The result does not
depend on the order in which they came.
"""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import reduce
from typing import Any, NamedTuple

from turnmeter.config.settings import Thresholds
from turnmeter.errors import BadRecord
from turnmeter.model.turns import Lifespan, Outcome, ToolCall, ToolCharges, bare_name
from turnmeter.sources import fields


class Channel(StrEnum):
    """The ways to hear of a tool call. One call shows at most once on each."""

    EVENT = "event"  # The session's events.
    RESULT = "result"  # A log frame with the result or the failure.
    WARNING = "warning"  # Parlant's size warning.
    DEMOTION = "demotion"  # Parlant's notice that an `auto` result was not kept.


class ToolEvent(NamedTuple):
    """One channel's account of one tool call. Its fields are those of a `ToolCall`."""

    channel: Channel
    tool: str  # `service:name`, or the bare name where the channel gives no more.
    time: float
    outcome: Outcome = Outcome.OK
    lifespan: Lifespan | None = None
    tokens: int | None = None
    payload_bytes: int | None = None
    limit: int | None = None
    charges: ToolCharges = ()


_Call = dict[Channel, ToolEvent]
_PAIRING_ORDER = (Channel.RESULT, Channel.WARNING, Channel.EVENT, Channel.DEMOTION)


def read_calls(tool_events: Iterable[ToolEvent], thresholds: Thresholds) -> tuple[ToolCall, ...]:
    groups: dict[tuple[str, bool], list[ToolEvent]] = defaultdict(list)
    for tool_event in tool_events:
        groups[bare_name(tool_event.tool), tool_event.outcome is Outcome.OK].append(tool_event)
    calls = (_merge(seen, thresholds) for group in groups.values() for seen in _pair(group))
    return tuple(sorted(calls, key=lambda call: call.time))


def _pair(group: list[ToolEvent]) -> list[_Call]:
    if len(group) == 1:
        return [{group[0].channel: group[0]}]
    calls: list[_Call] = []
    for channel in _PAIRING_ORDER:
        free = _alike(calls)
        of_channel = (tool_event for tool_event in group if tool_event.channel is channel)
        for tool_event in sorted(of_channel, key=_rank):
            nearby = [(alike, index) for alike in free for index in _neighbours(tool_event, alike)]
            if nearby:
                alike, index = min(nearby, key=lambda place: _distance(tool_event, place[0][place[1]]))
                alike.pop(index)[channel] = tool_event
            else:
                calls.append({channel: tool_event})
    return calls


def _rank(tool_event: ToolEvent) -> tuple[str, int, str, str]:
    return tool_event.outcome, -(tool_event.tokens or 0), tool_event.tool, tool_event.lifespan or ""


def _alike(calls: list[_Call]) -> list[list[_Call]]:
    """Calls that differ only in size, smallest first, so that a turn of very many is not searched through."""
    kinds = defaultdict(list)
    for call in sorted(calls, key=_size):
        first = _first(call)
        kinds[first.tool, first.outcome, first.lifespan, Channel.EVENT in call].append(call)
    return list(kinds.values())


def _neighbours(tool_event: ToolEvent, alike: list[_Call]) -> range:
    """Where the calls nearest in size are. A tool event that has no size is of one of the largest."""
    if not alike or not _fits(tool_event, alike[0]):
        return range(0)
    at = len(alike) if tool_event.tokens is None else bisect_left(alike, tool_event.tokens, key=_size)
    return range(max(at - 1, 0), min(at + 1, len(alike)))


def _first(call: _Call) -> ToolEvent:
    return next(iter(call.values()))


def _size(call: _Call) -> int:
    return _first(call).tokens or 0


def _fits(tool_event: ToolEvent, call: _Call) -> bool:
    other = _first(call)
    if tool_event.tool != other.tool and ":" in tool_event.tool and ":" in other.tool:
        return False
    if tool_event.channel is Channel.DEMOTION and Channel.EVENT in call:
        return False  # A demoted result is never stored.
    return tool_event.lifespan is None or other.lifespan in (None, tool_event.lifespan)


def _distance(tool_event: ToolEvent, call: _Call) -> tuple[bool, int]:
    # Failures of different kinds can pair as a last resort: an event read without admin rights has no reason.
    apart = -_size(call) if tool_event.tokens is None else abs(tool_event.tokens - _size(call))
    return tool_event.outcome is not _first(call).outcome, apart


def _merge(seen: _Call, thresholds: Thresholds) -> ToolCall:
    # Parlant's own count is the best, and the log's result is whole where an event may be redacted.
    best, *others = sorted(seen.values(), key=lambda tool_event: tool_event.channel is not Channel.WARNING)
    whole = reduce(_filled, others, best)
    tokens, lifespan = whole.tokens, whole.lifespan
    small = tokens is not None and tokens <= thresholds.auto_result_tokens and Channel.DEMOTION not in seen
    stays = Channel.EVENT in seen or lifespan is Lifespan.SESSION or (lifespan is Lifespan.AUTO and small)
    return ToolCall(
        tool=whole.tool,
        time=seen.get(Channel.EVENT, best).time,
        outcome=whole.outcome,
        lifespan=lifespan,
        tokens=tokens,
        payload_bytes=whole.payload_bytes or None,
        limit=whole.limit or None,
        kept=whole.outcome is Outcome.OK and stays and lifespan is not Lifespan.RESPONSE,
        charges=whole.charges,
    )


def _filled(better: ToolEvent, other: ToolEvent) -> ToolEvent:
    """The better one, with what only the other knows."""
    return better._replace(
        tool=max(better.tool, other.tool, key=len),
        outcome=other.outcome if better.outcome is Outcome.ERROR else better.outcome,
        lifespan=better.lifespan or other.lifespan,
        tokens=other.tokens if better.tokens is None else better.tokens,
        payload_bytes=better.payload_bytes or other.payload_bytes,
        limit=better.limit or other.limit,
        charges=better.charges or other.charges,
    )


# --- Measuring a result or a failure


# Anchored at the end, since the arguments come before the reason and may say anything.
_CAP = re.compile(r"""Response exceeds (\d{1,9}) ?KB limit(?:\\n|[\s.'"\]]){0,8}\Z""")
_TIMEOUT = re.compile(r"Tool call timed out after (\d{1,9})")
_MOST_CATEGORIES = 100
_LIFESPANS = {lifespan.value: lifespan for lifespan in Lifespan}


class Ruler(NamedTuple):
    """Measures a result's data as the model receives it."""

    count: Callable[[str], int]
    escaped: bool = True  # Before Parlant 4, data goes as JSON in which all but ASCII is escaped.

    def tokens(self, data: object) -> int:
        as_it_is = isinstance(data, str) and not self.escaped
        return self.count(str(data) if as_it_is else json.dumps(data, ensure_ascii=self.escaped))


def read_result(
    channel: Channel, tool: str, time: float, result: dict[str, Any], default: Lifespan, ruler: Ruler
) -> ToolEvent:
    """A call that worked. `default` is the lifespan of a result that names none."""
    control, data = result.get("control"), result.get("data")
    named = control.get("lifespan") if isinstance(control, dict) else None
    lifespan = _LIFESPANS.get(named, default) if isinstance(named, str) else default
    tool_event = ToolEvent(channel, tool, time, lifespan=lifespan, charges=_charges(result.get("costs")))
    if data == {"redacted": True}:
        return tool_event
    rest = json.dumps({key: value for key, value in result.items() if key != "data"})
    return tool_event._replace(tokens=ruler.tokens(data), payload_bytes=len(json.dumps(data)) + len(rest))


def _charges(costs: object) -> ToolCharges:
    declared = fields.mapping(costs, "costs")
    if len(declared) > _MOST_CATEGORIES:
        raise BadRecord(f"a result declares more than {_MOST_CATEGORIES} charges")
    amounts = {
        fields.name(key, "a tool charge"): fields.amount(value, "costs") for key, value in declared.items()
    }
    return tuple((category, str(amount)) for category, amount in amounts.items() if amount)


def read_failure(channel: Channel, tool: str, time: float, reason: str) -> ToolEvent:
    """A call that failed. Only the kind of failure and its limit are kept of `reason`."""
    if cap := _CAP.search(reason[-80:]):
        return ToolEvent(channel, tool, time, Outcome.PAYLOAD_CAP, limit=int(cap[1]))
    if timeout := _TIMEOUT.match(reason):
        return ToolEvent(channel, tool, time, Outcome.TIMEOUT, limit=int(timeout[1]))
    return ToolEvent(channel, tool, time, Outcome.ERROR)
