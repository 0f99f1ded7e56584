"""Short ways to write the updates that a source would hand to the Bookkeeper."""

import itertools
from decimal import Decimal

from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.config.servers import PUSH_SERVER
from turnmeter.model.tools import Channel, Lifespan, Sighting
from turnmeter.model.turns import SessionUpdate, TurnUpdate
from turnmeter.model.usage import Money, Reading, Usage
from turnmeter.settings import Settings
from turnmeter.sources.parlant.records import PARLANT, UsageSource
from turnmeter.sources.push.source import PUSH
from turnmeter.telemetry.otlp.environment import is_exported

PRICES = {
    "acme:large": {"input": 2, "cache_read": "0.2", "cache_write": "2.5", "cache_write_1h": 4, "output": 10}
}
_ids = itertools.count(1)


def settings(**more):
    return Settings.model_validate({"prices": PRICES, **more})


def profile_of(server):
    """A test may book every kind of usage under either kind of server."""
    return (PUSH if server == PUSH_SERVER else PARLANT)._replace(merges={**PARLANT.merges, **PUSH.merges})


class Keeper(Bookkeeper):
    """Takes `push` for a tool loop and any other server for Parlant. It owes spans if OTLP is set up."""

    def __init__(self, ledger, settings, clock, spans=None):
        super().__init__(ledger, settings, clock, spans=is_exported("traces") if spans is None else spans)

    def book(self, server, *more):
        return super().book(server, *(more if len(more) > 1 else (profile_of(server), *more)))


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
