"""The client's only voice. It never raises into the application, and never fills its log."""

import functools
import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

logger = logging.getLogger("turnmeter.client")

P = ParamSpec("P")
T = TypeVar("T")


class Warnings:
    """Says each kind of thing once."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def once(self, message: str, *arguments: object) -> None:
        if message not in self._said:
            self._said.add(message)
            logger.warning(message, *arguments)


_faults = Warnings()


def guarded(function: Callable[P, T]) -> Callable[P, T | None]:
    @functools.wraps(function)
    def run(*arguments: P.args, **options: P.kwargs) -> T | None:
        try:
            return function(*arguments, **options)
        except Exception as error:  # Its text could quote content.
            _faults.once("Turnmeter could not meter a request: %s in %s.", type(error).__name__, run.__name__)
            return None

    return run
