"""Replays the ledger through rules, as if they had been switched on at some past time. It only reads.

The verdicts and the life cycle are those of the live checks. Only the sums are kept differently: in memory.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter
from zoneinfo import ZoneInfo

from turnmeter.alerts import verdicts
from turnmeter.alerts.budgets import measure_all
from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.config.rules import FindingRule, PromptRule, SpendRule
from turnmeter.config.settings import Settings
from turnmeter.ledger import evidence, rehearsal
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.evidence import Spender, Times
from turnmeter.ledger.rehearsal import Charged, Closed, Event, Found
from turnmeter.model.alerts import Alert, Subject, Unit, Verdict
from turnmeter.model.evidence import LocatedFinding, Used


@dataclass(slots=True)
class BacktestResult:
    turns: int = 0
    # Each time that an alert fired or rose a level, with the alert as it was then.
    firings: list[tuple[float, Alert]] = field(default_factory=list)
    units: dict[str, Unit] = field(default_factory=dict)  # By rule.
    # By rule and key: the worst figure of every subject, whether or not it fired.
    worst: defaultdict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))

    def spread(self, rule: str) -> list[int]:
        """The median, the 95th percentile and the worst of the subjects' figures, if there are any."""
        figures = sorted(self.worst[rule].values(), reverse=self.units.get(rule) == "ratio")
        return [figures[math.ceil(share * len(figures)) - 1] for share in (0.5, 0.95, 1) if figures]


class _Meter:
    """One spend rule's running sums."""

    def __init__(
        self, tx: Transaction, rule: SpendRule, group: Mapping[int, Spender], since: float, zone: ZoneInfo
    ) -> None:
        self.rule, self._zone = rule, zone
        self._period = verdicts.period_for(rule, since, zone)
        self._in_window: deque[tuple[float, Subject, Used]] = deque()
        self._sums: dict[Subject, Used] = {}
        if not rule.window:  # By subtraction, since retention may have taken the earlier charges.
            whole = measure_all(tx, rule, Times(self._period.start if self._period else 0), group)
            later = measure_all(tx, rule, Times(since), group)
            self._sums = {subject: used.minus(later.get(subject, Used())) for subject, used in whole.items()}

    def move_to(self, now: float) -> None:
        if self._period and now >= self._period.end:
            self._period, self._sums = verdicts.period_for(self.rule, now, self._zone), {}
        while self._in_window and self._in_window[0][0] < now - (self.rule.window or 0):
            _, subject, used = self._in_window.popleft()
            self._sums[subject] = self._sums[subject].minus(used)

    def subject(self, charge: Charged, spender: Spender) -> Subject | None:
        if not self.rule.match.covers_session(spender.session):
            return None
        if self.rule.per == "model":
            return verdicts.shared_subject(self.rule, charge.model)
        return verdicts.subject_of(self.rule, spender.pk, spender.session)

    def add(self, subject: Subject, charge: Charged) -> None:
        self._sums[subject] = self._sums.get(subject, Used()).plus(charge.used)
        if self.rule.window:
            self._in_window.append((charge.time, subject, charge.used))

    def judge(self, subject: Subject, seen: float, now: float) -> Verdict:
        used = self._sums.get(subject, Used())
        return verdicts.judge_spend(self.rule, subject, used, self._period, seen=seen, now=now, blind=False)


