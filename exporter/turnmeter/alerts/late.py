"""Judges usage that came late, or out of order, as of the moments at which it happened.

A check looks at the present. By then the period may be over, the window may have moved on, and later turns
may hide an earlier one. The verdicts from here come first, so the alerts go through the states that they
would have gone through in order.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter

from turnmeter.alerts.evidence import LedgerEvidence, sum_key, sums
from turnmeter.alerts.replay import Replay, activity_of
from turnmeter.alerts.rules.base import Measure, Rule
from turnmeter.ledger import charges, turns
from turnmeter.ledger.database import Transaction
from turnmeter.model.alerts import TOO_LATE, Subject, Verdict
from turnmeter.model.sessions import Activity, SessionSpend
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import TurnStats
from turnmeter.model.usage import Spend

_MOST_TURNS = 200  # Of one session, at which to look back.
_USUAL_NEWS = 10  # Turns of one session between two checks. For more, its turns are read a second time.
_ON_TIME = 30  # Seconds. A window that has moved on by less than this, and a tenth, is judged as it is now.


class _Moment(Replay):
    """A sum that is not being replayed is taken as it stands now."""

    def __init__(self, present: LedgerEvidence, activity: Sequence[Activity] = ()) -> None:
        super().__init__(present, present.zone, activity)
        self._present = present

    def spent(self, measure: Measure, subjects: Collection[Subject]) -> Mapping[Subject, Spend]:
        return (super() if measure in self.sums else self._present).spent(measure, subjects)


class LateUsage:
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
            subjects = self._subjects(
                rule, [news._replace(time=min(times.end, moment.now)) for news, times in earlier]
            )
            moment.sums[measure] = self._sums(measure, period, subjects)
            # It is no use to forecast a period that is over.
            yield from (verdict for verdict in rule.judge(subjects, moment) if verdict.level is not None)

    def _in_earlier_windows(self, rule: Rule, measure: Measure, window: float) -> Iterator[Verdict]:
        late = [
            (news, times)
            for news, times in self._news
            if self._now - times.start > min(_ON_TIME, window / 10)
        ]
        # Oldest last, so that each subject is left with the time of its earliest news.
        late.sort(key=lambda each: -each[1].start)
        since = self._subjects(rule, [news._replace(time=times.start) for news, times in late])
        if not since:
            return
        replay = TimeRange(min(since.values()), min(max(times.end for _, times in late) + window, self._now))
        # A subject can have been over its limit in one window only if it is so in all of them together.
        moment = _Moment(self._present)
        moment.sums[measure] = self._sums(measure, TimeRange(replay.start - window, replay.end), since)
        suspects = {
            sum_key(each.subject): each.subject for each in rule.judge(since, moment) if each.breached
        }
        if not suspects:
            return
        group = self._group(suspects.values()) if rule.per_session else None
        moment.move_to(replay.start)
        moment.follow(self._tx, measure, replay, group)
        spent = charges.between(self._tx, replay, None if group is None else [each.pk for each in group])
        for now, together in ((time, list(some)) for time, some in groupby(spent, attrgetter("time"))):
            keys = {
                sum_key(subject) for each in together for subject in measure.subjects_of(activity_of(each))
            }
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
        self._read_turns(
            {subject.session_pk: start for subject, start in since.items() if subject.session_pk}
        )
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
