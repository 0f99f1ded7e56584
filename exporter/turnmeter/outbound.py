"""What everything that calls another server shares: when to try again, and how to name a failure."""

import math
import random
import socket
import ssl
from email.utils import parsedate_to_datetime

import httpx

from turnmeter import __version__
from turnmeter.clock import HOUR

USER_AGENT = f"turnmeter/{__version__}"


def backoff(attempt: int, *, first: float = 1, longest: float = 60) -> float:
    """Seconds to wait after failure number `attempt`, counted from 1. Doubles, with jitter."""
    return min(first * 2.0 ** min(attempt - 1, 30), longest) * random.uniform(0.8, 1)


def retry_after(header: str | None, now: float) -> float | None:
    """Seconds from a `Retry-After` header, which holds seconds or a date. At most an hour."""
    if not header:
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
