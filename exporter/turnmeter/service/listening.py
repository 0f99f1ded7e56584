"""Serves an ASGI application on a socket that is opened first, so that a port in use is a plain error."""

import asyncio
import errno
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from operator import attrgetter
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from turnmeter.config.values import Address
from turnmeter.errors import UserError

log = logging.getLogger(__name__)
MAX_CONNECTIONS = 256  # A quarter of the usual limit on open files.
HEADERS_WITHIN = 10  # Seconds from connecting.
IDLE_FOR = 75  # After a reply. It is longer than the intervals of exporters.
REQUEST_WITHIN = 60  # For the whole body to be sent, and for the whole reply to be taken.
_HTTP2_GREETING = b"PRI * HTTP/2.0"
_BACKLOG = 2048
_ACCEPTED_AT_ONCE = 64  # Each takes a file before the cap on connections can see it.
_FIXES = {
    errno.EADDRINUSE: "the port is in use. Stop what holds it, or choose another with --listen HOST:PORT",
    errno.EACCES: "this user may not open that port. Choose one above 1023 with --listen HOST:PORT",
}


class BoundedConnection(H11Protocol):
    """uvicorn itself times out only a connection that says nothing at all after a reply."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.waiting_since = self.loop.time()
        self._watch: asyncio.TimerHandle = self.loop.call_later(HEADERS_WITHIN, self._check)
        if len(self.connections) > MAX_CONNECTIONS:
            log.warning("Over %d connections are open, so the longest silent one is closed.", MAX_CONNECTIONS)
            # This one is among them, so it is the one to go only if all the others are being served.
            waiting = (c for c in self.connections if isinstance(c, BoundedConnection) and c.is_waiting)
            min(waiting, key=attrgetter("waiting_since")).drop()

    def data_received(self, data: bytes) -> None:
        if self.cycle is None and data.startswith(_HTTP2_GREETING):
            log.warning(
                "A client spoke HTTP/2, which this port does not serve. If it sends OTLP over gRPC, send "
                "that to the port of --otlp-grpc, or set its OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf."
            )
            self.drop()
        else:
            super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self.waiting_since = self.loop.time()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    @property
    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def is_waiting(self) -> bool:
        """Whether it is the client's turn."""
        return not self._has_request or self.cycle.more_body or self.flow.write_paused

    def drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()

    def _check(self) -> None:
        if self not in self.connections:  # It has become a WebSocket.
            return
        busy = self._has_request or self.transport.get_write_buffer_size()
        allowed = REQUEST_WITHIN if busy else IDLE_FOR if self.cycle else HEADERS_WITHIN
        left = self.waiting_since + allowed - self.loop.time()
        if left <= 0 and self.is_waiting:
            self.drop()
        else:
            self._watch = self.loop.call_later(min(max(left, 1), HEADERS_WITHIN), self._check)


def open_socket(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        reason = _FIXES.get(getattr(error, "errno", 0), "that is no address of this machine. Try 127.0.0.1")
        raise UserError(f"Cannot listen on {address}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Accepted connections inherit it.
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{Address({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(host, host), port)}"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # The service stops its parts in its own order.

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():  # asyncio has one number for this and for how many it accepts at once.
            listener.listen(_BACKLOG)


@asynccontextmanager
async def serving(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http=BoundedConnection,
        backlog=_ACCEPTED_AT_ONCE,
        log_config=None,
        access_log=False,
        lifespan="off",
        server_header=False,
        timeout_keep_alive=IDLE_FOR,
        timeout_graceful_shutdown=3,
        workers=1,  # Otherwise it reads WEB_CONCURRENCY, which is meant for other programs.
    )
    config.load()  # In the task, a failure would leave a port that is open and never answers.
    server = _Server(config)
    task = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await task
