"""Follows one Parlant server, and keeps its health."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from functools import partial

from turnmeter.config.settings import CoreSettings, Server
from turnmeter.errors import UserError
from turnmeter.jobs import Job
from turnmeter.ledger import sessions, turns
from turnmeter.ledger.database import Ledger, LedgerUnavailable
from turnmeter.model.times import HOUR, MINUTE
from turnmeter.pipeline.store import Store
from turnmeter.sources.parlant.api import KEY_WITHDRAWN, PAGE_SIZE, Page, ParlantApi, Refused, SourceError
from turnmeter.sources.parlant.closer import TurnCloser
from turnmeter.sources.parlant.listener import RESOLVE_EVERY, FrameListener, Subscriptions
from turnmeter.sources.parlant.reader import Reader, WantedSession
from turnmeter.sources.parlant.sessions import ListedSession, ParlantVersion, kind_of
from turnmeter.sources.parlant.state import Progress, ServerState
from turnmeter.sources.parlant.turns import ParlantSession, ParlantTurn, UsageSource

# Times are in seconds.
OVERLAP = 5  # A change is stamped a little before it is stored, so it can show up behind a later one.
_LONGEST_SLIP = 120  # How far back to look after a gap, in which Parlant's clock may have slipped unseen.
_DATE_ERROR = 3  # A Date header has whole seconds, and servers cache it.
_TICK = 1e-6
_SHARE_OF_TIME = 0.05  # Parlant 3 scans its whole store for each read, on its agents' event loop.
_POLLS_BETWEEN_PAGES = 15  # With a change feed, the sweep is only the last resort.
LARGEST_SKEW = 5 * MINUTE
_LONGEST_WAIT = 90  # Seconds. With the time to read, a hidden turn is stored within two minutes.
_POLLS_BETWEEN = 45
log = logging.getLogger(__name__)
_FLUSH_EVERY = 0.25
_PING_EVERY = 10
_ASK_AGAIN_AFTER = 10 * MINUTE  # For a listing that Parlant 3 refused. Each refusal is a line in its log.


# Follows Parlant 4's change feed: one request when nothing has changed.
# This is the fast path. `recheck` and `sweep` find whatever it misses.


def changed_since(api: ParlantApi, time: float) -> AsyncIterator[Page]:
    since = datetime.fromtimestamp(max(time, 0), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return api.pages(min_modified_utc=since, sort="asc")


class ChangeFeed:
    """Times of our own are by the steady clock, so that only Parlant's clock can jump."""

    def __init__(self, state: ServerState, reader: Reader) -> None:
        self._state, self._reader = state, reader
        self._moved = state.steady()  # When the watermark last did.
        self._scanned: float | None = None  # When the last whole scan began.
        self._lead: float | None = None  # Of Parlant's clock over ours, at that scan.

    async def poll(self) -> None:
        state, progress, began = self._state, self._state.progress, self._state.steady()
        latest, lead = progress.watermark or 0, None
        async for page in changed_since(state.api, self._since()):
            lead = page.server_time and page.server_time - state.steady()
            items = self._reader.listed(page)
            if items and all(item.modified is None for item in items):
                state.kind = None  # Another version answers here now.
                return
            changed = [WantedSession(i.id, repr(i.modified)) for i in items if i.id not in progress.retry]
            await self._reader.read(changed, at_once=state.server.max_requests)
            latest = max([latest, *(item.modified or 0 for item in items)])
        self._advance(latest, lead)
        self._scanned, self._lead = began, lead

    @property
    def server_time(self) -> float | None:
        """By the `Date` header of the last scan."""
        return None if self._lead is None else self._state.steady() + self._lead

    def _unseen(self) -> float:
        """Seconds since the last whole scan began."""
        state = self._state
        if self._scanned is not None:
            return state.steady() - self._scanned
        stopped = state.last_poll_before_start
        return 0 if stopped is None else max(state.clock() - stopped, _LONGEST_SLIP)

    def _since(self) -> float:
        """Once a whole scan has begun an overlap after the last change, nothing can show up behind it."""
        watermark, unseen = self._state.progress.watermark or 0, self._unseen()
        if unseen > 3 * self._state.server.poll_interval + OVERLAP:
            return watermark - min(unseen, _LONGEST_SLIP)
        settled = self._scanned is not None and self._scanned - self._moved >= OVERLAP
        return watermark + _TICK if settled else watermark - OVERLAP

    def _advance(self, latest: float, lead: float | None) -> None:
        """Only after a whole scan, since not every store sorts across its pages."""
        state, progress = self._state, self._state.progress
        if lead is not None:
            server_time = state.steady() + lead
            fell_back = self._lead is not None and lead < self._lead - _DATE_ERROR
            if fell_back or latest > server_time + _DATE_ERROR:
                # Parlant's clock has been set back, so new changes are stamped before those we have seen.
                latest = min(latest, server_time - min(self._unseen(), HOUR))
        if latest != progress.watermark:
            progress.watermark, self._moved = latest, state.steady()


