"""What the steps of one follower share: its API, what is known of it, and the way into the ledger."""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TypeVar

import msgspec
from msgspec import structs

from turnmeter.ledger import log_events, servers, turns
from turnmeter.ledger.database import Transaction, server_scope
from turnmeter.ledger.log_events import StagedLogEvent
from turnmeter.model.times import Clock
from turnmeter.model.turns import Finding
from turnmeter.pipeline.ingest import Ingest
from turnmeter.pipeline.store import Store
from turnmeter.pipeline.updates import Receipt
from turnmeter.sources.parlant.api import ParlantApi
from turnmeter.sources.parlant.frames import fold, load_log_event
from turnmeter.sources.parlant.sessions import ParlantVersion
from turnmeter.sources.parlant.tool_events import read_calls
from turnmeter.sources.parlant.turns import PARLANT, ParlantSession, ParlantTurn, UsageSource, from_frames

log = logging.getLogger(__name__)
_T = TypeVar("_T")
_SOURCES = {
    ParlantVersion.PARLANT4: (UsageSource.RECORD, "its sessions' records"),
    ParlantVersion.PARLANT4_ALPHA: (UsageSource.METADATA, "metadata.usage"),
    ParlantVersion.PARLANT3: (UsageSource.LOGS, "the plug-in if it is installed, and otherwise from /logs"),
}


def join_follow_ups(
    tx: Transaction, server: str, updates: Sequence[ParlantSession]
) -> tuple[list[ParlantSession], dict[str, str]]:
    """Returns the updates, and the turn of each follow-up that the ledger does not know of yet.

    Parlant 4 runs a background tool, and the reply to its result, under traces of their own. Their events
    name the turn that started them, so they become news of that turn and are not taken for turns themselves.
    """
    known = log_events.turns_of(tx, server, [turn.id for update in updates for turn in update.turns])
    new: dict[str, str] = {}
    for update in updates:
        if claims := {turn.id: turn.follows for turn in update.turns if turn.follows}:
            stored = turns.stored_ids(tx, server, update.id, [*claims, *claims.values()])
            present = stored | {turn.id for turn in update.turns if not (turn.follows or turn.id in known)}
            # A trace stays a turn of its own if it was stored as one, or if its turn is not to be found.
            new |= {trace: turn for trace, turn in claims.items() if turn in present and trace not in stored}
    turn_of = new | known
    if not turn_of:
        return list(updates), {}
    joined = [
        replace(
            update,
            turns=(
                *(turn for turn in update.turns if turn.id not in turn_of),
                *(_as_part(turn, turn_of[turn.id]) for turn in update.turns if turn.id in turn_of),
            ),
        )
        for update in updates
    ]
    return joined, new


def _as_part(news: ParlantTurn, turn: str) -> ParlantTurn:
    return ParlantTurn(
        turn,
        source=news.source and UsageSource.FOLLOW_UP,
        usages=tuple(structs.replace(used, request_id=news.id) for used in news.usages),
        tool_events=news.tool_events,
        cancelled=news.cancelled,
        compacted=news.compacted,
    )


@dataclass(slots=True)
class Progress:
    """A follower's place in its server. It may lag behind the writes, since reading twice is safe."""

    watermark: float | None = None  # The latest change that the feed has shown, by Parlant's clock.
    cursor: str | None = None  # Of the sweep that is under way.
    history_read: bool = False
    rechecked: float | None = None  # When the last whole recheck began, by our clock.
    version: str | None = None  # Such as `3.2.2`. It is asked for only where it decides the advice.
    retry: dict[str, int] = field(default_factory=dict)  # Sessions that could not be read, and how often.


