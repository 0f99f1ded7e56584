"""What the HTTP senders share: one bounded request, its verdict, and the doctor's test.

A URL can be a secret and a reply can echo one, so neither is ever quoted.
"""

import asyncio
import json
import logging
import re
import ssl
import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import SecretStr

from turnmeter.alerts.message import ExternalRefs, Message, Notice
from turnmeter.clock import Clock
from turnmeter.config.destinations import HttpDestination
from turnmeter.errors import Rejected, TryLater, UserError
from turnmeter.jobs import CheckResult
from turnmeter.outbound import USER_AGENT, describe, retry_after

logging.getLogger("httpx").setLevel(logging.WARNING)  # At INFO it logs every URL.

_LONGEST_REPLY = 1_000_000  # Slack's API repeats the whole message in its answer.


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    text: str
    retry_after: float | None

    def check(self, detail: str = "") -> None:
        """Raises unless the status says that the request was accepted."""
        if 200 <= self.status < 300:
            return
        reason = f"it answered {self.status} {detail or httpx.codes.get_reason_phrase(self.status)}".strip()
        if self.status in (408, 425, 429) or self.status >= 500:
            raise TryLater(reason, self.retry_after)
        if 300 <= self.status < 400:
            reason += ", and redirects are not followed"
        raise Rejected(reason)


def error_code(value: object) -> str:
    """`value` if it is a bare code such as `channel_not_found`, which is safe to repeat."""
    return value if isinstance(value, str) and re.fullmatch(r"[a-z_]{1,50}", value) else ""


def encode(body: Any) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def reveal(headers: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in headers.items()}


def _trust(config: HttpDestination) -> ssl.SSLContext | bool:
    try:
        return ssl.create_default_context(cafile=config.ca_file) if config.ca_file else True
    except OSError:
        raise UserError(
            f"destinations: the ca_file of {config.name!r} cannot be read as PEM certificates"
        ) from None


class HttpSender(ABC):
    advice: str  # What to look at when the doctor's test fails.

    def __init__(self, config: HttpDestination, clock: Clock, headers: Mapping[str, str] = {}) -> None:
        self._title = f"Destination {config.name}"
        self._timeout = config.timeout
        self._clock = clock
        self._client = httpx.AsyncClient(
            headers={"User-Agent": USER_AGENT, "Content-Type": "application/json", **headers},
            verify=_trust(config),
            timeout=None,
            follow_redirects=False,
        )

    @abstractmethod
    async def send(self, message: Message) -> ExternalRefs: ...

    async def aclose(self) -> None:
        await self._client.aclose()

    async def check(self, send_test: bool) -> list[CheckResult]:
        try:
            if not send_test:
                return [CheckResult("ok", f"{self._title}: {await self._check()}")]
            await self._send_test(_test_notice(self._clock()))
        except (TryLater, Rejected) as error:
            return [CheckResult("problem", f"{self._title}: {error}", self.advice)]
        return [CheckResult("ok", f"{self._title}: it accepted a test alert")]

    async def _check(self) -> str:
        """Checks as much as is possible without sending an alert, and says what it found."""
        return "configured but not contacted; --send-test sends it a test alert"

    async def _send_test(self, notice: Notice) -> None:
        await self.send(Message(notice.rule, (notice,)))

    async def _request(self, url: str, body: bytes | None, headers: Mapping[str, str] = {}) -> Reply:
        """Posts `body`, or with none gets `url`."""
        method, content = "GET" if body is None else "POST", bytearray()
        try:
            # One deadline for everything: httpx's own starts again with each byte that trickles in.
            async with (
                asyncio.timeout(self._timeout),
                self._client.stream(method, url, content=body, headers=headers) as response,
            ):
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > _LONGEST_REPLY:
                        break
        except (httpx.InvalidURL, UnicodeError):
            raise Rejected("its URL is not valid") from None
        except (httpx.HTTPError, OSError) as error:
            raise TryLater(describe(error)) from None
        wait = retry_after(response.headers.get("Retry-After"), self._clock())
        return Reply(response.status_code, content.decode(errors="replace"), wait)


def _test_notice(now: float) -> Notice:
    key = f"test-{uuid.uuid4().hex}"
    return Notice(
        key=key,
        delivery=key,
        rule="test",
        kind="test",
        subject="test",
        severity="info",
        title="This is a test alert from Turnmeter",
        lines=("It was sent by `turnmeter doctor --send-test`. Nothing is wrong.",),
        started=now,
    )
