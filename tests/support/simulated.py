"""The simulated Parlant 4 on loopback, in a thread of its own, with scriptable faults.

with Simulated() as parlant:
    session = parlant.open_session()
    parlant.play(session, Tool("fetch_report", 3400, "session"))
    parlant.fault = HTML  # Or HANG, CUT or any reply, until it is None again. See also `stop` and `cut`.
    ...                   # Compare with `parlant.bill` and `parlant.findings`.
"""

import asyncio
import threading
import time

import uvicorn
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse

from tests.support.parlant4 import turns
from tests.support.parlant4.server import SimulatedParlant
from tests.support.parlant4.simulation import Agent, Simulation
from tests.support.ports import bound_socket

AGENT = Agent("support", "Support")

HTML = HTMLResponse("<!doctype html><html><title>Sign in</title></html>")
BAD_GATEWAY = HTMLResponse("<html><h1>502 Bad Gateway</h1></html>", 502)
NO_ROUTE = PlainTextResponse("404 page not found\n", 404)  # A proxy that has lost its back end.
NO_JSON_ROUTE = JSONResponse({"message": "no route"}, 404)  # The same, from an API gateway.
HANG = object()  # Says nothing until the fault ends.
CUT = object()  # Sends half of each reply.


class Simulated:
    """`tls` is the path of a PEM file with a key and its certificate. `header` carries `key` bare."""

    def __init__(self, seed=0, *, key=None, header=None, base_path="", tls=None, host="127.0.0.1", port=0):
        self.skew = 0.0  # Seconds that its clock is ahead.
        self.delay = 0.0  # Before each reply.
        self.fault = None
        self.fault_path = ""  # The fault meets only the paths that hold this.
        self.faulted = 0  # Requests that have met a fault.
        self.simulation = Simulation(lambda: time.time() + self.skew, seed)
        self.bill, self.findings = self.simulation.bill, self.simulation.findings
        self.app = SimulatedParlant(self.simulation, key)
        self._header, self._base_path, self._tls = header, base_path, tls
        self._held = bound_socket(host, port)
        self.host, self.port = self._held.getsockname()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._server = self._serving = None

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://{self.host}:{self.port}{self._base_path}"

    def do(self, function, *arguments, **options):
        """Calls it in the server's thread, so that no reply shows half of a change."""

        async def call():
            return function(*arguments, **options)

        return self._wait(call())

    def open_session(self, agent=AGENT, customer="guest"):
        return self.do(self.simulation.open_session, agent, customer)

    def play(self, session, *tools, private=""):
        return self.do(turns.play, self.simulation, session, *tools, private=private)

    def log(self, level, trace, text):
        self.do(self.simulation.log, level, trace, text)

    def cut(self):
        """Breaks every open connection, log streams too."""
        self.do(self._abort)

    def start(self):
        """Listens; after `stop`, on the same port again and with the same sessions."""
        if not self._server:
            config = uvicorn.Config(
                self._answer,
                interface="asgi3",
                lifespan="off",
                log_config=None,
                log_level="critical",
                date_header=False,
                ssl_certfile=self._tls,
            )
            listener = bound_socket(self.host, self.port)
            self._server = uvicorn.Server(config)
            self._serving = asyncio.run_coroutine_threadsafe(self._server.serve([listener]), self._loop)
            while not (self._server.started or self._serving.done()):
                time.sleep(0.005)
        return self

    def stop(self):
        """As if it crashed. From now on connections are refused."""
        if self._server:
            self._server.should_exit = self._server.force_exit = True
            while not self._serving.done():
                self.cut()
                time.sleep(0.02)
            self._serving.result()
            self.cut()
            self._server = None

    def _wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _abort(self, client=None):
        for connection in list(self._server.server_state.connections if self._server else ()):
            if client in (None, connection.client):
                connection.transport.abort()

    async def _answer(self, scope, receive, send):
        async def send_half(message):
            if body := message.get("body"):
                await send(message | {"body": body[: len(body) // 2], "more_body": True})
                self._abort(scope["client"])
            else:
                await send(message)

        await asyncio.sleep(self.delay)
        fault = self.fault if self.fault_path in scope["path"] else None
        self.faulted += fault is not None
        while fault is HANG and self.fault is HANG:
            await asyncio.sleep(0.05)
        if not scope["path"].startswith(f"{self._base_path}/"):
            fault = NO_ROUTE
        if fault in (None, HANG, CUT):
            await self.app(self._behind_proxy(scope), receive, send_half if fault is CUT else send)
        else:
            await fault(scope, receive, send)

    def _behind_proxy(self, scope):
        headers = scope["headers"]
        if self._header:
            wanted = self._header.lower().encode()
            headers = [(b"authorization", b"Bearer " + value) for name, value in headers if name == wanted]
        return scope | {"path": scope["path"].removeprefix(self._base_path), "headers": headers}

    async def _cancel_all(self):
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def __enter__(self):
        self._thread.start()
        return self.start()

    def __exit__(self, *_):
        self.fault = None
        self.stop()
        self._held.close()
        self._wait(self._cancel_all())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