class Sweep:
    def __init__(
        self, state: ServerState, reader: Reader, logs_whole_since: Callable[[], float | None]
    ) -> None:
        self._state, self._reader, self._logs_whole_since = state, reader, logs_whole_since
        self._began = state.clock()
        self._cursors: set[str] = set()

    async def step(self) -> Page:
        state, progress = self._state, self._state.progress
        page = await state.api.page(progress.cursor)
        items = [item for item in self._reader.listed(page) if item.id not in progress.retry]
        if state.has_feed:
            targets = [WantedSession(item.id, repr(item.modified)) for item in items]
        elif any(item.modified is not None for item in items):
            state.kind = None  # It has been upgraded.
            return page
        else:
            targets = [WantedSession(item.id, self._version(item), item.body) for item in items]
        at_once = 1 if progress.history_read else state.server.max_requests
        await self._reader.read(targets, at_once=at_once, remember=False, repairing=progress.history_read)
        progress.cursor = page.next_cursor
        if page.next_cursor is None:
            progress.history_read = True
            self._began, self._cursors = state.clock(), set()
        elif page.next_cursor in self._cursors:
            progress.cursor, self._cursors = None, set()
            raise SourceError(f"{state.server.url} ignores its own cursor, so the listing never ends.")
        else:
            self._cursors.add(page.next_cursor)
        return page

    def _version(self, item: ListedSession) -> str:
        """Without the plug-in nothing shows that a session changed, so a gap in the logs outdates all."""
        if self._state.usage_source is UsageSource.METADATA:
            return item.content_digest()
        return f"{item.content_digest()}@{self._logs_whole_since() or self._began:.3f}"

    def pause(self, took: float) -> float:
        """Seconds to wait after a step. A larger server has more pages, and each takes longer."""
        state = self._state
        if not state.progress.history_read:
            return 0 if state.has_feed else took
        polls = _POLLS_BETWEEN_PAGES if state.has_feed else 1
        return max(polls * state.server.poll_interval, took / _SHARE_OF_TIME)


# Reads Parlant 4's recently active sessions again, for the turns that its change feed cannot show.
# The feed lists a session under the latest of its stamps. So a turn that is stamped by a slow clock, or
# stored late, is listed behind the place that the feed has reached, or does not move the session's stamp at
# all.


class Recheck:
    def __init__(self, state: ServerState, reader: Reader) -> None:
        self._state, self._reader = state, reader

    async def run_if_due(self, server_time: float | None) -> None:
        state, progress, now = self._state, self._state.progress, self._state.clock()
        every = min(_POLLS_BETWEEN * state.server.poll_interval, _LONGEST_WAIT)
        waited = every if progress.rechecked is None else abs(now - progress.rechecked)
        if waited < every:
            return
        # The pod that gave the time may be the one that is ahead, so our own clock has a say too.
        reference = now if server_time is None else max(min(server_time, now), server_time - LARGEST_SKEW)
        stamps: dict[str, float | None] = {}
        async for page in changed_since(state.api, reference - waited - LARGEST_SKEW - OVERLAP):
            stamps |= {item.id: item.modified for item in self._reader.listed(page)}
        suspects = stamps.keys() - progress.retry.keys()
        if len(suspects) > PAGE_SIZE:
            await self._drop_unchanged(suspects)
        targets = [
            WantedSession(key, repr(stamp), always=True) for key, stamp in stamps.items() if key in suspects
        ]
        await self._reader.read(targets, at_once=-(-state.server.max_requests // 2), repairing=True)
        progress.rechecked = now

    async def _drop_unchanged(self, suspects: set[str]) -> None:
        """The plain listing has the stamp of each session's last write, which any saved record replaces.

        It clears a hundred sessions with one request, the newest first. It is left as soon as reading the
        remaining suspects one by one would cost no more than it has so far.
        """
        state, unseen, requests = self._state, set(suspects), 0
        async for page in state.api.pages(sort="desc"):
            listed = {item.id: repr(item.modified) for item in self._reader.listed(page) if item.id in unseen}
            positions = await state.read(partial(sessions.positions, server=state.name, ids=listed))
            suspects -= {key for key, version in listed.items() if positions[key].version == version}
            unseen -= listed.keys()
            if (requests := requests + 1) >= len(unseen):
                return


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
        if "sweep" in self._problems:  # The server shows as unhealthy until a step works.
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


# --- Reading a server from end to end, once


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
