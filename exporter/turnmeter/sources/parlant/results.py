"""Measures a tool's result or failure, as both the events and the log stream show them."""

import json
import re
from collections.abc import Callable
from typing import Any

from turnmeter.model.tools import Channel, Lifespan, Outcome, Sighting

CountTokens = Callable[[str], int]

# Anchored at the end, since the arguments come before the reason and may say anything.
_CAP = re.compile(r"""Response exceeds (\d{1,9}) ?KB limit(?:\\n|[\s.'"\]]){0,8}\Z""")
_TIMEOUT = re.compile(r"Tool call timed out after (\d{1,9})")
_LIFESPANS = {lifespan.value: lifespan for lifespan in Lifespan}


def read_result(
    channel: Channel, tool: str, time: float, result: dict[str, Any], default: Lifespan, count: CountTokens
) -> Sighting:
    """A call that worked. `default` is the lifespan of a result that names none."""
    control, data = result.get("control"), result.get("data")
    named = control.get("lifespan") if isinstance(control, dict) else None
    lifespan = _LIFESPANS.get(named, default) if isinstance(named, str) else default
    if data == {"redacted": True}:
        return Sighting(channel, tool, time, lifespan=lifespan)
    text = json.dumps(data)
    rest = json.dumps({key: value for key, value in result.items() if key != "data"})
    return Sighting(channel, tool, time, Outcome.OK, lifespan, count(text), len(text) + len(rest))


def read_failure(channel: Channel, tool: str, time: float, reason: str) -> Sighting:
    """A call that failed. Only the kind of failure and its limit are kept of `reason`."""
    if cap := _CAP.search(reason[-80:]):
        return Sighting(channel, tool, time, Outcome.PAYLOAD_CAP, limit=int(cap[1]))
    if timeout := _TIMEOUT.match(reason):
        return Sighting(channel, tool, time, Outcome.TIMEOUT, limit=int(timeout[1]))
    return Sighting(channel, tool, time, Outcome.ERROR)
