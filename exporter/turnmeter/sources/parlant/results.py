"""Measures a tool's result or failure, as both the events and the log stream show them."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from turnmeter.errors import BadRecord
from turnmeter.model.tools import Lifespan, Outcome, ToolCharges
from turnmeter.sources import fields
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent

CountTokens = Callable[[str], int]

# Anchored at the end, since the arguments come before the reason and may say anything.
_CAP = re.compile(r"""Response exceeds (\d{1,9}) ?KB limit(?:\\n|[\s.'"\]]){0,8}\Z""")
_TIMEOUT = re.compile(r"Tool call timed out after (\d{1,9})")
_MOST_CATEGORIES = 100
_LIFESPANS = {lifespan.value: lifespan for lifespan in Lifespan}


class Ruler(NamedTuple):
    """Measures a result's data as the model receives it."""

    count: CountTokens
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
