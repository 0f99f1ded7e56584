"""An alert, its subject, and the verdicts that move it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from turnmeter.model.queries import Filters, Key
from turnmeter.model.sessions import Owner, Session
from turnmeter.model.times import ALL_TIME, DAY, HOUR, MINUTE, TimeRange

# The rule names of the health alerts.
HEALTH_KINDS = (
    "silent_server",
    "unpriced_usage",
    "failing_export",
    "failing_destination",
    "failing_check",
    "failing_reload",
)
ON_A_SERVER = ("session", "tool", "variable")  # Subjects whose names mean something only on their server.
_SHARED: tuple[Key, ...] = ("customer", "agent", "model", "server")
IDLE_AFTER = HOUR
LATE_AFTER = 5 * MINUTE  # An alert about older usage says that it is late. Clocks may differ by this much.
TOO_LATE = DAY  # Older usage counts in every sum, but alerts only a budget that is still open.
AT_EVERY_CHECK = 0.0  # The `review_at` of an alert that is always due.
BREACH = Decimal(100)  # The level of an alert whose rule has no levels.

Unit = Literal["money", "tokens", "ratio", "findings", "seconds"]  # Money and ratios are in billionths.


class State(StrEnum):
    FIRING = "firing"
    IDLE = "idle"  # Nothing is happening, and nothing has cleared. It remembers what it has said.
    RESOLVED = "resolved"  # The evidence shows that it is over.
    ENDED = "ended"  # There is nothing left to judge.


class Reason(StrEnum):
    """Why an alert stopped firing."""

    CLEARED = "cleared"
    INACTIVE = "inactive"
    PERIOD_OVER = "period_over"
    RULE_CHANGED = "rule_changed"
    NO_LONGER_MATCHES = "no_longer_matches"


class Stamp(NamedTuple):
    server: str
    owner: Owner


class Subject(NamedTuple):
    """What an alert is about."""

    per: str  # A rule's `per`, or tool, variable, export, destination or check.
    name: str = ""
    server: str | None = None
    agent: str | None = None
    agent_id: str | None = None
    session: str | None = None  # For a finding, the session in which it was last seen.
    session_pk: int | None = None
    stamp: "Stamp | None" = None  # Of its latest usage, if the rule's overrides need it.

    @classmethod
    def of_session(cls, pk: int, session: Session, per: str = "session", name: str = "") -> "Subject":
        """The session itself or, with `per` and `name`, something that was seen in it."""
        return cls(
            per,
            name or session.id,
            server=session.server,
            agent=session.owner.agent,
            agent_id=session.owner.agent_key,
            session=session.id,
            session_pk=pk,
        )

    @classmethod
    def of_agent(cls, name: str, agent_id: str | None) -> "Subject":
        return cls("agent", name, agent=name, agent_id=agent_id)

    @property
    def identity(self) -> str:
        """What stays the same when its name changes. Only an agent can be renamed."""
        return (self.agent_id or self.name) if self.per == "agent" else self.name

    @property
    def filters(self) -> Filters:
        """What picks a shared budget's spend."""
        return {key: self.identity for key in _SHARED if key == self.per}

    @property
    def known_stamp(self) -> Stamp:
        """Without a stamp, what the subject says of itself."""
        customer = self.name if self.per == "customer" else ""
        owner = Owner(agent=self.agent or "", agent_id=self.agent_id or "", customer=customer)
        return self.stamp or Stamp(self.server or "", owner)

    @property
    def key(self) -> str:
        return self._text(self.identity)

    def __str__(self) -> str:
        return self._text(self.name)

    def _text(self, name: str) -> str:
        if self.per in ON_A_SERVER:
            return f"{self.per}:{self.server}/{name}"
        return f"{self.per}:{name}" if name else self.per


class Lifecycle(NamedTuple):
    """How an alert may stop firing."""

    cumulative: bool = False  # Its sum only grows, so it never resolves and never fires a second time.
    announces_end: bool = False  # Time alone can clear it, so every check judges it, and its end is news.
    # What it becomes after an hour without activity. Sessions and customers come and go without number, so
    # their alerts must not fire for ever. None leaves it firing.
    when_idle: State | None = State.IDLE


WATCHED = Lifecycle(announces_end=True, when_idle=None)


