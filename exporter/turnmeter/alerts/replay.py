"""The evidence as of an earlier moment, for usage that came late and for `rules test`."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, product
from operator import attrgetter
from zoneinfo import ZoneInfo

from turnmeter.alerts.evidence import History, LedgerEvidence, Read, sum_key, sums
from turnmeter.alerts.rules.base import Measure, Rule
from turnmeter.ledger import charges, turns
from turnmeter.ledger.database import Transaction
from turnmeter.model.alerts import TOO_LATE, Subject, Verdict
from turnmeter.model.sessions import Activity, Session, SessionSpend
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import StoredCharge, TurnStats
from turnmeter.model.usage import Spend

_MOST_TURNS = 200  # Of one session, at which to look back.
_USUAL_NEWS = 10  # Turns of one session between two checks. For more, its turns are read a second time.
_ON_TIME = 30  # Seconds. A window that has moved on by less than this, and a tenth, is judged as it is now.


class Replay(History):
    """Sums and turns are kept in memory. The rest is looked up in the ledger."""

    def __init__(self, read: Read, now: float, zone: ZoneInfo, activity: Sequence[Activity] = ()) -> None:
        super().__init__(read, {})
        self.now, self.zone, self.activity = now, zone, activity
        self.sums: dict[Measure, Mapping[int | str, Spend]] = {}
        self.turns: Mapping[int, Sequence[TurnStats]] = {}
        self._running: list[RunningSums] = []

    def follow(
        self, tx: Transaction, measure: Measure, replay: TimeRange, group: Collection[SessionSpend] | None
    ) -> None:
        """The caller will `add` the charges of `replay`. A budget for each session needs their `group`."""
        self._running.append(running := RunningSums(tx, measure, self.zone, self.now, replay, group))
        self.sums[measure] = running.sums

    def move_to(self, now: float) -> None:
        self.now = now
        for running in self._running:
            running.move_to(now)

    def add(self, spent: Iterable[StoredCharge]) -> None:
        for stored, running in product(spent, self._running):
            running.add(stored)

    def spent(self, measure: Measure, subjects: Collection[Subject]) -> Mapping[Subject, Spend]:
        known = self.sums[measure]
        return {subject: known[sum_key(subject)] for subject in subjects if sum_key(subject) in known}

    def recent_turns(self, subjects: Collection[Subject]) -> Mapping[Subject, Sequence[TurnStats]]:
        return {each: list(self.turns.get(each.session_pk, ())) for each in subjects if each.session_pk}


class RunningSums:
    def __init__(
        self,
        tx: Transaction,
        measure: Measure,
        zone: ZoneInfo,
        now: float,
        replay: TimeRange,
        group: Collection[SessionSpend] | None,
    ) -> None:
        self._measure, self._zone = measure, zone
        self._times = measure.times(now, zone)
        self._in_window: deque[tuple[float, int | str, Spend]] = deque()
        self.sums: dict[int | str, Spend] = {}
        if measure.window:
            self.sums = sums(tx, measure, TimeRange(self._times.start, replay.start), group or ())
            leaving = TimeRange(self._times.start, min(replay.start, replay.end - measure.window))
            for stored in _charges(tx, leaving, group):
                self._in_window += ((stored.time, key, stored.charge.spend) for key in _keys(measure, stored))
            return
        # The earlier sum comes by subtraction, since retention may have taken the earlier charges.
        later = sums(tx, measure, TimeRange(replay.start), group or ())
        for key, whole in sums(tx, measure, TimeRange(self._times.start), group or ()).items():
            if any(earlier := whole.minus(later.get(key, Spend()))):
                self.sums[key] = earlier

    def move_to(self, now: float) -> None:
        if now >= self._times.end:
            self._times = self._measure.times(now, self._zone)
            self.sums.clear()
        while self._in_window and self._in_window[0][0] < now - (self._measure.window or 0):
            _, key, spend = self._in_window.popleft()
            self.sums[key] = self.sums[key].minus(spend)

    def add(self, stored: StoredCharge) -> None:
        spend = stored.charge.spend
        for key in _keys(self._measure, stored):
            self.sums[key] = self.sums.get(key, Spend()).plus(spend)
            if self._measure.window:
                self._in_window.append((stored.time, key, spend))


def _charges(tx: Transaction, times: TimeRange, group: Collection[SessionSpend] | None) -> list[StoredCharge]:
    return charges.between(tx, times, None if group is None else [each.pk for each in group])


def _keys(measure: Measure, stored: StoredCharge) -> Iterator[int | str]:
    return map(sum_key, measure.subjects_of(activity_of(stored)))


def activity_of(stored: StoredCharge, session: Session | None = None) -> Activity:
    """Without its session, it is good only for finding the sums that the charge belongs to."""
    return Activity(
        stored.session_pk,
        session or Session(stored.server, "", stored.owner),
        owner=stored.owner,
        models=(stored.charge.model_key,),
        time=stored.time,
    )


class _Moment(Replay):
    """A sum that is not being replayed is taken as it stands now."""

    def __init__(self, present: LedgerEvidence, activity: Sequence[Activity] = ()) -> None:
        super().__init__(present.read, present.now, present.zone, activity)
        self._present = present

    def spent(self, measure: Measure, subjects: Collection[Subject]) -> Mapping[Subject, Spend]:
        spent = super().spent if measure in self.sums else self._present.spent
        return spent(measure, subjects)


class LateUsage:
    """Judges usage that came late, or out of order, as of the moments at which it happened.

    A check looks at the present. By then the period may be over, the window may have moved on, and later
    turns may hide an earlier one. The verdicts from here come first, so the alerts go through the states that
    they would have gone through in order.
    """

    def __init__(self, tx: Transaction, present: LedgerEvidence, known: Mapping[int, SessionSpend]) -> None:
        """`known` holds the sessions of the activity in `present`."""
        self._tx, self._present, self._known, self._now = tx, present, known, present.now
        self._news = [
            (news, TimeRange(max(news.since, self._now - TOO_LATE), news.until))
            for news in present.activity
            if news.since is not None and news.until is not None and self._now - news.until < TOO_LATE
        ]
        self._turns: dict[int, list[TurnStats]] = {}

    def verdicts(self, rule: Rule) -> Iterator[Verdict]:
        """Each subject's are in the order of their moments. A sum that never starts again needs none."""
        measure = rule.measure
        if measure is None:
            found = self._at_earlier_turns(rule) if rule.per_session and rule.turns_needed else iter(())
        elif measure.window:
            found = self._in_earlier_windows(rule, measure, measure.window)
        else:
            found = self._in_ended_periods(rule, measure) if measure.period else iter(())
        for verdict in found:
            verdict.past = True
            yield verdict

    def _subjects(self, rule: Rule, activity: Sequence[Activity]) -> dict[Subject, float]:
        return rule.subjects(_Moment(self._present, activity))

    def _sums(
        self, measure: Measure, times: TimeRange, subjects: Collection[Subject]
    ) -> dict[int | str, Spend]:
        return sums(self._tx, measure, times, self._group(subjects), [subject.name for subject in subjects])

    def _group(self, subjects: Collection[Subject]) -> list[SessionSpend]:
        return [self._known[pk] for pk in {subject.session_pk for subject in subjects} if pk]

    def _in_ended_periods(self, rule: Rule, measure: Measure) -> Iterator[Verdict]:
        zone, moment = self._present.zone, _Moment(self._present)
        period = measure.times(self._now, zone)
        while earlier := [(news, times) for news, times in self._news if times.start < period.start]:
            period = measure.times(period.start - 1, zone)
            moment.now = period.end - 0.001
            then = [news._replace(time=min(times.end, moment.now)) for news, times in earlier]
            subjects = self._subjects(rule, then)
            moment.sums[measure] = self._sums(measure, period, subjects)
            # It is no use to forecast a period that is over.
            yield from (verdict for verdict in rule.judge(subjects, moment) if verdict.level is not None)

    def _in_earlier_windows(self, rule: Rule, measure: Measure, window: float) -> Iterator[Verdict]:
        on_time = self._now - min(_ON_TIME, window / 10)
        late = [(news, times) for news, times in self._news if times.start < on_time]
        # Oldest last, so that each subject is left with the time of its earliest news.
        late.sort(key=lambda each: -each[1].start)
        since = self._subjects(rule, [news._replace(time=times.start) for news, times in late])
        if not since:
            return
        replay = TimeRange(min(since.values()), min(max(times.end for _, times in late) + window, self._now))
        # A subject can have been over its limit in one window only if it is so in all of them together.
        moment = _Moment(self._present)
        moment.sums[measure] = self._sums(measure, TimeRange(replay.start - window, replay.end), since)
        over = (each.subject for each in rule.judge(since, moment) if each.breached)
        suspects = {sum_key(subject): subject for subject in over}
        if not suspects:
            return
        group = self._group(suspects.values()) if rule.per_session else None
        moment.move_to(replay.start)
        moment.follow(self._tx, measure, replay, group)
        spent = _charges(self._tx, replay, group)
        for now, together in ((time, list(some)) for time, some in groupby(spent, attrgetter("time"))):
            keys = {key for each in together for key in _keys(measure, each)}
            subjects = {suspects[key]: now for key in keys & suspects.keys() if now >= since[suspects[key]]}
            moment.move_to(now)
            # A window is at its lowest just before its subject spends again.
            yield from (verdict for verdict in rule.judge(subjects, moment) if verdict.clear)
            moment.add(together)
            yield from (verdict for verdict in rule.judge(subjects, moment) if verdict.breached)

    def _at_earlier_turns(self, rule: Rule) -> Iterator[Verdict]:
        """The session's latest turn is left to the check itself."""
        hidden = [news._replace(time=times.start) for news, times in self._news if times.start < news.time]
        since = self._subjects(rule, sorted(hidden, key=lambda news: -news.time))
        self._read_turns({each.session_pk: start for each, start in since.items() if each.session_pk})
        moment = _Moment(self._present)
        for subject, start in since.items():
            own = self._turns.get(subject.session_pk or 0, [])
            for count, turn in enumerate(own[:-1] if rule.may_fire(subject, own) else (), 1):
                if turn.time >= start:
                    moment.now, recent = turn.time, own[max(count - rule.turns_needed, 0) : count]
                    moment.turns = {subject.session_pk or 0: recent}
                    yield from rule.judge({subject: turn.time}, moment)

    def _read_turns(self, starts: Mapping[int, float]) -> None:
        """Reads each session's turns since its start, and those before them that the rules need."""
        needed, wanted = self._present.turns_needed, starts.keys() - self._turns.keys()
        read = turns.latest_stats(self._tx, wanted, needed + _USUAL_NEWS)
        too_few = [pk for pk, own in read.items() if len(own) > needed and own[needed - 1].time >= starts[pk]]
        read |= turns.latest_stats(self._tx, too_few, max(_MOST_TURNS, needed + _USUAL_NEWS))
        self._turns |= read
        self._present.remember_turns(read)
