"""Follows Parlant 4's change feed: one request when nothing has changed."""

from datetime import UTC, datetime

from turnmeter.clock import HOUR
from turnmeter.ingest.parlant.reader import Reader, Target
from turnmeter.ingest.parlant.source import Source
from turnmeter.sources.parlant.api import SourceError

OVERLAP = (
    5  # Seconds. A change is stamped a little before it is stored, so it can show up behind a later one.
)
_LONGEST_SLIP = 120
_TICK = 1e-6


class Feed:
    def __init__(self, source: Source, reader: Reader) -> None:
        self._source, self._reader = source, reader
        self._moved = source.clock()  # When the watermark last did.

    async def poll(self) -> None:
        source, progress = self._source, self._source.progress
        since = datetime.fromtimestamp(max(self._since(), 0), UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        latest, cursor, cursors, server_time = progress.watermark or 0, None, set(), None
        while True:
            page = await source.api.page(cursor, min_modified_utc=since, sort="asc")
            server_time = page.server_time
            items = self._reader.listed(page)
            if items and all(item.modified is None for item in items):
                source.kind = None  # Another version answers here now.
                return
            changed = [
                Target(item.id, repr(item.modified)) for item in items if item.id not in progress.retry
            ]
            await self._reader.read(changed, at_once=source.server.max_requests)
            latest = max([latest, *(item.modified or 0 for item in items)])
            if (cursor := page.next_cursor) is None:
                break
            if cursor in cursors:
                raise SourceError(f"{source.server.url} ignores its own cursor, so the listing never ends.")
            cursors.add(cursor)
        self._advance(latest, server_time)

    def _since(self) -> float:
        """Once a whole poll has begun an overlap after the last change, nothing can show up behind it."""
        source, watermark = self._source, self._source.progress.watermark or 0
        unseen = abs(source.clock() - (source.last_poll or source.last_poll_before_start or source.clock()))
        if unseen > 3 * source.server.poll_interval + OVERLAP:  # Parlant's clock may have slipped meanwhile.
            return watermark - min(unseen, _LONGEST_SLIP)
        settled = source.last_poll - self._moved >= OVERLAP
        return watermark + _TICK if settled else watermark - OVERLAP

    def _advance(self, latest: float, server_time: float | None) -> None:
        """Only after a whole scan, since not every store sorts across its pages."""
        source, progress = self._source, self._source.progress
        if server_time is not None and latest > server_time + 2:
            # Parlant's clock has been set back, so new changes are stamped before those we have seen.
            latest = server_time - source.server.poll_interval - abs(source.clock() - source.last_poll)
            latest = max(latest, server_time - HOUR)
        if latest != progress.watermark:
            progress.watermark, self._moved = latest, source.clock()
