"""What a part of the service hands to the scheduler, and to the doctor."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Job:
    """Runs at once and then every `interval` seconds, never overlapping itself. It may be cancelled."""

    name: str
    interval: float
    run: Callable[[], Awaitable[object]]
    lease: str = ""  # Jobs that share a lease run on one replica. The default is a lease of its own.


@dataclass(frozen=True, slots=True)
class Probe:
    """One line of `turnmeter doctor`."""

    status: Literal["ok", "warning", "problem"]
    text: str
    fix: str = ""
