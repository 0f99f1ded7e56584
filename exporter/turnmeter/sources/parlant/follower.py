"""Runs the workers of one Parlant server, and keeps its health."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from turnmeter.clock import MINUTE
from turnmeter.jobs import Failures
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.outbound import backoff
from turnmeter.sources.parlant.api import KEY_WITHDRAWN, Refused, SourceError
from turnmeter.sources.parlant.closer import Settler
from turnmeter.sources.parlant.feed import Feed
from turnmeter.sources.parlant.listener import Listener
from turnmeter.sources.parlant.reader import Reader
from turnmeter.sources.parlant.sessions import Kind, kind_of
from turnmeter.sources.parlant.state import Progress, Source
from turnmeter.sources.parlant.subscriptions import Subscriptions
from turnmeter.sources.parlant.sweep import Sweep

log = logging.getLogger(__name__)

_FLUSH_EVERY = 0.25
_PING_EVERY = 10
_ASK_AGAIN_AFTER = 10 * MINUTE  # For a listing that Parlant 3 refused. Each refusal is a line in its log.


class Watcher:
    """`poll`, `sweep`, `settle` and `flush` each do one step. `run` repeats them until it is cancelled."""

    def __init__(self, source: Source, logs_last_saved: float | None = None) -> None:
        self.source = source
        self.listener = Listener(source)
        self.reader = Reader(source)
        self._subscriptions = Subscriptions(source, self.listener, logs_last_saved)
        self._feed = Feed(source, self.reader)
        self.sweeper = Sweep(source, self.reader, self._subscriptions.whole_since)
        self._settler = Settler(source, self.reader, self.listener)
        self._problems: dict[str, str] = {}  # By worker.
        self._refused_at = 0.0
        self._answered = -float("inf")  # When Parlant 3 last showed that it is there.

    @classmethod
    async def resume(cls, source: Source) -> "Watcher":
        return cls(source, (await source.resume()).log_checked)

    async def run(self, listening: asyncio.Event) -> None:
        interval = self.source.server.poll_interval
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._subscriptions.run(listening))
                group.create_task(self._repeat(self.flush, lambda _: _FLUSH_EVERY))
                group.create_task(self._repeat(self.poll, lambda took: max(interval - took, interval / 10)))
                group.create_task(self._repeat(self.sweep, self._sweep_pause))
                group.create_task(self._repeat(self.settle, lambda _: min(interval, 1)))
        finally:
            with suppress(LedgerUnavailable):
                await self.flush()
                await self.source.save()

    async def flush(self) -> None:
        await self.listener.flush()
        await self._subscriptions.save()

    async def poll(self) -> None:
        source, began = self.source, self.source.clock()
        try:
            await self._poll()
            await self.reader.retry()
        except SourceError as error:
            self._report("poll", str(error))
            await source.save(problem=str(error))
            raise
        source.last_poll = began
        self._report("poll", None)
        self._report("sessions", self.reader.problem if source.progress.retry else None)
        problem = KEY_WITHDRAWN if source.api.key_withdrawn else next(iter(self._problems.values()), None)
        await source.save(last_poll=source.clock(), problem=problem)

    async def _poll(self) -> None:
        source, now = self.source, self.source.clock()
        if source.kind is None or (source.listing_refused and abs(now - self._refused_at) > _ASK_AGAIN_AFTER):
            await self.detect()
        elif source.has_feed:
            await self._feed.poll()
        elif abs(now - self._answered) >= _PING_EVERY or self._problems:
            await source.api.ping()
            self._answered = now

    async def detect(self) -> None:
        """A server without sessions cannot be told apart, and is asked again at the next poll."""
        source = self.source
        try:
            page = await source.api.page(sort="desc")
        except Refused as error:
            self._listing_was_refused(error)
            return
        source.listing_refused = source.api.session_reads.enforced = source.api.event_reads.enforced = False
        if items := self.reader.listed(page):
            kind = kind_of(items[0].body, listed=True)
            if kind.has_feed:  # The feed takes over from no later than now, and a sweep reads what is older.
                newest = max(item.modified or 0 for item in items)
                source.progress = Progress(watermark=min(newest, page.server_time or newest))
            elif source.progress.watermark is not None:
                source.progress = Progress()
            source.set_kind(kind)

    def _listing_was_refused(self, error: Refused) -> None:
        source = self.source
        if not error.by_parlant3:
            raise error
        source.set_kind(Kind.PARLANT3)
        if not source.listing_refused:
            log.warning(
                "%s: Parlant 3 in production refuses to list sessions, so only those that show on /logs are "
                "read, within its rate limits. The read policy in docs/parlant.md lifts this.",
                source.name,
            )
        source.listing_refused = source.api.session_reads.enforced = source.api.event_reads.enforced = True
        self._refused_at = source.clock()

    @property
    def _sweeps(self) -> bool:
        source = self.source
        return (
            bool(source.kind)
            and not source.listing_refused
            and not (source.has_feed and source.progress.history_read)
        )

    async def sweep(self) -> None:
        source, first = self.source, not self.source.progress.history_read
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
        self._answered = source.clock()
        self._report("sweep", None)
        if first:
            await source.save()
            if source.progress.history_read:
                log.info("%s: all existing sessions have been read.", source.name)

    def _sweep_pause(self, took: float) -> float:
        return self.sweeper.pause(took) if self._sweeps else _FLUSH_EVERY

    async def settle(self) -> None:
        # Nothing has gone quiet while the server cannot be heard.
        if self.source.kind is not None and self.source.last_poll and "poll" not in self._problems:
            await self.listener.flush()
            await self._settler.settle()

    def _report(self, worker: str, problem: str | None) -> None:
        """Logs a problem once, however many workers meet it and however often."""
        if problem is None:
            if self._problems.pop(worker, None) and not self._problems:
                log.info("%s: %s can be read again.", self.source.name, self.source.server.url)
            return
        if problem not in self._problems.values():
            log.error("%s: %s Turnmeter keeps trying.", self.source.name, problem)
        self._problems[worker] = problem

    async def _repeat(self, step: Callable[[], Awaitable[None]], pause: Callable[[float], float]) -> None:
        clock, failures = asyncio.get_running_loop().time, Failures(f"{self.source.name}: {step.__name__}")
        while True:
            began = clock()
            try:
                await step()
                failures.clear()
            except SourceError:
                failures.count += 1  # The step has reported it.
            except Exception as error:
                failures.add(error)
            wait = backoff(failures.count, first=0.5, longest=5) if failures.count else 0
            await asyncio.sleep(max(pause(clock() - began), wait))