class _Backtest:
    def __init__(self, tx: Transaction, settings: Settings, since: float, start: float) -> None:
        self.result, self._alert_set, self._since = BacktestResult(), AlertSet(), since
        self._sessions = {spender.pk: spender for spender in evidence.latest_spenders(tx, start)}
        self._prompt_rules = [rule for rule in settings.rules if isinstance(rule, PromptRule)]
        self._finding_rules = [rule for rule in settings.rules if isinstance(rule, FindingRule)]
        self._meters = [
            _Meter(tx, rule, self._sessions, since, settings.zone)
            for rule in settings.rules
            if isinstance(rule, SpendRule)
        ]
        older = [pk for pk, spender in self._sessions.items() if spender.first_time < since]
        self._steps = rehearsal.steps_before(tx, older, since, verdicts.steps_needed(settings.rules))

    def take(self, now: float, events: Iterable[Event]) -> None:
        """Events of one moment, such as a turn's charges, are judged together, as a check would."""
        # A session that was first booked after the rehearsal began is left out.
        known = [e for e in events if e.session_pk is None or e.session_pk in self._sessions]
        charges = [event for event in known if isinstance(event, Charged)]
        for meter in self._meters:
            if meter.rule.window or now >= self._since:
                self._spend(meter, charges, now)
        for event in known if now >= self._since else ():
            if isinstance(event, Closed):
                self._close(event)
            elif isinstance(event, Found):
                self._find(event)
        for event in known:  # Memory follows the sessions that are under way.
            if event.session_pk and now >= self._sessions[event.session_pk].last_time:
                self._steps.pop(event.session_pk, None)

    def _spend(self, meter: _Meter, charges: list[Charged], now: float) -> None:
        meter.move_to(now)
        touched: dict[Subject, None] = {}
        for charge in charges:
            if subject := meter.subject(charge, self._sessions[charge.session_pk]):
                firing = (
                    meter.rule.window and (meter.rule.name, verdicts.key_of(subject)) in self._alert_set.live
                )
                if firing and subject not in touched:  # Its sum is at its lowest since it last spent.
                    self._alert_set.apply(meter.judge(subject, 0, now), now)
                meter.add(subject, charge)
                touched[subject] = None
        for subject in touched if now >= self._since else ():
            self._apply(meter.judge(subject, now, now), now)

    def _close(self, event: Closed) -> None:
        self.result.turns += 1
        session, steps = self._sessions[event.session_pk].session, self._steps[event.session_pk]
        steps.append(event.step)
        subject = Subject.of_session(event.session_pk, session)
        for rule in self._prompt_rules:
            verdict = verdicts.judge_prompts(rule, subject, list(steps), event.time)
            if verdict and rule.match.covers_session(session):
                self._apply(verdict, event.time)

    def _find(self, event: Found) -> None:
        session = None if event.session_pk is None else self._sessions[event.session_pk].session
        sighted = LocatedFinding(event.server, event.time, event.finding, event.session_pk, session)
        for rule in self._finding_rules:
            verdicts.note_finding(self._alert_set, rule, sighted, event.time)
        self._collect(event.time)

    def _apply(self, verdict: Verdict, now: float) -> None:
        figures, pick = self.result.worst[verdict.rule], min if verdict.unit == "ratio" else max
        figures[verdict.key] = pick(figures.get(verdict.key, verdict.value), verdict.value)
        self.result.units[verdict.rule] = verdict.unit
        self._alert_set.apply(verdict, now)
        self._collect(now)

    def _collect(self, now: float) -> None:
        self.result.firings += ((now, replace(alert)) for alert in self._alert_set.fired.values())
        self._alert_set.forget_news()


def _events(ledger: Ledger, start: float, end: float, progress: Callable[[float], object]) -> Iterator[Event]:
    """Each page has its own transaction: a long one would keep SQLite's log from being emptied."""
    position = start
    while position < end:
        with ledger.read() as tx:
            events, position = rehearsal.page(tx, position, end)
        yield from events
        progress((position - start) / (end - start))


def backtest(
    ledger: Ledger, settings: Settings, since: float, until: float, progress: Callable[[float], object]
) -> BacktestResult:
    """`progress` is told the share that is done."""
    start = since - max(
        (rule.window or 0 for rule in settings.rules if isinstance(rule, SpendRule)), default=0
    )
    with ledger.read() as tx:
        rehearsal = _Backtest(tx, settings, since, start)
    for time, events in groupby(_events(ledger, start, until, progress), attrgetter("time")):
        rehearsal.take(time, events)
    return rehearsal.result
