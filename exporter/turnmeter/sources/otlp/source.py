"""Received spans and logs as a source. It keeps them, and stores the model requests among them as turns."""

import asyncio
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from turnmeter.config.settings import CoreSettings
from turnmeter.errors import BadRecord, TryLater, UserError
from turnmeter.jobs import Job
from turnmeter.ledger import received_spans, servers, sessions
from turnmeter.ledger.database import Transaction, server_scope
from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.ledger.servers import ServerRow
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.times import MINUTE
from turnmeter.pipeline.ingest import Ingest
from turnmeter.pipeline.store import Store
from turnmeter.pipeline.updates import Receipt, SessionUpdate
from turnmeter.sources.base import ServerStatus, Source
from turnmeter.sources.otlp.emitters import Role
from turnmeter.sources.otlp.exports import Signal, decode
from turnmeter.sources.otlp.reader import ExportReader
from turnmeter.sources.otlp.requests import CLOCK_SKEW, SETTLE, USAGE_SOURCE, Ready, select_ready

if TYPE_CHECKING:
    from fastapi import APIRouter

OTLP = SourceProfile("otlp", is_traced=True)
MOST_OVERDUE = 50_000  # Beyond this many spans that should have become turns, senders are asked to wait.
_AT_ONCE = 1000
_SCOPE = "received spans"
_storing = threading.Lock()
_parsing = threading.Lock()  # Threads would parse no faster together, and take more memory.


def server_name(tx: Transaction, store: Store) -> str:
    """It is `otlp`, unless a Parlant server had that name first."""
    known, parlants = servers.all_servers(tx), {server.name for server in store.settings.servers}
    ours = next((name for name, row in known.items() if row.profile.name == OTLP.name), None)
    if ours in parlants:
        raise UserError(f"servers: the ledger has usage from spans under the name {ours!r}; choose another.")
    names = (OTLP.name if number == 1 else f"{OTLP.name}-{number}" for number in count(1))
    return ours or next(name for name in names if name not in known and name not in parlants)


class Receiver:
    def __init__(self, store: Store) -> None:
        token = store.settings.api_token
        self._store, self._ledger = store, store.ledger
        self._reader = ExportReader(store.settings.otlp, token.get_secret_value() if token else "")

    def take(self, signal: Signal, body: bytes, media_type: str) -> Message:
        """Blocks until the usage is stored. The reply says why any span or log was rejected."""
        reply: Message = signal.response()
        if signal.name == "metrics":  # They only repeat what the other two say.
            return reply
        self._store.refuse_if_behind()
        with self._ledger.read() as tx:
            if received_spans.has_overdue(tx, self._store.clock(), MOST_OVERDUE):
                raise TryLater("Turnmeter is behind with the spans that it has. Send these again.")
        with self._store.serving_sender(), _parsing:
            now = self._store.clock()
            read = list(self._reader.read(decode(signal, body, media_type), now))
        rejected = Counter(str(each) for each in read if isinstance(each, BadRecord))
        if rejected.total() < len(read):
            with self._ledger.write(_SCOPE) as tx:
                received_spans.add(tx, (_with_due(each) for each in read if isinstance(each, ReceivedSpan)))
        if rejected:
            with self._ledger.read() as tx:
                server = server_name(tx, self._store)
            self._store.count_skipped(server, OTLP, rejected.total())
            for reason, times in rejected.items():
                self._store.problems.add(f"A span or a log was rejected: {reason}.", times)
            told = {signal.rejected: rejected.total(), "error_message": "; ".join(list(rejected)[:3])}
            reply = signal.response(partial_success=told)
        return reply


def _with_due(span: ReceivedSpan) -> ReceivedSpan:
    """A span that may be stored, or may end the wait of others, has its trace looked at."""
    is_news = span.role not in (Role.TOOL, Role.OTHER) or not span.parent or any(span.facts[0])
    return span._replace(due=span.received + SETTLE) if is_news else span


