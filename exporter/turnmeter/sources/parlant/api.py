"""Parlant's REST API. Reply bodies never reach an error or a log: a refusal echoes our own headers."""

import asyncio
import logging
import re
import ssl
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Protocol
from urllib.parse import quote, urlencode

import aiohttp
from yarl import URL

from turnmeter.config.settings import Server
from turnmeter.errors import BadRecord, TryLater
from turnmeter.model.times import MINUTE, Clock
from turnmeter.outbound import USER_AGENT, Reply, describe, tls_context
from turnmeter.sources.fields import loads

log = logging.getLogger(__name__)
PAGE_SIZE = 100
MAX_REPLY_BYTES = 64 * 2**20
TIMEOUT = 30  # Seconds for a whole request, so that a reply that trickles in ends too.
_PARSE_INLINE_BYTES = 2**18
_PARLANTS_404 = re.compile(rb'\s*\{\s*"detail"\s*:\s*"')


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


class SourceError(TryLater):
    """A request to Parlant failed. The message gives the cause and the fix."""


class Unreachable(SourceError):
    """Nothing answered, so other requests would fail as well."""


class Refused(SourceError):
    """Parlant does not let us do this."""

    def __init__(self, reason: str, by_parlant3: bool = False) -> None:
        super().__init__(reason)
        self.by_parlant3 = by_parlant3


class UnreadableReply(SourceError):
    """The reply is too large, or is JSON that cannot be parsed."""


class _NotFound(SourceError):
    """A 404 in the form that Parlant gives one."""


class Allowance:
    """Keeps one kind of request under a limit per minute, once `enforced`."""

    def __init__(self, per_minute: int, clock: Clock) -> None:
        self.enforced = False
        self._clock = clock
        self._sent: deque[float] = deque(maxlen=per_minute)
        self._limit = per_minute

    def left(self) -> int:
        if not self.enforced:
            return self._limit * 1000
        now = self._clock()
        return self._limit - sum(0 <= now - sent <= MINUTE for sent in self._sent)

    def spend(self, requests: int = 1) -> None:
        self._sent.extend([self._clock()] * requests)

    def exhaust(self) -> None:
        self.enforced = True
        self.spend(self._limit)


@dataclass(frozen=True, slots=True)
class Page:
    items: list[Any]
    next_cursor: str | None
    total: int | None  # Good for a progress bar only: some stores count just what lies after the cursor.
    server_time: float | None


def server_tls(server: Server) -> ssl.SSLContext:
    return tls_context(server.ca_file, f"ca_file: {server.ca_file}")


