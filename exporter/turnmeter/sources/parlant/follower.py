"""Follows one Parlant server, and keeps its health."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from functools import partial

from turnmeter.config.settings import CoreSettings, Server
from turnmeter.errors import UserError
from turnmeter.jobs import Job
from turnmeter.ledger import turns
from turnmeter.ledger.database import Ledger, LedgerUnavailable
from turnmeter.model.times import MINUTE
from turnmeter.pipeline.store import Store
from turnmeter.sources.parlant.api import KEY_WITHDRAWN, ParlantApi, Refused, SourceError
from turnmeter.sources.parlant.closer import TurnCloser
from turnmeter.sources.parlant.listener import RESOLVE_EVERY, FrameListener, Subscriptions
from turnmeter.sources.parlant.polling import ChangeFeed, Recheck, Sweep
from turnmeter.sources.parlant.reader import Reader
from turnmeter.sources.parlant.sessions import ParlantVersion, kind_of
from turnmeter.sources.parlant.state import Progress, ServerState
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn, UsageSource

log = logging.getLogger(__name__)
_FLUSH_EVERY = 0.25
_PING_EVERY = 10
_ASK_AGAIN_AFTER = 10 * MINUTE  # For a listing that Parlant 3 refused. Each refusal is a line in its log.


class Follower:
    """`poll`, `recheck`, `sweep`, `close_turns` and `flush` each do one step, which the scheduler repeats."""

    def __init__(self, state: ServerState, logs_last_saved: float | None = None) -> None:
        self.state = state
        self.listener = FrameListener(state)
        self.reader = Reader(state)
        self._subscriptions = Subscriptions(state, self.listener, logs_last_saved)
        self._feed = ChangeFeed(state, self.reader)
        self._recheck = Recheck(state, self.reader)
        self.sweeper = Sweep(state, self.reader, self._subscriptions.whole_since)
        self._closer = TurnCloser(state, self.reader, self.listener)
        self._problems: dict[str, str] = {}  # By step.
        self._refused_at = 0.0
        self._asked_version = False
        self._answered = -float("inf")  # When Parlant 3 last showed that it is there.

    @classmethod
    async def resume(cls, state: ServerState) -> "Follower":
        return cls(state, (await state.resume()).log_checked)

    def jobs(self, listening: asyncio.Event) -> list[Job]:
        """`listening` is set once a log stream has connected or failed to, or if there is none."""
        name, interval = self.state.name, self.state.server.poll_interval
        return [
            Job(f"{name}: subscribe", RESOLVE_EVERY, partial(self._subscriptions.update, listening)),
            Job(f"{name}: flush", _FLUSH_EVERY, self.flush),
            Job(f"{name}: poll", interval, self.poll),
            Job(f"{name}: recheck", min(interval, 5), self.recheck),
            Job(f"{name}: sweep", interval, self.sweep, pause=self._sweep_pause),
            Job(f"{name}: close turns", min(interval, 1), self.close_turns),
        ]

    async def aclose(self) -> None:
        await self._subscriptions.aclose()
        with suppress(LedgerUnavailable):
            await self.flush()
            await self.state.save()

    async def flush(self) -> None:
        await self.listener.flush()
        await self._subscriptions.save()

    async def poll(self) -> None:
        state, began = self.state, self.state.clock()
        try:
            with self._reporting("poll"):
                await self._poll()
        except SourceError as error:
            await state.save(problem=str(error))
            raise
        state.last_poll = began
        self._report("sessions", self.reader.problem if state.progress.retry else None)
        problem = KEY_WITHDRAWN if state.api.key_withdrawn else next(iter(self._problems.values()), None)
        await state.save(last_poll=state.clock(), problem=problem)

    async def _poll(self) -> None:
        state, now = self.state, self.state.clock()
        if state.kind is None or (state.listing_refused and abs(now - self._refused_at) > _ASK_AGAIN_AFTER):
            await self.detect()
        elif state.has_feed:
            await self._feed.poll()
        elif abs(now - self._answered) >= _PING_EVERY or self._problems:
            await state.api.ping()
            self._answered = now
        await self.reader.retry()
        if state.usage_source is UsageSource.LOGS and not self._asked_version:
            state.progress.version, self._asked_version = await state.api.version(), True

    async def detect(self) -> None:
        """A server without sessions cannot be told apart, and is asked again at the next poll."""
        state = self.state
        try:
            page = await state.api.page(sort="desc")
        except Refused as error:
            self._listing_was_refused(error)
            return
        state.listing_refused = state.api.session_reads.enforced = state.api.event_reads.enforced = False
        if items := self.reader.listed(page):
            kind = kind_of(items[0].body, listed=True)
            if kind.has_feed:  # The feed takes over from no later than now, and a sweep reads what is older.
                newest = max(item.modified or 0 for item in items)
                watermark = min(newest, page.server_time or newest)
                state.progress = Progress(watermark=watermark, rechecked=state.clock())
            elif state.progress.watermark is not None:
                state.progress = Progress()
            state.set_kind(kind)

    def _listing_was_refused(self, error: Refused) -> None:
        state = self.state
        if not error.by_parlant3:
            raise error
        state.set_kind(ParlantVersion.PARLANT3)
        if not state.listing_refused:
            log.warning(
                "%s: Parlant 3 in production refuses to list sessions, so only those that show on /logs are "
                "read, within its rate limits. The read policy in docs/parlant.md lifts this.",
                state.name,
            )
        state.listing_refused = state.api.session_reads.enforced = state.api.event_reads.enforced = True
        self._refused_at = state.clock()

    async def recheck(self) -> None:
        with self._reporting("recheck"):
            if self.state.has_feed and self.state.last_poll:
                await self._recheck.run_if_due(self._feed.server_time)

    @property
    def _sweeps(self) -> bool:
        return bool(self.state.kind) and not self.state.listing_refused

    async def sweep(self) -> None:
        state, first = self.state, not self.state.progress.history_read
        with self._reporting("sweep"):
            if not self._sweeps:
                return
            try:
                await self.sweeper.step()
            except Refused as error:
                self._listing_was_refused(error)
                return
        self._answered = state.clock()
        if first:
            await state.save()
            if state.progress.history_read:
                log.info("%s: all existing sessions have been read.", state.name)

    def _sweep_pause(self, took: float) -> float:
        if "sweep" in self._problems:  # The server shows as unhealthy until a step works.
            return self.state.server.poll_interval
        return self.sweeper.pause(took) if self._sweeps else _FLUSH_EVERY

    async def close_turns(self) -> None:
        # Nothing has gone quiet while the server cannot be heard.
        if self.state.kind is not None and self.state.last_poll and "poll" not in self._problems:
            await self.listener.flush()
            await self._closer.close_due()

    @contextmanager
    def _reporting(self, step: str) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            self._report(step, str(error))
            raise
        self._report(step, None)

    def _report(self, step: str, problem: str | None) -> None:
        """Logs a problem once, however many steps meet it and however often."""
        if problem is None:
            if self._problems.pop(step, None) and not self._problems:
                log.info("%s: %s can be read again.", self.state.name, self.state.server.url)
            return
        if problem not in self._problems.values():
            log.error("%s: %s Turnmeter keeps trying.", self.state.name, problem)
        self._problems[step] = problem


async def read_once(
    ledger: Ledger, settings: CoreSettings, server: Server, on_progress: Callable[[int, int | None], None]
) -> None:
    """`on_progress` gets the number of sessions read, and of all sessions where the server says."""
    store = Store(ledger, settings, time.time)
    async with aclosing(ParlantApi(server)) as api:
        follower = await Follower.resume(ServerState(api, store))
        try:
            await _read_all(follower, on_progress)
        except SourceError as error:
            raise UserError(str(error)) from None
    state, tried = follower.state, set[str]()
    while (unsettled := await state.read(partial(turns.unsettled, server=server.name))).keys() - tried:
        left = [turn for turn in unsettled.values() if turn.id not in tried]
        await state.ingest([ParlantSession(t.session, (ParlantTurn(t.id, close=True),)) for t in left])
        tried.update(unsettled)
    await follower.state.save(last_poll=time.time())


async def _read_all(follower: Follower, on_progress: Callable[[int, int | None], None]) -> None:
    state, done, total = follower.state, 0, None
    await follower.detect()
    if state.listing_refused:
        raise UserError(
            f"{state.server.url} is Parlant 3 in production, which refuses to list its sessions. "
            "Install the read policy from docs/parlant.md, and set PARLANT_ADMIN_API_KEY."
        )
    if state.kind is ParlantVersion.PARLANT3:
        state.progress.version = await state.api.version()
    while state.kind is not None and not state.progress.history_read:
        page = await follower.sweeper.step()
        done, total = done + len(page.items), total or page.total
        on_progress(done, total and max(total, done))
    while waiting := state.progress.retry:
        if min(waiting.values()) > 2:
            raise UserError(f"{len(waiting)} of the sessions could not be read. {follower.reader.problem}")
        await follower.reader.retry()
