"""Reads Parlant 4's recently active sessions again, for the turns that its change feed cannot show.

The feed lists a session under the latest of its stamps. So a turn that is stamped by a slow clock, or stored
late, is listed behind the place that the feed has reached, or does not move the session's stamp at all.
"""

from functools import partial

from turnmeter.clock import MINUTE
from turnmeter.ledger import sessions
from turnmeter.sources.parlant.api import PAGE_SIZE
from turnmeter.sources.parlant.feed import OVERLAP, changed_since
from turnmeter.sources.parlant.reader import Reader, WantedSession
from turnmeter.sources.parlant.state import ServerState

LARGEST_SKEW = 5 * MINUTE
_LONGEST_WAIT = 90  # Seconds. With the time to read, a hidden turn is booked within two minutes.
_POLLS_BETWEEN = 45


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
