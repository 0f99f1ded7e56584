"""Removes what has outlived its use, in short transactions, so that senders and checks get their turn."""

import asyncio
import logging
import math
from collections.abc import Callable
from functools import partial
from operator import attrgetter

from turnmeter.ledger import alerts, checkpoints, properties, retention, rollups, servers, sessions
from turnmeter.ledger.checkpoints import FLOOR, Checkpoint
from turnmeter.ledger.database import Ledger, Transaction, server_scope
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sql import to_json
from turnmeter.model.times import DAY
from turnmeter.model.wording import counted
from turnmeter.pipeline.derive import state_at
from turnmeter.pipeline.store import Store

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
    def __init__(self, store: Store) -> None:
        self._store, self._ledger, self._clock = store, store.ledger, store.clock

    async def expire(self) -> None:
        now = self._clock()
        before = max(now - await self._ledger.read_in_thread(remembered), 0)
        for server in (await self._ledger.read_in_thread(servers.all_servers)).values():
            expire = partial(self._expire_turns, server=server, before=before)
            await self._drain(server_scope(server.name), expire)
        await self._drain("retention", partial(retention.drop_stray_findings, before=before))
        await self._drain("retention", partial(retention.drop_log_events, now=now))
        # Imported turns are older than their stay, and the sums of their time must last as long as they do.
        earliest = min(before, await self._ledger.read_in_thread(retention.earliest_turn))
        await self._drain("retention", partial(rollups.prune, now=now, detail_kept=now - earliest))
        await self._drain(alerts.SCOPE, partial(alerts.prune, before=before))

    def _expire_turns(self, tx: Transaction, server: ServerRow, before: float, limit: int) -> int:
        """A session's floor rises past the turns that go, and the state there stands in for them."""
        if not (old := retention.old_turns(tx, server.name, before, limit)):
            return 0
        rows, floors = sessions.with_pks(tx, {turn.session_pk for turn in old}), []
        last_places = {turn.session_pk: turn.place for turn in sorted(old, key=attrgetter("place"))}
        for pk, place in last_places.items():
            if place > (row := rows[pk]).floor:
                state = state_at(tx, row, server.profile, self._store.analyst, place)
                floors.append(Checkpoint(pk, FLOOR, place, to_json(state)))
                row.floor = place
        for turn in old:
            rows[turn.session_pk].retired_turns += 1
        retention.remove_turns(tx, old)
        sessions.update(tx, rows.values())
        checkpoints.save(tx, floors)
        checkpoints.drop_expired(tx, rows)
        return len(old)

    async def _drain(self, scope: str, remove: Callable[..., int]) -> None:
        while await self._ledger.write_in_thread(scope, partial(remove, limit=BATCH)) >= BATCH:
            await asyncio.sleep(0.02)