@dataclass(slots=True, kw_only=True)
class Verdict:
    """What a rule makes of one subject now. With neither a level nor `clear`, an alert stays as it is."""

    rule: str
    kind: str
    subject: Subject
    key: str  # One alert of a rule has this key at a time.
    unit: Unit
    value: int
    limit: int | None
    seen: float  # When the subject was last active.
    lifecycle: Lifecycle = Lifecycle()
    adds: bool = False  # `value` counts occurrences, and is added to the alert's.
    repeats: bool = False  # It is news, though its level is not.
    level: Decimal | None = None  # The highest that is reached.
    forecast: bool = False  # The pace will pass the limit.
    clear: bool = False
    period: TimeRange | None = None
    window: float | None = None
    detail: Mapping[str, Any] = field(default_factory=dict)  # For the message: names and numbers only.
    limit_moves: bool = False  # The limit follows the data, so an alert keeps the one at which it fired.
    past: bool = False  # It is of an earlier moment, which no check saw because the usage came later.

    @property
    def breached(self) -> bool:
        return self.level is not None or self.forecast

    def is_late(self, now: float) -> bool:
        period_over = self.period is not None and now >= self.period.end
        return period_over or now - self.seen >= min(self.window or LATE_AFTER, LATE_AFTER)


@dataclass(slots=True, kw_only=True)
class Alert:
    """One firing of one rule for one subject. A higher level keeps the alert; firing anew makes another."""

    id: str
    rule: str
    kind: str  # The rule's kind, or the health alert's name.
    subject: Subject
    key: str
    lifecycle: Lifecycle = Lifecycle()
    state: State = State.FIRING
    reason: Reason | None = None
    level: Decimal | None = None  # The highest that it has fired at. None if it is only a forecast.
    forecast: bool = False  # It has warned of the pace.
    notification_count: int = 0  # How many times it has had something new to say.
    unit: Unit
    value: int
    worst: int
    limit: int | None
    period: TimeRange | None = None
    window: float | None = None
    fired_at: float
    seen_at: float
    ended_at: float | None = None
    detail: Mapping[str, Any] = field(default_factory=dict)

    @property
    def live(self) -> bool:
        return self.state in (State.FIRING, State.IDLE)

    def times(self, now: float) -> TimeRange:
        """What a budget's alert has summed."""
        if self.window:
            return TimeRange((now if self.live else self.fired_at) - self.window)
        return self.period or ALL_TIME

    @property
    def early(self) -> bool:
        """Only a warning so far: a forecast, or a level below both 100% and the rule's highest."""
        return (self.level or 0) < Decimal(self.detail.get("last_level", 0))

    @property
    def told(self) -> list[tuple[int, Decimal]]:
        """Each limit at which it has fired, with the highest level. An override can change the limit."""
        pairs = self.detail.get("told") or [(self.limit, self.level)]
        return [(limit or 0, Decimal(level or 0)) for limit, level in pairs]

    def has_told(self, verdict: Verdict) -> bool:
        """Whether this alert was about the same breach, at that level or a higher one."""
        reach = self.window or IDLE_AFTER
        near = self.detail.get("since", self.fired_at) - reach < verdict.seen < self.seen_at + reach
        return (
            (self.rule, self.subject.key) == (verdict.rule, verdict.subject.key)
            and (self.period == verdict.period or verdict.adds)
            and self.detail.get("key", verdict.key) == verdict.key
            and ((self.period is not None and not verdict.adds) or near)
            and (self.level or 0) >= (verdict.level or 0)
        )

    @property
    def review_at(self) -> float | None:
        """When time alone may change it. Until then a check reads it only if its subject changes."""
        if not self.live:
            return None
        if self.lifecycle.announces_end:
            return AT_EVERY_CHECK
        times = [self.period.end] if self.period else []
        if self.state is State.FIRING and self.lifecycle.when_idle:
            times.append(self.seen_at + IDLE_AFTER)
        return min(times, default=None)


class Silence(NamedTuple):
    """Alerts that a silence covers are recorded and logged, but not sent."""

    id: str
    rule: str | None
    subject: str | None
    comment: str
    created_at: float
    expires_at: float

    def covers(self, alert: Alert) -> bool:
        """An agent or a server also stands for its sessions and tools. Case does not matter."""
        subject = alert.subject
        owners = ("agent", subject.agent), ("agent", subject.agent_id), ("server", subject.server)
        names = [str(subject), *(f"{per}:{name}" for per, name in owners if name)]
        names += [f"model:{subject.name.partition(':')[2]}"] if subject.per == "model" else []
        fits = self.subject is None or self.subject.casefold() in map(str.casefold, names)
        return self.rule in (None, alert.rule) and fits
