"""The log: one line for each event, and never a flood."""

import asyncio
import logging
import time
from dataclasses import dataclass
from typing import Any

from turnmeter.jobs import fault_report
from turnmeter.model.times import MINUTE, Clock
from turnmeter.model.wording import counted, printable

LINES_A_MINUTE = 20


@dataclass(slots=True)
class _Minute:
    start: float
    lines: int = 0


class RateLimit(logging.Filter):
    """Each place in the code has its own allowance, so one that floods silences no other."""

    def __init__(self, clock: Clock = time.monotonic) -> None:
        super().__init__()
        self._clock = clock
        self._minutes: dict[tuple[str, int], _Minute] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        # The log is a destination for alerts, and whoever asks for debugging wants all of it.
        if record.name == "turnmeter.alerts" or record.levelno <= logging.DEBUG:
            return True
        now = self._clock()
        minute = self._minutes.setdefault((record.pathname, record.lineno), _Minute(now))
        note = ""
        if now - minute.start >= MINUTE:
            if (left_out := minute.lines - LINES_A_MINUTE) > 0:
                note = f"({counted(left_out, 'line')} like this had been left out.)"
            minute.start, minute.lines = now, 0
        minute.lines += 1
        if minute.lines == LINES_A_MINUTE:
            note = "(Further lines like this are left out for up to a minute.)"
        if note:
            record.msg, record.args = f"{record.getMessage()} {note}", None
        return minute.lines <= LINES_A_MINUTE


class _Formatter(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def formatMessage(self, record: logging.LogRecord) -> str:
        """Names come from outside, and must neither steer a terminal nor forge a line."""
        return "\n    ".join(map(printable, super().formatMessage(record).split("\n")))

    def formatException(self, exc_info: Any) -> str:
        return fault_report(exc_info[1]) if exc_info[1] else ""


def _is_news(record: logging.LogRecord) -> bool:
    """uvicorn complains of a request that a stop cuts short, and of one that merely offers HTTP/2."""
    is_cut_short = record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError)
    return not is_cut_short and record.msg != "Unsupported upgrade request."


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_is_news)
    handler.addFilter(RateLimit())
    handler.setFormatter(_Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%dT%H:%M:%SZ"))
    # Libraries stay at WARNING whatever the level: below it, httpx logs URLs that are secrets.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("turnmeter").setLevel(level.upper())
