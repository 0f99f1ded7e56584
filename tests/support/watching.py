"""A Follower that is driven a step at a time on a fake clock, and a scripted Parlant 3 for it to watch."""

import json
from collections import Counter

import httpx
from sqlalchemy import select

from tests.support import facts
from tests.support.facts import Keeper
from tests.support.parlant4.simulation import stamp
from tests.support.rollups import all_turns
from turnmeter.ledger import servers
from turnmeter.ledger.schema import FINDING_TOTALS, TOOLS, charges, sessions
from turnmeter.outbound import Reply
from turnmeter.sources.parlant.api import ParlantApi
from turnmeter.sources.parlant.follower import Follower
from turnmeter.sources.parlant.listener import LogConnection
from turnmeter.sources.parlant.state import ServerState


class InProcess:
    """Hands Parlant's requests to an httpx transport, such as a mock or an ASGI application."""

    def __init__(self, transport):
        self._transport = transport

    async def send(self, method, url, headers, json, limit):
        response = await self._transport.handle_async_request(
            httpx.Request(method, url, headers=headers, json=json)
        )
        return Reply(response.status_code, response.headers, await response.aread())


class Books:
    """What a ledger holds."""

    def __init__(self, ledger):
        self.ledger = ledger

    def rows(self, table, *order):
        with self.ledger.read() as tx:
            return tx.execute(select(table).order_by(*order)).all()

    @property
    def server(self):
        with self.ledger.read() as tx:
            return servers.all_servers(tx)["main"]

    @property
    def totals(self):
        return self.server.totals

    @property
    def sessions(self):
        return {row.id: row for row in self.rows(sessions)}

    @property
    def turns(self):
        with self.ledger.read() as tx:
            return {turn.id: turn for _, turn in all_turns(tx)}

    @property
    def charges(self):
        return self.rows(charges, charges.c.pk)

    @property
    def tools(self):
        return {row.tool: row for row in self.rows(TOOLS.table)}

    @property
    def findings(self):
        """The observed ones, by kind and tool."""
        diagnosed = ("replay_growth", "cache_break")
        return {
            (row.kind, row.tool): row.count
            for row in self.rows(FINDING_TOTALS.table)
            if row.kind not in diagnosed
        }


class Watching(Books):
    def __init__(self, ledger, clock, transport, **server):
        super().__init__(ledger)
        self.clock, self.transport = clock, transport
        self.settings = facts.settings(servers=[{"url": "http://parlant", **server}])
        self.follower = self.connection = None

    async def start(self):
        """Also a restart: nothing is kept but the ledger."""
        api = ParlantApi(self.settings.servers[0], self.clock, InProcess(self.transport))
        store = Keeper(self.ledger, self.settings, self.clock)
        self.follower = await Follower.resume(ServerState(api, store, self.clock))
        self.connection = LogConnection(self.clock())
        await self.follower.flush()
        return self

    def hear(self, frame):
        self.follower.listener.receive(self.connection, json.dumps(frame))

    def reconnect(self):
        self.follower.listener.interrupt(self.connection)
        self.connection = LogConnection(self.clock())

    async def step(self, seconds=2, sweep=True):
        self.clock.advance(seconds)
        await self.follower.flush()
        await self.follower.poll()
        await self.follower.recheck()
        # With a change feed, the scheduler leaves a long pause between the pages of a later sweep.
        state = self.follower.state
        if sweep and not (state.has_feed and state.progress.history_read):
            await self.follower.sweep()
        await self.follower.close_turns()

    async def wait(self, seconds, **options):
        for _ in range(0, seconds, 2):
            await self.step(**options)


def frame(level, trace, text, seconds=0.1):
    return {"level": level, "trace_id": trace, "message": f"[T+{seconds}s][Engine] {text}"}


def started(session):
    text = f" BackgroundTaskService: Starting task 'process-session({session})'"
    return {"level": "TRACE", "trace_id": "<main>", "message": text}


