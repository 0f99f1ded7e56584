"""Books what the sources report: one load, a pure decision, and one write.

Only the write holds the lock. It checks that the sessions are still as they were loaded, and commits the
facts together with the totals that they move and the exports that they owe.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

from turnmeter.booking.apply import LoadedState, apply
from turnmeter.clock import Clock
from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.analyst import Analyst
from turnmeter.ledger import servers, sessions, turns
from turnmeter.ledger.changes import Changes, Overtaken
from turnmeter.ledger.database import Ledger, RowRefused, Transaction, server_scope
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.turns import Receipt, SessionUpdate, TurnChange
from turnmeter.telemetry.recorder import Recorder

log = logging.getLogger(__name__)

_T = TypeVar("_T")
_ATTEMPTS_WITHOUT_LOCK = 2


class Batch(NamedTuple):
    """Updates, together with whatever their source must read and write in step with them."""

    updates: Sequence[SessionUpdate]
    stray_findings: Sequence[Finding] = ()  # From traces that belong to no known session.
    # It runs in the write, with a receipt for each update. It may raise `Overtaken`.
    finish: Callable[[Transaction, Sequence[Receipt]], None] | None = None


Prepare = Callable[[Transaction, Sequence[SessionUpdate]], Batch]


class Booking(NamedTuple):
    receipts: list[Receipt]  # One for each update, in order.
    turns: list[TurnChange]


class Decision(NamedTuple):
    changes: Changes
    finish: Callable[[Transaction], None] = lambda tx: None  # Whatever else commits with them.


class _TrialPassed(Exception):
    """Rolls back a booking that was only tried."""


class Bookkeeper:
    """Keeps nothing in memory between bookings, so any number of processes may book into one ledger."""

    def __init__(self, ledger: Ledger, settings: CoreSettings, clock: Clock, *, spans: bool = False) -> None:
        self.ledger, self.clock, self.analyst = ledger, clock, Analyst(settings)
        self._recorder, self._spans = Recorder(settings, spans=spans), spans
        self._blame_in = settings.currency if spans else None
        # Threads of one process take turns, since they would only overtake each other.
        self._turn_of: dict[str, threading.Lock] = {}

    def reconfigure(self, settings: CoreSettings, analyst: Analyst) -> None:
        self.analyst, self._recorder = analyst, Recorder(settings, spans=self._spans)

    def book(
        self,
        server: str,
        profile: SourceProfile,
        updates: Sequence[SessionUpdate],
        prepare: Prepare = lambda tx, updates: Batch(updates),
    ) -> Booking:
        """Blocks. `prepare` runs as part of the load, and may add to the updates what it finds there."""
        try:
            return self._book(server, profile, updates, prepare)
        except RowRefused as error:
            if not updates:
                raise
            if len(updates) == 1:
                log.error("%s: the database refused part of session %r (%s).", server, updates[0].id, error)
                return self._book_the_rest(server, profile, updates[0], prepare)
        middle = len(updates) // 2
        first, second = (
            self.book(server, profile, half, prepare) for half in (updates[:middle], updates[middle:])
        )
        return Booking(first.receipts + second.receipts, first.turns + second.turns)

    def commit(
        self, server: str, load: Callable[[Transaction], _T], decide: Callable[[_T], Decision]
    ) -> Changes:
        """The one way in which totals change. Repricing takes it too."""

        def write(tx: Transaction, decision: Decision) -> Changes:
            decision.changes.write(tx)
            decision.finish(tx)
            return decision.changes

        with self._turn_of.setdefault(server, threading.Lock()):
            for _ in range(_ATTEMPTS_WITHOUT_LOCK):
                with self.ledger.read() as tx:
                    loaded = load(tx)
                decision = decide(loaded)
                with suppress(Overtaken), self.ledger.write(server_scope(server)) as tx:
                    return write(tx, decision)
            # Another process keeps writing the same sessions, so this time it must wait for us.
            with self.ledger.write(server_scope(server)) as tx:
                return write(tx, decide(load(tx)))

    def _book(
        self, server: str, profile: SourceProfile, updates: Sequence[SessionUpdate], prepare: Prepare
    ) -> Booking:
        def load(tx: Transaction) -> tuple[Batch, LoadedState]:
            batch = prepare(tx, updates)
            return batch, _load(tx, server, profile, batch.updates, self.clock())

        def decide(loaded: tuple[Batch, LoadedState]) -> Decision:
            batch, state = loaded
            changes = apply(
                state,
                batch.updates,
                self.analyst,
                stray_findings=batch.stray_findings,
                blame_in=self._blame_in,
            )
            exports = self._recorder.prepare(changes)

            def finish(tx: Transaction) -> None:
                self._recorder.store(tx, exports)
                if batch.finish:
                    batch.finish(tx, changes.receipts)

            return Decision(changes, finish)

        changes = self.commit(server, load, decide)
        return Booking(changes.receipts, changes.turns)

    def _book_the_rest(
        self, server: str, profile: SourceProfile, update: SessionUpdate, prepare: Prepare
    ) -> Booking:
        """Books a refused update without the turns that the database refuses."""

        def roll_back(tx: Transaction, receipts: Sequence[Receipt]) -> None:
            raise _TrialPassed

        def fits(turn_id: str) -> bool:
            alone = replace(update, turns=tuple(turn for turn in update.turns if turn.id == turn_id))
            try:
                with suppress(_TrialPassed):
                    self._book(
                        server,
                        profile,
                        [alone],
                        lambda tx, some: prepare(tx, some)._replace(finish=roll_back),
                    )
            except RowRefused:
                return False
            return True

        sound = set(filter(fits, {turn.id for turn in update.turns}))
        if sound or update.events:  # The place in the events moves on, or the same ones would come for ever.
            with suppress(RowRefused):
                rest = replace(update, turns=tuple(turn for turn in update.turns if turn.id in sound))
                return Booking([Receipt.REFUSED], self._book(server, profile, [rest], prepare).turns)
        return Booking([Receipt.REFUSED], [])


def _load(
    tx: Transaction, server: str, profile: SourceProfile, updates: Sequence[SessionUpdate], now: float
) -> LoadedState:
    """Takes the same statements for any number of sessions."""
    rows = sessions.with_ids(tx, server, {update.id for update in updates})
    by_pk = {row.pk: row for row in rows.values()}
    named = {
        (rows[update.id].pk, turn.id) for update in updates if update.id in rows for turn in update.turns
    }
    retired = turns.retired(tx, [(pk, turn_id) for pk, turn_id in named if by_pk[pk].retired_turns])
    return LoadedState(
        server=server,
        profile=profile,
        first_seen=servers.first_seen(tx, server) or now,
        now=now,
        sessions=rows,
        turns={(by_pk[pk].session.id, each.turn.id): each for pk, each in turns.with_ids(tx, named)},
        retired={(by_pk[pk].session.id, turn_id) for pk, turn_id in retired},
    )
