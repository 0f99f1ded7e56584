"""What the service's benchmarks run against: a simulated Parlant 4, an OTLP receiver and a Slack webhook."""

import asyncio
import gzip
import json
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from starlette.requests import Request
from starlette.responses import Response

from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Agent, Simulation
from tests.support.parlant4.turns import Tool, play
from tests.support.programs import ROOT
from tests.support.service import Turnmeter
from turnmeter.config.values import Address
from turnmeter.model.times import HOUR
from turnmeter.service.listening import open_socket, serving, url_of

RELEASE = "c95c0c4"  # Version 0.2.0.
AGENTS = [Agent(f"agent-{number}", f"Agent {number}", helper_model=None) for number in range(5)]


def show(what, figure, target=""):
    print(f"{what:<62} {figure:>16}   {target and f'target: {target}'}", flush=True)


def megabytes(process, field):
    """`VmRSS` is its resident memory, and `VmHWM` the peak of that. It needs Linux."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status[field].split()[0]) * 1024 / 1e6


def check_out(revision, folder):
    """Puts an earlier version in the folder. Returns the environment in which a command runs that one."""
    archive = subprocess.run(["git", "archive", revision], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    target, no_longer_needed = str(folder / "exporter"), "apscheduler>=3.11,<4"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "-t", target, no_longer_needed], check=True)
    return {"PYTHONPATH": target}


class Stage:
    def __init__(self):
        self.simulation = Simulation(time.time)
        self.parlant = SimulatedParlant(self.simulation)
        self.turn_spans = 0
        self.spans = 0
        self.slack = []  # When each message came, and its text.
        self.folder = self.parlant_url = self.receiver_url = None

    async def receive(self, scope, receive, send):
        request = Request(scope, receive)
        body = await request.body()
        if scope["path"] == "/slack":
            self.slack.append((time.time(), json.dumps(json.loads(body))))
        elif scope["path"] == "/v1/traces":
            body = gzip.decompress(body) if request.headers.get("content-encoding") == "gzip" else body
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
                for scoped in resource.scope_spans:
                    self.spans += len(scoped.spans)
                    self.turn_spans += sum(span.name.startswith("invoke_agent") for span in scoped.spans)
        await Response("ok" if scope["path"] == "/slack" else b"")(scope, receive, send)

    def play_session(self, turns):
        """One turn in five calls a tool with a small result, and one session in twenty keeps a large one."""
        simulation, random = self.simulation, self.simulation.random
        session = simulation.open_session(random.choice(AGENTS), f"customer-{random.randrange(10_000)}")
        large_at = 2 if random.random() < 0.05 else None
        for number in range(turns):
            tools = [Tool(f"tool_{random.randrange(20)}", 90)] if random.random() < 0.2 else []
            play(
                simulation,
                session,
                *([Tool("fetch_report", 3400, "session")] if number == large_at else tools),
            )
        return session

    def play_history(self, sessions, turns):
        """Spread over the twelve hours before the last, so that every span is young enough to be sent."""
        start, simulation = time.time() - 13 * HOUR, self.simulation
        played = []
        for number in range(sessions):
            simulation.clock = lambda number=number: start + 12 * HOUR * number / sessions
            played.append(self.play_session(turns))
        simulation.clock = time.time
        return played

    @asynccontextmanager
    async def turnmeter(self, *arguments, name="turnmeter", wait=True, env=None):
        """The real command with its default settings, sending spans and alerts here."""
        env = {
            **(env or {}),
            "OTEL_EXPORTER_OTLP_ENDPOINT": self.receiver_url,
            "SLACK_WEBHOOK_URL": f"{self.receiver_url}/slack",
        }
        service = Turnmeter(self.folder / name, "--parlant-url", self.parlant_url, *arguments, env=env)
        try:
            yield await asyncio.to_thread(service.start, wait)
        finally:
            await asyncio.to_thread(service.stop)


async def until(condition, timeout=300, every=0.02):
    async with asyncio.timeout(timeout):
        while not condition():
            await asyncio.sleep(every)


@asynccontextmanager
async def staged():
    stage = Stage()
    async with AsyncExitStack() as parts:
        stage.folder = Path(parts.enter_context(tempfile.TemporaryDirectory(prefix="turnmeter-bench-")))
        parlant, receiver = (parts.enter_context(open_socket(Address("127.0.0.1", 0))) for _ in range(2))
        stage.parlant_url, stage.receiver_url = url_of(parlant), url_of(receiver)
        await parts.enter_async_context(serving(stage.parlant, parlant))

        async def receiving(scope, receive, send):
            await stage.receive(scope, receive, send)

        await parts.enter_async_context(serving(receiving, receiver))
        yield stage
