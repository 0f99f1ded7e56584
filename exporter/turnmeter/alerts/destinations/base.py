"""What a destination provides and is given, and what those that speak HTTP share."""

import hashlib
import json
import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Protocol

import httpx
from pydantic import AfterValidator, Field, FilePath, SecretStr

from turnmeter import outbound
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import Delay, Duration, Name, Section
from turnmeter.errors import Rejected, TryLater
from turnmeter.jobs import CheckResult
from turnmeter.model.times import Clock

# Control characters, lone surrogates, line separators, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
NoticeState = Literal["firing", "resolved", "fired_and_resolved"]
Severity = Literal["info", "warning", "critical"]
ExternalRefs = Mapping[str, str]  # By `Notice.key`. An alert that is left out keeps the reference it had.
DIGEST = "digest"  # The kind of the one notice of a digest, whose lines are all that it says.
WORST_FEW = 5  # A summary shows this many notices and counts the rest, which need no cause or fix.


def clip(text: str, longest: int = 2000) -> str:
    """One printable line of at most `longest` bytes, which is within any way of counting characters."""
    text = _UNPRINTABLE.sub(" ", text)
    data = text.encode()
    return text if len(data) <= longest else data[: longest - 3].decode(errors="ignore") + "…"


def fingerprint(text: str) -> str:
    """A short, stable id with no character that a receiver could refuse."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def present(**fields: str | None) -> dict[str, str]:
    """The fields that have a value, clipped."""
    return {name: clip(value) for name, value in fields.items() if value}


@dataclass(frozen=True, slots=True, kw_only=True)
class Notice:
    """One alert as it stands now. Sentences are plain text in which names stand between backticks."""

    key: str  # The alert's id. A higher level keeps it; re-arming or a new limit gives another.
    delivery: str  # The same on every attempt to tell this news, and different for the next news.
    rule: str
    kind: str  # The rule's kind, or the health alert's.
    per: str = ""  # What the subject is: `session`, `agent`, `tool` and so on.
    subject: str
    state: NoticeState = "firing"
    severity: Severity = "warning"
    early: bool = False  # A forecast, or a level below both 100% and the rule's highest: too soon to act.
    title: str  # What crossed what.
    lines: tuple[str, ...] = ()
    cause: str | None = None
    fix: str | None = None
    link: str | None = None
    value: str | None = None  # Decimal text, in `unit`.
    limit: str | None = None
    unit: str | None = None  # A currency code, `tokens`, `ratio` and so on.
    server: str | None = None
    session: str | None = None
    agent: str | None = None
    started: float
    resolved: float | None = None
    raised: float | None = None  # When this news arose, such as a higher level, if not at its start.
    external_ref: str | None = None  # What this destination last asked to have kept with this alert.
    session_cost: str | None = None  # In words. Only the first of several notices about one session has it.
    escalates: bool = True  # False if the destination has heard of its session at this severity already.


@dataclass(frozen=True, slots=True)
class Message:
    """Notices of one rule, worst first.

    Never empty. A summary has other rules' notices of the same sessions too.
    """

    rule: str
    notices: tuple[Notice, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Traits:
    """How the dispatcher must treat a destination."""

    summarises: bool = False  # Takes all of a rule's news as one message: the worst few and a count.
    batch: int = 1  # Otherwise, the most notices in one message.
    every_resolve: bool = False  # Keeps alerts open, so it must hear of each end, a silent one too.
    has_threads: bool = False  # Later news of a session can go under the first message.
    resend_every: float | None = None  # Forgets an alert unless it is sent again this often.


class Sender(Protocol):
    @property
    def traits(self) -> Traits: ...

    async def send(self, message: Message) -> ExternalRefs:
        """Makes one attempt, for the whole message. Raises `TryLater` or `Rejected`."""

    async def check(self, send_test: bool) -> list[CheckResult]:
        """Checks what can be checked. Nobody is disturbed unless `send_test` is set."""

    async def aclose(self) -> None: ...


ShortText = Annotated[str, Field(min_length=1, max_length=200)]


class Destination(Section):
    """The settings of one destination. A kind adds `type`, its own settings and `open`."""

    type: str
    name: Name
    # Only a destination that puts several alerts in one message gains anything by waiting for more.
    group_wait: Delay = 0
    group_interval: Delay = 0

    # Such a destination gets only the alerts of rules that name it, and only rules about sessions may.
    acts_on_sessions: ClassVar[bool] = False
    takes_digests: ClassVar[bool] = False

    @property
    def longest_request(self) -> float:
        return 10

    @property
    def summary_traits(self) -> Traits | None:
        """Its sender's, if that sends summaries. `rules test` counts messages by them."""
        return None

    @property
    def stops_sessions(self) -> bool:
        """Whether it carries out the `stop` rules for sessions, which then need not name it."""
        return False

    @abstractmethod
    def open(self, settings: CoreSettings, clock: Clock) -> Sender:
        """Contacts nobody. Raises `UserError` if the settings cannot be used."""


def details(notice: Notice) -> dict[str, str]:
    """What changes while an alert fires."""
    return present(
        description=" ".join(notice.lines),
        cause=notice.cause,
        fix=notice.fix,
        value=notice.value,
        limit=notice.limit,
        unit=notice.unit,
    )


# --- For HTTP: what a reply means, and the doctor's test
# A URL can be a secret, so it is never quoted, and it is taken out of any reply that is.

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
        tls = outbound.tls_context(config.ca_file, f"destinations: the ca_file of {config.name!r}")
        headers = {"Content-Type": "application/json", **headers}
        self._client = outbound.http_client(headers, tls, timeout=None)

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

    async def _request(
        self, url: str, body: bytes | None, headers: Mapping[str, str] | None = None
    ) -> outbound.Reply:
        """Posts `body`, or with none gets `url`. Raises unless the status says that it was accepted."""
        try:
            reply = await outbound.request(
                self._client, url, body, headers=headers, seconds=self._timeout, max_bytes=_LONGEST_REPLY
            )
        except (httpx.InvalidURL, UnicodeError):
            raise TryLater("its URL is not valid") from None
        except (httpx.HTTPError, OSError) as error:
            raise TryLater(outbound.describe(error)) from None
        if 200 <= reply.status < 300:
            if outbound.is_web_page(reply):
                raise TryLater("it answered with a web page, such as one to sign in on")
            return reply
        words = outbound.reason_in(reply)
        detail = outbound.quoted(words, self._secrets) or httpx.codes.get_reason_phrase(reply.status)
        reason = f"it answered {reply.status} {detail}".strip()
        if 300 <= reply.status < 400:
            raise TryLater(f"{reason}, and redirects are not followed")
        if reply.status in _OF_THE_MESSAGE and not _OF_THE_SET_UP.search(words):
            raise Rejected(reason)
        raise TryLater(reason, outbound.retry_after(reply, self._clock()))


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
