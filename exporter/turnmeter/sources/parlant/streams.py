"""Subscribes to `/logs`: one WebSocket for each of a server's processes."""

import asyncio
import logging
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from turnmeter.config.servers import log_url
from turnmeter.outbound import USER_AGENT, backoff, describe
from turnmeter.sources.parlant.api import ParlantApi, SourceError

MAX_FRAME_BYTES = 64 * 2**20

_silent = logging.Logger("websockets", logging.CRITICAL + 1)  # Its debug lines quote frames and headers.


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


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc  # Following one would hand the key to an address that we were not given.


async def open_stream(api: ParlantApi, stream: Stream) -> ClientConnection:
    options: dict[str, Any] = {"ssl": api.tls} if stream.url.startswith("wss:") else {}
    if stream.address:
        options["host"] = stream.address
    try:
        return await _Direct(
            stream.url,
            additional_headers=api.auth_headers(),
            user_agent_header=USER_AGENT,
            proxy=None,
            compression=None,  # Parlant would do the compressing, on its agents' event loop.
            max_size=MAX_FRAME_BYTES,
            ping_timeout=60,
            close_timeout=1,
            logger=_silent,
            **options,
        )
    except InvalidStatus as error:
        status = error.response.status_code
        fix = "Check `api_key`." if status in (401, 403) else "Check that a proxy lets WebSockets through."
        raise SourceError(f"{stream} answered {status}. {fix}") from None
    except (WebSocketException, OSError, ValueError) as error:
        raise SourceError(f"Cannot subscribe to {stream}: {describe(error)}.") from None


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
            connection = await open_stream(api, stream)
            try:
                on_state(None)
                while True:
                    on_frame(await connection.recv())
            finally:
                await connection.close()
        except SourceError as error:
            on_state(str(error))
        except ConnectionClosed as error:
            too_big = error.sent is not None and error.sent.code == 1009
            on_state(
                f"{stream} sent a frame of over 64 MiB." if too_big else f"{stream} closed the connection."
            )
        failures = 1 if clock() - began > 30 else failures + 1
        await asyncio.sleep(backoff(failures, first=0.2, longest=5))
