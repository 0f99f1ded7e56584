"""Closes turns that have gone quiet, and finds the sessions that log events belong to."""

import math
from dataclasses import dataclass, replace
from functools import partial

from turnmeter.ledger import log_events, sessions, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.log_events import Heard, StagedLogEvent
from turnmeter.ledger.sql import chunks
from turnmeter.ledger.turns import UnsettledTurn
from turnmeter.model.times import HOUR
from turnmeter.sources.parlant.frames import USAGE_FRAME, Mark, TurnStarted, load_log_event
from turnmeter.sources.parlant.listener import STARTS, FrameListener
from turnmeter.sources.parlant.reader import SESSIONS_AT_ONCE, Reader, WantedSession
from turnmeter.sources.parlant.sessions import ABANDONED_AFTER, NO_TRACE
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn, UsageSource

# In quiet periods: how long to wait for something that is known to be coming.
_RECORD_WAIT = 3  # Parlant 4 saves usage after `ready`.
_END_WAIT = 6  # Parlant 3's frame that ends a turn, or the plug-in's record.
_SESSION_WAIT = 12  # The session of a trace, on Parlant 3.
_SPARE_READS = 14  # Of a minute's session reads, those that are kept for new sessions.


@dataclass(frozen=True, slots=True)
class _Trace:
    turn: UnsettledTurn | None
    heard: frozenset[str]  # The kinds of its waiting log events.
    active: float  # When there was last news of it.


