"""The clock, ranges of time, and calendar periods in a time zone."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

Clock = Callable[[], float]  # Seconds since the epoch, like `time.time`.

MINUTE, HOUR, DAY = 60, 3600, 86400


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Period = Literal["day", "week", "month"]
QUARTER_HOUR = 15 * MINUTE  # Every time zone's day begins on a multiple of this.
END_OF_TIME = 10**7 * DAY


class TimeRange(NamedTuple):
    start: float = 0
    end: float = END_OF_TIME  # The first moment that is not in it.


ALL_TIME = TimeRange()


def quarter_hour_of(time: float) -> int:
    """When the quarter of an hour that holds `time` began."""
    return int(time // QUARTER_HOUR) * QUARTER_HOUR


def period_of(period: Period, time: float, zone: ZoneInfo) -> TimeRange:
    """The day, week (from Monday) or month that holds `time`. A day can have 23 or 25 hours."""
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


def day_range(day: date, zone: ZoneInfo, days: int = 1) -> TimeRange:
    return TimeRange(_midnight(day, zone), _midnight(day + timedelta(days=days), zone))
