"""The real service on simulated usage, with a running account of it in the terminal."""

import asyncio
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

from turnmeter.alerts.silencing import add_silence
from turnmeter.ledger import servers, sessions
from turnmeter.ledger.database import Ledger
from turnmeter.model.money import money_text
from turnmeter.model.times import DAY
from turnmeter.model.wording import percent
from turnmeter.service.listening import open_socket, url_of
from turnmeter.service.wiring import running
from turnmeter.settings import validate
from turnmeter.sources.demo import DEMO, Traffic

_RULES = [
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
_LIVE_SESSIONS = 20  # While more than these wait to be derived, the cost of replays would be too low.


async def run_demo(listen: str | None, say: Callable[[str], None], stop: asyncio.Event) -> None:
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        del os.environ[name]  # Simulated spend must not reach a real back end.
    async with AsyncExitStack() as parts:
        folder = parts.enter_context(tempfile.TemporaryDirectory(prefix="turnmeter-demo-"))
        given = {"database": f"sqlite:///{folder}/demo.db", "rules": _RULES}
        settings = validate(given | ({"listen": listen} if listen else {}), {"listen": "--listen"})
        listener = parts.enter_context(open_socket(settings.listen))
        settings = settings.model_copy(update={"public_url": url_of(listener)})
        say("Turnmeter demo: the real service on SIMULATED usage. All of its data is made up.")
        say(f"Open {settings.public_url} for the pages, or /metrics for Prometheus. Ctrl-C stops it.\n")
        store = await parts.enter_async_context(running(settings, listener, demo=True))
        traffic = Traffic(store)
        await asyncio.to_thread(traffic.store_history)
        subject, note = f"tool:{DEMO.name}/local:export_catalog", "A fix is on its way"
        add_silence(
            store.ledger, "tools", subject, duration=DAY, comment=note, now=time.time(), settings=settings
        )
        parts.callback(asyncio.create_task(traffic.go_on()).cancel)
        pause, stopped = 3.0, asyncio.create_task(stop.wait())
        while not (await asyncio.wait([stopped], timeout=pause))[0]:
            say(await asyncio.to_thread(_spend_so_far, store.ledger))
            pause = min(pause * 1.5, 30)


def _spend_so_far(ledger: Ledger) -> str:
    with ledger.read() as tx:
        server = servers.all_servers(tx).get(DEMO.name)
        is_behind = len(sessions.changed(tx)) > _LIVE_SESSIONS
    if server is None or is_behind or server.totals.cached_ratio is None:
        return "Working out the causes of the simulated history."
    totals = server.totals
    return (
        f"Simulated spend: {money_text(totals.known_cost, 'USD')} on {totals.turns:,} turns of "
        f"{server.sessions:,} sessions, with {percent(totals.cached_ratio or 0)} of input cached. "
        f"{money_text(totals.replay_cost, 'USD')} went on re-reading tool results."
    )
