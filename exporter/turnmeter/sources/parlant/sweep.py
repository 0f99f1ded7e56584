"""Goes through the whole listing a page at a time: once for history, and on Parlant 3 for ever."""

from collections.abc import Callable

from turnmeter.sources.parlant.api import Page, SourceError
from turnmeter.sources.parlant.reader import Reader, WantedSession
from turnmeter.sources.parlant.records import UsageSource
from turnmeter.sources.parlant.sessions import ListedSession
from turnmeter.sources.parlant.state import ServerState

_SHARE_OF_TIME = 0.05  # Parlant 3 scans its whole store for each read, on its agents' event loop.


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
        hurry = state.has_feed or not progress.history_read
        await self._reader.read(targets, at_once=state.server.max_requests if hurry else 1, remember=False)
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
        return max(state.server.poll_interval, took / _SHARE_OF_TIME)
