"""Takes in log frames, measures them off the event loop and stores their log events."""

import asyncio
import logging
from collections import Counter, OrderedDict
from dataclasses import dataclass, field

from turnmeter.errors import BadRecord
from turnmeter.ledger import log_events
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.log_events import NewLogEvent
from turnmeter.ledger.sql import digest
from turnmeter.sources.parlant.frames import (
    Frame,
    FrameReader,
    Mark,
    ModelFrame,
    TurnStarted,
    UsageFrame,
    dump_log_event,
    is_prompt,
)
from turnmeter.sources.parlant.sessions import NO_TRACE, ParlantVersion, ruler_for
from turnmeter.sources.parlant.state import ServerState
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
        if is_prompt(raw):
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
        return {trace for trace, heard in found.items() if Mark.END not in heard.kinds} - {STARTS}

    def _store(self, tx: Transaction) -> None:
        log_events.stage(tx, self._state.name, self._unstored)
        if self._broken:  # A trace that is stored had gone quiet before the break.
            now, gap = self._state.clock(), dump_log_event(Mark.GAP)
            open_traces = self._broken & self._unfinished(tx)
            log_events.stage(
                tx,
                self._state.name,
                [NewLogEvent(trace, digest(repr(now)), now, gap) for trace in open_traces],
            )

    def _read(self, queue: list[tuple[LogConnection, float, str | bytes | None]], broken: set[str]) -> int:
        state, skipped = self._state, 0
        ruler = ruler_for(state.kind or ParlantVersion.PARLANT3, count_tokens)
        frames = FrameReader(ruler, state.store.analyst.thresholds.variable_tokens)
        queue.reverse()
        while queue:
            connection, time, raw = queue.pop()
            if raw is None:
                broken.update(trace for trace, seen in connection.traces.items() if not seen.ended)
                connection.since, connection.saw_start = time, False
                continue
            try:
                self._take(connection, time, frames.read(raw, time), raw)
            except BadRecord as error:
                log.debug("%s: skipped a log frame: %s", self._state.name, error)
                skipped += 1
        return skipped

    def _take(self, connection: LogConnection, time: float, frame: Frame, raw: str | bytes) -> None:
        trace, stamp, signal = frame
        if self._state.has_feed and isinstance(signal, TurnStarted | UsageFrame | ModelFrame | Mark | None):
            return  # With a feed, all of this comes from the sessions and their records.
        if isinstance(signal, TurnStarted):
            connection.saw_start = True
            self._unstored.append(
                NewLogEvent(STARTS, digest(f"{signal.session} {time}"), time, dump_log_event(signal))
            )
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
                self._unstored.append(NewLogEvent(trace, digest(repr(time)), time, dump_log_event(Mark.GAP)))
        connection.traces.move_to_end(trace)
        if signal is not None:
            # The same frame twice on one connection is two requests. On two connections it is one.
            mark = digest(raw if isinstance(raw, str) else raw.decode(errors="replace")) // 2
            seen.repeats[mark] += 1
            seen.ended |= signal is Mark.END
            self.marks_ends |= seen.ended
            self._unstored.append(NewLogEvent(trace, mark + seen.repeats[mark], time, dump_log_event(signal)))
