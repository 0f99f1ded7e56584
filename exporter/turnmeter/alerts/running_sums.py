"""What the subjects of a budget had spent at one moment after another."""

from collections import deque
from collections.abc import Collection
from zoneinfo import ZoneInfo

from turnmeter.alerts.evidence import sum_key, sums
from turnmeter.alerts.rules.base import Measure
from turnmeter.ledger import charges
from turnmeter.ledger.database import Transaction
from turnmeter.model.sessions import Activity, Session, SessionSpend
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import StoredCharge
from turnmeter.model.usage import Spend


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
        """The caller will `add` the charges of `replay`. A budget for each session needs their `group`."""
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
            self._times, self.sums = self._measure.times(now, self._zone), {}
        while self._in_window and self._in_window[0][0] < now - (self._measure.window or 0):
            _, key, spend = self._in_window.popleft()
            self.sums[key] = self.sums[key].minus(spend)

    def add(self, stored: StoredCharge, news: Activity) -> None:
        spend = stored.charge.spend
        for key in map(sum_key, self._measure.subjects_of(news)):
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
