"""The time, as something that tests can replace."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], float]  # Seconds since the epoch, like `time.time`.

MINUTE, HOUR, DAY = 60, 3600, 86400


def iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
