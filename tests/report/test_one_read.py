"""`turnmeter report --parlant-url`, as the real command."""

import json
import os
import time

import pytest

from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Agent, Simulation
from tests.support.parlant4.turns import Tool, play
from tests.support.programs import eventually, running
from tests.support.receivers import HANG, Answer, Receiver
from tests.support.service import COMMAND, run
from tests.support.web import serving


@pytest.fixture
def folder(tmp_path):
    """The command's working and temporary folder, in which it must leave nothing."""
    folder = tmp_path / "folder"
    folder.mkdir()
    yield folder
    assert list(folder.iterdir()) == []


def test_one_read_shows_progress_and_sends_nothing(folder):
    simulation = Simulation(time.time)
    agent = Agent("support", "Support", "openai:gpt-4.1")
    expensive, cheap = simulation.open_session(agent), simulation.open_session(agent)
    for tools in ([], [Tool("fetch_report", 3400, "session")], [], []):
        play(simulation, expensive, *tools)
    play(simulation, cheap)
    with serving(SimulatedParlant(simulation, "key")) as url, Receiver() as receiver:
        env = {"TMPDIR": str(folder), "PARLANT_ADMIN_API_KEY": "key", "TTY_COMPATIBLE": "1", "TERM": "xterm"}
        env |= dict.fromkeys(("SLACK_WEBHOOK_URL", "OTEL_EXPORTER_OTLP_ENDPOINT"), receiver.url)
        done = run("report", "--parlant-url", url, "--format", "json", cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    assert [(item["id"], item["turns"]) for item in document["sessions"]] == [
        (expensive.id, 4),
        (cheap.id, 1),
    ]
    assert document["tools"][0]["tool"].endswith(":fetch_report")
    assert document["tools"][0]["replayed_tokens"] > 0
    assert "Reading sessions" in done.stderr and "100%" in done.stderr
    assert receiver.requests == []


def test_a_refusal_is_one_message(folder):
    with Receiver() as parlant:
        parlant.default = Answer(401)
        done = run("report", "--parlant-url", parlant.url, cwd=folder, env={"TMPDIR": str(folder)})
    assert (done.returncode, done.stdout) == (1, "")
    assert "key" in done.stderr and "Traceback" not in done.stderr


def test_a_read_that_is_stopped_removes_its_ledger(folder, tmp_path):
    with Receiver() as parlant:
        parlant.default = HANG
        command, log = [*COMMAND, "report", "--parlant-url", parlant.url], tmp_path / "log"
        with running(command, log, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}) as process:
            eventually(lambda: parlant.requests)
            assert list(folder.glob("*/report.db"))
    assert process.returncode == 130
    assert "Traceback" not in log.read_text()
