"""What a destination provides: its settings and a sender. And the messages that the sender is given."""

import hashlib
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Protocol

from pydantic import Field

from turnmeter.clock import Clock
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import Delay, Name, Section
from turnmeter.jobs import CheckResult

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