def usage_frames(trace, input, output=0, cached=0, model="large", seconds=0.1):
    """A request as the OpenAI adapter logs it. A streamed one has `model=None`."""
    usage = {"completion_tokens": output, "prompt_tokens": input, "total_tokens": input + output}
    usage["prompt_tokens_details"] = {"cached_tokens": cached}
    frames = [frame("TRACE", trace, json.dumps(usage, indent=2), seconds)]
    if model:
        attributes = {"class.name": "Custom", "model.name": model, "schema.name": "Reply"}
        text = f"Histogram 'gen' recorded duration=0.09 attributes={attributes}"
        frames.append(frame("TRACE", trace, text, seconds + 0.001))
    return frames


def result_frame(trace, tool, data, call="c1", **control):
    result = json.dumps({"data": data, "metadata": {}, "control": control}, indent=2)
    return frame("DEBUG", trace, f"Execution::Result: Tool call succeeded (built-in:{tool}/{call})\n{result}")


class ScriptedParlant3(httpx.MockTransport):
    def __init__(self, clock, production=False, version="3.3.2"):
        super().__init__(self._answer)
        self.clock, self.production, self.version = clock, production, version
        self.sessions, self.events, self.log = {}, {}, []

    def open(self, session):
        body = {
            "id": session,
            "agent_id": "support",
            "customer_id": "guest",
            "creation_utc": stamp(self.clock()),
        }
        self.sessions[session] = body | {"metadata": {}, "labels": [], "consumption_offsets": {"client": 0}}
        self.events[session] = []

    def emit(self, session, trace, kind, data, source="ai_agent"):
        event = {"offset": len(self.events[session]), "creation_utc": stamp(self.clock()), "trace_id": trace}
        self.events[session].append(event | {"kind": kind, "source": source, "data": data, "metadata": {}})

    def begin(self, session, trace):
        self.emit(session, "<main>", "message", {"message": "Where is my order?"}, "customer")
        self.status(session, trace, "acknowledged")

    def status(self, session, trace, status, **data):
        self.emit(session, trace, "status", {"status": status, "data": data})

    def tool(self, session, trace, tool, data, **metadata):
        result = {"data": data, "metadata": metadata, "control": {}}
        self.emit(
            session,
            trace,
            "tool",
            {"tool_calls": [{"tool_id": f"built-in:{tool}", "result": result}]},
            "system",
        )

    def end(self, session, trace):
        self.emit(session, trace, "message", {"message": "It is on its way."})
        self.status(session, trace, "ready", stage="completed")

    def record(self, session, trace, input, output=0, cached=0, requests=1, unmetered=0, model="acme:large"):
        """As the plug-in does."""
        entry = {"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output}
        usage = self.sessions[session]["metadata"].setdefault("usage", {})
        usage.setdefault(trace, {})[model] = entry | {"requests": requests, "unmetered": unmetered}

    def counts(self, since=0):
        return Counter(route for time, route, _ in self.log if time >= since)

    def _answer(self, request):
        parts, query = request.url.path.strip("/").split("/"), request.url.params
        route = {1: parts[0], 2: "session", 3: "events"}[len(parts)]
        self.log.append((self.clock(), route, request.headers.get("authorization")))
        if route == "openapi.json":
            return httpx.Response(200, json={"info": {"version": self.version}})
        if self.production and route in ("sessions", "agents"):
            detail = f"Authorization failed: OPERATION=list_{route}, HEADERS={dict(request.headers)}"
            return httpx.Response(403, json={"detail": detail})
        if self.production and self.counts(self.clock() - 60)[route] > {"session": 30, "events": 240}.get(
            route, 99
        ):
            return httpx.Response(429, json={"detail": "Rate limit exceeded"})
        if route == "sessions":
            first, everything = int(query.get("cursor", 0)), list(self.sessions.values())
            more = len(everything) > first + 100
            page = {"items": everything[first : first + 100], "total_count": len(everything) - first}
            return httpx.Response(
                200, json=page | {"has_more": more, "next_cursor": str(first + 100) if more else None}
            )
        if route in ("agents", "healthz"):
            return httpx.Response(
                200, json=[{"id": "support", "name": "Support"}] if route == "agents" else {}
            )
        if parts[1] not in self.sessions:
            return httpx.Response(404, json={"detail": "Not found"})
        if route == "session":
            return httpx.Response(200, json=self.sessions[parts[1]])
        assert query["wait_for_data"] == "0"
        return httpx.Response(200, json=self.events[parts[1]][int(query["min_offset"]) :])
