"""The way into the ledger for every source. It has `ingest` store their news, and `derive` follow behind."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.errors import TryLater
from turnmeter.jobs import Job, fault_report
from turnmeter.ledger import exports, properties, servers, sessions
from turnmeter.ledger.database import Ledger, LedgerUnavailable, RowRefused, Transaction, server_scope
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.times import Clock
from turnmeter.pipeline.derive import Derivation
from turnmeter.pipeline.ingest import Ingest
from turnmeter.pipeline.problems import IntakeProblems
from turnmeter.pipeline.updates import Receipt, SessionUpdate
from turnmeter.telemetry.otlp.environment import is_exported

log = logging.getLogger(__name__)

LONGEST_BACKLOG = 60  # Seconds. Beyond it, senders are asked to try again.
_PATIENCE = 15  # For this long, deriving gives way to senders.
_SESSIONS_AT_ONCE = 100
_U = TypeVar("_U", bound=SessionUpdate)
# It stores the updates, together with whatever their source must read and write in step with them.
Step = Callable[[Ingest, Sequence[_U]], list[Receipt]]


class _TrialPassed(Exception):
    """Rolls back what was only tried."""


class Store:
    """All its state is in the ledger, so any number of processes may share one. Its methods block."""

    def __init__(self, ledger: Ledger, settings: CoreSettings, clock: Clock) -> None:
        self.ledger, self.clock = ledger, clock
        self.settings, self.analyst = settings, Analyst(settings)
        self.problems = IntakeProblems(ledger, clock)
        self.started, self._busy_until, self._senders = clock(), 0.0, set[object]()
        self._failed: set[int] = set()  # Sessions that cannot be derived. The next start tries again.

    @contextmanager
    def serving_sender(self) -> Iterator[None]:
        """Senders count as busy while one is here, and while they take more than a third of the time."""
        began = time.monotonic()
        self._senders.add(sender := object())
        try:
            yield
        finally:
            ended = time.monotonic()
            share = 3 * (ended - began)
            self._busy_until = min(max(self._busy_until, began) + share, ended + min(share + 0.05, 0.5))
            self._senders.remove(sender)

    @contextmanager
    def ingest(self, server: str, profile: SourceProfile) -> Iterator[Ingest]:
        with self.serving_sender(), self.ledger.write(server_scope(server)) as tx:
            yield Ingest(tx, server, profile, self.analyst, self.clock())

    def save(
        self, server: str, profile: SourceProfile, updates: Sequence[_U], step: Step[_U] = Ingest.take
    ) -> list[Receipt]:
        """Stores them in one transaction. If the database refuses a value, only its turn is left out."""
        try:
            with self.ingest(server, profile) as ingest:
                return step(ingest, updates)
        except RowRefused as error:
            if middle := len(updates) // 2:
                halves = updates[:middle], updates[middle:]
                return [receipt for half in halves for receipt in self.save(server, profile, half, step)]
            (update,) = updates
            log.error("%s: the database refused part of session %r (%s).", server, update.id, error)

        def fits(turn_id: str) -> bool:
            with suppress(RowRefused):
                with suppress(_TrialPassed), self.ingest(server, profile) as trial:
                    step(trial, [replace(update, turns=tuple(t for t in update.turns if t.id == turn_id))])
                    raise _TrialPassed
                return True
            return False

        sound = set(filter(fits, {turn.id for turn in update.turns}))
        if sound or update.events:  # The place in the events moves on, or the same ones would come for ever.
            with suppress(RowRefused), self.ingest(server, profile) as ingest:
                rest = tuple(turn for turn in update.turns if turn.id in sound)
                step(ingest, [replace(update, turns=rest)])
        return [Receipt.REFUSED]

    def count_skipped(self, server: str, profile: SourceProfile, count: int) -> None:
        with self.ledger.write(server_scope(server)) as tx:
            servers.register(tx, server, profile, self.clock())
            servers.add(tx, server, skipped_records=count)

    def refuse_if_behind(self) -> None:
        """The time for which this process was not running does not count."""
        with self.ledger.read() as tx:
            oldest = sessions.changed(tx, self._failed, limit=1)
        if oldest and self.clock() - max(oldest[0].since, self.started) > LONGEST_BACKLOG:
            raise TryLater("Turnmeter is more than a minute behind with what it has stored. Send this again.")

    def job(self) -> Job:
        async def derive_due() -> None:
            while await asyncio.to_thread(self._derive_oldest):
                pass

        def pause(_took: float) -> float:
            """While no sender has come lately, only another process can have stored anything."""
            return 0.1 if time.monotonic() < self._busy_until + 2 else 0.5

        return Job("derive", 0.1, derive_due, pause=pause)

    def catch_up(self, pks: Collection[int] | None = None) -> None:
        """Derives these sessions now, or all that are waiting. What changes again meanwhile is left."""
        with self.ledger.read() as tx:
            waiting = sessions.changed(tx, self._failed, only=pks)
        while waiting:
            first = waiting[:_SESSIONS_AT_ONCE]
            done = self._derive(first)
            waiting[:_SESSIONS_AT_ONCE] = [each for each in first if each.pk not in done]

    def derivation(self, tx: Transaction, server: str) -> Derivation:
        # The service sends the spans, so it decides. A command has a say only until the service has run.
        wanted = properties.get(tx, exports.SPANS_WANTED)
        spans = is_exported("traces") if wanted is None else wanted == "yes"
        row = servers.all_servers(tx)[server]
        return Derivation(tx, row, self.settings, self.analyst, self.clock(), spans=spans)

    def _derive_oldest(self) -> bool:
        with self.ledger.read() as tx:
            waiting = sessions.changed(tx, self._failed, limit=_SESSIONS_AT_ONCE)
        is_busy = self._senders or time.monotonic() < self._busy_until
        if not waiting or (is_busy and self.clock() - waiting[0].since < _PATIENCE):
            return False
        self._derive(waiting)
        return True

    def _derive(self, waiting: Sequence[sessions.ChangedSession]) -> set[int]:
        """Works on the sessions of the first one's server. Returns those that need nothing more."""
        server = waiting[0].server
        pks = [each.pk for each in waiting if each.server == server]
        try:
            with self.ledger.write(server_scope(server)) as tx:
                stored = sessions.with_pks(tx, pks)
                if rows := [stored[pk] for pk in pks if stored[pk].changed_place]:
                    self.derivation(tx, server).derive(rows)
            return {pk for pk, row in stored.items() if not row.changed_place}
        except LedgerUnavailable:
            raise
        except Exception as error:  # One session must not hold up the others.
            if len(pks) > 1:
                return {done for each in waiting if each.server == server for done in self._derive([each])}
            log.error(
                "%s: a session cannot be explained, but its spend counts. %s", server, fault_report(error)
            )
            self._failed.update(pks)
            return set(pks)
