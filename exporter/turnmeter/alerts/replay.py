"""The evidence at one earlier moment after another, for late usage and for `rules test` alike."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from zoneinfo import ZoneInfo

from turnmeter.alerts.evidence import sum_key, sums
from turnmeter.alerts.history import History
from turnmeter.alerts.rules.base import Evidence, Measure
from turnmeter.config.match import Match
from turnmeter.ledger import charges
from turnmeter.ledger.database import Transaction
from turnmeter.model.alerts import Subject
from turnmeter.model.findings import LocatedFinding
from turnmeter.model.sessions import Activity, Session, SessionSpend
from turnmeter.model.sources import SourceProfile
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import StoredCharge, TurnStats
from turnmeter.model.usage import Spend


class Replay(Evidence):
    """Sums and turns are kept in memory. The rest is looked up in `ledger`."""

    def __init__(self, ledger: History, zone: ZoneInfo, activity: Sequence[Activity] = ()) -> None:
        self.now, self.zone, self.activity = ledger.now, zone, activity
        self.findings: Sequence[LocatedFinding] = ()
        self.sums: dict[Measure, Mapping[int | str, Spend]] = {}
        self.turns: Mapping[int, Sequence[TurnStats]] = {}
        self._ledger, self._running = ledger, list[RunningSums]()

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

    def session_costs(self, agent_id: str, times: TimeRange) -> Mapping[int, int]:
        return self._ledger.session_costs(agent_id, times)

    def finding_costs(self, located: LocatedFinding) -> int:
        return self._ledger.finding_costs(located)

    def profile(self, server: str) -> SourceProfile:
        return self._ledger.profile(server)

    def is_blind(self, subject: Subject, match: Match) -> bool:
        return False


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
            for stored in charges.between(
                tx, leaving, None if group is None else [each.pk for each in group]
            ):
                keys = map(sum_key, measure.subjects_of(activity_of(stored)))
                self._in_window += ((stored.time, key, stored.charge.spend) for key in keys)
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
        for key in map(sum_key, self._measure.subjects_of(activity_of(stored))):
            self.sums[key] = self.sums.get(key, Spend()).plus(spend)
            if self._measure.window:
                self._in_window.append((stored.time, key, spend))


def activity_of(stored: StoredCharge, session: Session | None = None) -> Activity:
    """Without its session, it is good only for finding the sums that the charge belongs to."""
    return Activity(
        stored.session_pk,
        session or Session(stored.server, "", stored.owner),
        owner=stored.owner,
        models=(stored.charge.model_key,),
        time=stored.time,
    )
