"""Follows one Parlant server, and keeps its health."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from turnmeter.clock import MINUTE
from turnmeter.jobs import Job
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.sources.parlant.api import KEY_WITHDRAWN, Refused, SourceError
from turnmeter.sources.parlant.closer import TurnCloser
from turnmeter.sources.parlant.feed import ChangeFeed
from turnmeter.sources.parlant.listener import FrameListener
from turnmeter.sources.parlant.reader import Reader
from turnmeter.sources.parlant.recheck import Recheck
from turnmeter.sources.parlant.records import UsageSource
from turnmeter.sources.parlant.sessions import ParlantVersion, kind_of
from turnmeter.sources.parlant.state import Progress, ServerState
from turnmeter.sources.parlant.subscriptions import RESOLVE_EVERY, Subscriptions
from turnmeter.sources.parlant.sweep import Sweep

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
            await self._poll()
            await self.reader.retry()
            if state.usage_source is UsageSource.LOGS and not self._asked_version:
                state.progress.version, self._asked_version = await state.api.version(), True
        except SourceError as error:
            self._report("poll", str(error))
            await state.save(problem=str(error))
            raise
        state.last_poll = began
        self._report("poll", None)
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
                state.progress = Progress(
                    watermark=min(newest, page.server_time or newest), rechecked=state.clock()
                )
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
        try:
            if self.state.has_feed and self.state.last_poll:
                await self._recheck.run_if_due(self._feed.server_time)
        except SourceError as error:
            self._report("recheck", str(error))
            raise
        self._report("recheck", None)

    @property
    def _sweeps(self) -> bool:
        return bool(self.state.kind) and not self.state.listing_refused

    async def sweep(self) -> None:
        state, first = self.state, not self.state.progress.history_read
        if not self._sweeps:
            self._report("sweep", None)
            return
        try:
            await self.sweeper.step()
        except SourceError as error:
            if isinstance(error, Refused) and error.by_parlant3:
                self._listing_was_refused(error)
                return
            self._report("sweep", str(error))
            raise
        self._answered = state.clock()
        self._report("sweep", None)
        if first:
            await state.save()
            if state.progress.history_read:
                log.info("%s: all existing sessions have been read.", state.name)

    def _sweep_pause(self, took: float) -> float:
        if (
            "sweep" in self._problems
        ):  # The server shows as unhealthy until a step works, so that must be soon.
            return self.state.server.poll_interval
        return self.sweeper.pause(took) if self._sweeps else _FLUSH_EVERY

    async def close_turns(self) -> None:
        # Nothing has gone quiet while the server cannot be heard.
        if self.state.kind is not None and self.state.last_poll and "poll" not in self._problems:
            await self.listener.flush()
            await self._closer.close_due()

    def _report(self, step: str, problem: str | None) -> None:
        """Logs a problem once, however many steps meet it and however often."""
        if problem is None:
            if self._problems.pop(step, None) and not self._problems:
                log.info("%s: %s can be read again.", self.state.name, self.state.server.url)
            return
        if problem not in self._problems.values():
            log.error("%s: %s Turnmeter keeps trying.", self.state.name, problem)
        self._problems[step] = problem
