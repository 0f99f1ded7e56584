"""Sets up the process: its memory, its threads, its signals and its log."""

import asyncio
import ctypes
import gc
import logging
import os
import platform
import signal
import sys
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from turnmeter.jobs import Job, fault_report
from turnmeter.model.times import MINUTE, Clock
from turnmeter.model.wording import counted, printable

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
log = logging.getLogger(__name__)
_THREADS = 16  # Writers wait for each other in threads, and must leave some for the routes.
_LONGEST_STOP = 15  # Seconds. Kubernetes waits for 30.
_HANGUP = getattr(signal, "SIGHUP", None)


def before_start() -> None:
    gc.disable()  # Imports make little garbage, and searching for it slows them.
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)  # Otherwise each thread keeps its own largest heap.


def after_start() -> None:
    """What exists by now is here to stay, so the collector need never look at it again."""
    gc.freeze()
    gc.set_threshold(500_000, 10, 10)  # Writes make many short-lived objects, and few cycles.
    gc.enable()


async def _tidy() -> None:
    """The collector counts objects, not bytes, and an HTTP exchange is a cycle that can hold megabytes."""
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)


TIDYING = Job("memory", 2, _tidy, lease=None)


def _stop_signals() -> list[int]:
    """A terminal that closes sends SIGHUP, except under `nohup`."""
    heeded = [_HANGUP] if _HANGUP and signal.getsignal(_HANGUP) != signal.SIG_IGN else []
    return [signal.SIGTERM, signal.SIGINT, *heeded]


def _leave() -> None:
    """A thread that waits for the database cannot be cancelled. All that is unfinished rolls back."""
    log.warning("Stopped without waiting any longer for the ledger. The next start takes up what is left.")
    os._exit(0)


def _begin_stop(stop: asyncio.Event) -> None:
    if not stop.is_set():
        stop.set()
        deadline = threading.Timer(_LONGEST_STOP, _leave)
        deadline.daemon = True
        deadline.start()


def run_until_signalled(
    main: Callable[[asyncio.Event], Coroutine[Any, Any, None]], reload: asyncio.Event | None = None
) -> None:
    """Runs `main`, and sets its event when the process is asked to stop. With `reload`, SIGHUP sets that."""

    async def run() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        for number in _stop_signals():
            with suppress(NotImplementedError):  # On Windows, Ctrl-C cancels `main` instead.
                loop.add_signal_handler(number, _begin_stop, stop)
        if reload and _HANGUP:
            loop.add_signal_handler(_HANGUP, reload.set)
        await main(stop)

    # A thread that comes back from the database waits this long for a busy one to let go of the interpreter.
    sys.setswitchinterval(0.002)
    before_start()
    asyncio.run(run())


# --- The log: one line for each event, and never a flood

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
