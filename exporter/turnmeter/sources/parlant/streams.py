"""Finds a Parlant's log streams, and keeps one of them connected."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import aiohttp
from aiohttp import WSCloseCode, WSMsgType
from yarl import URL

from turnmeter.config.settings import log_url
from turnmeter.outbound import USER_AGENT, backoff, describe
from turnmeter.sources.parlant.api import ParlantApi, SourceError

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
