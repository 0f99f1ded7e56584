"""Short ways to write the updates that a source would hand to the Store."""

import asyncio
import itertools
from dataclasses import replace
from decimal import Decimal

from turnmeter.config.settings import PUSH_SERVER
from turnmeter.ledger import exports, properties, servers
from turnmeter.model.turns import Lifespan
from turnmeter.model.usage import ModelUsage, Money, Usage
from turnmeter.pipeline.retention import Retention, remember
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent
from turnmeter.sources.parlant.turns import PARLANT, ParlantSession, ParlantTurn, UsageSource
from turnmeter.sources.push.source import PUSH

PRICES = {
    "acme:large": {"input": 2, "cache_read": "0.2", "cache_write": "2.5", "cache_write_1h": 4, "output": 10}
}
_ids = itertools.count(1)


def settings(**more):
    return Settings.model_validate({"prices": PRICES, **more})


def profile_of(server):
    return PUSH if server == PUSH_SERVER else PARLANT


class Keeper(Store):
    """Derives at once, as if the background job had just run."""

    def __init__(self, ledger, settings, clock, spans=None):
        super().__init__(ledger, settings, clock)
        if spans is not None:
            with ledger.write("test") as tx:
                properties.put(tx, exports.SPANS_WANTED, "yes" if spans else "no")

    def save(self, *arguments):
        receipts = super().save(*arguments)
        self.catch_up()
        return receipts

    def book(self, server, updates):
        """Takes `push` for a tool loop and any other server for Parlant."""
        if server == PUSH_SERVER:
            updates = [
                replace(each, time=each.time or (each.turns and each.turns[-1].end) or None)
                for each in updates
            ]
        return self.save(server, profile_of(server), updates)


def reading(input=1000, output=0, *, cached=0, requests=1, model="acme:large", cost=None):
    provider, _, name = model.rpartition(":")
    usage = Usage(requests, input, cached, output_tokens=output)
    return ModelUsage(provider, name, usage, None if cost is None else Money(Decimal(cost), "USD"))


def result(tool, tokens, time, lifespan=Lifespan.SESSION, channel=Channel.EVENT, **more):
    return ToolEvent(channel, tool, time, lifespan=lifespan, tokens=tokens, **more)


def turn(time, *readings, id=None, **more):
    """A finished Parlant 4 turn. With no readings, it has no usage."""
    fields = {
        "start": time - 1,
        "end": time,
        "source": UsageSource.RECORD if readings else None,
        "usages": readings,
        "conversational": True,
        "ended": True,
        "close": True,
    }
    return ParlantTurn(id or f"{next(_ids):032x}", **fields | more)


def session(id, *turns, agent="support", **more):
    return ParlantSession(id, turns, agent=agent, **more)


def add_strays(store, findings, server="main"):
    with store.ledger.write("test") as tx:
        servers.register(tx, server, PARLANT, store.clock())
        store.derivation(tx, server).add_strays(findings)


def expire(ledger, clock, older_than):
    """Runs retention."""
    remember(ledger, older_than, 0, clock())
    asyncio.run(Retention(Store(ledger, settings(), clock)).expire())
