"""Calendar periods in a time zone. A day has 23 or 25 hours when the clocks change."""

from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

Period = Literal["day", "week", "month"]


class TimeRange(NamedTuple):
    start: float
    end: float  # The next one's start.


def period_of(period: Period, time: float, zone: ZoneInfo) -> TimeRange:
    """The day, week (from Monday) or month that holds `time`."""
    day = datetime.fromtimestamp(time, zone).date()
    # Where clocks go back across midnight, the wall shows yesterday again after today has begun.
    if time >= _midnight(day + timedelta(days=1), zone):
        day += timedelta(days=1)
    if period == "day":
        first, following = day, day + timedelta(days=1)
    elif period == "week":
        first = day - timedelta(days=day.weekday())
        following = first + timedelta(days=7)
    else:
        first = day.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    return TimeRange(_midnight(first, zone), _midnight(following, zone))


def _midnight(day: date, zone: ZoneInfo) -> float:
    """A midnight that happens twice is the first; one that is skipped is the moment of the jump."""
    return datetime(day.year, day.month, day.day, tzinfo=zone).timestamp()
