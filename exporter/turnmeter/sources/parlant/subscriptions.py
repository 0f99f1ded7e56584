"""Keeps a WebSocket to the log stream of each of a server's processes, and accounts for the time without."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import aiohttp
from aiohttp import WSCloseCode, WSMsgType
from yarl import URL

from turnmeter.config.settings import log_url
from turnmeter.ledger import servers
from turnmeter.ledger.database import Transaction
from turnmeter.outbound import USER_AGENT, backoff, describe
from turnmeter.sources.parlant.api import ParlantApi, SourceError
from turnmeter.sources.parlant.listener import FrameListener, LogConnection
from turnmeter.sources.parlant.state import ServerState

# --- One stream

MAX_FRAME_BYTES = 64 * 2**20
_CONNECT_TIMEOUT = 10
_PING_AFTER = 60  # Seconds of silence. aiohttp then waits half as long for the answer.


@dataclass(frozen=True, slots=True)
class Stream:
    url: str
    address: str | None = None  # One pod, among those that the URL's host name resolves to.

    def __str__(self) -> str:
        return f"{self.url} at {self.address}" if self.address else self.url


async def find_streams(api: ParlantApi) -> set[Stream]:
    server = api.server
    if not server.logs:
        return set()
    streams = {Stream(url) for url in server.log_urls}
    if server.log_dns:
        host = urlsplit(server.log_dns).hostname
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise SourceError(
                f"log_dns: {host} does not resolve. Name a headless Service of Parlant's pods."
            ) from None
        # A pod with both kinds of address is one pod.
        family = min(entry[0] for entry in found)
        streams |= {Stream(server.log_dns, str(entry[4][0])) for entry in found if entry[0] == family}
    return streams or {Stream(log_url(server.url))}


async def _refuse_redirects(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Following a redirect would hand the key to an address that we were not given."""
    response = await send(request)
    if 300 <= response.status < 400:
        response.close()
        raise aiohttp.ClientResponseError(response.request_info, (), status=response.status)
    return response


@asynccontextmanager
async def subscription(api: ParlantApi, stream: Stream) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
    """Frames are not compressed, since Parlant would do that work on its agents' event loop."""
    url = URL(stream.url)
    headers = {"User-Agent": USER_AGENT, "Host": url.host_port_subcomponent or "", **api.auth_headers()}
    async with aiohttp.ClientSession(middlewares=[_refuse_redirects]) as client:
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT):
                connection = await client.ws_connect(
                    url.with_host(stream.address) if stream.address else url,
                    headers=headers,
                    ssl=api.tls,
                    server_hostname=url.raw_host if url.scheme == "wss" else None,
                    max_msg_size=MAX_FRAME_BYTES + 1,
                    heartbeat=_PING_AFTER,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                )
        except aiohttp.ClientResponseError as error:
            refused = error.status in (401, 403)
            fix = "Check `api_key`." if refused else "Check that a proxy lets WebSockets through."
            raise SourceError(f"{stream} answered {error.status}. {fix}") from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise SourceError(f"Cannot subscribe to {stream}: {describe(error)}.") from None
        async with connection:
            yield connection


