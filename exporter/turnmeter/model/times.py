"""Ranges of time, and the questions that are asked about them."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

from turnmeter.clock import DAY, MINUTE

Period = Literal["day", "week", "month"]
QUARTER_HOUR = 15 * MINUTE  # Every time zone's day begins on a multiple of this.
END_OF_TIME = 10**7 * DAY
Key = Literal["day", "month", "server", "agent", "customer", "label", "provider", "model", "release"]
KEYS: tuple[Key, ...] = get_args(Key)
Sort = Literal["cost", "last_time", "first_time", "turns", "input_tokens", "replay_cost"]
# The value that a key must have. An empty customer or release stands for usage that has none.
Filters = Mapping[Key, str]


# Ranges of time, and calendar periods in a time zone.
# A day has 23 or 25 hours when the clocks change.


class TimeRange(NamedTuple):
    start: float = 0
    end: float = END_OF_TIME  # The first moment that is not in it.


ALL_TIME = TimeRange()


def quarter_hour_of(time: float) -> int:
    """When the quarter of an hour that holds `time` began."""
    return int(time // QUARTER_HOUR) * QUARTER_HOUR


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


def day_range(day: date, zone: ZoneInfo, days: int = 1) -> TimeRange:
    return TimeRange(_midnight(day, zone), _midnight(day + timedelta(days=days), zone))


class SpendQuery(NamedTuple):
    by: tuple[Key, ...] = ()
    times: TimeRange = ALL_TIME
    filters: Filters = {}
    label_prefix: str = ""  # By `label`, spend goes to the first of its labels that starts like this.


class SessionQuery(NamedTuple):
    text: str = ""  # Part of an id or a customer.
    label: str = ""
    filters: Filters = {}
    times: TimeRange = ALL_TIME
    sort: Sort = "cost"  # The largest or latest comes first.
    ranks_range: bool = False  # Sessions are ranked by what they cost within `times`, under the filters.
