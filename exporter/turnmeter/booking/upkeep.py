"""Work on what is booked already: retention, and prices for charges that had none.

Both go in short transactions, so that bookings and checks get their turn in between.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from turnmeter.clock import HOUR, MINUTE, Clock
from turnmeter.config.rules import longest_span
from turnmeter.config.settings import Settings
from turnmeter.jobs import Job
from turnmeter.ledger import alerts, retention, servers, unpriced
from turnmeter.ledger.booking import Batch
from turnmeter.ledger.database import Ledger, Transaction, server_scope
from turnmeter.ledger.unpriced import Entry
from turnmeter.model.usage import Reading, Totals, Usage
from turnmeter.pricing.pricer import Pricer

log = logging.getLogger(__name__)

BATCH = 500


class Upkeep:
    def __init__(self, ledger: Ledger, settings: Settings, clock: Clock) -> None:
        self._ledger, self._clock, self._pricer = ledger, clock, Pricer(settings)
        self._keep = max(settings.retention, longest_span(settings.rules))  # An open budget must not shrink.

    def jobs(self) -> list[Job]:
        return [Job("retention", MINUTE, self.retire), Job("prices", HOUR, self.fill_in_prices)]

    async def retire(self) -> None:
        now = self._clock()
        before = now - self._keep
        for server in await asyncio.to_thread(self._servers):
            await self._drain(
                server_scope(server), partial(retention.retire_turns, server=server, before=before)
            )
        await self._drain("retention", partial(retention.drop_stray_findings, before=before))
        await self._drain("retention", partial(retention.drop_signals, now=now))
        await self._drain(alerts.SCOPE, partial(alerts.prune, before=before))

    async def _drain(self, scope: str, remove: Callable[..., int]) -> None:
        def batch() -> int:
            with self._ledger.write(scope) as tx:
                return remove(tx, limit=BATCH)

        while await asyncio.to_thread(batch) >= BATCH:
            await asyncio.sleep(0.02)

    def _servers(self) -> list[str]:
        with self._ledger.read() as tx:
            return list(servers.all_servers(tx))

    async def fill_in_prices(self) -> None:
        """Moves the ledger's totals and the budgets. Counters and spans keep what they said."""
        for provider, model in await asyncio.to_thread(self._newly_priced):
            log.info("Filling in the cost of earlier use of %s.", ":".join(filter(None, (provider, model))))
            for server in await asyncio.to_thread(self._servers):
                after: int | None = 0
                while after is not None:
                    after = await asyncio.to_thread(self._fill_in, server, provider, model, after)

    def _newly_priced(self) -> list[tuple[str, str]]:
        with self._ledger.read() as tx:
            samples = map(self._price, unpriced.latest_of_each_model(tx))
            return [entry.charge[:2] for entry in samples if entry.charge.cost is not None]

    def _price(self, entry: Entry) -> Entry:
        return entry._replace(charge=self._pricer.charge(Reading(*entry.charge[:3]), entry.time))

    def _fill_in(self, server: str, provider: str, model: str, after: int) -> int | None:
        """Returns where to go on from, or None at the end."""
        with self._ledger.write(server_scope(server)) as tx:
            entries = unpriced.entries(tx, server, provider, model, after, BATCH)
            by_session = defaultdict(list)
            for entry in map(self._price, entries):
                if entry.charge.cost is not None:
                    by_session[entry.session_pk].append(entry)
            batch = Batch(server)
            for session_pk, priced in by_session.items():
                _add_costs(tx, batch, session_pk, priced)
            batch.save(tx)
        return entries[-1].pk if len(entries) == BATCH else None


def _add_costs(tx: Transaction, batch: Batch, session_pk: int, priced: list[Entry]) -> None:
    session, turns = unpriced.load_session(tx, session_pk, {entry.turn_number for entry in priced})
    before = {number: turn.totals for number, turn in turns.items()}
    for _, _, number, time, charge in priced:
        turn, cost, tokens = turns[number], charge.cost or 0, charge.usage.tokens
        turn.totals = turn.totals.plus(
            Totals(
                cost=cost,
                estimated_cost=cost * charge.estimated,
                lower_bound_cost=cost * turn.lower_bound,
                priced_charges=1,
                unpriced_tokens=-tokens,
            )
        )
        batch.add_spend(session.session, time, charge, Usage(), cost, -tokens)
    for number, turn in turns.items():
        batch.add_turn(session, turn, before[number], new=False)
    batch.add_session(session, check=True)
    unpriced.store_prices(tx, priced)
