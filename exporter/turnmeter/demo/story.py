"""What happens in the demo: three agents, of which one keeps a report in its history and one hits the cap."""

import asyncio
import itertools
from collections.abc import Iterator

from turnmeter.clock import DAY, HOUR
from turnmeter.demo.simulation import Agent, Session, Simulation
from turnmeter.demo.turns import Tool, Turn, play, warm_up

SUPPORT = Agent("support", "Support", "openai:gpt-4.1", instructions=1800)
REPORTS = Agent("reports", "Account reports", instructions=1500)
CATALOG = Agent("catalog", "Catalog search", "openai:gpt-4.1", instructions=2200)

_LOOKUP = Tool("lookup_order", 90)
_SEARCH = Tool("search_help", 1400, "response")
_REPORT = Tool("fetch_report", 3400, "session")
_PRODUCTS = Tool("find_products", 1300, charge="0.001")
_EXPORT = Tool("export_catalog", 9000)
# The tools of each turn of an agent's conversations.
_SCRIPTS: dict[Agent, list[tuple[Tool, ...]]] = {
    SUPPORT: [(), (_LOOKUP,), (), (_SEARCH,), (), (_LOOKUP,), ()],
    REPORTS: [
        (),
        (_LOOKUP,),
        (_REPORT,),
        (),
        (_REPORT,),
        (_REPORT,),
        (),
        (_LOOKUP,),
        (_REPORT,),
        (),
        (),
        (_LOOKUP,),
    ]
    * 2,
    CATALOG: [(), (_EXPORT,), (_PRODUCTS,), (), (_PRODUCTS,)],
}
_COMPACT_ABOVE = 24_000

RULES = [
    {"name": "session-cap", "kind": "spend", "per": "session", "limit": "0.25", "levels": [80, 100]},
    {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": "25"},
    {"name": "growth", "kind": "prompt_growth", "tokens_per_turn": 1500, "turns": 3},
    {"name": "tools", "kind": "finding", "findings": ["oversized_result", "payload_cap"]},
]


def _conversation(simulation: Simulation, agent: Agent, turns: int) -> Iterator[Session]:
    """Plays one turn each time that it is advanced."""
    session = simulation.open_session(agent, f"customer-{simulation.random.randint(1, 60)}")
    warm_up(simulation, session)
    for tools in _SCRIPTS[agent][:turns]:
        if session.history > _COMPACT_ABOVE:
            Turn(simulation, session).begin().reply().compact().save()
        else:
            play(simulation, session, *tools)
        yield session


def _any_conversation(simulation: Simulation) -> Iterator[Session]:
    agent = simulation.random.choices([SUPPORT, REPORTS, CATALOG], [6, 2, 2])[0]
    return _conversation(simulation, agent, simulation.random.randint(3, 8))


def play_history(simulation: Simulation) -> None:
    """A week of working days, ending long enough ago to raise no alert."""
    clock, now = simulation.clock, simulation.clock()
    time = now - 7 * DAY
    simulation.clock = lambda: time
    while time < now - 1.25 * HOUR:
        for _ in _any_conversation(simulation):
            time += simulation.random.uniform(20, 90)
        time += simulation.random.expovariate(1 / HOUR) * (0.15 if 7 <= time % DAY / HOUR < 19 else 0.6)
    simulation.clock = clock


async def play_live(simulation: Simulation) -> None:
    """For ever. The first conversations go wrong at once, and later ones come at a calmer pace."""
    going = [_conversation(simulation, agent, len(script)) for agent, script in _SCRIPTS.items()]
    for beat in itertools.count():
        await asyncio.sleep(0.4 if beat < 24 else 3)
        going = [conversation for conversation in going if next(conversation, None)]
        if len(going) < 3:
            going.append(_any_conversation(simulation))
