"""Follows Parlant 4's change feed: one request when nothing has changed.

This is the fast path. `recheck` and `sweep` find whatever it misses.
"""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from turnmeter.clock import HOUR
from turnmeter.sources.parlant.api import Page, ParlantApi
from turnmeter.sources.parlant.reader import Reader, WantedSession
from turnmeter.sources.parlant.state import ServerState

# In seconds.
OVERLAP = 5  # A change is stamped a little before it is stored, so it can show up behind a later one.
_LONGEST_SLIP = 120  # How far back to look after a gap, in which Parlant's clock may have slipped unseen.
_DATE_ERROR = 3  # A Date header has whole seconds, and servers cache it.
_TICK = 1e-6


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
