"""What the HTTP senders share: what a reply means, and the doctor's test.

A URL can be a secret, so it is never quoted, and it is taken out of any reply that is.
"""

import json
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import httpx
from pydantic import AfterValidator, Field, FilePath, SecretStr

from turnmeter.alerts.destinations.base import Destination, ExternalRefs, Message, Notice
from turnmeter.clock import Clock
from turnmeter.config.values import Duration
from turnmeter.errors import Rejected, TryLater
from turnmeter.jobs import CheckResult
from turnmeter.outbound import (
    Reply,
    describe,
    http_client,
    is_web_page,
    quoted,
    reason_in,
    request,
    retry_after,
    tls_context,
)

_LONGEST_REPLY = 1_000_000  # Slack's API repeats the whole message in its answer.
# Only a refusal of the message itself is final. Some receivers answer 400 to a wrong key too, and say so.
_OF_THE_MESSAGE = (400, 413, 422)
_OF_THE_SET_UP = re.compile("key|token|secret|signature|auth|channel|user|tenant", re.IGNORECASE)


def error_code(value: object) -> str:
    """`value` if it is a bare code such as `channel_not_found`, which is safe to repeat."""
    return value if isinstance(value, str) and re.fullmatch(r"[a-z_]{1,50}", value) else ""


def encode(body: Any) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def reveal(headers: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in headers.items()}


_OWN_HEADERS = ("content-length", "content-type", "host", "transfer-encoding")


def _header_name(name: str) -> str:
    if name.lower() in _OWN_HEADERS or name.lower().startswith("webhook-"):
        raise ValueError("is a header that Turnmeter sets itself")
    return name


HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$"), AfterValidator(_header_name)]


class HttpDestination(Destination):
    timeout: Duration = 10
    ca_file: FilePath | None = None

    @property
    def longest_request(self) -> float:
        return self.timeout


class HttpSender(ABC):
    advice: str  # What to look at when the doctor's test fails.

    def __init__(self, config: HttpDestination, clock: Clock, headers: Mapping[str, str] = {}) -> None:
        self._title = f"Destination {config.name}"
        self._timeout = config.timeout
        self._clock = clock
        self._secrets = list(_secrets_in(dict(config)))
        tls = tls_context(config.ca_file, f"destinations: the ca_file of {config.name!r}")
        self._client = http_client({"Content-Type": "application/json", **headers}, tls, timeout=None)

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

    async def _request(self, url: str, body: bytes | None, headers: Mapping[str, str] | None = None) -> Reply:
        """Posts `body`, or with none gets `url`. Raises unless the status says that it was accepted."""
        try:
            reply = await request(
                self._client, url, body, headers=headers, seconds=self._timeout, max_bytes=_LONGEST_REPLY
            )
        except (httpx.InvalidURL, UnicodeError):
            raise TryLater("its URL is not valid") from None
        except (httpx.HTTPError, OSError) as error:
            raise TryLater(describe(error)) from None
        if 200 <= reply.status < 300:
            if is_web_page(reply):
                raise TryLater("it answered with a web page, such as one to sign in on")
            return reply
        detail = quoted(reason_in(reply), self._secrets) or httpx.codes.get_reason_phrase(reply.status)
        reason = f"it answered {reply.status} {detail}".strip()
        if 300 <= reply.status < 400:
            raise TryLater(f"{reason}, and redirects are not followed")
        if reply.status in _OF_THE_MESSAGE and not _OF_THE_SET_UP.search(reason_in(reply)):
            raise Rejected(reason)
        raise TryLater(reason, retry_after(reply, self._clock()))


def _secrets_in(setting: object) -> Iterator[str]:
    if isinstance(setting, SecretStr):
        yield setting.get_secret_value()
    elif isinstance(setting, dict | tuple):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _secrets_in(part)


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
