"""What every call to another server shares: TLS, a bounded request, retries, and the words for a failure."""

import asyncio
import json
import logging
import math
import random
import re
import socket
import ssl
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import httpx

from turnmeter import __version__
from turnmeter.clock import HOUR
from turnmeter.errors import UserError
from turnmeter.proxies import ProxyRouter

USER_AGENT = f"turnmeter/{__version__}"
# A key that is wrong, or a route that is missing, says nothing of the request. It is sent again until mended.
MENDABLE = (401, 403, 404, 405, 407)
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
