"""Goes through the whole listing a page at a time: quickly for the history, and then slowly for ever."""

from collections.abc import Callable

from turnmeter.sources.parlant.api import Page, SourceError
from turnmeter.sources.parlant.reader import Reader, WantedSession
from turnmeter.sources.parlant.records import UsageSource
from turnmeter.sources.parlant.sessions import ListedSession
from turnmeter.sources.parlant.state import ServerState

_SHARE_OF_TIME = 0.05  # Parlant 3 scans its whole store for each read, on its agents' event loop.
_POLLS_BETWEEN_PAGES = 15  # With a change feed, the sweep is only the last resort.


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
