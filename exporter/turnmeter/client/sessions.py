"""Names the session that the application's requests belong to."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple


class Session(NamedTuple):
    id: str
    agent: str | None = None
    customer: str | None = None
    labels: tuple[str, ...] | None = None
    release: str | None = None


_current: ContextVar[Session | None] = ContextVar("turnmeter_session", default=None)
_RUN = os.urandom(4).hex()


def current_session() -> Session:
    """Outside any block, each process is one session."""
    return _current.get() or Session(f"run-{_RUN}-{os.getpid()}")


@contextmanager
def session(
    id: object,
    *,
    agent: str | None = None,
    customer: object = None,
    labels: Iterable[str] | None = None,
    release: object = None,
) -> Iterator[None]:
    """Books the requests made inside the block, and in tasks started there, to the session `id`."""
    if isinstance(labels, str):
        labels = [labels]
    token = _current.set(
        Session(
            id=str(id),
            agent=agent,
            customer=None if customer is None else str(customer),
            labels=None if labels is None else tuple(map(str, labels)),
            release=None if release is None else str(release),
        )
    )
    try:
        yield
    finally:
        with suppress(ValueError):  # A generator may be finished in another context than it began in.
            _current.reset(token)
