"""Small phrases that messages, pages and logs share. In a sentence, a name stands between backticks."""

import math
from datetime import datetime
from zoneinfo import ZoneInfo

from turnmeter.model.times import DAY, HOUR, MINUTE

NOTHING = "\N{EN DASH}"


def named(name: str) -> str:
    return "`" + name.replace("`", "'") + "`"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for size, unit in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute")):
        if seconds >= 2 * size:
            return counted(int(seconds // size), unit)
    return counted(max(0, int(seconds)), "second")


def local_time(time: float, zone: ZoneInfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M %Z}"


def printable(text: str) -> str:
    """Shows control characters as escapes, so that a name from outside cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def percent(ratio: float | None) -> str:
    """The one rounding of every share. It goes down, so that 100% is never shown before it is reached."""
    if ratio is None:
        return NOTHING
    return "<1%" if 0 < ratio < 0.01 else f"{math.floor(round(ratio * 100, 9)):,}%"
