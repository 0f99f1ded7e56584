"""Short ways to write the updates that a source would hand to the Bookkeeper."""

import itertools
from decimal import Decimal

from turnmeter.config.settings import Settings
from turnmeter.model.tools import Channel, Lifespan, Sighting
from turnmeter.model.turns import SessionUpdate, TurnUpdate, UsageSource
from turnmeter.model.usage import Money, Reading, Usage

PRICES = {
    "acme:large": {"input": 2, "cache_read": "0.2", "cache_write": "2.5", "cache_write_1h": 4, "output": 10}
}
_ids = itertools.count(1)


def settings(**more):
    return Settings.model_validate({"prices": PRICES, **more})


def reading(input=1000, output=0, *, cached=0, requests=1, model="acme:large", cost=None):
    provider, _, name = model.rpartition(":")
    usage = Usage(requests, input, cached, output_tokens=output)
    return Reading(provider, name, usage, None if cost is None else Money(Decimal(cost), "USD"))


def result(tool, tokens, time, lifespan=Lifespan.SESSION, channel=Channel.EVENT, **more):
    return Sighting(channel, tool, time, lifespan=lifespan, tokens=tokens, **more)


def turn(time, *readings, id=None, **more):
    """A finished Parlant 4 turn. With no readings, it has no usage."""
    fields = {
        "start": time - 1,
        "end": time,
        "source": UsageSource.RECORD if readings else None,
        "readings": readings,
        "conversational": True,
        "ended": True,
        "close": True,
    }
    return TurnUpdate(id or f"{next(_ids):032x}", **fields | more)


def session(id, *turns, agent="support", **more):
    return SessionUpdate(id, turns, agent=agent, **more)
