"""Removes what has outlived its use, in short transactions, so that bookings and checks get their turn."""

import asyncio
import logging
import math
from collections.abc import Callable
from functools import partial

from turnmeter.clock import DAY, MINUTE, Clock
from turnmeter.jobs import Job
from turnmeter.ledger import alerts, properties, retention, rollups, servers
from turnmeter.ledger.database import Ledger, Transaction, server_scope
from turnmeter.model.wording import counted

log = logging.getLogger(__name__)

BATCH = 500


def remembered(tx: Transaction) -> float:
    """For how many seconds the ledger keeps a turn."""
    return float(properties.get(tx, properties.RETENTION) or 90 * DAY)


def remember(ledger: Ledger, stated: float | None, at_least: float, now: float) -> None:
    """Only a value that is `stated` shortens retention, so a start without the usual file removes nothing."""
    with ledger.write("retention") as tx:
        old = remembered(tx)
        new = max(stated or old, at_least)
        properties.put(tx, properties.RETENTION, str(new))
        due = retention.count_stored_before(tx, now - new) if new < old else 0
    if new < old:
        text = "Retention is shortened to %g days, so %s will now be removed. Their totals stay."
        log.warning(text, new / DAY, counted(due, "older turn"))
    elif new == math.inf:
        log.info("This ledger keeps every turn until you set `retention`, for example to 90d.")


class Retention:
    def __init__(self, ledger: Ledger, clock: Clock) -> None:
        self._ledger, self._clock = ledger, clock

    def job(self) -> Job:
        return Job("retention", MINUTE, self.retire)

    async def retire(self) -> None:
        now = self._clock()
        before = max(now - await self._ledger.read_in_thread(remembered), 0)
        for server in await self._ledger.read_in_thread(servers.all_servers):
            await self._drain(
                server_scope(server), partial(retention.retire_turns, server=server, before=before)
            )
        await self._drain("retention", partial(retention.drop_stray_findings, before=before))
        await self._drain("retention", partial(retention.drop_signals, now=now))
        # Imported turns are older than their stay, and the sums of their time must last as long as they do.
        earliest = min(before, await self._ledger.read_in_thread(retention.earliest_turn))
        await self._drain("retention", partial(rollups.prune, now=now, detail_kept=now - earliest))
        await self._drain(alerts.SCOPE, partial(alerts.prune, before=before))

    async def _drain(self, scope: str, remove: Callable[..., int]) -> None:
        while await self._ledger.write_in_thread(scope, partial(remove, limit=BATCH)) >= BATCH:
            await asyncio.sleep(0.02)
