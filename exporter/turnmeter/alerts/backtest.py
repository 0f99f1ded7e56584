"""Replays the ledger through rules, as if they had been switched on at some past time. It only reads.

The rules and the life cycle are those of the live check. Only the evidence differs: it is kept in memory.
"""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

from pydantic import SecretStr

from turnmeter.alerts.checks import recipients
from turnmeter.alerts.destinations.slack import SlackDestination
from turnmeter.alerts.evidence import known_by_id
from turnmeter.alerts.lifecycle import AlertSet, judge
from turnmeter.alerts.notices import count_messages, hold_of
from turnmeter.alerts.replay import Replay, activity_of
from turnmeter.alerts.rules.base import Measure, Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.ledger import charges, findings, sessions, turns
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.turns import ClosedTurn
from turnmeter.model.alerts import Alert, Subject, Unit, Verdict
from turnmeter.model.sessions import Activity
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import LocatedFinding, StoredCharge, TurnStats
from turnmeter.model.usage import Spend

PAGE = 5000  # Turns that are read at a time.

Event = StoredCharge | ClosedTurn | LocatedFinding


@dataclass(slots=True)
class BacktestResult:
    turns: int = 0
    # Each time that an alert fired or rose a level, with the alert as it was then.
    firings: list[tuple[float, Alert]] = field(default_factory=list)
    units: dict[str, Unit] = field(default_factory=dict)  # By rule.
    # By rule and key: the worst figure of every subject, whether or not it fired.
    worst: defaultdict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))

    def note(self, verdict: Verdict) -> None:
        if not verdict.adds:  # Single occurrences have no figure to compare with a limit.
            figures, pick = self.worst[verdict.rule], min if verdict.unit == "ratio" else max
            figures[verdict.key] = pick(figures.get(verdict.key, verdict.value), verdict.value)
            self.units[verdict.rule] = verdict.unit

    def spread(self, rule: str) -> list[int]:
        """The median, the 95th percentile and the worst of the subjects' figures, if there are any."""
        figures = sorted(self.worst[rule].values(), reverse=self.units.get(rule) == "ratio")
        return [figures[math.ceil(share * len(figures)) - 1] for share in (0.5, 0.95, 1) if figures]


class _Past(Replay):
    """The whole ledger's past. A session has the description that it has now."""

    def __init__(self, ledger: Ledger, settings: AlertSettings, since: float) -> None:
        super().__init__(ledger.read, since, settings.zone)
        self._replayed_until = since
        self._recent = defaultdict[int, deque[TurnStats]](partial(deque, maxlen=settings.turns_needed))
        self.turns = self._recent
        with ledger.read() as tx:
            self.sessions = sessions.spends_since(tx, since)
            older = [pk for pk, each in self.sessions.items() if each.first_time < since]
            for closed in turns.closed_before(tx, older, since):
                self._recent[closed.session_pk].append(closed.stats)

    def announce(self, now: float, events: Sequence[Event]) -> None:
        """Moves to `now` and says what is about to happen, without counting it yet."""
        for news in self.activity:  # Memory follows the sessions that are under way.
            if self.now >= self.sessions[news.session_pk].last_time:
                self._recent.pop(news.session_pk, None)
        self._replayed_until = now
        self.move_to(now)
        self.findings = [event for event in events if isinstance(event, LocatedFinding)]
        self._charged = [event for event in events if isinstance(event, StoredCharge)]
        self._closed = [event for event in events if isinstance(event, ClosedTurn)]
        uncharged = {turn.session_pk for turn in self._closed} - {each.session_pk for each in self._charged}
        described = {pk: self.sessions[pk].session for pk in uncharged}
        self.activity = [
            *(activity_of(each, self.sessions[each.session_pk].session) for each in self._charged),
            *(Activity(pk, each, owner=each.owner, models=(), time=now) for pk, each in described.items()),
        ]

    def count(self) -> int:
        """Counts what was announced, and returns how many turns that closed."""
        self._replayed_until = math.nextafter(self.now, math.inf)
        self.add(self._charged)
        for turn in self._closed:
            self._recent[turn.session_pk].append(turn.stats)
        return len(self._closed)

    def spent(self, measure: Measure, subjects: Collection[Subject]) -> Mapping[Subject, Spend]:
        if measure not in self.sums:
            with self.read() as tx:
                group = list(self.sessions.values()) if measure.per == "session" else None
                self.follow(tx, measure, TimeRange(self._replayed_until), group)
        return super().spent(measure, subjects)


def backtest(
    ledger: Ledger, settings: AlertSettings, since: float, until: float, progress: Callable[[float], object]
) -> BacktestResult:
    """`progress` is told the share that is done."""
    result, alert_set, past = BacktestResult(), AlertSet(), _Past(ledger, settings, since)
    with ledger.read() as tx:
        rules = known_by_id(tx, settings.rules)
    watching: dict[str, Rule] = {}  # The rules whose alerts time alone can clear.
    # The events of one moment, such as a turn's charges, are judged together, as a check would judge them.
    for now, events in groupby(_events(ledger, since, until, progress), attrgetter("time")):
        # A session that was first stored after the replay began is left out.
        past.announce(now, [e for e in events if e.session_pk is None or e.session_pk in past.sessions])
        for rule in watching.values():
            # A window is at its lowest just before its subject spends again. A live check would see that.
            firing = {each: 0.0 for each in rule.subjects(past) if (rule.name, each.key) in alert_set.live}
            for verdict in rule.judge(firing, past) if firing else ():
                alert_set.apply(verdict, now)
        result.turns += past.count()
        for rule in rules:
            for verdict in judge(rule, rule.subjects(past), past):
                alert_set.apply(verdict, now)
                result.note(verdict)
                if verdict.lifecycle.announces_end:
                    watching[rule.name] = rule
        result.firings += ((now, replace(alert)) for alert in alert_set.fired.values())
        alert_set.forget_news()
    return result


def _events(ledger: Ledger, start: float, end: float, progress: Callable[[float], object]) -> Iterator[Event]:
    """Each page has its own transaction: a long one would keep SQLite's log from being emptied."""
    position = start
    while position < end:
        with ledger.read() as tx:
            page = TimeRange(position, min(turns.time_after(tx, position, PAGE) or end, end))
            readers = (charges.between, turns.closed_between, findings.between)
            events: list[Any] = [event for read in readers for event in read(tx, page)]
        yield from sorted(events, key=attrgetter("time"))
        position = page.end
        progress((position - start) / (end - start))


def messages_for(result: BacktestResult, settings: AlertSettings) -> dict[str, int]:
    """How many each destination would have had. With none, how many a Slack webhook would."""
    counts, slack = {}, SlackDestination(name="Slack", type="slack", webhook_url=SecretStr("slack"))
    for config in settings.destinations or [slack]:
        own = [
            each for each in result.firings if config is slack or config.name in recipients(each[1], settings)
        ]
        summary = config.summary_traits
        counts[config.name] = count_messages(own, config, hold_of(config, summary)) if summary else len(own)
    return counts