class ServerState:
    def __init__(self, api: ParlantApi, store: Store, steady: Clock = time.monotonic) -> None:
        self.api, self.server = api, api.server
        self.name = api.server.name
        self.clock, self.steady = store.clock, steady
        self.kind: ParlantVersion | None = None
        self.usage_source: UsageSource | None = None
        self.progress = Progress()
        self.last_poll = 0.0  # When the latest poll that worked began.
        self.last_poll_before_start: float | None = None
        self.listing_refused = False  # Parlant 3 in production.
        self.skipped = 0  # Bad records that the ledger has not been told of yet.
        self.store = store

    @property
    def has_feed(self) -> bool:
        return self.kind is not None and self.kind.has_feed

    async def read(self, query: Callable[[Transaction], _T]) -> _T:
        return await self.store.ledger.read_in_thread(query)

    async def write(self, change: Callable[[Transaction], _T]) -> _T:
        return await self.store.ledger.write_in_thread(server_scope(self.name), change)

    async def resume(self) -> servers.ServerRow:
        row = await self.write(lambda tx: servers.register(tx, self.name, PARLANT, self.clock()))
        self.kind = ParlantVersion(row.kind) if row.kind else None
        self.usage_source = UsageSource(row.usage_source) if row.usage_source else None
        self.progress = msgspec.convert(row.progress or {}, Progress)
        self.last_poll_before_start = row.last_poll
        return row

    def set_kind(self, kind: ParlantVersion) -> None:
        if kind is not self.kind:
            self.kind, (self.usage_source, place) = kind, _SOURCES[kind]
            log.info("%s: %s is %s; usage comes from %s.", self.name, self.server.url, kind.label, place)

    async def save(self, **status: object) -> None:
        skipped = self.skipped
        status |= {
            "kind": self.kind and self.kind.value,
            "usage_source": self.usage_source and self.usage_source.value,
            "listing_refused": self.listing_refused,
            "progress": asdict(self.progress),
            "reading_history": bool(self.kind) and not (self.progress.history_read or self.listing_refused),
        }

        def change(tx: Transaction) -> None:
            servers.set_status(tx, self.name, **status)
            servers.add(tx, self.name, skipped_records=skipped)

        self.skipped = 0
        try:
            await self.write(change)
        except Exception:
            self.skipped += skipped
            raise

    async def ingest(self, updates: Sequence[ParlantSession], missed_until: float = 0) -> list[Receipt]:
        """Usage from before `missed_until` is counted as recovered."""
        step = partial(self._with_log_events, missed_until=missed_until)
        return await asyncio.to_thread(self.store.save, self.name, PARLANT, updates, step) if updates else []

    async def store_outside(self, times: Mapping[str, float]) -> None:
        """Takes the traces whose log frames have usage that belongs to no session, each with its time."""
        if self.usage_source is not UsageSource.METADATA:
            await self.ingest([from_frames(ParlantTurn(trace), time) for trace, time in times.items()])
        elif self.listing_refused:  # The plug-in has saved it, but in a session that cannot be found.
            await self.store_strays(list(times))
        elif times:
            staged = await self.read(lambda tx: log_events.pending(tx, self.name, times))
            await self.write(partial(log_events.release, staged=[*chain(*staged.values())], stored=True))

    async def store_strays(self, traces: Sequence[str]) -> None:
        """Counts what belongs to no known session. The log events stay, in case their turn shows up."""
        if traces:
            await self.write(partial(self._strays, traces=traces))

    def _with_log_events(
        self, ingest: Ingest, updates: Sequence[ParlantSession], missed_until: float
    ) -> list[Receipt]:
        """A turn that closes takes its log events along, in the same transaction."""
        tx = ingest.tx
        joined: dict[str, str] = {}
        if self.kind is ParlantVersion.PARLANT4:
            updates, joined = join_follow_ups(tx, self.name, updates)
        closing = [turn.id for update in updates for turn in update.turns if turn.close]
        staged = log_events.pending(tx, self.name, closing)
        whole, taken = [], []
        for update in updates:
            own = {turn.id: staged.pop(turn.id) for turn in update.turns if turn.close and turn.id in staged}
            # The frames go last, so that a record in the same update outranks them.
            news = *update.turns, *(self._adopt(trace, rows) for trace, rows in own.items())
            whole.append(replace(update, turns=news, server_release=self.server.release))
            taken.append([row for rows in own.values() for row in rows])
        receipts = ingest.take(whole)
        stored = (rows for rows, receipt in zip(taken, receipts, strict=True) if receipt is Receipt.STORED)
        log_events.release(tx, [*chain(*stored)], stored=True)
        log_events.add(tx, self.name, joined)
        spent = (e.turn for e in ingest.written if e.turn.charges != (e.old.charges if e.old else ()))
        servers.add(tx, self.name, recovered_turns=sum(turn.time <= missed_until for turn in spent))
        return receipts

    def _strays(self, tx: Transaction, traces: Sequence[str]) -> None:
        # A turn may have been stored since the caller looked. Its log events are then no strays.
        placed = turns.unsettled(tx, self.name, traces)
        staged = log_events.pending(tx, self.name, [trace for trace in traces if trace not in placed])
        fresh = {trace: [row for row in rows if row.waiting] for trace, rows in staged.items()}
        heard = [self._fold(trace, rows) for trace, rows in fresh.items()]
        tokens = sum(used.usage.tokens for update in heard for used in update.usages)
        log_events.release(tx, [*chain(*fresh.values())], stored=False)
        servers.add(tx, self.name, unattributed_tokens=tokens)
        self.store.derivation(tx, self.name).add_strays(chain(*map(self._findings, heard)))

    def _fold(self, trace: str, rows: Sequence[StagedLogEvent]) -> ParlantTurn:
        heard = [load_log_event(row.signal) for row in rows]
        return fold(trace, heard, self.server.default_model, with_usage=not self.has_feed)

    def _adopt(self, trace: str, rows: Sequence[StagedLogEvent]) -> ParlantTurn:
        strays = [row for row in rows if not row.waiting]
        counted = self._findings(self._fold(trace, strays)) if strays else ()
        return replace(self._fold(trace, rows), counted=tuple(counted))

    def _findings(self, update: ParlantTurn) -> list[Finding]:
        analyst = self.store.analyst
        return [*analyst.check_calls(read_calls(update.tool_events, analyst.thresholds)), *update.findings]
