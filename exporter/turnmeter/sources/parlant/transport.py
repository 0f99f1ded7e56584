"""Carries requests to Parlant. A first read makes thousands, and aiohttp takes a fifth of httpx's time."""

import ssl
from typing import Protocol

import aiohttp
from yarl import URL

from turnmeter.outbound import Reply


class Transport(Protocol):
    async def send(self, method: str, url: str, headers: dict[str, str], json: object, limit: int) -> Reply:
        """`url` is encoded. Reading stops soon after `limit` bytes. Raises OSError if nothing answers."""

    async def aclose(self) -> None: ...


class HttpTransport:
    """Follows no redirect, uses no proxy and keeps no cookie."""

    def __init__(self, tls: ssl.SSLContext) -> None:
        self._tls = tls
        self._session: aiohttp.ClientSession | None = None

    async def send(self, method: str, url: str, headers: dict[str, str], json: object, limit: int) -> Reply:
        self._session = self._session or aiohttp.ClientSession(
            # Under the five seconds after which Parlant's server closes an idle connection.
            connector=aiohttp.TCPConnector(ssl=self._tls, keepalive_timeout=4),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )
        content = bytearray()
        try:
            async with self._session.request(
                method, URL(url, encoded=True), headers=headers, json=json, allow_redirects=False
            ) as response:
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > limit:
                        break
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise ConnectionError from error
        return Reply(response.status, response.headers, bytes(content))

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()