class ParlantApi:
    def __init__(self, server: Server, clock: Clock = time.time, transport: Transport | None = None) -> None:
        self.server = server
        self.key_withdrawn = False
        self.tls = server_tls(server)
        # A little under Parlant 3's production limits of 30 and 240.
        self.session_reads = Allowance(28, clock)
        self.event_reads = Allowance(230, clock)
        self._slots = asyncio.Semaphore(server.max_requests)
        self._transport = transport or HttpTransport(self.tls)
        self._base = str(URL(server.url)).rstrip("/")

    async def aclose(self) -> None:
        await self._transport.aclose()

    def auth_headers(self) -> dict[str, str]:
        if self.server.api_key is None or self.key_withdrawn:
            return {}
        key, header = self.server.api_key.get_secret_value(), self.server.auth_header
        bare = header.lower() != "authorization" or key.startswith(("Bearer ", "Basic "))
        return {header: key if bare else f"Bearer {key}"}

    async def page(self, cursor: str | None = None, **query: str) -> Page:
        """One page of the session listing."""
        paging = {"limit": str(PAGE_SIZE), **({"cursor": cursor} if cursor else {})}
        page, more = await self._listing(query | paging)
        if more and page.next_cursor in (None, cursor):
            # Some stores say that there is more, and give no way to reach it but to ask for everything.
            page, _ = await self._listing(query)
            return Page(page.items, None, page.total, page.server_time)
        return page

    async def pages(self, **query: str) -> AsyncIterator[Page]:
        cursor, cursors = None, set()
        while True:
            yield (page := await self.page(cursor, **query))
            if (cursor := page.next_cursor) is None:
                return
            if cursor in cursors:
                raise SourceError(f"{self.server.url} ignores its own cursor, so the listing never ends.")
            cursors.add(cursor)

    async def session(self, session_id: str) -> dict[str, Any] | None:
        """None if it has been deleted."""
        body = await self._of_session("GET", _session_path(session_id), allowance=self.session_reads)
        if body is not None and not isinstance(body, dict):
            raise self._not_parlant("a session")
        return body

    async def events(self, session_id: str, offset: int) -> list[Any] | None:
        """None if the session has been deleted. Never a long poll, which keeps Parlant busy."""
        path, query = f"{_session_path(session_id)}/events", {"min_offset": str(offset), "wait_for_data": "0"}
        body = await self._of_session("GET", path, query=query, allowance=self.event_reads)
        if body is not None and not isinstance(body, list):
            raise self._not_parlant("a list of events")
        return body

    async def agents(self) -> list[Any]:
        body, _ = await self._request("GET", "/agents")
        return body if isinstance(body, list) else []

    async def customer_name(self, customer_id: str) -> str | None:
        if customer_id in (".", ".."):  # A path cannot hold these.
            return None
        body, _ = await self._request("GET", f"/customers/{quote(customer_id, safe='')}")
        name = body.get("name") if isinstance(body, dict) else None
        return name[:100] if isinstance(name, str) else None

    async def version(self) -> str | None:
        """None if it is not told. The key is left out, since Parlant 3 in production would broadcast it."""
        with suppress(SourceError, BadRecord, LookupError, TypeError):
            reply = await self._exchange("GET", "/openapi.json", None, {})
            version = loads(reply.content)["info"]["version"]
            return version if re.fullmatch(r"[0-9][\w.+-]{0,30}", version) else None
        return None

    async def ping(self) -> None:
        body, _ = await self._request("GET", "/healthz")
        if not isinstance(body, dict):
            raise self._not_parlant("its health")

    async def patch_session(self, session_id: str, body: dict[str, Any]) -> dict[str, Any] | None:
        reply = await self._of_session("PATCH", _session_path(session_id), json=body)
        return reply if isinstance(reply, dict) else None

    async def _listing(self, query: dict[str, str]) -> tuple[Page, bool]:
        body, date = await self._request("GET", "/sessions", query)
        if isinstance(body, list):
            body = {"items": body, "total_count": len(body)}
        if not isinstance(body, dict) or not isinstance(body.get("items"), list):
            raise self._not_parlant("a list of sessions")
        more, cursor, total = bool(body.get("has_more")), body.get("next_cursor"), body.get("total_count")
        usable = more and isinstance(cursor, str) and cursor.isascii() and 0 < len(cursor) < 4096
        total = total if type(total) is int else None
        return Page(body["items"], cursor if usable else None, total, _date(date)), more

    async def _of_session(self, method: str, path: str, **options: Any) -> Any:
        """The parsed body, or None if Parlant itself says that there is no such session."""
        try:
            body, _ = await self._request(method, path, **options)
        except _NotFound:
            # A gateway may word its 404 as Parlant does, but then it has no route for this either.
            await self.ping()
            return None
        if body is None:
            raise self._not_parlant("a session")
        return body

    async def _request(
        self,
        method: str,
        path: str,
        query: dict[str, str] | None = None,
        json: object = None,
        allowance: Allowance | None = None,
    ) -> tuple[Any, str]:
        """The parsed body and the reply's date."""
        async with self._slots:
            if allowance:
                allowance.spend()
            target = f"{path}?{urlencode(query)}" if query else path
            status, headers, content = await self._exchange(method, target, json, self.auth_headers())
        date = headers.get("date", "")
        if status != 200:
            raise self._failure(status, content, allowance)
        if content[:100].lstrip().startswith(b"<"):
            raise self._not_parlant("JSON, but with a web page")
        try:
            if len(content) < _PARSE_INLINE_BYTES:
                return loads(content), date
            return await asyncio.to_thread(loads, content), date
        except BadRecord as error:
            raise UnreadableReply(f"{self.server.url} sent a reply that is {error}.") from None

    async def _exchange(self, method: str, target: str, json: object, key: dict[str, str]) -> Reply:
        url = self.server.url
        headers = {"User-Agent": USER_AGENT, "Accept": "application/json", **key}
        try:
            async with asyncio.timeout(TIMEOUT):
                reply = await self._transport.send(
                    method, self._base + target, headers, json, MAX_REPLY_BYTES
                )
        except OSError as error:
            reason = describe(error)
            fix = "Set `ca_file`." if "certificate" in reason else "Check `url`, and that Parlant is up."
            raise Unreachable(f"Cannot read {url}: {reason}. {fix}") from None
        if len(reply.content) > MAX_REPLY_BYTES:
            raise UnreadableReply(f"{url} sent a reply of over 64 MiB.")
        return reply

    def _failure(self, status: int, content: bytes, allowance: Allowance | None) -> SourceError:
        url = self.server.url
        if status == 429:
            if allowance:
                allowance.exhaust()
            return SourceError(
                f"{url} limits our requests (429). Give Turnmeter a key that it does not limit."
            )
        if status in (401, 403):
            by_parlant3 = status == 403 and b"OPERATION=" in content[:200]
            if by_parlant3 and b"HEADERS=" in content and self.auth_headers():
                self.key_withdrawn = True
                log.warning("%s: %s", self.server.name, KEY_WITHDRAWN)
            if self.server.api_key is None:
                reason = (
                    f"{url} needs a key ({status}). Set PARLANT_ADMIN_API_KEY, or the server's `api_key`."
                )
            else:
                reason = f"{url} refused the key ({status}). Check PARLANT_ADMIN_API_KEY, or `api_key`."
            return Refused(reason, by_parlant3)
        if 300 <= status < 400:
            return SourceError(f"{url} redirects ({status}). Set `url` to the address that it redirects to.")
        if status == 404:
            error = self._not_parlant("what was asked for, but with a 404")
            return _NotFound(str(error)) if _PARLANTS_404.match(content) else error
        return SourceError(f"{url} answered {status}. See Parlant's log, or that of the proxy before it.")

    def _not_parlant(self, expected: str) -> SourceError:
        return SourceError(
            f"{self.server.url} did not answer with {expected}. Check that `url` is Parlant's API, "
            "like http://localhost:8800, with its base path if it has one and without /chat."
        )


KEY_WITHDRAWN = (
    "Parlant 3 refused the key and has broadcast it on /logs, so it is not sent again. Change the key, "
    "install the read policy from docs/parlant.md and start Turnmeter again."
)


def _session_path(session_id: str) -> str:
    return "/sessions/" + quote(session_id, safe="").replace(".", "%2E")


def _date(header: str) -> float | None:
    try:
        return parsedate_to_datetime(header).timestamp()
    except (ValueError, OverflowError):
        return None
