"""Keeps silent and stalled clients from using up the process's files, which polls and alerts need too."""

import asyncio
import logging
from operator import attrgetter
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 256  # A quarter of the usual limit on open files.
HEADERS_WITHIN = 10  # Seconds from connecting, or from the last reply.
REQUEST_WITHIN = 60  # For the whole body to be sent, and for the whole reply to be taken.
_HTTP2_GREETING = b"PRI * HTTP/2.0"


class BoundedConnection(H11Protocol):
    """uvicorn itself times out only a connection that says nothing at all after a reply."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.waiting_since = self.loop.time()
        self._watch: asyncio.TimerHandle = self.loop.call_later(HEADERS_WITHIN, self._check)
        if len(self.connections) > MAX_CONNECTIONS:
            log.warning("Over %d connections are open, so the longest silent one is closed.", MAX_CONNECTIONS)
            # This one is among them, so it is the one to go only if all the others are being served.
            waiting = (
                each for each in self.connections if isinstance(each, BoundedConnection) and each.is_waiting
            )
            min(waiting, key=attrgetter("waiting_since")).drop()

    def data_received(self, data: bytes) -> None:
        if self.cycle is None and data.startswith(_HTTP2_GREETING):
            log.warning(
                "A client spoke HTTP/2, which is not served. If it sends spans over gRPC, "
                "set its OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf."
            )
            self.drop()
        else:
            super().data_received(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def on_response_complete(self) -> None:
        self.waiting_since = self.loop.time()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    @property
    def _has_request(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    @property
    def is_waiting(self) -> bool:
        """Whether it is the client's turn."""
        return not self._has_request or self.cycle.more_body or self.flow.write_paused

    def drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()

    def _check(self) -> None:
        if self not in self.connections:  # It has become a WebSocket.
            return
        busy = self._has_request or self.transport.get_write_buffer_size()
        left = self.waiting_since + (REQUEST_WITHIN if busy else HEADERS_WITHIN) - self.loop.time()
        if left <= 0 and self.is_waiting:
            self.drop()
        else:
            self._watch = self.loop.call_later(min(max(left, 1), HEADERS_WITHIN), self._check)
