"""One attempt to hand records to Turnmeter."""

import contextlib
import http.client
import json
from typing import NamedTuple
from urllib.parse import urlsplit

TIMEOUT = 15
_ROUTE = "/api/v1/usage"
_ADVICE = {
    401: "pass its `api_token` as Meter(token=...), or set TURNMETER_API_TOKEN",
    403: "it needs an `api_token` to take usage at this address",
    404: "check the URL",
}


class NotTaken(Exception):
    """Nothing is known to be booked. Sending again is safe, since each record keeps its id."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class Address(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        url = url.strip()
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise ValueError("Write Turnmeter's URL like http://127.0.0.1:9464")
        path = parts.path.rstrip("/").removesuffix(_ROUTE) + _ROUTE
        secure = parts.scheme == "https"
        return cls(secure, parts.hostname, parts.port or (443 if secure else 80), path)


def post(address: Address, token: str | None, lines: list[bytes]) -> list[str]:
    """Returns why each rejected record was rejected. Follows no redirect, which could leak the token."""
    kind = http.client.HTTPSConnection if address.secure else http.client.HTTPConnection
    headers = {"Content-Type": "application/x-ndjson"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    try:
        with contextlib.closing(kind(address.host, address.port, timeout=TIMEOUT)) as connection:
            connection.request("POST", address.path, b"\n".join(lines), headers)
            response = connection.getresponse()
            body = response.read(2**20)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NotTaken(getattr(error, "strerror", None) or type(error).__name__) from None
    if response.status != 200:
        advice = f": {_ADVICE[response.status]}" if response.status in _ADVICE else ""
        raise NotTaken(f"HTTP {response.status}{advice}", response.status)
    try:
        return [str(rejection["error"]) for rejection in json.loads(body)["rejected"]]
    except (ValueError, LookupError, TypeError):
        raise NotTaken("something else answers at that address") from None
