"""Saves the ledger that a released build leaves behind after serving real traffic.

`python -m tests.surface.served_ledger CHECKOUT 0001` runs the build in that checkout. Never change a sample.
"""

import json
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support.parlant4.simulation import Agent
from tests.support.parlant4.turns import Tool
from tests.support.programs import eventually
from tests.support.push import lines
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter, run
from tests.support.simulated import Simulated

FOLDER = Path(__file__).with_name("ledgers")
SUPPORT = Agent("a1", "Support")
SETTINGS = {
    "timezone": "Asia/Kathmandu",
    "prices": {"acme:large": {"input": 2, "output": 10}},
    "rules": [
        {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": "0.01"},
        {"name": "hourly", "kind": "spend", "per": "agent", "window": "1h", "limit": "0.01"},
        {
            "name": "vip",
            "kind": "spend",
            "per": "all",
            "period": "month",
            "limit": 1,
            "match": {"label": "vip"},
        },
        {"name": "ever", "kind": "spend", "per": "customer", "limit": 5, "levels": [100, 150]},
        {"name": "cap", "kind": "spend", "per": "session", "limit": "0.01"},
        {"name": "growth", "kind": "prompt_growth", "tokens_per_turn": 500, "turns": 3},
        {"name": "tools", "kind": "finding"},
    ],
}
ROUTES = ("summary", "sessions", "sessions/push/mixed", "sessions/push/new", "tools", "alerts", "silences")


def record(id, session, tokens, **more):
    return {"id": id, "session": session, "model": "acme:large", "usage": {"prompt_tokens": tokens}} | more


def ada(id, session, tokens, **more):
    return record(id, session, tokens, agent="coder", customer="ada", labels=["eu", "vip"], **more)


def unpriced_loop():
    kept = {"tool_results": [{"tool": "dump", "tokens": 50_000}]}
    return [
        record(
            f"n{n}", "new", 52_000 if n else 2000, model="acme:new", agent="fresh", **(kept if n == 1 else {})
        )
        for n in range(4)
    ]


def destinations(slack, hook):
    return [
        {"name": "ops", "type": "slack", "webhook_url": slack.url, "group_wait": 0, "group_interval": 0},
        {"name": "hook", "type": "webhook", "url": hook.url},
    ]


def counters(text):
    """Of usage. The others count the service's own work."""
    names = ("tokens", "requests", "cost", "unpriced", "turn", "findings", "tool", "replay")
    return {
        f"{sample.name} {sorted(sample.labels.items())}": sample.value
        for family in text_string_to_metric_families(text)
        if family.name.removeprefix("turnmeter_").startswith(names)
        for sample in family.samples
    }


def serve(checkout, folder, database):
    """Returns what the service said of the ledger just before it stopped."""
    # Nothing listens at this endpoint, so every span is still owed.
    env = {"PYTHONPATH": f"{checkout}/exporter", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://127.0.0.1:9"}
    long_ago = time.time() - 100 * 86400
    old = [ada("o1", "gone", 1_000_000, time=long_ago), ada("o2", "mixed", 1_000_000, time=long_ago)]
    pushed = [ada("p1", "mixed", 1_000_000), record("q1", "hushed", 9000, agent="quiet"), *unpriced_loop()]
    (folder / "old.jsonl").write_text(lines(*old))
    with Simulated() as parlant, Receiver() as slack, Receiver() as hook:
        config = SETTINGS | {
            "database": database,
            "servers": [{"url": parlant.url}],
            "destinations": destinations(slack, hook),
        }
        service = Turnmeter(folder, config=config, env=env)
        run("import", "old.jsonl", "-c", "turnmeter.yaml", cwd=folder, env=env).check_returncode()
        with service:
            service.wait_for_logs()
            service.http.post("/api/v1/silences", json={"subject": "agent:quiet", "duration": "1d"})
            assert service.http.post("/api/v1/usage", json=pushed).json()["accepted"] == len(pushed)
            session = parlant.open_session(SUPPORT)
            for tools in ((), (Tool("report", tokens=3400, lifespan="session"),), (), ()):
                parlant.play(session, *tools)
            eventually(lambda: service.get("summary")["turns"] == len(old) + len(pushed) + 4)
            time.sleep(10)  # Long enough for the last check and its deliveries.
            return {
                "time": time.time(),
                "routes": {route: service.get(route) for route in ROUTES},
                "counters": counters(service.metrics()),
                "records": [*old, *pushed],
                "parlant_session": session.id,
            }


def main(checkout, version):
    with tempfile.TemporaryDirectory() as folder:
        expected = serve(checkout, Path(folder), "ledger.db")
        with closing(sqlite3.connect(f"{folder}/ledger.db")) as connection:
            dump = list(connection.iterdump())
    with (FOLDER / f"{version}-served.sql").open("x") as file:
        file.writelines(f"{line}\n" for line in dump)
    (FOLDER / f"{version}-served.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
