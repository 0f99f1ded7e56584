"""An alert's life: it fires, rises through levels, and then resolves, goes idle or ends.

Nothing here knows where the evidence comes from, so live checks and `rules test` share it.
"""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal, NamedTuple

from turnmeter.analysis.periods import Span
from turnmeter.clock import HOUR
from turnmeter.config.rules import STANDING
from turnmeter.facts import Session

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
    period: Span | None = None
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
    period: Span | None = None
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


class Docket:
    """The live alerts that a check has in hand, and what it did to them."""

    def __init__(self, alerts: Iterable[Alert] = (), salt: str = "") -> None:
        self.live = {(alert.rule, alert.key): alert for alert in alerts}
        self.changed: dict[str, Alert] = {}
        self.fired: dict[str, Alert] = {}
        self.woken: dict[str, Alert] = {}
        self.stopped: dict[str, Alert] = {}
        self._salt = salt

    def apply(self, verdict: Verdict, now: float) -> None:
        alert = self.live.get((verdict.rule, verdict.key))
        breached = (verdict.level is not None or verdict.forecast) and now - verdict.seen < IDLE_AFTER
        if alert is None and not breached:
            return
        alert = alert or self._open(verdict, now)
        self._measure(alert, verdict)
        if verdict.clear:
            self.stop(alert, State.IDLE if alert.cumulative else State.RESOLVED, Reason.CLEARED, now)
        elif breached:
            higher = (verdict.level or 0) > (alert.level or 0)
            if higher or (verdict.forecast and not alert.forecast):
                alert.level = verdict.level if higher else alert.level
                alert.forecast |= verdict.forecast
                alert.fires += 1
                self.fired[alert.id] = self.changed[alert.id] = alert
            if alert.state is State.IDLE:
                alert.state, alert.reason, alert.ended_at = State.FIRING, None, None
                self.woken[alert.id] = self.changed[alert.id] = alert

    def review(self, alert: Alert, now: float, *, blind: bool) -> None:
        """Applies what time alone does. While its server cannot be read, a subject only seems idle."""
        if alert.period and now >= alert.period.end:
            self.stop(alert, State.ENDED, Reason.PERIOD_OVER, now)
        elif alert.state is State.FIRING and alert.lapses and not alert.announces_end:
            state = State.ENDED if alert.kind == "finding" else State.IDLE
            if not blind and now - alert.seen_at >= IDLE_AFTER:
                self.stop(alert, state, Reason.INACTIVE, now)

    def stop(self, alert: Alert, state: State, reason: Reason, now: float) -> None:
        if not alert.live or alert.state is state:
            return
        if alert.state is State.FIRING:
            self.stopped[alert.id] = alert
        alert.state, alert.reason, alert.ended_at = state, reason, now
        self.changed[alert.id] = alert
        if not alert.live:
            del self.live[alert.rule, alert.key]

    def forget_news(self) -> None:
        for news in (self.changed, self.fired, self.woken, self.stopped):
            news.clear()

    def _open(self, verdict: Verdict, now: float) -> Alert:
        identity = repr((self._salt, verdict.rule, verdict.key, verdict.seen, now))
        alert = self.live[verdict.rule, verdict.key] = Alert(
            id=hashlib.blake2b(identity.encode(), digest_size=8).hexdigest(),
            rule=verdict.rule,
            kind=verdict.kind,
            subject=verdict.subject,
            key=verdict.key,
            unit=verdict.unit,
            value=verdict.value,
            worst=verdict.value,
            limit=verdict.limit,
            period=verdict.period,
            window=verdict.window,
            fired_at=now,
            seen_at=verdict.seen,
        )
        return alert

    def _measure(self, alert: Alert, verdict: Verdict) -> None:
        seen = max(alert.seen_at, verdict.seen)
        latest = (verdict.subject, verdict.value, seen, {**alert.detail, **verdict.detail})
        if latest != (alert.subject, alert.value, alert.seen_at, alert.detail):
            alert.subject, alert.value, alert.seen_at, alert.detail = latest
            alert.worst = (min if alert.unit == "ratio" else max)(alert.worst, alert.value)
            self.changed[alert.id] = alert
