"""Removes what has outlived its use, in short transactions, so that bookings and checks get their turn."""

import asyncio
from collections.abc import Callable
from functools import partial

from turnmeter.clock import MINUTE, Clock
from turnmeter.jobs import Job
from turnmeter.ledger import alerts, retention, rollups, servers
from turnmeter.ledger.database import Ledger, server_scope

BATCH = 500


class Retention:
    def __init__(self, ledger: Ledger, keep: float, clock: Clock) -> None:
        """`keep` is for how many seconds turns and charges stay."""
        self._ledger, self._keep, self._clock = ledger, keep, clock

    def job(self) -> Job:
        return Job("retention", MINUTE, self.retire)

    async def retire(self) -> None:
        now = self._clock()
        before = now - self._keep
        for server in await self._ledger.read_in_thread(servers.all_servers):
            await self._drain(
                server_scope(server), partial(retention.retire_turns, server=server, before=before)
            )
        await self._drain("retention", partial(retention.drop_stray_findings, before=before))
        await self._drain("retention", partial(retention.drop_signals, now=now))
        await self._drain("retention", partial(rollups.prune, now=now, detail_kept=self._keep))
        await self._drain(alerts.SCOPE, partial(alerts.prune, before=before))

    async def _drain(self, scope: str, remove: Callable[..., int]) -> None:
        while await self._ledger.write_in_thread(scope, partial(remove, limit=BATCH)) >= BATCH:
            await asyncio.sleep(0.02)
