"""Gives stored charges today's prices. It fills in missing costs by itself, and changes others on command.

It emits the same changes as a booking, so every total ends as if the price had been there all along. Only
counters and spans keep what they said.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from turnmeter.booking.bookkeeper import Bookkeeper, Decision
from turnmeter.booking.draft import turn_totals
from turnmeter.clock import HOUR
from turnmeter.diagnosis.state import SessionState
from turnmeter.jobs import Job
from turnmeter.ledger import charges, servers, sessions, turns
from turnmeter.ledger.changes import Changes
from turnmeter.ledger.charges import StoredCharge
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.turns import TurnDetail
from turnmeter.model.times import TimeRange
from turnmeter.model.usage import Charge, Origin

log = logging.getLogger(__name__)

BATCH = 500  # Charges in one transaction, so that bookings and checks get their turn in between.


class _Loaded(NamedTuple):
    server: ServerRow
    sessions: dict[int, SessionRow]
    turns: list[tuple[int, TurnDetail]]


@dataclass
class Difference:
    """What repricing does to one model's charges."""

    charges: int = 0  # Those that change.
    before: int = 0
    after: int = 0
    left: int = 0  # Charges that have a cost but no price any more, and stay as they are.
    own_prices: bool = False  # Some were priced by the `prices` setting.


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
                decide = partial(self._decide, wanted=lambda stored: stored.charge.cost is None)
                await asyncio.to_thread(self._bookkeeper.commit, sample.server, load, decide)
                after = max(found)

    def _newly_priced(self, tx: Transaction) -> list[StoredCharge]:
        return [sample for sample in charges.latest_unpriced(tx) if self._priced(sample).cost is not None]

    def preview(self, times: TimeRange) -> dict[str, Difference]:
        """By model. It changes nothing."""
        found: defaultdict[str, Difference] = defaultdict(Difference)
        for stored in (each for batch in self._batches(times) for each in batch):
            old, new = stored.charge, self._pricer.charge(stored.charge.reading, stored.time)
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
            decide = partial(self._decide, wanted=lambda each: times.start <= each.time < times.end)
            for server in {each.server for each in changed}:
                keys = {(each.session_pk, each.turn_number) for each in changed if each.server == server}
                self._bookkeeper.commit(server, partial(_load, server=server, keys=keys), decide)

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
        charge = self._pricer.charge(stored.charge.reading, stored.time)
        return stored.charge if charge.cost is None else charge

    def _decide(self, loaded: _Loaded, wanted: Callable[[StoredCharge], bool]) -> Decision:
        changes = Changes(loaded.server.name, loaded.server.profile, self._bookkeeper.clock())
        for pk, detail in loaded.turns:
            after = [self._priced(each) if wanted(each) else each.charge for each in detail.charges]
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
                changes.replace_charge(row.session.id, stored, charge)
                changes.tell_rules(row.session._replace(owner=stored.owner), charge.model_key)
        if old.tools.shares:
            state, stamp = (
                SessionState.load(row.state),
                row.session._replace(owner=detail.charges[0].owner),
            )
            shares = self._bookkeeper.analyst.reprice(state, old.tools.shares, after, old.time)
            turn.tools, row.state = old.tools._replace(shares=tuple(shares)), state.dump()
            changes.replace_shares(stamp, old.tools.shares, shares, turn.time)
        turn.totals = turn_totals(
            turn, after, closed=old.closed, unmetered_requests=old.totals.unmetered_requests
        )
        changes.add_turn(row, turn, old.totals)


def _load(tx: Transaction, server: str, keys: Collection[tuple[int, int]]) -> _Loaded:
    rows = sessions.with_pks(tx, {pk for pk, _ in keys})
    return _Loaded(servers.all_servers(tx)[server], rows, turns.with_numbers(tx, keys))
