"""Gives stored charges today's prices. It fills in missing costs by itself, and changes others on command.

A turn with a new price is stored and derived like any other that has changed, so every total ends as if the
price had been there all along.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from turnmeter.ledger import charges, servers, sessions, turns
from turnmeter.ledger.database import Transaction
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import StoredCharge
from turnmeter.model.usage import Charge, Origin
from turnmeter.pipeline.ingest import Edit
from turnmeter.pipeline.store import Store

log = logging.getLogger(__name__)

BATCH = 500  # Charges in one transaction, so that senders and checks get their turn in between.


@dataclass
class Difference:
    """What repricing does to one model's charges."""

    charges: int = 0  # Those that change.
    before: int = 0
    after: int = 0
    left: int = 0  # Charges that have a cost but no price any more, and stay as they are.
    own_prices: bool = False  # Some were priced by the `prices` setting.


class Repricer:
    def __init__(self, store: Store) -> None:
        self._store, self._ledger, self._pricer = store, store.ledger, store.analyst.pricer

    async def fill_in_prices(self) -> None:
        for sample in await self._ledger.read_in_thread(self._newly_priced):
            log.info("%s: filling in the cost of earlier use of %s.", sample.server, sample.charge.model_key)
            after, unpriced = 0, partial(charges.unpriced_like, sample=sample, limit=BATCH)
            while found := await self._ledger.read_in_thread(partial(unpriced, after=after)):
                keys, after = set(found.values()), max(found)
                await asyncio.to_thread(self._reprice, sample.server, keys, lambda c: c.charge.cost is None)

    def _newly_priced(self, tx: Transaction) -> list[StoredCharge]:
        return [sample for sample in charges.latest_unpriced(tx) if self._priced(sample).cost is not None]

    def preview(self, times: TimeRange) -> dict[str, Difference]:
        """By model. It changes nothing."""
        found: defaultdict[str, Difference] = defaultdict(Difference)
        for stored in (each for batch in self._batches(times) for each in batch):
            old, new = stored.charge, self._pricer.charge(stored.charge.used, stored.time)
            if new != old:
                difference = found[old.model_key]
                difference.own_prices |= old.origin is Origin.PRICES
                if new.cost is None:
                    difference.left += 1
                elif (new.cost, new.estimated) != (old.cost, old.estimated):
                    difference.charges += 1
                    difference.before += old.cost or 0
                    difference.after += new.cost
        return dict(found)

    def reprice(self, times: TimeRange) -> None:
        """Blocks. If it is cut short, every total is still whole, and another run does the rest."""
        for batch in self._batches(times):
            changed = [each for each in batch if self._priced(each) != each.charge]
            for server in {each.server for each in changed}:
                keys = {(each.session_pk, each.turn_number) for each in changed if each.server == server}
                self._reprice(server, keys, lambda each: times.start <= each.time < times.end)
        self._store.catch_up()

    def _batches(self, times: TimeRange) -> Iterator[list[StoredCharge]]:
        batch: list[StoredCharge] = []
        while True:
            with self._ledger.read() as tx:
                batch = charges.computed_within(tx, times, batch[-1] if batch else None, BATCH)
            if not batch:
                return
            yield batch

    def _priced(self, stored: StoredCharge) -> Charge:
        """A reported cost stands, and so does one whose price has gone."""
        if stored.charge.origin is Origin.REPORTED:
            return stored.charge
        charge = self._pricer.charge(stored.charge.used, stored.time)
        return stored.charge if charge.cost is None else charge

    def _reprice(
        self, server: str, keys: Collection[tuple[int, int]], wanted: Callable[[StoredCharge], bool]
    ) -> None:
        with self._ledger.read() as tx:
            profile = servers.all_servers(tx)[server].profile
        with self._store.ingest(server, profile) as ingest:
            rows = sessions.with_pks(ingest.tx, {pk for pk, _ in keys})
            edits = [Edit.of(rows[pk], turn) for pk, turn in turns.with_numbers(ingest.tx, keys)]
            for turn in (edit.turn for edit in edits):
                turn.charges = tuple(
                    replace(each, charge=self._priced(each)) if wanted(each) else each
                    for each in turn.charges
                )
                turn.add_up(closed=turn.closed, unmetered_requests=turn.totals.unmetered_requests)
            ingest.write([edit for edit in edits if edit.turn != edit.old], is_news=False)
