"""Notices a PostgreSQL that has frozen, and breaks its connections so that nobody waits on it for ever.

Its machine still acknowledges every packet, so no timeout of TCP ends the wait, and the server's own
timeouts have frozen with it. A slow statement is told from that by whether a new connection is answered.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

from sqlalchemy import Engine, event

log = logging.getLogger(__name__)
_SLOW = 2  # Seconds for which a transaction has run before the server is asked whether it is there.
_ANSWER_WITHIN = 4


class Watchdog:
    def __init__(self, engine: Engine) -> None:
        self.frozen = False
        self._engine = engine
        self._connections: WeakSet[Any] = WeakSet()
        self._began: dict[object, float] = {}
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        event.listen(engine, "connect", self._remember)
        threading.Thread(target=self._watch, name="watchdog", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        key = object()
        with self._lock:
            self._began[key] = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                del self._began[key]

    def _remember(self, connection: object, _record: object) -> None:
        with self._lock:
            self._connections.add(connection)

    def _watch(self) -> None:
        while not self._stopped.wait(1):
            with self._lock:
                oldest = min(self._began.values(), default=time.monotonic())
            if self.frozen or time.monotonic() - oldest > _SLOW:
                self._look()

    def _look(self) -> None:
        frozen = not self._answers()
        if frozen and not self.frozen:
            log.error(
                "PostgreSQL has not answered for %d seconds. Work resumes when it does.", _ANSWER_WITHIN
            )
        elif self.frozen and not frozen:
            log.info("PostgreSQL answers again.")
        self.frozen = frozen
        with self._lock:
            connections = list(self._connections) if frozen else []
        for connection in connections:
            with (
                suppress(OSError, self._engine.dialect.loaded_dbapi.Error),
                socket.socket(fileno=os.dup(connection.fileno())) as its_socket,
            ):
                its_socket.shutdown(socket.SHUT_RDWR)

    def _answers(self) -> bool:
        """A refusal is an answer too, and the statements that meet it fail by themselves."""
        driver: Any = self._engine.dialect.loaded_dbapi
        _, options = self._engine.dialect.create_connect_args(self._engine.url)
        try:
            driver.connect(**{**options, "connect_timeout": _ANSWER_WITHIN}).close()
        except driver.Error as error:
            return not isinstance(error, driver.errors.ConnectionTimeout)
        return True