class TurnCloser:
    def __init__(self, state: ServerState, reader: Reader, listener: FrameListener) -> None:
        self._state, self._reader, self._listener = state, reader, listener
        self._looked: dict[str, float] = {}  # When each trace's session was last read on its account.

    async def close_due(self) -> None:
        state = self._state
        starts, traces = await state.read(self._load)
        now = state.clock()
        self._looked = {trace: time for trace, time in self._looked.items() if trace in traces}
        due: dict[str, dict[str, _Trace]] = {}
        for trace_id, trace in traces.items():
            if trace.turn and self._is_due(trace.turn, trace, now):
                due.setdefault(trace.turn.session, {})[trace_id] = trace
        if state.has_feed:
            await self._store_late_events(due)
        await self._look(due, starts, now)
        # A session that had not been read when we looked may hold any trace that is younger.
        unread_since = min((row.time for rows in starts.values() for row in rows), default=math.inf)
        homeless = {key: t for key, t in traces.items() if not t.turn and t.active < unread_since}
        await self._place(homeless, now)

    def _load(self, tx: Transaction) -> tuple[dict[str, list[StagedLogEvent]], dict[str, _Trace]]:
        name = self._state.name
        waiting = log_events.waiting(tx, name)
        starts: dict[str, list[StagedLogEvent]] = {}
        started = log_events.pending(tx, name, [STARTS] if waiting.pop(STARTS, None) else [])
        for row in started.get(STARTS, ()):
            if isinstance(signal := load_log_event(row.signal), TurnStarted):
                starts.setdefault(signal.session, []).append(row)
        unsettled = turns.unsettled(tx, name, waiting)
        traces = {}
        for trace in {**unsettled, **waiting}:
            turn, heard = unsettled.get(trace), waiting.get(trace, Heard())
            traces[trace] = _Trace(turn, heard.kinds, max((turn and turn.open_since) or 0, heard.latest))
        return starts, traces

    def _is_due(self, turn: UnsettledTurn, trace: _Trace, now: float) -> bool:
        period, quiet = self._state.server.quiet_period, abs(now - trace.active)
        if self._state.has_feed:
            if turn.open_since is None:
                return True
            return quiet >= (period * _RECORD_WAIT if turn.ended or turn.warmup else ABANDONED_AFTER)
        # A slow model leaves a turn silent for longer than the quiet period.
        unfinished = trace.heard and Mark.END not in trace.heard and turn.open_since and not turn.cancelled
        if quiet < period * (_END_WAIT if self._listener.marks_ends and unfinished else 1):
            return False
        looked = self._looked.get(turn.id, 0)  # Each look that finds nothing doubles the wait for the next.
        return abs(now - looked) >= min(looked - trace.active, period * _SESSION_WAIT)

    async def _store_late_events(self, due: dict[str, dict[str, _Trace]]) -> None:
        """With a feed, a closed turn needs no further look at its session."""
        updates = []
        for session, traces in list(due.items()):
            if all(trace.turn and trace.turn.open_since is None for trace in traces.values()):
                closings = tuple(ParlantTurn(key, close=True) for key in due.pop(session))
                updates.append(ParlantSession(session, closings))
        await self._state.ingest(updates)

    async def _look(
        self, due: dict[str, dict[str, _Trace]], starts: dict[str, list[StagedLogEvent]], now: float
    ) -> None:
        """Reads the sessions in which a turn has begun, or may have finished."""
        state, api = self._state, self._state.api

        def close_quiet(update: ParlantSession) -> ParlantSession:
            news = {turn.id: turn for turn in update.turns}
            closings = (self._closing(t, news.get(key), now) for key, t in due.get(update.id, {}).items())
            return replace(update, turns=(*update.turns, *filter(None, closings)))

        for group in chunks({**due, **starts}, SESSIONS_AT_ONCE):
            targets = await self._targets(group[: max(api.event_reads.left(), 0)], due)
            done = await self._reader.read(targets, at_once=state.server.max_requests, amend=close_quiet)
            self._looked |= {trace: now for target in targets for trace in due.get(target.id, ())}
            # The frame can come before the first event. A session that failed is the reader's to retry.
            over = [session for session, read in done.items() if not read.awaiting_agent]
            over += [session for session in group if session in state.progress.retry]
            stale = now - state.server.quiet_period * _END_WAIT
            answered = [
                row
                for session in group
                for row in starts.get(session, ())
                if session in over or (session in done and row.time < stale)
            ]
            if answered:
                await state.write(partial(log_events.release, staged=answered, stored=True))

    async def _targets(self, ids: list[str], due: dict[str, dict[str, _Trace]]) -> list[WantedSession]:
        """Parlant 3 in production allows few reads of a session, and many more of its events."""
        state, spare = self._state, self._state.api.session_reads.left()
        if not state.api.session_reads.enforced:
            return [WantedSession(session) for session in ids]
        positions = await state.read(lambda tx: sessions.positions(tx, state.name, ids))
        targets = []
        for session in ids:
            has_records = session in due and state.usage_source is UsageSource.METADATA
            if has_records or not positions[session].known:
                targets += [WantedSession(session)] if spare > 0 else []
                spare -= 1
            elif session in due and spare > _SPARE_READS:
                targets.append(WantedSession(session))  # It may show that the plug-in has been installed.
                spare -= 1
            else:
                targets.append(WantedSession(session, body={}))
        return targets

    def _closing(self, trace: _Trace, news: ParlantTurn | None, now: float) -> ParlantTurn | None:
        """The update that closes a turn which is due, unless its session's `news` says to wait."""
        state, turn, quiet = self._state, trace.turn, abs(now - trace.active)
        assert turn is not None
        if turn.open_since is None:
            return ParlantTurn(turn.id, close=True)
        if news is not None and not trace.heard:
            return None  # Nothing but these reads shows whether it is still spending.
        ended = turn.ended or (news.ended if news else turn.warmup) or Mark.END in trace.heard
        # Parlant 3 runs one turn of a session at a time, so a later one shows that this one was cut off.
        cut_off = news is None and (quiet >= ABANDONED_AFTER or (turn.followed and not state.has_feed))
        if not (ended or cut_off):
            return None
        frames_only = turn.source is None and not (news and news.source) and USAGE_FRAME in trace.heard
        if frames_only and state.usage_source is UsageSource.METADATA and not state.has_feed:
            if quiet < state.server.quiet_period * _END_WAIT:
                return None
            state.usage_source = UsageSource.LOGS  # The plug-in is gone.
        return ParlantTurn(turn.id, cancelled=not (ended or state.has_feed), close=True)

    async def _place(self, traces: dict[str, _Trace], now: float) -> None:
        """Looks for the sessions of these traces, and in the end counts them without one."""
        state, period = self._state, self._state.server.quiet_period
        if traces and (joined := await state.read(lambda tx: log_events.turns_of(tx, state.name, traces))):
            await state.write(lambda tx: log_events.move_log_events(tx, state.name, joined))
            return
        quiet = [key for key, trace in traces.items() if abs(now - trace.active) >= period]
        unseen = (key for key in quiet if key not in self._looked)
        if not state.has_feed and any(_matters(key, traces[key]) for key in unseen):
            # Their first frames were missed, or they began with an utterance, which no frame announces.
            limit = max(min(SESSIONS_AT_ONCE, state.api.event_reads.left()), 0)
            recent = await state.read(lambda tx: sessions.recent_ids(tx, state.name, now - HOUR, limit))
            await self._reader.read([WantedSession(session, body={}) for session in recent], at_once=1)
            self._looked |= dict.fromkeys(quiet, now)
            return
        wait = period * (1 if state.has_feed else _SESSION_WAIT)
        strays = [key for key in quiet if state.last_poll - traces[key].active >= wait]
        outside = [key for key in strays if self._is_outside(key, traces[key])]
        await state.store_outside({key: traces[key].active for key in outside})
        await state.store_strays([key for key in strays if key not in outside])

    def _is_outside(self, trace_id: str, trace: _Trace) -> bool:
        """Whether it is usage that no turn will claim. Where there are marks, every turn ends with one."""
        no_turn = self._listener.marks_ends and not trace.heard & set(Mark)
        return USAGE_FRAME in trace.heard and (trace_id.startswith(NO_TRACE) or no_turn)


def _matters(trace_id: str, trace: _Trace) -> bool:
    return not trace_id.startswith(NO_TRACE) and not trace.heard <= set(Mark)
