"""The order and repetition of polls, frames and events change no total."""

import asyncio
import shutil
import tempfile
from collections import Counter
from contextlib import closing

import httpx
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import FakeClock
from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Agent, Simulation
from tests.support.parlant4.turns import Tool, Turn, prose
from tests.support.watching import ScriptedParlant3, Watching, result_frame, started, usage_frames
from turnmeter.ledger.database import Ledger
from turnmeter.sources.parlant.listener import LogConnection

TOOLS = [Tool("a"), Tool("a", 3400, "session"), Tool("a", 2600, "response"), Tool("b", 1400), Tool("b", 9000)]
TOOLS += [Tool("b", fault="error"), Tool("c", 2600)]


def run(scenario, template):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Ledger.open(shutil.copy(template, folder), "USD")) as ledger,
    ):
        asyncio.run(scenario(ledger, FakeClock()))


async def interleave(rig, random, changes, frames):
    """Plays the changes in order. Frames come in any order and at any later time, some of them twice."""
    second = LogConnection(0)
    while changes or frames:
        choice = random.random()
        if choice < 0.45 and changes:
            changes.pop(0)()
        elif choice < 0.85 and frames:
            heard = frames.pop(random.randrange(len(frames)))
            rig.hear(heard)
            if random.random() < 0.3:
                rig.connection, first = second, rig.connection
                rig.hear(heard)
                rig.connection = first
        elif choice >= 0.85:
            await rig.step(random.choice([0.1, 2, 20]))
    for _ in range(6):
        await rig.step(20)


class Shuffling(httpx.ASGITransport):
    """Gives events in any order, and some again that were not asked for."""

    async def handle_async_request(self, request):
        if not request.url.path.endswith("/events"):
            return await super().handle_async_request(request)
        request.url = request.url.copy_set_param(
            "min_offset", self.random.choice([0, request.url.params["min_offset"]])
        )
        response = await super().handle_async_request(request)
        await response.aread()
        events = response.json() * 2
        self.random.shuffle(events)
        return httpx.Response(200, json=events)


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from(TOOLS), max_size=3), min_size=1, max_size=3),
    st.randoms(use_true_random=True),
)
def test_parlant_4(sqlite_template, script, random):
    async def scenario(ledger, clock):
        sim, frames, changes = Simulation(clock), [], []
        transport = Shuffling(SimulatedParlant(sim))
        transport.random = random
        session = sim.open_session(Agent("a", "A"))
        rig = await Watching(ledger, clock, transport).start()
        sim.subscribers.append(frames.append)
        for tools in script:
            turn = Turn(sim, session)
            changes += [
                turn.begin,
                *(lambda t=turn, tool=tool: t.call(tool) for tool in tools),
                turn.reply,
                turn.save,
            ]
        await interleave(rig, random, changes, frames)

        assert {name: getattr(rig.totals, name) for name in sim.bill} == sim.bill
        found = Counter()
        for (kind, _), count in rig.findings.items():
            found[kind] += count
        assert found == sim.findings
        assert sum(row.calls for row in rig.tools.values()) == sum(map(len, script))

    run(scenario, sqlite_template)


REQUESTS = st.lists(
    st.tuples(st.integers(100, 9000), st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=4
)


@settings(max_examples=25)
@given(st.lists(REQUESTS, min_size=1, max_size=3), st.booleans(), st.randoms(use_true_random=True))
def test_parlant_3(sqlite_template, script, plug_in, random):
    async def scenario(ledger, clock):
        parlant, frames, changes = ScriptedParlant3(clock), [], []
        parlant.open("s")
        rig = await Watching(ledger, clock, parlant, default_model="acme:large").start()

        def begin(trace):
            parlant.begin("s", trace)
            parlant.tool("s", trace, "report", prose(1500))
            frames.extend([started("s"), result_frame(trace, "report", prose(1500))])

        def request(trace, so_far):
            frames.extend(usage_frames(trace, *so_far[-1], model=None, seconds=len(so_far)))
            if plug_in:
                parlant.record("s", trace, *map(sum, zip(*so_far, strict=True)), requests=len(so_far))

        for number, requests in enumerate(script):
            trace = f"t{number}"
            changes += [lambda t=trace: begin(t)]
            changes += [lambda t=trace, r=requests[: n + 1]: request(t, r) for n in range(len(requests))]
            changes += [lambda t=trace: parlant.end("s", t)]
        await interleave(rig, random, changes, frames)

        everything = [request for requests in script for request in requests]
        inputs, outputs, cached = map(sum, zip(*everything, strict=True))
        totals = rig.totals
        assert totals[:6] == (len(script), len(everything), inputs, cached, 0, outputs)
        assert totals.cost == (inputs - cached) * 2000 + cached * 200 + outputs * 10_000
        assert rig.findings == {("oversized_result", "built-in:report"): len(script)}

    run(scenario, sqlite_template)
