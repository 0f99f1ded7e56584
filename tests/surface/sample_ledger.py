"""Saves a ledger with a little of everything, for later versions to open.

Run `python -m tests.surface.sample_ledger` once for each new format, and never change an older sample.
"""

import asyncio
import json
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.conftest import FakeClock
from tests.support.facts import reading, session, turn
from tests.support.parlant4.turns import prose
from tests.support.watching import ScriptedParlant3, Watching, result_frame, started, usage_frames
from tests.support.web import Site, runaway
from turnmeter.alerts.checks import Checker
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.migrate import FORMATS
from turnmeter.model.times import DAY
from turnmeter.pipeline.retention import Retention
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings

FOLDER = Path(__file__).with_name("ledgers")
SETTINGS = {
    "rules": [{"name": "cap", "kind": "spend", "per": "session", "limit": "0.10"}],
    "destinations": [{"name": "ops", "type": "slack", "webhook_url": "http://127.0.0.1:9/hook"}],
    "standing_alerts": {"unpriced_usage": False},
}
ROUTES = ("summary", "sessions", "sessions/east/runaway", "tools", "alerts", "silences")
PUSHED = {
    "id": "r1",
    "session": "run",
    "model": "acme:large",
    "usage": {"prompt_tokens": 9, "completion_tokens": 1},
}


def retired_session(now):
    return session("old", turn(now - 100 * DAY, reading(500), id="retired"))


def parlant_in_mid_turn(clock):
    parlant = ScriptedParlant3(clock)
    parlant.open("open")
    parlant.begin("open", "unfinished")
    return parlant


async def fill(ledger, clock):
    site = Site(ledger, clock, **SETTINGS)
    clock.advance(-100 * DAY)
    site.book(retired_session(clock() + 100 * DAY), server="east")
    clock.advance(100 * DAY)
    await Retention(Store(ledger, Settings(), clock)).expire()
    rig = await Watching(ledger, clock, parlant_in_mid_turn(clock)).start()
    for frame in (
        started("open"),
        *usage_frames("unfinished", 700),
        result_frame("unfinished", "docs", prose(1200)),
    ):
        rig.hear(frame)
    await rig.step()
    clock.advance(700)
    site.book(
        runaway("runaway", clock()), session("new", turn(clock(), reading(model="acme:new"))), server="east"
    )
    site.client.post("/api/v1/usage", json=PUSHED).raise_for_status()
    site.client.post("/api/v1/silences", json={"subject": "agent:other", "duration": "1h"}).raise_for_status()
    Checker(ledger, site.settings, clock).check()
    return {"time": clock(), "routes": {route: site.get(f"/api/v1/{route}") for route in ROUTES}}


def main():
    os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] = "http://127.0.0.1:9"  # So that spans are owed. None is sent.
    with tempfile.TemporaryDirectory() as folder:
        with closing(Ledger.open(f"{folder}/sample.db", "USD")) as ledger:
            expected = asyncio.run(fill(ledger, FakeClock()))
        with closing(sqlite3.connect(f"{folder}/sample.db")) as connection:
            dump = list(connection.iterdump())
    with (FOLDER / f"{FORMATS[-1]}.sql").open("x") as file:
        file.writelines(f"{line}\n" for line in dump)
    (FOLDER / f"{FORMATS[-1]}.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
