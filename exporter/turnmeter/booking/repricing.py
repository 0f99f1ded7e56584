"""Gives a cost to charges that were booked before their model had a price.

It emits the same changes as a booking, so every total ends as if the price had been there all along. Only
counters and spans keep what they said.
"""

import asyncio
import logging
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from turnmeter.booking.bookkeeper import Bookkeeper, Decision
from turnmeter.booking.draft import turn_totals
from turnmeter.clock import HOUR
from turnmeter.diagnosis.attribution import price_replays
from turnmeter.diagnosis.state import SessionState
from turnmeter.jobs import Job
from turnmeter.ledger import charges, servers, sessions, turns
from turnmeter.ledger.changes import Changes
from turnmeter.ledger.charges import StoredCharge
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.turns import TurnDetail
from turnmeter.model.usage import Charge

log = logging.getLogger(__name__)

BATCH = 500  # Charges in one transaction, so that bookings and checks get their turn in between.


class _Loaded(NamedTuple):
    server: ServerRow
    sessions: dict[int, SessionRow]
    turns: list[tuple[int, TurnDetail]]


class Repricer:
    def __init__(self, bookkeeper: Bookkeeper) -> None:
        self._bookkeeper, self._ledger, self._pricer = (
            bookkeeper,
            bookkeeper.ledger,
            bookkeeper.analyst.pricer,
        )

    def job(self) -> Job:
        return Job("prices", HOUR, self.fill_in_prices)

    async def fill_in_prices(self) -> None:
        for sample in await self._ledger.read_in_thread(self._newly_priced):
            log.info("%s: filling in the cost of earlier use of %s.", sample.server, sample.charge.model_key)
            after = 0
            while found := await self._ledger.read_in_thread(
                partial(charges.unpriced_like, sample=sample, after=after, limit=BATCH)
            ):
                load = partial(_load, server=sample.server, keys=set(found.values()))
                await asyncio.to_thread(self._bookkeeper.commit, sample.server, load, self._decide)
                after = max(found)

    def _newly_priced(self, tx: Transaction) -> list[StoredCharge]:
        return [sample for sample in charges.latest_unpriced(tx) if self._priced(sample).cost is not None]

    def _priced(self, stored: StoredCharge) -> Charge:
        charge = stored.charge
        return self._pricer.charge(charge.reading, stored.time) if charge.cost is None else charge

    def _decide(self, loaded: _Loaded) -> Decision:
        changes = Changes(loaded.server.name, loaded.server.profile, self._bookkeeper.clock())
        for pk, detail in loaded.turns:
            after = list(map(self._priced, detail.charges))
            if after != [stored.charge for stored in detail.charges]:
                row = loaded.sessions[pk]
                self._reprice(
                    changes, changes.sessions.setdefault(row.session.id, replace(row)), detail, after
                )
        return Decision(changes)

    def _reprice(self, changes: Changes, row: SessionRow, detail: TurnDetail, after: list[Charge]) -> None:
        old, turn = detail.turn, replace(detail.turn)
        for stored, charge in zip(detail.charges, after, strict=True):
            if charge != stored.charge:
                changes.reprice(row.session.id, stored, charge)
                changes.tell_rules(row.session._replace(spender=stored.spender), charge.model_key)
        if any(replay.cost is None for replay in old.tools.replays):
            state, before = SessionState.load(row.state), [stored.charge for stored in detail.charges]
            replays = price_replays(
                state, old.tools.replays, before, after, old.tools.calls, old.time, self._pricer
            )
            turn.tools, row.state = old.tools._replace(replays=tuple(replays)), state.dump()
            for sign, some in ((-1, old.tools.replays), (1, replays)):
                for replay in some:
                    changes.add_replay(replay, turn.time, sign)
        turn.totals = turn_totals(
            turn, after, closed=old.closed, unmetered_requests=old.totals.unmetered_requests
        )
        changes.add_turn(row, turn, old.totals)


def _load(tx: Transaction, server: str, keys: Collection[tuple[int, int]]) -> _Loaded:
    rows = sessions.with_pks(tx, {pk for pk, _ in keys})
    return _Loaded(servers.all_servers(tx)[server], rows, turns.with_numbers(tx, keys))
