from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnmeter.alerts.figures import projected, turns_left
from turnmeter.model.times import TimeRange, period_of


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("period", "zone", "time", "start", "end"),
    [
        ("day", "America/New_York", "2026-11-01T12:00Z", "2026-11-01T04:00Z", "2026-11-02T05:00Z"),
        ("day", "America/New_York", "2026-03-08T12:00Z", "2026-03-08T05:00Z", "2026-03-09T04:00Z"),
        # Santiago skips a midnight, and Havana has one twice.
        ("day", "America/Santiago", "2026-09-06T12:00Z", "2026-09-06T04:00Z", "2026-09-07T03:00Z"),
        ("day", "America/Havana", "2026-11-01T05:30Z", "2026-11-01T04:00Z", "2026-11-02T05:00Z"),
        ("day", "Asia/Kathmandu", "2026-12-01T18:15Z", "2026-12-01T18:15Z", "2026-12-02T18:15Z"),
        ("week", "UTC", "2027-01-03T23:59Z", "2026-12-28T00:00Z", "2027-01-04T00:00Z"),
        ("month", "Europe/Berlin", "2026-12-31T22:59Z", "2026-11-30T23:00Z", "2026-12-31T23:00Z"),
        ("month", "UTC", "2028-02-29T12:00Z", "2028-02-01T00:00Z", "2028-03-01T00:00Z"),
    ],
)
def test_periods(period, zone, time, start, end):
    assert period_of(period, at(time), ZoneInfo(zone)) == (at(start), at(end))


@given(st.sampled_from(["day", "week", "month"]), st.timezones(), st.integers(1_700_000_000, 2_000_000_000))
def test_periods_hold_their_time_and_leave_no_gap(period, zone, time):
    span = period_of(period, time, zone)
    assert span.start <= time < span.end
    assert period_of(period, span.end, zone).start == span.end
    assert span.start % 900 == 0  # The rollup's narrowest rows rely on it.


@pytest.mark.parametrize(
    ("value", "requests", "now", "expected"),
    [(30, 10, 25, 120), (30, 10, 9, None), (19, 10, 10, None), (30, 9, 25, None)],
)
def test_a_forecast_needs_enough_to_go_on(value, requests, now, expected):
    assert projected(value, requests, 100, TimeRange(0, 100), now) == expected


@pytest.mark.parametrize(
    ("amounts", "remaining", "expected"),
    [
        ([10, 10, 10], 100, 10),
        ([10, 20, 30], 150, 3),
        ([10, 20, 30], 151, 4),
        ([30, 20, 10], 100, 5),
        ([10, 20], 100, None),
        ([0, 0, 0], 100, None),
        ([10, 10, 10], 0, None),
    ],
)
def test_turns_left(amounts, remaining, expected):
    assert turns_left(amounts, remaining) == expected
