"""Finds the sessions that must be read: by the change feed, by a recheck of recent ones, and by a sweep."""

from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from functools import partial

from turnmeter.ledger import sessions
from turnmeter.model.times import HOUR, MINUTE
from turnmeter.sources.parlant.api import PAGE_SIZE, Page, ParlantApi, SourceError
from turnmeter.sources.parlant.reader import Reader, WantedSession
from turnmeter.sources.parlant.sessions import ListedSession
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.parlant.turns import UsageSource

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


def changed_since(api: ParlantApi, time: float) -> AsyncIterator[Page]:
    since = datetime.fromtimestamp(max(time, 0), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return api.pages(min_modified_utc=since, sort="asc")


class ChangeFeed:
    """Follows Parlant 4's change feed: one request when nothing has changed.

    This is the fast path. `recheck` and `sweep` find whatever it misses. Times of our own are by the steady
    clock, so that only Parlant's clock can jump.
    """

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
    """Goes through the whole listing a page at a time: once for its history, and then slowly for ever."""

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


class Recheck:
    """Reads Parlant 4's recently active sessions again, for the turns that its change feed cannot show.

    The feed lists a session under the latest of its stamps. So a turn that is stamped by a slow clock, or
    stored late, is listed behind the place that the feed has reached, or does not move the session's stamp at
    all.
    """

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
