"""What a part of the service hands to the scheduler, and to the doctor."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

from turnmeter.errors import TryLater, UserError

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    """Runs at once and then every `interval` seconds, never overlapping itself. It may be cancelled.

    A run that fails is logged and followed by a longer pause. A job that has reported its own failure
    raises `TryLater`, which is not logged again.
    """

    name: str
    interval: float
    run: Callable[[], Awaitable[object]]
    # Jobs that share a lease run on one replica. The default is a lease of its own, and None is no lease.
    lease: str | None = ""
    pause: Callable[[float], float] | None = None  # Given how long a run took, it replaces `interval`.


@dataclass(frozen=True, slots=True)
class JobGroup:
    """Jobs that share state. `open` makes it when this replica gains the group's lease, and ends it after."""

    name: str
    open: Callable[[], AbstractAsyncContextManager[Sequence[Job]]]
    ready: asyncio.Event | None = None  # The service waits briefly for this before it reports ready.


def fault_report(error: BaseException) -> str:
    """For a fault of ours: its kind and its place. Its message could quote anything."""
    place = "".join(traceback.format_tb(error.__traceback__, -6))
    return f"{type(error).__name__}. Please report this:\n{place.rstrip()}"


class Failures:
    """Logs the failures of something that is tried again and again, each kind once until it works."""

    def __init__(self, name: str) -> None:
        self.count = 0
        self._name, self._last = name, ""

    def add(self, error: BaseException) -> None:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        self.count += 1
        if isinstance(error, TryLater):
            return
        text = str(error) if isinstance(error, UserError) else fault_report(error)
        if text != self._last:
            log.error("%s failed and will be tried again. %s", self._name, text)
        self._last = text

    def clear(self) -> None:
        if self._last:
            log.info("%s works again.", self._name)
        self.count, self._last = 0, ""


Status = Literal["ok", "warning", "problem"]


@dataclass(frozen=True, slots=True)
class CheckResult:
    """One line of `turnmeter doctor`."""

    status: Status
    text: str
    fix: str = ""


ok, warning, problem = (partial(CheckResult, status) for status in get_args(Status))
