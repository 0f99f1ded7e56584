"""What every call to another server shares: proxies, TLS, a bounded request, retries and failures."""

import asyncio
import ipaddress
import json
import logging
import math
import random
import re
import socket
import ssl
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.request import getproxies_environment

import httpx

from turnmeter import __version__
from turnmeter.errors import UserError
from turnmeter.model.times import HOUR

USER_AGENT = f"turnmeter/{__version__}"
_WEB_PAGE = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(?=<).*?<(!doctype html|html|head|body|form|script|meta)\b")
_LIKE_A_KEY = re.compile(r"(?=\S*[0-9A-Z]{2})[\w+/=%-]{24,}")  # It may be echoed in another encoding.

logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs every URL, and some are secrets.


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]  # Looked up by their names in lower case.
    content: bytes


def tls_context(ca_file: Path | None, setting: str) -> ssl.SSLContext:
    """As `new_tls_context`, but it may be shared, so it must not be given a client's certificate."""
    return new_tls_context(ca_file, setting) if ca_file else _usual_authorities()


def new_tls_context(ca_file: Path | None, setting: str) -> ssl.SSLContext:
    """Trusts `ca_file`, or else the usual authorities. `setting` names the file in the error."""
    try:
        return ssl.create_default_context(cafile=ca_file) if ca_file else httpx.create_ssl_context()
    except OSError as error:
        source = setting if ca_file else "SSL_CERT_FILE: the file"
        if isinstance(error, ssl.SSLError):
            raise UserError(f"{source} holds no certificate in PEM format") from None
        raise UserError(f"{source} cannot be read: {error.strerror}") from None


@cache
def _usual_authorities() -> ssl.SSLContext:
    """Loading them is slow, and every server and destination would hold a copy."""
    return new_tls_context(None, "")


def http_client(headers: Mapping[str, str], tls: ssl.SSLContext, timeout: float | None) -> httpx.AsyncClient:
    """It follows no redirect."""
    headers = {"user-agent": USER_AGENT, **{name.lower(): value for name, value in headers.items()}}
    return httpx.AsyncClient(headers=headers, transport=ProxyRouter(tls), timeout=timeout, trust_env=False)


async def request(
    client: httpx.AsyncClient,
    url: str,
    body: bytes | None,
    *,
    headers: Mapping[str, str] | None = None,
    seconds: float,
    max_bytes: int,
) -> Reply:
    """Posts `body`, or with none gets `url`. Reading stops soon after `max_bytes`.

    The whole exchange has one deadline, since httpx's own starts again with each byte that trickles in.
    """
    content = bytearray()
    async with (
        asyncio.timeout(seconds),
        client.stream("GET" if body is None else "POST", url, content=body, headers=headers) as response,
    ):
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > max_bytes:
                break
    return Reply(response.status_code, response.headers, bytes(content))


def is_web_page(reply: Reply) -> bool:
    """Such as the sign-in page of a gateway, which may well come with status 200."""
    return _WEB_PAGE.match(reply.content[:4096]) is not None


def reason_in(reply: Reply) -> str:
    """The receiver's own words for a refusal, from the usual fields of JSON or from plain text."""
    try:
        body = json.loads(reply.content)
    except (ValueError, RecursionError):
        return "" if is_web_page(reply) else reply.content[:2000].decode(errors="replace")
    if isinstance(body, dict):
        parts = [body.get(key) for key in ("message", "error", "errors", "detail")]
        return " ".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part)
    return body if isinstance(body, str) else ""


def quoted(words: str, secrets: Iterable[str]) -> str:
    """Another server's words, without any key that they echo or anything that a terminal would act on."""
    parts = {
        part for secret in secrets for part in (secret, *re.split(r"[\s/?&=:@]+", secret)) if len(part) > 5
    }
    for part in sorted(parts, key=len, reverse=True):
        words = words.replace(part, "***")
    words = _LIKE_A_KEY.sub("***", words[:2000])[:200]
    return "".join(character if character.isprintable() else " " for character in words).strip()


def backoff(attempt: int, *, first: float = 1, longest: float = 60) -> float:
    """Seconds to wait after failure number `attempt`, counted from 1. Doubles, with jitter."""
    return min(first * 2.0 ** min(attempt - 1, 30), longest) * random.uniform(0.8, 1)


def retry_after(reply: Reply, now: float) -> float | None:
    """Seconds from a `Retry-After` header, which holds seconds or a date. At most an hour."""
    if not (header := reply.headers.get("retry-after")):
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(header).timestamp() - now
        except (ValueError, OverflowError):
            return None
    return None if math.isnan(seconds) else min(max(seconds, 0), HOUR)


def describe(error: BaseException) -> str:
    """Why a connection failed, in our own words: the library's can quote a URL that is a secret."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return "its certificate is not trusted"
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError):
            return "the TLS handshake failed"
        if isinstance(cause, socket.gaierror):
            return "its host name does not resolve"
        if isinstance(cause, ConnectionRefusedError):
            return "the connection was refused"
        if isinstance(cause, httpx.TimeoutException | TimeoutError):
            return "it did not answer in time"
        cause = (
            cause.exceptions[0] if isinstance(cause, ExceptionGroup) else cause.__cause__ or cause.__context__
        )
    return f"the connection failed ({type(error).__name__})"


# --- Which proxy a request goes through, by the usual variables
# These are shared with other programs, so one that Turnmeter cannot use is a warning and never an error.
# httpx's own reading of them fails on SOCKS and on IPv6 ranges, and takes no range as an exception.

log = logging.getLogger(__name__)


class ProxyRouter(httpx.AsyncBaseTransport):
    def __init__(self, tls: ssl.SSLContext) -> None:
        variables = getproxies_environment()
        self._exceptions = variables.get("no", "").lower().replace(",", " ").split()
        self._direct = httpx.AsyncHTTPTransport(verify=tls)
        self._proxies = {}
        for scheme in ("http", "https"):
            name = scheme if scheme in variables else "all"
            if name in variables and (proxy := _proxy(name, variables[name])):
                self._proxies[scheme] = httpx.AsyncHTTPTransport(verify=tls, proxy=proxy)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        is_exception = any(_covers(entry, url) for entry in self._exceptions)
        transport = self._direct if is_exception else self._proxies.get(url.scheme, self._direct)
        return await transport.handle_async_request(request)

    async def aclose(self) -> None:
        for transport in (self._direct, *self._proxies.values()):
            await transport.aclose()


def _proxy(name: str, value: str) -> httpx.Proxy | None:
    with suppress(ValueError, httpx.InvalidURL):
        url = httpx.URL(value.strip() if "://" in value else f"http://{value.strip()}")
        if url.scheme in ("http", "https") and url.host:
            return httpx.Proxy(url)
    log.warning("%s_PROXY is not an HTTP proxy, so it is ignored and requests go directly.", name.upper())
    return None


def _covers(entry: str, url: httpx.URL) -> bool:
    """An entry of NO_PROXY is `*`, a range, an address or a domain. The last two may have a port."""
    with suppress(ValueError):
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry, strict=False)
    try:
        wanted = httpx.URL(f"all://{entry.rpartition('://')[2].lstrip('*.') or 'any'}")
    except httpx.InvalidURL:
        return False
    port = url.port or (443 if url.scheme == "https" else 80)
    return entry == "*" or (f".{url.host}".endswith(f".{wanted.host}") and wanted.port in (None, port))
