"""Keeps a subscription to each of a server's log streams, and accounts for the time without one."""

import asyncio
import logging

from turnmeter.ledger import servers
from turnmeter.ledger.database import Transaction
from turnmeter.sources.parlant.api import SourceError
from turnmeter.sources.parlant.listener import FrameListener, LogConnection
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.streams import Stream, find_streams, follow

log = logging.getLogger(__name__)

RESOLVE_EVERY = 5  # Seconds between looks at `log_dns`.
_SAVE_EVERY = 5
_TIME_TO_CONNECT = 1  # Before its first start, a ledger was missing nothing.


class Subscriptions:
    def __init__(self, state: ServerState, listener: FrameListener, last_saved: float | None) -> None:
        self._state, self._listener = state, listener
        self._connections: dict[Stream, LogConnection | None] = {}
        self._tasks: dict[Stream, asyncio.Task[None]] = {}
        self._problems: dict[Stream | None, str] = {}  # None stands for finding the streams.
        self._whole_since: float | None = None
        self._saved_at = last_saved or state.clock()
        self._saved: tuple[object, ...] = ()
        # Time while Turnmeter was stopped is time without the stream.
        self._missed, self._missed_until = 0.0, last_saved or state.clock() + _TIME_TO_CONNECT

    def whole_since(self) -> float | None:
        """Since when no frame has been missed. None while one may be."""
        return self._whole_since

    async def update(self, tried: asyncio.Event) -> None:
        """Follows the streams that there are now. Sets `tried` once one has answered, or if there is none."""
        try:
            wanted = await find_streams(self._state.api)
            self._report(None, None)
        except SourceError as error:
            wanted = set(self._tasks)
            self._report(None, str(error))
        for stream, task in list(self._tasks.items()):
            # A pod leaves DNS before it finishes its turns, so its stream stays for as long as it is open.
            if task.done() or (stream not in wanted and self._connections[stream] is None):
                del self._tasks[stream]
                if connection := self._connections.pop(stream):
                    self._listener.interrupt(connection)
                self._problems.pop(stream, None)
                if not task.cancel():
                    task.result()  # Only a fault of ours ends the task. The next update starts it again.
        for stream in wanted - self._tasks.keys():
            self._connections[stream] = None
            self._tasks[stream] = asyncio.create_task(self._follow(stream, tried))
        if not self._tasks:
            tried.set()
        self._account()

    async def aclose(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _follow(self, stream: Stream, tried: asyncio.Event) -> None:
        def on_frame(raw: str | bytes) -> None:
            if connection := self._connections[stream]:
                self._listener.receive(connection, raw)

        def on_state(problem: str | None) -> None:
            if old := self._connections[stream]:
                self._listener.interrupt(old)
            self._connections[stream] = None if problem else LogConnection(self._state.clock())
            self._report(stream, problem)
            tried.set()
            self._account()

        await follow(self._state.api, stream, on_frame, on_state)

    def _report(self, stream: Stream | None, problem: str | None) -> None:
        if problem is None:
            if self._problems.pop(stream, None) and stream:
                log.info("%s: subscribed to %s.", self._state.name, stream)
            return
        # While the server itself is down, the poll has said so.
        if stream not in self._problems and (self._state.last_poll or "answered" in problem or not stream):
            log.warning("%s: %s Log frames are missed until it is back.", self._state.name, problem)
        self._problems[stream] = problem

    def _account(self) -> None:
        now = self._state.clock()
        if self._whole_since is None and self._state.server.logs:
            self._missed += max(now - self._missed_until, 0)
        if not 0 < self._missed_until - now <= _TIME_TO_CONNECT:
            self._missed_until = now
        whole = bool(self._connections) and all(self._connections.values())
        self._whole_since = (self._whole_since or now) if whole else None

    async def save(self) -> None:
        self._account()
        now, missed, name = self._state.clock(), self._missed, self._state.name
        streams = max(len(self._connections), int(self._state.server.logs))
        status = (
            streams,
            sum(map(bool, self._connections.values())),
            next(iter(self._problems.values()), None),
        )
        if status == self._saved and 0 <= now - self._saved_at < _SAVE_EVERY:
            return

        def change(tx: Transaction) -> None:
            columns = dict(zip(("log_streams", "log_streams_connected", "log_problem"), status, strict=True))
            servers.set_status(tx, name, log_checked=now, **columns)
            servers.add(tx, name, log_disconnected_seconds=missed)

        await self._state.write(change)
        self._missed -= missed
        self._saved, self._saved_at = status, now
