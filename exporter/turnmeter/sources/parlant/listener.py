"""Listens to a Parlant's log streams."""

import asyncio
import logging
from collections import Counter, OrderedDict
from dataclasses import dataclass, field

from turnmeter.errors import BadRecord
from turnmeter.ledger import log_events, servers
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.log_events import NewLogEvent
from turnmeter.ledger.sql import digest
from turnmeter.model.turns import Finding
from turnmeter.sources.parlant import frames
from turnmeter.sources.parlant.api import SourceError
from turnmeter.sources.parlant.sessions import NO_TRACE, ParlantVersion, ruler_for
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.streams import Stream, find_streams, follow
from turnmeter.sources.parlant.tool_events import ToolEvent
from turnmeter.sources.tokenizer import count_tokens

log = logging.getLogger(__name__)

STARTS = "<started>"  # The trace under which sessions that need reading are stored.
MAX_QUEUED_BYTES = 32 * 2**20
MAX_UNSTORED_SIGNALS = 50_000
_REMEMBERED_TRACES = 500


@dataclass(slots=True)
class _HeardTrace:
    repeats: Counter[int] = field(default_factory=Counter)
    ended: bool = False


@dataclass(slots=True, eq=False)
class LogConnection:
    """One unbroken subscription."""

    since: float
    saw_start: bool = False
    traces: OrderedDict[str, _HeardTrace] = field(default_factory=OrderedDict)


class FrameListener:
    def __init__(self, state: ServerState) -> None:
        self._state = state
        self._queue: list[tuple[LogConnection, float, str | bytes | None]] = []  # None marks a break.
        self._queued_bytes = 0
        self._unstored: list[NewLogEvent] = []
        self._broken: set[str] | None = None  # Traces that may have lost frames. At the start, any may have.
        self._flushing = asyncio.Lock()
        self.marks_ends = False  # This server says when a turn has finished spending.

    def receive(self, connection: LogConnection, raw: str | bytes) -> None:
        """Never waits. What does not fit is dropped and counted, and its turns become lower bounds."""
        if frames.is_prompt(raw):
            return
        if self._queued_bytes > MAX_QUEUED_BYTES:
            self._state.skipped += 1
            self.interrupt(connection)
        else:
            self._queue.append((connection, self._state.clock(), raw))
            self._queued_bytes += len(raw) + 200

    def interrupt(self, connection: LogConnection) -> None:
        if not self._queue or self._queue[-1][0] is not connection or self._queue[-1][2] is not None:
            self._queue.append((connection, self._state.clock(), None))

    async def flush(self) -> None:
        async with self._flushing:
            if self._broken is None:
                self._broken = await self._state.read(self._unfinished)
            if self._queue and len(self._unstored) < MAX_UNSTORED_SIGNALS:
                queue, self._queue, self._queued_bytes = self._queue, [], 0
                self._state.skipped += await asyncio.to_thread(self._read, queue, self._broken)
            if self._unstored or self._broken:
                await self._state.write(self._store)
                self._unstored, self._broken = [], set()

    def _unfinished(self, tx: Transaction) -> set[str]:
        found = log_events.waiting(tx, self._state.name)
        return {trace for trace, heard in found.items() if frames.Mark.END not in heard.kinds} - {STARTS}

    def _store(self, tx: Transaction) -> None:
        log_events.stage(tx, self._state.name, self._unstored)
        if self._broken:  # A trace that is stored had gone quiet before the break.
            now, gap = self._state.clock(), frames.dump_log_event(frames.Mark.GAP)
            open_traces = self._broken & self._unfinished(tx)
            gaps = [NewLogEvent(trace, digest(repr(now)), now, gap) for trace in open_traces]
            log_events.stage(tx, self._state.name, gaps)

    def _read(self, queue: list[tuple[LogConnection, float, str | bytes | None]], broken: set[str]) -> int:
        state, skipped = self._state, 0
        ruler = ruler_for(state.kind or ParlantVersion.PARLANT3, count_tokens)
        reader = frames.FrameReader(ruler, state.store.analyst.thresholds.variable_tokens)
        queue.reverse()
        while queue:
            connection, time, raw = queue.pop()
            if raw is None:
                broken.update(trace for trace, seen in connection.traces.items() if not seen.ended)
                connection.since, connection.saw_start = time, False
                continue
            try:
                self._take(connection, time, reader.read(raw, time), raw)
            except BadRecord as error:
                log.debug("%s: skipped a log frame: %s", self._state.name, error)
                skipped += 1
        return skipped

    def _take(self, connection: LogConnection, time: float, frame: frames.Frame, raw: str | bytes) -> None:
        def keep(trace: str, mark: int, signal: frames.LogEvent) -> None:
            self._unstored.append(NewLogEvent(trace, mark, time, frames.dump_log_event(signal)))

        trace, stamp, signal = frame
        if self._state.has_feed and not isinstance(signal, ToolEvent | Finding):
            return  # With a feed, all else comes from the sessions and their records.
        if isinstance(signal, frames.TurnStarted):
            connection.saw_start = True
            keep(STARTS, digest(f"{signal.session} {time}"), signal)
            return
        if trace == NO_TRACE:  # This stands for no turn and never goes quiet, so it is cut up by time.
            trace = f"{NO_TRACE}{int(time // 10)}"
        seen = connection.traces.get(trace)
        if seen is None:
            seen = connection.traces[trace] = _HeardTrace()
            if len(connection.traces) > _REMEMBERED_TRACES:
                connection.traces.popitem(last=False)
            joined_late = stamp is not None and stamp > time - connection.since + connection.saw_start
            if joined_late and not self._state.has_feed:
                keep(trace, digest(repr(time)), frames.Mark.GAP)
        connection.traces.move_to_end(trace)
        if signal is not None:
            # The same frame twice on one connection is two requests. On two connections it is one.
            mark = digest(raw if isinstance(raw, str) else raw.decode(errors="replace")) // 2
            seen.repeats[mark] += 1
            seen.ended |= signal is frames.Mark.END
            self.marks_ends |= seen.ended
            keep(trace, mark + seen.repeats[mark], signal)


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
        connected = sum(map(bool, self._connections.values()))
        status = streams, connected, next(iter(self._problems.values()), None)
        if status == self._saved and 0 <= now - self._saved_at < _SAVE_EVERY:
            return

        def change(tx: Transaction) -> None:
            columns = dict(zip(("log_streams", "log_streams_connected", "log_problem"), status, strict=True))
            servers.set_status(tx, name, log_checked=now, **columns)
            servers.add(tx, name, log_disconnected_seconds=missed)

        await self._state.write(change)
        self._missed -= missed
        self._saved, self._saved_at = status, now
