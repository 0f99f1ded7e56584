"""Keeps the process's memory close to what it really holds."""

import ctypes
import gc
import platform

from turnmeter.jobs import Job

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def before_start() -> None:
    gc.disable()  # Imports make little garbage, and searching for it slows them.
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)  # Otherwise each thread keeps its own largest heap.


def after_start() -> None:
    """What exists by now is here to stay, so the collector need never look at it again."""
    gc.freeze()
    gc.set_threshold(500_000, 10, 10)  # Bookings make many short-lived objects, and few cycles.
    gc.enable()


async def _tidy() -> None:
    """The collector counts objects, not bytes, and an HTTP exchange is a cycle that can hold megabytes."""
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)


TIDYING = Job("memory", 2, _tidy, lease=None)
