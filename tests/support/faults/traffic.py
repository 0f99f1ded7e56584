"""Conversations and pushed usage that go on whatever fails, and the truth about them."""

import itertools
import random
from collections import Counter, deque
from decimal import Decimal

import httpx

from tests.support.parlant4.simulation import Agent
from tests.support.parlant4.turns import Tool, Turn, warm_up
from turnmeter.model.money import to_billionths

PRICES = {"acme:large": {"input": 2, "cache_read": 0.2, "output": 10}}
LOG_ONLY = ("demoted_result", "oversized_variable")  # These findings leave no event.

_POD_SKEWS = (0, 0, 0, 0, 0, 0, -0.9, -8, -300, 300)  # The smallest is like a write that commits late.
_AGENTS = Agent("support", "Support", "openai:gpt-4.1"), Agent("reports", "Reports")
_TOOLS = (
    Tool("lookup_order", 90, charge="0.001"),
    Tool("fetch_report", 1500, "session"),
    Tool("find_products", 1300),
    Tool("export_catalog", 9000),
    Tool("charge_card", fault="error"),
    Tool("ask_carrier", fault="timeout"),
)


def _conversation(simulation):
    """Stops between any two steps of a turn, so that a fault can fall there."""
    chance = simulation.random
    session = simulation.open_session(chance.choice(_AGENTS))
    warm_up(simulation, session)
    for _ in range(chance.randint(1, 4)):
        yield (turn := Turn(simulation, session).begin())
        for tool in chance.choices(_TOOLS, k=chance.randint(0, 2)):
            yield turn.call(tool)
        if chance.random() < 0.1:
            yield turn.load_variable("profile", 1200)
        yield turn.cancel() if chance.random() < 0.1 else turn.reply()
        yield turn.save()


class Conversations:
    """A session that has ended never changes again, so only a repair makes up for a missed change."""

    def __init__(self, parlant):
        self._parlant, self._going = parlant, []

    def step(self):
        self._going += [_conversation(self._parlant.simulation) for _ in range(4 - len(self._going))]
        self._going = [each for each in self._going if self._parlant.do(self._on_some_pod, each)]

    def _on_some_pod(self, conversation):
        simulation = self._parlant.simulation
        with simulation.stamping(simulation.random.choice(_POD_SKEWS)):
            return next(conversation, None)

    def finish(self):
        self._parlant.do(list, itertools.chain(*self._going))
        self._going = []


def session_costs(parlant):
    return {
        session.id: sum(Decimal(record["costs"]["total"]) for record in session.usage.values())
        for session in parlant.simulation.sessions.values()
    }


class Pushes:
    """Sends each record, to any replica, until one has acknowledged it."""

    def __init__(self, replicas, seed):
        self.bill = Counter()
        self.costs = Counter()  # By session.
        self.acknowledged = Counter()  # By replica.
        self._replicas, self._chance = replicas, random.Random(seed)
        self._waiting = deque()

    def step(self):
        fresh, cached, output = (self._chance.randint(1, 3000) for _ in range(3))
        number, cost = self.bill["turns"], (2 * fresh + Decimal("0.2") * cached + 10 * output) / 10**6
        usage = {"prompt_tokens": fresh + cached, "cached_tokens": cached, "completion_tokens": output}
        record = {"id": f"request-{number}", "session": f"run-{number // 4}", "usage": usage}
        self._waiting.append(record | {"provider": "acme", "model": "large"})
        self.bill.update(turns=1, requests=1, cost=to_billionths(cost), output_tokens=output)
        self.bill.update(input_tokens=fresh + cached, cache_read_tokens=cached)
        self.costs[record["session"]] += cost
        self.flush()

    def flush(self):
        """Whether nothing is left."""
        replica = self._chance.choice(self._replicas)
        try:
            reply = replica.http.post("/api/v1/usage", json=list(self._waiting), timeout=2)
        except httpx.TransportError:
            return False
        if reply.status_code != 503:
            assert reply.status_code == 200 and not reply.json()["rejected"], reply.text
            self.acknowledged[replica] += len(self._waiting)
            self._waiting.clear()
        return not self._waiting
