"""Sets up the process: its memory, its threads and its signals."""

import asyncio
import ctypes
import gc
import logging
import os
import platform
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from turnmeter.jobs import Job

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
