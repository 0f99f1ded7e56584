"""All that users see of some fixed traffic, so that a change inside shows in a diff if it changes an answer.

After a change that is meant, run this test with RECORD=1 and read the diff.
"""

import asyncio
import json
import os
from contextlib import aclosing
from pathlib import Path

from tests.support.backends import OtlpSink
from tests.support.following import AGENT, Faulty
from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Simulation
from tests.support.parlant4.turns import Tool, play, prose
from tests.support.runs import Run
from tests.support.spans import Tracing, chat, messages, run_of, tool
from tests.support.timeline import timeline
from tests.support.watching import Watching
from turnmeter.telemetry.exporter import Exporter

RECORD = Path(__file__).with_name("snapshots") / "record.txt"
RULES = (
    {"name": "cap", "kind": "spend", "per": "session", "limit": "0.05"},
    {
        "name": "vip",
        "kind": "spend",
        "per": "customer",
        "period": "day",
        "limit": "0.1",
        "match": {"label": "vip"},
    },
    {"name": "findings", "kind": "finding"},
)
ROUTES = ("summary", "sessions", "tools", "budgets", "spend?by=customer,model", "spend?by=release,agent")


def send_pushes(site, clock):
    for seed, owner in enumerate(({"customer": "ada", "labels": ["vip"]}, {"release": "2"})):
        run = Run(seed, clock(), rounds=6, listed=not seed, session=f"run-{seed}", agent="coder", **owner)
        for record in run.records:
            site.client.post("/api/v1/usage", json=record).raise_for_status()
    site.wait(1)


def send_spans(site, clock):
    start, results = clock() - 20, [("search", prose(3000)), ("read", prose(200))]
    spans = [root := run_of(start, start + 9, "researcher", {"user.id": "bob"}, id=10**6)]
    for step, size in enumerate((1000, 4100, 4400)):
        said = messages("Why?", *results[:step])
        spans.append(chat(start + 3 * step, size, more=said, parent=root, id=10**6 + 1 + step))
        spans.append(tool(start + 3 * step + 1, "search", parent=root, id=10**6 + 11 + step))
    site.send(*spans, wait=40)


async def follow_parlant(site, clock):
    sim = Simulation(clock)
    rig = await Watching(site.ledger, clock, Faulty(SimulatedParlant(sim))).start()
    sim.subscribers.append(rig.hear)
    session = sim.open_session(AGENT, "cy", ("vip",))
    await rig.wait(4)
    for tools in ((), (Tool("report", 3400, "session"),), (), ()):
        play(sim, session, *tools)
        await rig.wait(6)


async def exported_spans(site, sink):
    async with aclosing(Exporter(site.ledger, site.settings, site.clock)) as exporter:
        for job in exporter.jobs():
            await job.run()
    fields = ("trace_id", "id", "parent", "name", "start", "end", "status", "attributes", "events")
    return sorted(json.dumps([getattr(span, name) for name in fields], sort_keys=True) for span in sink.spans)


def test_fixed_traffic_gives_the_recorded_answers(sqlite_ledger, clock, monkeypatch):
    with OtlpSink() as sink, timeline(sqlite_ledger, clock) as alerts:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{sink.url}/v1/traces")
        alerts.configure(*RULES, standing_alerts={"unpriced_usage": False})
        site = Tracing(sqlite_ledger, clock, rules=RULES, otlp={"export_spans": True})
        send_pushes(site, clock)
        send_spans(site, clock)
        asyncio.run(follow_parlant(site, clock))
        lines = sorted(map(json.dumps, alerts.run()))
        lines += asyncio.run(exported_spans(site, sink))
    sessions = (f"sessions/{each['server']}/{each['id']}" for each in site.sessions().values())
    for route in (*ROUTES, *sessions):
        answer = site.get(f"/api/v1/{route}")
        lists = [item for name in ("items", "servers", "timeline") for item in answer.pop(name, ())]
        lines += (f"{route} {json.dumps(each)}" for each in (answer, *lists))
    samples = (each.rsplit(" ", 1) for each in site.get("/metrics").splitlines() if not each.startswith("#"))
    lines += sorted(
        f"{name} {float(value)}" for name, value in samples if float(value) and "build" not in name
    )
    if os.environ.get("RECORD"):
        RECORD.write_text("".join(f"{line}\n" for line in lines))
    assert lines == RECORD.read_text().splitlines()
