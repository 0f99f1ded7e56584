"""Reads sessions with their new events, and stores them."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, NamedTuple

from turnmeter.errors import BadRecord
from turnmeter.ledger import log_events, sessions, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import Position
from turnmeter.ledger.sql import chunks
from turnmeter.model.times import HOUR
from turnmeter.pipeline.updates import Receipt
from turnmeter.sources.fields import outline
from turnmeter.sources.parlant import sessions as replies
from turnmeter.sources.parlant.api import Page, Refused, SourceError, Unreachable, UnreadableReply
from turnmeter.sources.parlant.sessions import (
    ListedSession,
    ParlantVersion,
    SessionRead,
    agent_trace,
    numbered,
)
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.turns import ParlantSession, UsageSource
from turnmeter.sources.tokenizer import count_tokens

SESSIONS_AT_ONCE = 25
_REMEMBERED_RECORDS = 50_000
_MOST_RETRIES = 5000
_EVENT_ATTEMPTS = 3  # After these, a session's usage is stored without its events.


_Fetched = tuple[list[SessionRead], dict[str, SourceError]]


class WantedSession(NamedTuple):
    id: str
    version: str | None = None  # It is passed over if the ledger has this version.
    body: dict[str, Any] | None = None  # Saves asking for the session.
    always: bool = False  # It is read even if the ledger has this version.


class Reader:
    def __init__(self, state: ServerState) -> None:
        self._state = state
        self.problem: str | None = None  # Why a session that is waiting for a retry could not be read.
        self._agents: dict[str, str] = {}
        self._agents_read = -float("inf")
        self._agent_failures = 0
        # Which records of the busiest sessions are stored, so that a long session is not gone through again.
        self._known: OrderedDict[str, set[int]] = OrderedDict()
        self._known_count = 0
        self._bad: set[tuple[str, int]] = set()

    def listed(self, page: Page) -> list[ListedSession]:
        items = []
        for item in page.items:
            try:
                items.append(replies.read_listed(item))
            except BadRecord:
                self._count_bad("", {hash(outline(item))})
        return items

    async def read(
        self,
        targets: Iterable[WantedSession],
        *,
        at_once: int,
        remember: bool = True,
        repairing: bool = False,
        amend: Callable[[ParlantSession], ParlantSession] | None = None,
    ) -> dict[str, SessionRead]:
        """Returns the last few that were stored. A session that fails is put up for `retry`.

        With `repairing`, each turn that the change feed should have shown is counted as recovered.
        """
        state = self._state
        missed_until = state.progress.watermark if repairing else None
        wanted = {target.id: target for target in targets}
        if not wanted:
            return {}
        positions = await state.read(lambda tx: sessions.positions(tx, state.name, wanted))
        due = [
            t
            for t in wanted.values()
            if t.always or t.version is None or t.version != positions[t.id].version
        ]
        stored: dict[str, SessionRead] = {}
        async with aclosing(self._fetch_ahead(due, positions, at_once)) as fetched:
            async for reads, errors in fetched:
                stored = await self._ingest(reads, remember, amend, missed_until)
                for session_id, error in errors.items():
                    self._postpone(session_id, str(error))
                if not reads and (len(errors) > 3 or isinstance(error, Unreachable | Refused)):
                    raise error
        return stored

    async def _fetch_ahead(
        self, targets: list[WantedSession], positions: dict[str, Position], at_once: int
    ) -> AsyncGenerator[_Fetched, None]:
        """Yields a group at a time, and fetches the next while the caller stores it."""
        tasks = (
            asyncio.create_task(self._fetch_all(group, positions, at_once))
            for group in chunks(targets, SESSIONS_AT_ONCE)
        )
        ahead = next(tasks, None)
        try:
            while ahead:
                fetched, ahead = await ahead, next(tasks, None)
                yield fetched
        finally:
            if ahead:
                ahead.cancel()

    async def retry(self) -> None:
        waiting = self._state.progress.retry
        due = list(waiting)[: min(SESSIONS_AT_ONCE, max(self._state.api.session_reads.left(), 0))]
        await self.read(map(WantedSession, due), at_once=self._state.server.max_requests)

    def _postpone(self, session_id: str, problem: str | None) -> None:
        waiting = self._state.progress.retry
        self.problem = problem or self.problem
        if session_id not in waiting and len(waiting) >= _MOST_RETRIES:
            raise SourceError(self.problem or "Too many sessions could not be read.")
        waiting[session_id] = waiting.pop(session_id, 0) + 1  # To the back of the queue.

    async def _fetch_all(
        self, group: Sequence[WantedSession], positions: dict[str, Position], at_once: int
    ) -> _Fetched:
        reads: list[SessionRead] = []
        errors: dict[str, SourceError] = {}
        remaining = iter(group)

        async def work() -> None:
            for target in remaining:
                down = next((error for error in errors.values() if isinstance(error, Unreachable)), None)
                if down and not reads:
                    errors[target.id] = down
                    continue
                try:
                    reads.append(await self._fetch(target, positions[target.id], errors))
                except SourceError as error:
                    errors[target.id] = error

        async with asyncio.TaskGroup() as workers:
            for _ in range(min(at_once, len(group))):
                workers.create_task(work())
        return reads, errors

    async def _fetch(
        self, target: WantedSession, position: Position, errors: dict[str, SourceError]
    ) -> SessionRead:
        state = self._state
        body = await state.api.session(target.id) if target.body is None else target.body
        if body is None:  # Deleted. What it spent stays in the ledger.
            return SessionRead(ParlantSession(target.id), gone=not position.known)
        if target.body is None and state.has_feed and (kind := replies.kind_of(body)).has_feed:
            state.set_kind(kind)
        resumed = position
        try:
            resumed, events = await self._new_events(target.id, position)
        except UnreadableReply:
            events = []
            self._count_bad(target.id, {position.next_offset})
        except SourceError as error:
            if state.progress.retry.get(target.id, 0) < _EVENT_ATTEMPTS:
                raise
            events, errors[target.id] = [], error
        version, known = state.kind or ParlantVersion.PARLANT3, self._known.get(target.id, frozenset[int]())
        read = await asyncio.to_thread(
            replies.read_session,
            target.id,
            body,
            events,
            resumed,
            version,
            count_tokens,
            state.clock(),
            known,
        )
        covered = read.update.events and read.update.events._replace(first=position.next_offset)
        read.update = replace(read.update, version=target.version, events=covered)
        read.whole = target.id not in errors
        return read

    async def _new_events(self, session_id: str, position: Position) -> tuple[Position, list[Any]]:
        """Returns them with the place from which to read, which goes back if offsets have been used again."""
        state, last = self._state, position.last_event
        # The last event that was stored is asked for too, to see that it is still the same.
        events = await state.api.events(session_id, position.next_offset - (last is not None))
        if events is None or last is None or last in map(replies.event_digest, numbered(events)[:1]):
            return position, events or []
        if (events := await state.api.events(session_id, 0)) is None:
            return position, []
        earlier = [event for event in numbered(events) if event["offset"] < position.next_offset]
        traces = set(filter(None, map(agent_trace, earlier)))

        def stored_traces(tx: Transaction) -> set[str]:
            follow = log_events.turns_of(tx, state.name, traces)
            return turns.stored_ids(tx, state.name, session_id, traces) | follow.keys()

        stored = await state.read(stored_traces)
        kept = next((event for event in reversed(earlier) if agent_trace(event) in stored), None)
        offset, last = (kept["offset"] + 1, replies.event_digest(kept)) if kept else (0, None)
        return position._replace(next_offset=offset, last_event=last, spare_message_tokens=0), events

    async def _ingest(
        self,
        reads: list[SessionRead],
        remember: bool,
        amend: Callable[[ParlantSession], ParlantSession] | None,
        missed_until: float | None,
    ) -> dict[str, SessionRead]:
        state = self._state
        await self._learn_names({read.update.agent_id for read in reads if read.update.agent_id})
        present = [read for read in reads if not read.gone]
        names = (self._agents.get(read.update.agent_id or "") or None for read in present)
        updates = [replace(read.update, agent=name) for read, name in zip(present, names, strict=True)]
        has_usage = any(turn.source for update in updates for turn in update.turns)
        if state.kind is ParlantVersion.PARLANT3 and has_usage:
            state.usage_source = UsageSource.METADATA
        receipts = await state.ingest([*map(amend, updates)] if amend else updates, missed_until or 0)
        done = {read.update.id: read for read in reads}
        for read, receipt in zip(present, receipts, strict=True):
            if receipt is Receipt.STALE:
                self._postpone(done.pop(read.update.id).update.id, None)
                continue
            if receipt is Receipt.REFUSED:
                self._count_bad(read.update.id, {hash(receipt)})
            state.skipped += read.bad_events
            self._count_bad(read.update.id, read.bad_marks)
            if remember and read.marks:
                self._remember(read.update.id, read.marks)
        for session_id, read in done.items():
            if read.whole:
                state.progress.retry.pop(session_id, None)
        return done

    def _remember(self, session_id: str, marks: set[int]) -> None:
        self._known_count += (
            len(marks) + 5 - (len(old) + 5 if (old := self._known.pop(session_id, None)) else 0)
        )
        self._known[session_id] = marks
        while self._known_count > _REMEMBERED_RECORDS:
            self._known_count -= len(self._known.popitem(last=False)[1]) + 5

    def _count_bad(self, session_id: str, marks: set[int]) -> None:
        """A bad record stays on the server, and is counted once however often it is read."""
        fresh = {(session_id, mark) for mark in marks} - self._bad
        self._state.skipped += len(fresh)
        if fresh and len(self._bad) > 10_000:
            self._bad.clear()
        self._bad |= fresh

    async def _learn_names(self, agent_ids: set[str]) -> None:
        state = self._state
        fresh = abs(state.clock() - self._agents_read) < HOUR
        if not agent_ids or state.listing_refused or (fresh and agent_ids <= self._agents.keys()):
            return
        names = {}
        try:
            names = replies.read_agents(await state.api.agents())
        except SourceError as error:
            # Storing under the id and then under the name would split the agent's series, so try again first.
            self._agent_failures += 1
            if self._agent_failures < 3 and not isinstance(error, Refused):
                raise
        self._agents = dict.fromkeys(agent_ids, "") | self._agents | names  # Empty: do not ask again yet.
        self._agents_read, self._agent_failures = state.clock(), 0
