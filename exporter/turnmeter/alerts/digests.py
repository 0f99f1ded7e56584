"""When a digest is due, and the record that it was sent. `views.digest` has what it says."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal, NamedTuple, get_args
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator

from turnmeter.alerts.destinations.base import Message
from turnmeter.alerts.rules.base import To
from turnmeter.config.values import Name, Section, lower_case
from turnmeter.ledger import properties
from turnmeter.ledger.database import Ledger, Transaction

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_EVERY = {"daily": "day", "weekly": "week"}


def _time_of_day(value: object) -> time:
    if isinstance(value, time):
        return value
    match = re.fullmatch(r"(\d\d?)(?:[:.]([0-5]\d)(?::00)?)? ?(am|pm)?", str(value).strip().lower(), re.ASCII)
    if not match or int(match[1]) > (12 if match[3] else 23):
        raise ValueError("must be a time of day, like 09:00")
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
    return time(hour, int(match[2] or 0))


def _every(value: object) -> object:
    return _EVERY.get(str(lower_case(value)), lower_case(value))


class Digest(Section):
    name: Name
    every: Annotated[Literal["day", "week"], BeforeValidator(_every)] = "day"
    at: Annotated[time, BeforeValidator(_time_of_day, json_schema_input_type=str)] = time(9)
    weekday: Annotated[Weekday, BeforeValidator(lower_case)] = "monday"
    to: To = None

    @property
    def days(self) -> int:
        return 7 if self.every == "week" else 1

    def latest(self, now: float, zone: ZoneInfo) -> date:
        """The day of its latest turn.

        A time that the clocks repeat is the first, and one they skip comes after.
        """
        day = datetime.fromtimestamp(now, zone).date()
        if datetime.combine(day, self.at, zone).timestamp() > now:
            day -= timedelta(days=1)
        return day - timedelta(days=(day.weekday() - get_args(Weekday).index(self.weekday)) % self.days)


class DueDigest(NamedTuple):
    digest: Digest
    day: date  # It covers the whole days before this one.


WriteDigest = Callable[[Transaction, DueDigest, float], Message]


class DigestSchedule:
    """One destination's digests.

    Each is known by its day, so no restart or change of the clock repeats it.
    """

    def __init__(self, ledger: Ledger, digests: Iterable[Digest], destination: str, zone: ZoneInfo) -> None:
        self._ledger, self._destination, self._zone = ledger, destination, zone
        self._digests = [digest for digest in digests if digest.to is None or destination in digest.to]
        self._settled: dict[str, date] = {}

    def due(self, now: float) -> DueDigest | None:
        """After an outage only the latest is due. A new digest waits for its first turn."""
        for digest in self._digests:
            due = DueDigest(digest, digest.latest(now, self._zone))
            if self._settled.get(digest.name) == due.day:
                continue
            with self._ledger.read() as tx:
                stored = properties.get(tx, self._key(digest))
            sent = date.fromisoformat(stored) if stored else None
            if sent and sent < due.day:
                return due
            if sent is None or (sent - due.day).days > 2 * digest.days:  # The clock was once far ahead.
                with self._ledger.write("digests") as tx:
                    self.settle(tx, due)
            self._settled[digest.name] = due.day
        return None

    def settle(self, tx: Transaction, due: DueDigest) -> None:
        properties.put(tx, self._key(due.digest), due.day.isoformat())

    def _key(self, digest: Digest) -> str:
        return f"digest:{digest.name}:{self._destination}"
