"""Real Parlant 3, in its own environment and on loopback, with a customer who talks to it."""

import contextlib
import itertools
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.support.parlant3.model import OLLAMA_MODEL, Model
from tests.support.ports import reserved_port
from tests.support.programs import ROOT, eventually, running, tool

SECRET = "4111-1111-planted"  # It is in every message, tool argument, tool result and tool error.
PLUGIN = ROOT / "exporter/turnmeter/plugins/parlant3.py"
POLICY = ROOT / "examples/parlant3/turnmeter_access.py"

_numbers = itertools.count(1)


class Turn(NamedTuple):
    session: str
    trace: str
    number: int  # The key of its bill.


def environment(folder, **variables):
    """For a process of Parlant's, which finds the plug-in and the policy in `folder`, as a user's would."""
    shutil.copy(PLUGIN, folder / "turnmeter_plugin.py")
    shutil.copy(POLICY, folder)
    return {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": str(folder),
        "PYTHONUNBUFFERED": "1",
        "PARLANT_HOME": str(folder / "home"),
        "TIKTOKEN_CACHE_DIR": str(tool("tiktoken")),
        **variables,
    }


class Parlant:
    """`with Parlant(folder) as parlant:` starts it. `variables` go into its environment."""

    def __init__(
        self, folder, *, adapter="openai", plugin=False, store="transient", latency=0.0, **variables
    ):
        self.model = Model(latency)
        self.log = folder / "parlant.log"
        port, tool_port = reserved_port(), reserved_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=120)
        application = Path(__file__).with_name("application.py")
        self._command = [tool("parlant/bin/python"), "-P", application, adapter, port, tool_port, store]
        self._folder = folder
        self._environment = environment(
            folder,
            OPENAI_API_KEY="scripted",
            OPENAI_BASE_URL=f"{self.model.url}/v1",
            OLLAMA_BASE_URL=self.model.url,
            OLLAMA_MODEL=OLLAMA_MODEL,
            OLLAMA_EMBEDDING_MODEL="nomic-embed-text",
            OLLAMA_API_TIMEOUT="120",
            **({"PARLANT_SDK_MODULE": "turnmeter_plugin"} if plugin else {}),
            **variables,
        )
        self._running = contextlib.ExitStack()

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.model)
            stack.callback(self.http.close)
            stack.callback(self.stop)
            self.start()
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._exit.close()

    def start(self):
        command = running(self._command, self.log, env=self._environment, cwd=self._folder)
        process = self._running.enter_context(command)
        eventually(lambda: process.poll() is not None or self.http.get("/healthz"), timeout=280, every=0.3)
        assert process.poll() is None, self.log.read_text()[-4000:]

    def stop(self):
        """Sends SIGTERM and waits."""
        self._running.close()

    def session(self, agent="support", **fields):
        return self.http.post("/sessions", json={"agent_id": agent, **fields}).raise_for_status().json()["id"]

    def read(self, session):
        return self.http.get(f"/sessions/{session}").raise_for_status().json()

    def events(self, session, offset=0):
        query = {"min_offset": offset, "wait_for_data": 0}
        return self.http.get(f"/sessions/{session}/events", params=query).raise_for_status().json()

    def post(self, session, script=""):
        """Sends a customer message, and returns its number and offset. `script` is described in model.py."""
        number = next(_numbers)
        message = f"My card is {SECRET}. #t{number} {script}".strip()
        body = {"kind": "message", "source": "customer", "message": message}
        event = self.http.post(f"/sessions/{session}/events", json=body).raise_for_status().json()
        return number, event["offset"]

    def begin(self, session, script=""):
        """Returns as soon as the agent has taken the message up."""
        number, offset = self.post(session, script)

        def acknowledged():
            events = self.events(session, offset)
            return [event for event in events if event["data"].get("status") == "acknowledged"]

        return Turn(session, eventually(acknowledged, every=0.3)[0]["trace_id"], number)

    def finish(self, session):
        self.http.get(f"/harness/finished/{session}").raise_for_status()

    def say(self, session, script=""):
        """One whole turn, with the requests that follow the reply."""
        turn = self.begin(session, script)
        self.finish(session)
        return turn

    def interrupt(self, session):
        """A turn that is cancelled with billed requests in flight, and the turn that cancels it."""
        cancelled = self.begin(session, "!stall")
        assert self.model.stalled.wait(90)
        following = self.begin(session)
        self.model.release()
        self.finish(session)
        return cancelled, following

    def bill(self, turn):
        return self.model.bill(turn.number)