class SpanWriter:
    def __init__(self, store: Store) -> None:
        self._config, self._store = store.settings.otlp, store
        self._ledger, self._started = store.ledger, store.started
        with self._ledger.read() as tx:
            self._server = server_name(tx, store)

    async def store_due(self) -> None:
        while await asyncio.to_thread(self.store_some):
            pass

    async def forget(self) -> None:
        prune = partial(received_spans.prune, now=self._store.clock(), limit=5 * _AT_ONCE)
        while await self._ledger.write_in_thread(_SCOPE, prune):
            pass

    def store_some(self, ahead: float = 0) -> bool:
        """Blocks. Says whether any were due, or will be in `ahead` seconds."""
        with _storing:
            return self._store_some(self._store.clock() + ahead)

    def _store_some(self, now: float) -> bool:
        with self._ledger.read() as tx:
            if not (due := received_spans.due(tx, now, _AT_ONCE)):
                return False
            unnamed = {row.trace for row in due if row.input_tokens is not None and not row.facts[0][0]}
            rows = {row.pk: row for row in received_spans.around(tx, due, CLOCK_SKEW, unnamed)}
            selection = select_ready(rows.values(), {row.pk for row in due}, self._config, now, self._started)
            updates = _with_agents(tx, self._server, selection.ready)
        settled = {_key(update): list[ReceivedSpan]() for update in updates}
        for each in selection.ready:
            settled[_key(each.update)] += each.rows

        def save_rows(tx: Transaction, changed: Sequence[ReceivedSpan]) -> None:
            if not received_spans.are_unchanged(tx, [rows[row.pk] for row in changed]):
                raise TryLater("Another replica has stored these spans.")
            received_spans.save(tx, changed)

        def step(ingest: Ingest, some: Sequence[SessionUpdate]) -> list[Receipt]:
            save_rows(ingest.tx, [row for key in set(map(_key, some)) for row in settled[key]])
            return ingest.take(some)

        receipts = self._store.save(self._server, OTLP, updates, step) if updates else []
        saved, refused = {row.pk for each in selection.ready for row in each.rows}, 0
        rest = [row for row in selection.rows if row.pk not in saved]
        for each, told in zip(selection.ready, receipts, strict=True):
            if told is Receipt.REFUSED:
                rest, refused = rest + each.rows, refused + 1
            elif each.unread and told is Receipt.STORED and not each.update.moved_from:
                self._store.problems.add(f"{each.unread}.")
        if rest:
            with self._ledger.write(server_scope(self._server)) as tx:
                save_rows(tx, rest)
                servers.add(tx, self._server, skipped_records=refused)
        return True


def store_acknowledged(store: Store) -> None:
    """For the brake, which cannot wait the second that a span waits for others. Blocks."""
    with store.ledger.read() as tx:
        is_waiting = received_spans.has_overdue(tx, store.clock() + SETTLE, 0)
    with suppress(TryLater):
        if is_waiting:
            SpanWriter(store).store_some(ahead=SETTLE)


def _key(update: SessionUpdate) -> tuple[str, ...]:
    return update.id, *(turn.id for turn in update.turns)


def _with_agents(tx: Transaction, server: str, ready: Sequence[Ready]) -> list[SessionUpdate]:
    """Without an agent, a request takes its service's name, or its session's agent if its root never came."""
    orphans = {each.update.id for each in ready if not (each.update.agent or each.is_whole)}
    known = sessions.with_ids(tx, server, orphans) if orphans else {}
    return [
        update
        if update.agent or (update.id in known and not is_whole)
        else replace(update, agent=service or None)
        for update, _, service, is_whole, _ in ready
    ]


class OtlpSource(Source):
    profile = OTLP
    usage_source = USAGE_SOURCE

    def servers(self, settings: CoreSettings) -> Sequence[str]:
        return ()  # Its name depends on the ledger.

    def jobs(self, store: Store) -> Sequence[Job]:
        writer = SpanWriter(store)
        return [
            Job("spans", 0.5, writer.store_due),
            Job("received spans", MINUTE, writer.forget, lease="spans"),
            Job("intake problems", 1, partial(asyncio.to_thread, store.problems.save), lease=None),
        ]

    def routes(self, store: Store) -> "APIRouter":
        from turnmeter.sources.otlp.route import otlp_router  # Only the service needs to load FastAPI.

        return otlp_router(store)

    def status(self, row: ServerRow, settings: CoreSettings, now: float) -> ServerStatus:
        return replace(
            super().status(row, settings, now),
            title="OpenTelemetry spans and logs",
            misses=("Spans that are sampled out, and cancelled streams for which a framework sends none.",),
            fix_for_unmetered=(
                "Cancelled requests have none. For long conversations set "
                "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000, "
                "and for streams set `stream_usage=True` or `include_usage=True` (docs/frameworks.md)."
            ),
            fix_for_skipped="The reasons are in the service's log, and in these warnings for a week.",
        )
