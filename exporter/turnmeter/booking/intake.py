"""Books pushed and imported records, a batch to a transaction."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.clock import Clock
from turnmeter.errors import BadRecord
from turnmeter.ledger import servers
from turnmeter.ledger.database import Ledger, server_scope
from turnmeter.model.turns import PUSH_SERVER, Receipt, SessionUpdate

# Small enough that other writers never wait long, and that parsed records take little memory.
BATCH_RECORDS = 500
BATCH_LENGTH = 2**20

_CONFLICT = "this id is already booked in this session with other usage"
# Parsed JSON can take thirty times its text's room, and threads would parse no faster together.
_parsing = threading.Lock()


class Unreadable(Exception):
    """From here on there is no telling where a record begins."""


class Entry(NamedTuple):
    position: int  # Among the records, from 0.
    line: int  # Where it starts, from 1.
    text: str  # Perhaps cut short, if it is over the limit.


class Rejection(NamedTuple):
    position: int
    line: int
    error: str


@dataclass(slots=True)
class IntakeResult:
    """What became of one batch, which is committed."""

    accepted: int = 0
    duplicates: int = 0
    undated: int = 0  # Accepted ones that had no time of their own.
    rejected: list[Rejection] = field(default_factory=list)


class Intake:
    def __init__(
        self,
        ledger: Ledger,
        bookkeeper: Bookkeeper,
        clock: Clock,
        parse: Callable[[str, float], SessionUpdate],
    ):
        self._ledger, self._bookkeeper, self._clock, self._read = ledger, bookkeeper, clock, parse

    def take(self, entries: Iterable[Entry]) -> Iterator[IntakeResult]:
        """Blocks. If the entries become unreadable, those before that point are booked first."""
        batch: list[Entry] = []
        length = 0
        try:
            for entry in entries:
                batch.append(entry)
                length += len(entry.text)
                if len(batch) >= BATCH_RECORDS or length >= BATCH_LENGTH:
                    yield self._book(batch)
                    batch, length = [], 0
        except Unreadable:
            yield self._book(batch)
            raise
        yield self._book(batch)

    def _parse(
        self, batch: list[Entry], now: float
    ) -> tuple[list[tuple[Entry, SessionUpdate]], list[Rejection]]:
        good, rejected = [], []
        with _parsing:
            for entry in batch:
                try:
                    good.append((entry, self._read(entry.text, now)))
                except BadRecord as error:
                    rejected.append(Rejection(entry.position, entry.line, str(error)))
        return good, rejected

    def _book(self, batch: list[Entry]) -> IntakeResult:
        now = self._clock()
        good, rejected = self._parse(batch, now)
        result = IntakeResult(rejected=rejected)
        receipts = self._bookkeeper.book(PUSH_SERVER, [update for _, update in good]).receipts if good else []
        for (entry, update), receipt in zip(good, receipts, strict=True):
            if receipt is Receipt.BOOKED:
                result.accepted += 1
                result.undated += update.time is None
            elif receipt is Receipt.CONFLICT:
                result.rejected.append(Rejection(entry.position, entry.line, _CONFLICT))
            else:
                result.duplicates += 1
        if result.rejected:
            result.rejected.sort()
            with self._ledger.write(server_scope(PUSH_SERVER)) as tx:
                servers.register(tx, PUSH_SERVER, now)
                servers.add(tx, PUSH_SERVER, skipped_records=len(result.rejected))
        return result
