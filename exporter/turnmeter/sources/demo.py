"""The demo's made-up usage: one agent keeps a report in its history, one hits the cap, and one was fixed."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

from turnmeter.config.settings import CoreSettings
from turnmeter.ledger.servers import ServerRow
from turnmeter.model.times import DAY, HOUR
from turnmeter.model.turns import Lifespan, Outcome
from turnmeter.model.usage import ModelUsage, Usage
from turnmeter.pipeline.store import Store
from turnmeter.sources.base import ServerStatus, Source
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent
from turnmeter.sources.parlant.turns import PARLANT, ParlantSession, ParlantTurn, UsageSource, split_model

DEMO = PARLANT._replace(name="demo")


class DemoSource(Source):
    profile = DEMO

    def servers(self, settings: CoreSettings) -> list[str]:
        return []

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return replace(super().status(row, settings, now), title="Simulated agents")


class _Agent(NamedTuple):
    id: str
    name: str
    model: str
    instructions: int  # Tokens of every prompt before the history.
    script: list[ToolEvent | None]  # The tool that each turn calls.


_LOOKUP = ToolEvent(Channel.EVENT, "local:lookup_order", 0, lifespan=Lifespan.AUTO, tokens=90)
_REPORT = ToolEvent(Channel.EVENT, "local:fetch_report", 0, lifespan=Lifespan.SESSION, tokens=3400)
_ORDERS = ToolEvent(Channel.EVENT, "local:order_history", 0, lifespan=Lifespan.SESSION, tokens=2600)
_SEARCH = ToolEvent(Channel.RESULT, "local:search_help", 0, lifespan=Lifespan.RESPONSE, tokens=1400)
_PRODUCTS = ToolEvent(Channel.RESULT, "local:find_products", 0, lifespan=Lifespan.AUTO, tokens=1300)
_EXPORT = ToolEvent(Channel.EVENT, "local:export_catalog", 0, Outcome.PAYLOAD_CAP, limit=16)
_REPORTING = [None, _LOOKUP, _REPORT, None, _REPORT, _REPORT, None, _LOOKUP, _REPORT, None, None, _LOOKUP]
_GPT, _CLAUDE = "openai:gpt-4.1", "anthropic:claude-sonnet-4-5"
_HELPER = "openai:gpt-4.1-mini"  # It matches guidelines, with one request a turn.
_AGENTS = [
    _Agent("support", "Support", _GPT, 1800, [None, _LOOKUP, None, _SEARCH, None, _LOOKUP, None]),
    _Agent("reports", "Account reports", _CLAUDE, 1500, _REPORTING * 2),
    _Agent("catalog", "Catalog search", _GPT, 2200, [None, _EXPORT, _PRODUCTS, None, _PRODUCTS]),
    _Agent("orders", "Order status", _CLAUDE, 1200, [_ORDERS, None, None, _LOOKUP, None, None]),
]
_CUSTOMERS = range(1, 25)  # The first are the busiest, and the last four are on trial.
_HISTORY_DAYS, _FIXED_DAYS = 60, 12
_COMPACT_ABOVE, _SUMMARY = 24_000, 400


class Traffic:
    def __init__(self, store: Store) -> None:
        self._store, self._random, self._now = store, Random(0), store.clock()

    def store_history(self) -> None:
        """Two months of growing traffic, ending long enough ago to raise no alert."""
        start, updates = self._now, []
        self._now -= _HISTORY_DAYS * DAY
        while (age := start - self._now) > 1.25 * HOUR:
            for update in self._any_conversation(is_fixed=age < _FIXED_DAYS * DAY):
                updates.append(update)
                self._now += self._random.uniform(20, 90)
            pause = (0.5 if 7 <= self._now % DAY / HOUR < 19 else 2) * (1 + 2 * age / DAY / _HISTORY_DAYS)
            self._now += self._random.expovariate(1 / HOUR) * pause
        self._store.save(DEMO.name, DEMO, updates)

    async def go_on(self) -> None:
        """For ever. The first conversations go wrong at once, and later ones come at a calmer pace."""
        going = [self._conversation(agent, len(agent.script), is_fixed=True) for agent in _AGENTS]
        for beat in itertools.count():
            await asyncio.sleep(0.4 if beat < 24 else 3)
            self._now = self._store.clock()
            played = {conversation: update for conversation in going if (update := next(conversation, None))}
            await asyncio.to_thread(self._store.save, DEMO.name, DEMO, list(played.values()))
            going = [*played, *([self._any_conversation(is_fixed=True)] if len(played) < 3 else [])]

    def _any_conversation(self, *, is_fixed: bool) -> Iterator[ParlantSession]:
        (agent,) = self._random.choices(_AGENTS, [5, 2, 2, 3])
        return self._conversation(agent, self._random.randint(3, 8), is_fixed=is_fixed)

    def _conversation(self, agent: _Agent, turns: int, *, is_fixed: bool) -> Iterator[ParlantSession]:
        """Plays one turn each time that it is advanced."""
        random, history, cached = self._random, 0, defaultdict[str, int](int)
        (customer,) = random.choices(_CUSTOMERS, [1 / rank for rank in _CUSTOMERS])
        session = ParlantSession(
            random.randbytes(5).hex(),
            agent=agent.name,
            agent_id=agent.id,
            customer=f"customer-{customer}",
            release="1.5" if is_fixed else "1.4",
            labels=("trial",) if customer in _CUSTOMERS[-4:] else (),
        )

        def request(model: str, output: int, passing: int = 0) -> None:
            """`passing` is the size of a result that lasts for this response only, and is never cached."""
            lasting = agent.instructions + history
            read, cached[model] = min(cached[model], lasting), lasting
            usage = Usage(
                requests=1,
                input_tokens=lasting + passing,
                cache_read_tokens=read,
                cache_write_tokens=lasting - read if model == _CLAUDE else 0,
                output_tokens=output,
            )
            used[model] = used[model].plus(usage)

        for tool in agent.script[:turns]:
            tool = tool._replace(tokens=240) if tool and tool is _ORDERS and is_fixed else tool
            used = defaultdict[str, Usage](Usage)
            message, reply, result = random.randint(15, 45), random.randint(50, 120), tool and tool.tokens
            history += message
            request(_HELPER, 40)
            if tool:
                request(agent.model, 45)
            kept = (result or 0) if tool and tool.channel is Channel.EVENT else 0
            history += kept
            request(agent.model, reply, passing=(result or 0) - kept)
            history += reply
            if compacted := history > _COMPACT_ABOVE:
                request(agent.model, _SUMMARY)
                history, cached = _SUMMARY, defaultdict(lambda: agent.instructions)
            turn = ParlantTurn(
                random.randbytes(16).hex(),
                start=self._now,
                end=self._now,
                source=UsageSource.RECORD,
                usages=tuple(ModelUsage(*split_model(model), usage) for model, usage in used.items()),
                tool_events=(tool._replace(time=self._now),) if tool else (),
                message_tokens=message + reply,
                conversational=True,
                ended=True,
                compacted=compacted,
                close=True,
            )
            yield replace(session, turns=(turn,))
