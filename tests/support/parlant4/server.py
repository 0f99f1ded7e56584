"""Serves a simulation over Parlant 4's REST API and log stream, with the quirks that a client meets."""

import asyncio
import base64
import json
from bisect import bisect_left, bisect_right
from collections import Counter
from email.utils import formatdate
from operator import attrgetter

from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket

from tests.support.parlant4.simulation import Json, Session, Simulation, stamp


class SimulatedParlant:
    """An ASGI application."""

    def __init__(self, simulation: Simulation, admin_key: str | None = None) -> None:
        self.simulation = simulation
        self.admin_key = admin_key
        self.gives_cursors = True  # A composite store says `has_more` and gives none.
        self.requests: Counter[str] = Counter()  # By the last part of the route.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            await self._logs(WebSocket(scope, receive, send))
            return
        request = Request(scope, receive)
        response = self._refusal(request) or await self._answer(request)
        response.headers["date"] = formatdate(self.simulation.clock(), usegmt=True)
        await response(scope, receive, send)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        given = request.headers.get("authorization")
        if (
            self.admin_key is None
            or given == f"Bearer {self.admin_key}"
            or request.scope["path"] == "/healthz"
        ):
            return None
        return JSONResponse({"detail": "Unauthorized" if given else "Forbidden"}, 401 if given else 403)

    async def _answer(self, request: Request) -> Response:
        simulation, body = self.simulation, object()
        match request.scope["path"].strip("/").split("/"):
            case ["healthz"]:
                route, body = "healthz", {"status": "healthy"}
            case ["agents"]:
                route, body = "agents", [{"id": a.id, "name": a.name} for a in simulation.agents.values()]
            case ["sessions"]:
                route, body = "sessions", self._listing(request)
            case ["sessions", key] if key in simulation.sessions:
                route, session = "session", simulation.sessions[key]
                if request.method == "PATCH":
                    self._patch(session, await request.json())
                body = _item(session, session.modified) | {"usage": session.usage, "costs": None}
            case ["sessions", key, "events"] if key in simulation.sessions:
                events = simulation.sessions[key].events[int(request.query_params.get("min_offset", 0)) :]
                if not events and request.query_params.get("wait_for_data") != "0":
                    return JSONResponse({"detail": "Request timed out"}, 504)
                route, body = "events", [event for event in events if not event["deleted"]]
            case ["sessions", key, *_]:
                return JSONResponse({"detail": f"Session not found (id='{key}')"}, 404)
            case _:
                return JSONResponse({"detail": "Not Found"}, 404)
        self.requests[route] += 1
        return Response(json.dumps(body), media_type="application/json")

    def _listing(self, request: Request) -> object:
        query = request.query_params
        since = query.get("min_modified_utc")
        order = attrgetter("changed" if since else "created", "id")
        found = self.simulation.changed_since(since) if since else self.simulation.by_creation
        descending, after = query.get("sort") == "desc", _read_cursor(query.get("cursor", ""))
        if after is not None:
            found = (
                found[: bisect_left(found, after, key=order)]
                if descending
                else found[bisect_right(found, after, key=order) :]
            )
        limit = int(query.get("limit", len(found)))
        page = (found[::-1] if descending else found)[:limit]
        items = [_item(session, session.changed if since else session.modified) for session in page]
        if "limit" not in query:
            return items
        more = len(found) > limit
        cursor = _write_cursor(order(page[-1])) if more and self.gives_cursors else None
        return {"items": items, "total_count": len(found), "has_more": more, "next_cursor": cursor}

    def _patch(self, session: Session, change: Json) -> None:
        session.mode = change.get("mode", session.mode)
        session.labels = sorted({*session.labels, *change.get("labels", {}).get("upsert", ())})
        session.metadata |= change.get("metadata", {}).get("set", {})
        self.simulation.touch(session, stored=True)

    async def _logs(self, socket: WebSocket) -> None:
        if socket.scope["path"] != "/logs" or self._refusal(socket):
            await socket.close()
            return
        frames: asyncio.Queue[Json] = asyncio.Queue()
        loop = asyncio.get_running_loop()

        def subscriber(frame: Json) -> None:
            loop.call_soon_threadsafe(frames.put_nowait, frame)

        async def forward() -> None:
            while True:
                await socket.send_json(await frames.get())

        await socket.accept()
        self.simulation.subscribers.append(subscriber)
        forwarding = asyncio.create_task(forward())
        try:
            await socket.receive()  # Until the client leaves.
        finally:
            self.simulation.subscribers.remove(subscriber)
            forwarding.cancel()
            await asyncio.gather(forwarding, return_exceptions=True)


def _write_cursor(place: tuple[float, str]) -> str:
    return base64.b64encode(json.dumps(place).encode()).decode()


def _read_cursor(text: str) -> tuple[float, str] | None:
    try:
        time, session_id = json.loads(base64.b64decode(text))
        return time, session_id
    except ValueError:
        return None  # Parlant ignores one that it cannot read, and gives the first page.


def _item(session: Session, modified: float) -> Json:
    return {
        "id": session.id,
        "agent_id": session.agent.id,
        "customer_id": session.customer,
        "creation_utc": stamp(session.created),
        "modified_utc": stamp(modified),
        "title": None,
        "mode": session.mode,
        "metadata": session.metadata,
        "labels": session.labels,
    }
