"""An alert's life: it fires, rises through levels, and then resolves, goes idle or ends.

Nothing here knows where the evidence comes from, so live checks and `rules test` share it.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from turnmeter.alerts.rules.base import Evidence, Rule
from turnmeter.model.alerts import IDLE_AFTER, TOO_LATE, Alert, Reason, State, Subject, Verdict
from turnmeter.model.sessions import Activity


def judge(
    rule: Rule, touched: dict[Subject, float], evidence: Evidence, watched: Iterable[Alert] = ()
) -> list[Verdict]:
    """The verdicts on the subjects that the news has `touched`, and on the rule's `watched` alerts."""
    own = [alert.subject for alert in watched if alert.rule == rule.name]
    keys = {subject.key for subject in touched} if own else ()
    # A time of 0 says that the subject has not been active, so its alert can clear but not rise.
    quiet = {subject: 0.0 for subject in own if subject.key not in keys}
    return list(rule.judge(touched | quiet, evidence)) if touched or quiet else []


class AlertSet:
    """The live alerts that a check has in hand, and what it did to them."""

    def __init__(self, alerts: Iterable[Alert] = (), salt: str = "", over: Iterable[Alert] = ()) -> None:
        """`over` is the alerts that have lately resolved or ended, which late usage must not raise again."""
        self.live = {(alert.rule, alert.key): alert for alert in alerts}
        self.changed: dict[str, Alert] = {}
        self.fired: dict[str, Alert] = {}
        self.woken: dict[str, Alert] = {}
        self.stopped: dict[str, Alert] = {}
        self._salt = salt
        self._over: defaultdict[str, list[Alert]] = defaultdict(list)
        for alert in over:
            self._over[alert.subject.key].append(alert)

    def apply(self, verdict: Verdict, now: float) -> None:
        alert = self.live.get((verdict.rule, verdict.key))
        if alert and verdict.adds:
            if alert.period and verdict.seen >= alert.period.end:  # The count starts again.
                self.stop(alert, State.ENDED, Reason.PERIOD_OVER, now)
                alert = None
            else:
                verdict = _added_to(alert, verdict)
        is_open_budget = verdict.kind == "spend" and verdict.seen > 0 and not verdict.past
        breached = verdict.breached and (is_open_budget or now - verdict.seen < TOO_LATE)
        if alert is None and (not breached or self._was_told(verdict, now)):
            return
        if alert and verdict.past and not breached and alert.id not in self.fired:
            return  # What was so earlier cannot clear an alert that is firing now.
        alert = alert or self._open(verdict, now)
        self._measure(alert, verdict)
        if verdict.clear:
            state = State.IDLE if alert.lifecycle.cumulative else State.RESOLVED
            self.stop(alert, state, Reason.CLEARED, now)
        elif breached:
            # A level is no news if the alert has told of one as high, against a limit as high.
            told, level, limit = alert.told, verdict.level or Decimal(0), alert.limit or 0
            higher = level > 0 and not any(before >= limit and then >= level for before, then in told)
            if higher or verdict.repeats or (verdict.forecast and not alert.forecast):
                alert.level = verdict.level if higher else alert.level
                if higher and "told" in alert.detail:
                    alert.detail = {**alert.detail, "told": _as_json([*told, (limit, level)])}
                alert.forecast |= verdict.forecast
                alert.notification_count += 1
                alert.detail = {**alert.detail, "late": [verdict.seen, now] if verdict.is_late(now) else None}
                self.fired[alert.id] = self.changed[alert.id] = alert
            if alert.state is State.IDLE and (alert.id in self.fired or now - verdict.seen < IDLE_AFTER):
                alert.state, alert.reason, alert.ended_at = State.FIRING, None, None
                self.woken[alert.id] = self.changed[alert.id] = alert

    def follow_move(
        self, alert: Alert, news: Iterable[Activity], verdicts: Iterable[Verdict], now: float
    ) -> None:
        """An alert goes with the spend that raised it, so that the new owner's breach is not told again."""
        alert, subject = self.live[alert.rule, alert.key], alert.subject
        by_session = subject.per == "session"
        own = subject.session_pk if by_session else subject.identity
        heirs = {
            each.session_pk if by_session else each.owner.agent_key
            for each in news
            if any(own == (old.session_pk if by_session else old.agent_id) for old in each.moved_from)
        }
        for verdict in verdicts:
            is_heir = (verdict.subject.session_pk if by_session else verdict.subject.identity) in heirs
            is_alike = (verdict.rule, verdict.period) == (alert.rule, alert.period) and verdict.breached
            if is_heir and is_alike and (verdict.rule, verdict.key) not in self.live:
                del self.live[alert.rule, alert.key]
                alert.key = verdict.key
                alert.subject = verdict.subject
                alert.detail = {**alert.detail, "key": verdict.key}
                self.live[alert.rule, alert.key] = self.changed[alert.id] = alert
                return
        if by_session:
            self.stop(alert, State.ENDED, Reason.NO_LONGER_MATCHES, now)

    def take_new_limit(self, alert: Alert, verdict: Verdict, now: float) -> None:
        """Whoever edited the limit knows of the alert, so a level that it has told of is no news."""
        level = min(Decimal(verdict.level or 0), max(level for _, level in alert.told))
        alert.detail = {**alert.detail, "told": _as_json([*alert.told, (verdict.limit or 0, level)])}
        self.apply(verdict, now)

    def review(self, alert: Alert, now: float, *, blind: bool) -> None:
        """Applies what time alone does. While its server cannot be read, a subject only seems idle."""
        if alert.period and now >= alert.period.end:
            self.stop(alert, State.ENDED, Reason.PERIOD_OVER, now)
        elif alert.state is State.FIRING and (state := alert.lifecycle.when_idle):
            idle = not blind and now - alert.seen_at >= IDLE_AFTER
            if idle:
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

    def _was_told(self, verdict: Verdict, now: float) -> bool:
        earlier = self._over.get(verdict.subject.key, ()) if verdict.past or verdict.is_late(now) else ()
        return any(alert.has_told(verdict) for alert in earlier)

    def _open(self, verdict: Verdict, now: float) -> Alert:
        identity = repr((self._salt, verdict.rule, verdict.key, verdict.seen, now))
        alert = self.live[verdict.rule, verdict.key] = Alert(
            id=hashlib.blake2b(identity.encode(), digest_size=8).hexdigest(),
            rule=verdict.rule,
            kind=verdict.kind,
            subject=verdict.subject,
            key=verdict.key,
            lifecycle=verdict.lifecycle,
            unit=verdict.unit,
            value=verdict.value,
            worst=verdict.value,
            limit=verdict.limit,
            period=verdict.period,
            window=verdict.window,
            fired_at=now,
            seen_at=verdict.seen,
            detail={"since": verdict.seen, "key": verdict.key},  # Its key is freed when it is over.
        )
        return alert

    def _measure(self, alert: Alert, verdict: Verdict) -> None:
        if verdict.limit not in (None, alert.limit) and not verdict.limit_moves:
            alert.detail = {**alert.detail, "told": _as_json(alert.told)}
            alert.limit, alert.level = verdict.limit, verdict.level or alert.level
            self.changed[alert.id] = alert
        seen = max(alert.seen_at, verdict.seen)
        # A verdict that cannot tell whose a session's spend is leaves the agent that the alert names.
        subject = verdict.subject if verdict.subject.agent or not alert.subject.agent else alert.subject
        latest = (subject, verdict.value, seen, {**alert.detail, **verdict.detail})
        if latest != (alert.subject, alert.value, alert.seen_at, alert.detail):
            alert.subject, alert.value, alert.seen_at, alert.detail = latest
            alert.worst = (min if alert.unit == "ratio" else max)(alert.worst, alert.value)
            self.changed[alert.id] = alert


def _added_to(alert: Alert, verdict: Verdict) -> Verdict:
    """One more occurrence is news only if it doubles the cost that was last told."""
    cost = alert.detail.get("cost", 0) + verdict.detail["finding_cost"]
    told = alert.detail.get("told_cost", 0)
    doubled = 0 < told * 2 <= cost
    detail = {**verdict.detail, "cost": cost, "told_cost": cost if doubled or not told else told}
    return replace(verdict, value=verdict.value + alert.value, detail=detail, repeats=doubled)


def _as_json(told: Iterable[tuple[int, Decimal]]) -> list[list[int | str]]:
    return [[limit, str(level)] for limit, level in told]
