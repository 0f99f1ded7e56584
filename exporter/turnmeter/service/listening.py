"""Serves an ASGI application on a socket that is opened first, so that a port in use is a plain error."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from turnmeter.config.values import Address
from turnmeter.errors import UserError
from turnmeter.service.connections import BoundedConnection

_BACKLOG = 2048
_ACCEPTED_AT_ONCE = 64  # Each takes a file before the cap on connections can see it.
_FIXES = {
    errno.EADDRINUSE: "the port is in use. Stop what holds it, or choose another with --listen HOST:PORT",
    errno.EACCES: "this user may not open that port. Choose one above 1023 with --listen HOST:PORT",
}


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
