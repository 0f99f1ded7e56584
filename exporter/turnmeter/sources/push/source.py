"""Pushed and imported records as a source. They are stored a batch to a transaction."""

import threading
from bisect import insort
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from turnmeter.config.settings import PUSH_SERVER, CoreSettings
from turnmeter.errors import BadRecord, Unreadable
from turnmeter.ledger.servers import ServerRow
from turnmeter.model.sessions import SourceProfile
from turnmeter.pipeline.store import Store
from turnmeter.pipeline.updates import Receipt, SessionUpdate
from turnmeter.sources.base import ServerStatus, Source
from turnmeter.sources.push.entries import RecordText
from turnmeter.sources.push.records import USAGE_SOURCE, read_record

PUSH = SourceProfile(PUSH_SERVER)

# Small enough that other writers never wait long, and that parsed records take little memory.
BATCH_RECORDS = 500
BATCH_LENGTH = 2**20

_REJECTIONS = {
    Receipt.CONFLICT: "this id is already stored in this session with other usage",
    Receipt.REFUSED: "the ledger's database cannot hold this record; Turnmeter's log has the reason",
}
# Parsed JSON can take thirty times its text's room, and threads would parse no faster together.
_parsing = threading.Lock()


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
        store: Store,
        profile: SourceProfile = PUSH,
        read: Callable[[str, float], SessionUpdate] = read_record,
    ) -> None:
        """`read` is given a record's text and the time. It raises BadRecord if the record makes no sense."""
        self._store, self._profile, self._read = store, profile, read

    def take(self, entries: Iterable[RecordText]) -> Iterator[IntakeResult]:
        """Blocks. If the entries become unreadable, those before that point are stored first."""
        batch: list[RecordText] = []
        length = 0
        try:
            for entry in entries:
                batch.append(entry)
                length += len(entry.text)
                if len(batch) >= BATCH_RECORDS or length >= BATCH_LENGTH:
                    yield self.store_together([batch])[0]
                    batch, length = [], 0
        except Unreadable:
            yield self.store_together([batch])[0]
            raise
        yield self.store_together([batch])[0]

    def store_together(self, batches: Sequence[Sequence[RecordText]]) -> list[IntakeResult]:
        """Blocks. Stores them all in one transaction, and says what became of each."""
        now = self._store.clock()
        results, good = [IntakeResult() for _ in batches], []
        with _parsing:
            for batch, result in zip(batches, results, strict=True):
                for entry in batch:
                    try:
                        good.append((result, entry, self._read(entry.text, now)))
                    except BadRecord as error:
                        result.rejected.append(Rejection(entry.position, entry.line, str(error)))
        updates = [update for _, _, update in good]
        if not all(update.imported for update in updates):
            self._store.refuse_if_behind()
        receipts = self._store.save(self._profile.name, self._profile, updates) if updates else []
        for (result, entry, update), receipt in zip(good, receipts, strict=True):
            if receipt is Receipt.STORED:
                result.accepted += 1
                result.undated += update.time is None
            elif receipt in _REJECTIONS:
                insort(result.rejected, Rejection(entry.position, entry.line, _REJECTIONS[receipt]))
            else:
                result.duplicates += 1
        if rejected := sum(len(result.rejected) for result in results):
            self._store.count_skipped(self._profile.name, self._profile, rejected)
        return results


if TYPE_CHECKING:
    from fastapi import APIRouter


class PushSource(Source):
    profile = PUSH
    usage_source = USAGE_SOURCE

    def routes(self, store: Store) -> "APIRouter":
        from turnmeter.sources.push.route import usage_router  # Only the service needs to load FastAPI.

        return usage_router(Intake(store))

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return replace(
            super().status(row, settings, now), title="Tool loops", misses=("Requests that are not pushed.",)
        )