async def follow(
    api: ParlantApi,
    stream: Stream,
    on_frame: Callable[[str | bytes], None],
    on_state: Callable[[str | None], None],
) -> None:
    """Reads for ever. `on_state` gets None on connecting, and the reason on failing.

    Neither callback may wait: a subscriber that stops reading blocks all of Parlant's others.
    """
    failures, clock = 0, asyncio.get_running_loop().time
    while True:
        began = clock()
        try:
            async with subscription(api, stream) as connection:
                on_state(None)
                while (frame := await connection.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    on_frame(frame.data)
            too_big = getattr(frame.data, "code", None) == WSCloseCode.MESSAGE_TOO_BIG
            on_state(
                f"{stream} sent a frame of over 64 MiB." if too_big else f"{stream} closed the connection."
            )
        except SourceError as error:
            on_state(str(error))
        failures = 1 if clock() - began > 30 else failures + 1
        await asyncio.sleep(backoff(failures, first=0.2, longest=5))


# --- All of a server's streams

log = logging.getLogger(__name__)

RESOLVE_EVERY = 5  # Seconds between looks at `log_dns`.
_SAVE_EVERY = 5
_TIME_TO_CONNECT = 1  # Before its first start, a ledger was missing nothing.


class Subscriptions:
    def __init__(self, state: ServerState, listener: FrameListener, last_saved: float | None) -> None:
        self._state, self._listener = state, listener
        self._connections: dict[Stream, LogConnection | None] = {}
        self._tasks: dict[Stream, asyncio.Task[None]] = {}
        self._problems: dict[Stream | None, str] = {}  # None stands for finding the streams.
        self._whole_since: float | None = None
        self._saved_at = last_saved or state.clock()
        self._saved: tuple[object, ...] = ()
        # Time while Turnmeter was stopped is time without the stream.
        self._missed, self._missed_until = 0.0, last_saved or state.clock() + _TIME_TO_CONNECT

    def whole_since(self) -> float | None:
        """Since when no frame has been missed. None while one may be."""
        return self._whole_since

    async def update(self, tried: asyncio.Event) -> None:
        """Follows the streams that there are now. Sets `tried` once one has answered, or if there is none."""
        try:
            wanted = await find_streams(self._state.api)
            self._report(None, None)
        except SourceError as error:
            wanted = set(self._tasks)
            self._report(None, str(error))
        for stream, task in list(self._tasks.items()):
            # A pod leaves DNS before it finishes its turns, so its stream stays for as long as it is open.
            if task.done() or (stream not in wanted and self._connections[stream] is None):
                del self._tasks[stream]
                if connection := self._connections.pop(stream):
                    self._listener.interrupt(connection)
                self._problems.pop(stream, None)
                if not task.cancel():
                    task.result()  # Only a fault of ours ends the task. The next update starts it again.
        for stream in wanted - self._tasks.keys():
            self._connections[stream] = None
            self._tasks[stream] = asyncio.create_task(self._follow(stream, tried))
        if not self._tasks:
            tried.set()
        self._account()

    async def aclose(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _follow(self, stream: Stream, tried: asyncio.Event) -> None:
        def on_frame(raw: str | bytes) -> None:
            if connection := self._connections[stream]:
                self._listener.receive(connection, raw)

        def on_state(problem: str | None) -> None:
            if old := self._connections[stream]:
                self._listener.interrupt(old)
            self._connections[stream] = None if problem else LogConnection(self._state.clock())
            self._report(stream, problem)
            tried.set()
            self._account()

        await follow(self._state.api, stream, on_frame, on_state)

    def _report(self, stream: Stream | None, problem: str | None) -> None:
        if problem is None:
            if self._problems.pop(stream, None) and stream:
                log.info("%s: subscribed to %s.", self._state.name, stream)
            return
        # While the server itself is down, the poll has said so.
        if stream not in self._problems and (self._state.last_poll or "answered" in problem or not stream):
            log.warning("%s: %s Log frames are missed until it is back.", self._state.name, problem)
        self._problems[stream] = problem

    def _account(self) -> None:
        now = self._state.clock()
        if self._whole_since is None and self._state.server.logs:
            self._missed += max(now - self._missed_until, 0)
        if not 0 < self._missed_until - now <= _TIME_TO_CONNECT:
            self._missed_until = now
        whole = bool(self._connections) and all(self._connections.values())
        self._whole_since = (self._whole_since or now) if whole else None

    async def save(self) -> None:
        self._account()
        now, missed, name = self._state.clock(), self._missed, self._state.name
        streams = max(len(self._connections), int(self._state.server.logs))
        status = (
            streams,
            sum(map(bool, self._connections.values())),
            next(iter(self._problems.values()), None),
        )
        if status == self._saved and 0 <= now - self._saved_at < _SAVE_EVERY:
            return

        def change(tx: Transaction) -> None:
            columns = dict(zip(("log_streams", "log_streams_connected", "log_problem"), status, strict=True))
            servers.set_status(tx, name, log_checked=now, **columns)
            servers.add(tx, name, log_disconnected_seconds=missed)

        await self._state.write(change)
        self._missed -= missed
        self._saved, self._saved_at = status, now
