"""Books pushed and imported records, a batch to a transaction."""

import threading
from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.errors import BadRecord
from turnmeter.ledger import servers
from turnmeter.ledger.database import server_scope
from turnmeter.model.sources import SourceProfile
from turnmeter.model.turns import Receipt, SessionUpdate

# Small enough that other writers never wait long, and that parsed records take little memory.
BATCH_RECORDS = 500
BATCH_LENGTH = 2**20

_REJECTIONS = {
    Receipt.CONFLICT: "this id is already booked in this session with other usage",
    Receipt.REFUSED: "the ledger's database cannot hold this record; Turnmeter's log has the reason",
}
# Parsed JSON can take thirty times its text's room, and threads would parse no faster together.
_parsing = threading.Lock()


class Unreadable(Exception):
    """From here on there is no telling where a record begins."""


class RecordText(NamedTuple):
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
        bookkeeper: Bookkeeper,
        server: str,
        profile: SourceProfile,
        read: Callable[[str, float], SessionUpdate],
    ) -> None:
        """`read` is given a record's text and the time. It raises BadRecord if the record makes no sense."""
        self._bookkeeper, self._server, self._profile, self._read = bookkeeper, server, profile, read

    def take(self, entries: Iterable[RecordText]) -> Iterator[IntakeResult]:
        """Blocks. If the entries become unreadable, those before that point are booked first."""
        batch: list[RecordText] = []
        length = 0
        try:
            for entry in entries:
                batch.append(entry)
                length += len(entry.text)
                if len(batch) >= BATCH_RECORDS or length >= BATCH_LENGTH:
                    yield self.book_together([batch])[0]
                    batch, length = [], 0
        except Unreadable:
            yield self.book_together([batch])[0]
            raise
        yield self.book_together([batch])[0]

    def book_together(self, batches: Sequence[Sequence[RecordText]]) -> list[IntakeResult]:
        """Blocks. Books them all in one transaction, and says what became of each."""
        now, server, profile = self._bookkeeper.clock(), self._server, self._profile
        results, good = [IntakeResult() for _ in batches], []
        with _parsing:
            for batch, result in zip(batches, results, strict=True):
                for entry in batch:
                    try:
                        good.append((result, entry, self._read(entry.text, now)))
                    except BadRecord as error:
                        result.rejected.append(Rejection(entry.position, entry.line, str(error)))
        updates = [update for _, _, update in good]
        receipts = self._bookkeeper.book(server, profile, updates).receipts if updates else []
        for (result, entry, update), receipt in zip(good, receipts, strict=True):
            if receipt is Receipt.BOOKED:
                result.accepted += 1
                result.undated += update.time is None
            elif receipt in _REJECTIONS:
                insort(result.rejected, Rejection(entry.position, entry.line, _REJECTIONS[receipt]))
            else:
                result.duplicates += 1
        if rejected := sum(len(result.rejected) for result in results):
            with self._bookkeeper.ledger.write(server_scope(server)) as tx:
                servers.register(tx, server, profile, now)
                servers.add(tx, server, skipped_records=rejected)
        return results
