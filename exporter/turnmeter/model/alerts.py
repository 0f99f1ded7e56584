"""An alert, its subject, and the verdicts that move it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from turnmeter.clock import HOUR
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import Session

# The rule names of the standing alerts.
STANDING = ("silent_server", "unpriced_usage", "failing_export", "failing_destination")
IDLE_AFTER = HOUR


AT_EVERY_CHECK = 0.0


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


class Subject(NamedTuple):
    per: str  # A rule's `per`, or tool, variable, export or destination.
    name: str = ""
    server: str | None = None
    agent: str | None = None
    session: str | None = None  # For a finding, the session in which it was last seen.
    session_pk: int | None = None

    @classmethod
    def of_session(cls, pk: int, session: Session) -> "Subject":
        return cls("session", session.id, session.server, session.agent, session.id, pk)

    def __str__(self) -> str:
        if self.per in ("session", "tool", "variable"):  # Their names mean something only on their server.
            return f"{self.per}:{self.server}/{self.name}"
        return f"{self.per}:{self.name}" if self.name else self.per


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
    level: Decimal | None = None  # The highest that is reached.
    forecast: bool = False  # The pace will pass the limit.
    clear: bool = False
    period: TimeRange | None = None
    window: float | None = None
    detail: Mapping[str, Any] = field(default_factory=dict)  # For the message: names and numbers only.


@dataclass(slots=True, kw_only=True)
class Alert:
    """One firing of one rule for one subject. A higher level keeps the alert; firing anew makes another."""

    id: str
    rule: str
    kind: str  # The rule's kind, or the standing alert's name.
    subject: Subject
    key: str
    state: State = State.FIRING
    reason: Reason | None = None
    level: Decimal | None = None  # The highest that it has fired at. None if it is only a forecast.
    forecast: bool = False  # It has warned of the pace.
    fires: int = 0  # How many times it has had something new to say.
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

    @property
    def cumulative(self) -> bool:
        """Its sum only grows, so it never resolves."""
        return self.kind == "spend" and self.window is None

    @property
    def early(self) -> bool:
        """Only a warning so far: a forecast, or a level below both 100% and the rule's highest."""
        return (self.level or 0) < Decimal(self.detail.get("last_level", 0))

    @property
    def announces_end(self) -> bool:
        return self.window is not None or self.kind in STANDING

    @property
    def review_at(self) -> float | None:
        """When time alone may change it. Until then a check reads it only if its subject changes."""
        if not self.live:
            return None
        if self.announces_end:
            return AT_EVERY_CHECK
        times = [self.period.end] if self.period else []
        if self.state is State.FIRING and self.lapses:
            times.append(self.seen_at + IDLE_AFTER)
        return min(times, default=None)

    @property
    def lapses(self) -> bool:
        """Sessions and customers come and go without number, so their alerts must not stay for ever."""
        return self.kind != "spend" or self.subject.per in ("session", "customer")
