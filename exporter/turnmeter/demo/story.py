"""What happens in the demo: one agent keeps a report in its history, one hits the cap, and one was fixed."""

import asyncio
import itertools
from collections.abc import Iterator

from turnmeter.clock import DAY, HOUR
from turnmeter.demo.simulation import Agent, Session, Simulation
from turnmeter.demo.turns import Tool, Turn, play, warm_up

SUPPORT = Agent("support", "Support", "openai:gpt-4.1", instructions=1800)
REPORTS = Agent("reports", "Account reports", instructions=1500)
CATALOG = Agent("catalog", "Catalog search", "openai:gpt-4.1", instructions=2200)

ORDERS = Agent("orders", "Order status", instructions=1200)
_CUSTOMERS = [f"customer-{number}" for number in range(1, 25)]
_HISTORY_DAYS, _FIXED_DAYS = 60, 12

_LOOKUP = Tool("lookup_order", 90)
_SEARCH = Tool("search_help", 1400, "response")
_REPORT = Tool("fetch_report", 3400, "session")
_PRODUCTS = Tool("find_products", 1300, charge="0.001")
_EXPORT = Tool("export_catalog", 9000)
_ORDERS = Tool("order_history", 2600, "session")
_FEWER_ORDERS = Tool("order_history", 240, "session")  # What release 1.5 made of it.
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
    ORDERS: [(_ORDERS,), (), (), (_LOOKUP,), (), ()],
}
_COMPACT_ABOVE = 24_000

RULES = [
    {"name": "session-cap", "kind": "spend", "per": "session", "limit": "0.25", "levels": [80, 100]},
    {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": "3", "forecast": True},
    {
        "name": "customer-cap",
        "kind": "spend",
        "per": "customer",
        "period": "month",
        "limit": "3",
        "overrides": [
            {"match": {"customer": "customer-1"}, "limit": "10"},
            {"match": {"label": "trial"}, "limit": "1"},
        ],
    },
    {"name": "growth", "kind": "prompt_growth", "tokens_per_turn": 1500, "turns": 3},
    {"name": "tools", "kind": "finding", "findings": ["oversized_result", "payload_cap"]},
]


def _conversation(
    simulation: Simulation, agent: Agent, turns: int, *, is_fixed: bool = True
) -> Iterator[Session]:
    """Plays one turn each time that it is advanced."""
    (customer,) = simulation.random.choices(_CUSTOMERS, [1 / rank for rank in range(1, len(_CUSTOMERS) + 1)])
    session = simulation.open_session(agent, customer, ("trial",) if customer in _CUSTOMERS[-4:] else ())
    session.metadata["release"] = "1.5" if is_fixed else "1.4"
    warm_up(simulation, session)
    for tools in _SCRIPTS[agent][:turns]:
        if session.history > _COMPACT_ABOVE:
            Turn(simulation, session).begin().reply().compact().save()
        else:
            play(
                simulation,
                session,
                *(_FEWER_ORDERS if is_fixed and tool is _ORDERS else tool for tool in tools),
            )
        yield session


def _any_conversation(simulation: Simulation, *, is_fixed: bool = True) -> Iterator[Session]:
    agent = simulation.random.choices([SUPPORT, REPORTS, CATALOG, ORDERS], [5, 2, 2, 3])[0]
    return _conversation(simulation, agent, simulation.random.randint(3, 8), is_fixed=is_fixed)


def play_history(simulation: Simulation) -> None:
    """Two months of growing traffic, ending long enough ago to raise no alert."""
    clock, now = simulation.clock, simulation.clock()
    time = now - _HISTORY_DAYS * DAY
    simulation.clock = lambda: time
    while time < now - 1.25 * HOUR:
        for _ in _any_conversation(simulation, is_fixed=now - time < _FIXED_DAYS * DAY):
            time += simulation.random.uniform(20, 90)
        pause = (0.5 if 7 <= time % DAY / HOUR < 19 else 2) * (1 + 2 * (now - time) / DAY / _HISTORY_DAYS)
        time += simulation.random.expovariate(1 / HOUR) * pause
    simulation.clock = clock


async def play_live(simulation: Simulation) -> None:
    """For ever. The first conversations go wrong at once, and later ones come at a calmer pace."""
    going = [_conversation(simulation, agent, len(script)) for agent, script in _SCRIPTS.items()]
    for beat in itertools.count():
        await asyncio.sleep(0.4 if beat < 24 else 3)
        going = [conversation for conversation in going if next(conversation, None)]
        if len(going) < 3:
            going.append(_any_conversation(simulation))
