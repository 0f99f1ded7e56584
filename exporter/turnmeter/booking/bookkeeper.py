"""Books facts. A fact, the totals that it moves and the exports that it owes commit together."""

from collections import defaultdict
from collections.abc import Sequence

from turnmeter.booking.draft import TurnDraft, replay_sums
from turnmeter.clock import Clock
from turnmeter.config.settings import Settings
from turnmeter.diagnosis.advice import blame
from turnmeter.diagnosis.analyst import Analyst
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger import servers
from turnmeter.ledger.booking import Batch, find_retired, find_turns, open_sessions
from turnmeter.ledger.database import Ledger, Transaction, server_scope
from turnmeter.ledger.rows import SessionRow, TurnRow
from turnmeter.model.alerts import IDLE_AFTER
from turnmeter.model.findings import Finding
from turnmeter.model.turns import (
    Booking,
    Receipt,
    Session,
    SessionUpdate,
    TurnChange,
    TurnUpdate,
    UsageSource,
)
from turnmeter.pricing.pricer import Pricer
from turnmeter.telemetry.recorder import Recorder


class Bookkeeper:
    """Keeps nothing in memory between bookings, so any number of processes may book into one ledger."""

    def __init__(self, ledger: Ledger, settings: Settings, clock: Clock, *, export: bool = True) -> None:
        self.ledger = ledger
        self.pricer = Pricer(settings)
        self._settings = settings
        self._clock = clock
        self._analyst = Analyst(settings, self.pricer)
        self._recorder = Recorder(settings) if export else None

    def book(self, server: str, updates: Sequence[SessionUpdate]) -> Booking:
        with self.ledger.write(server_scope(server)) as tx:
            return self.book_in(tx, server, updates)

    def book_in(
        self, tx: Transaction, server: str, updates: Sequence[SessionUpdate], strays: Sequence[Finding] = ()
    ) -> Booking:
        """Books within the caller's transaction. `strays` are findings that belong to no known session."""
        now = self._clock()
        first_seen = servers.register(tx, server, now).first_seen
        booking = Booking(server, now, receipts=[Receipt.BOOKED] * len(updates), stray_findings=list(strays))
        batch = Batch(server)
        by_session: dict[str, dict[int, SessionUpdate]] = defaultdict(dict)
        for index, update in enumerate(updates):
            by_session[update.id][index] = update
        for session_id, row in open_sessions(tx, server, by_session).items():
            own = by_session[session_id]
            work = _SessionWork(tx, row, list(own.values()), first_seen, now)
            for index, update in own.items():
                booking.receipts[index] = work.take(update, self.pricer)
            self._finish(row, work.touched(), batch, booking)
        for finding in strays:
            batch.add_finding(None, None, now, finding, check=True)
        batch.save(tx)
        if self._recorder:
            self._recorder.record(tx, booking)
        return booking

    def _finish(self, row: SessionRow, drafts: list[TurnDraft], batch: Batch, booking: Booking) -> None:
        now, trend = booking.time, None
        check = False
        for draft in drafts:
            turn = draft.turn
            change = draft.finish(row.session, self._settings.thresholds, now)
            if change.closing or change.late:
                trend = trend or SessionState.load(row.trend)
                self._analyst.observe(trend, change)
                _add_replays(turn, change)
            batch.add_turn(row, turn, draft.before, new=draft.new)
            if trend and change.replays and (found := blame(trend, row.totals, self._settings.currency)):
                change.blame = found.tool, found.cause, found.fix
            recent = turn.time > now - IDLE_AFTER
            for charge in change.new_charges:
                batch.add_charge(row, turn, charge)
            for call in change.calls:
                batch.add_call(call)
            for replay in change.replays:
                batch.add_replay(replay)
            for finding in change.findings:
                batch.add_finding(row, turn.number, turn.time, finding, check=recent)
            row.first_time = min(row.first_time or turn.start, turn.start)
            row.last_time = max(row.last_time or turn.time, turn.time)
            if change.new_charges or change.closing or change.late:
                booking.turns.append(change)
                check |= recent or not turn.history
        if trend:
            row.trend = trend.dump()
        batch.add_session(row, check=check)


def _add_replays(turn: TurnRow, change: TurnChange) -> None:
    if change.replays:
        turn.tools.replays += change.replays
        tokens, cost = replay_sums(turn.tools.replays)
        change.totals = turn.totals = turn.totals._replace(replayed_tokens=tokens, replay_cost=cost)


class _SessionWork:
    """Applies one session's updates to its row and to drafts of its turns."""

    def __init__(
        self, tx: Transaction, row: SessionRow, updates: list[SessionUpdate], first_seen: float, now: float
    ) -> None:
        self._row, self._first_seen, self._now = row, first_seen, now
        ids = {turn.id for update in updates for turn in update.turns}
        self._drafts = {
            turn.id: TurnDraft(turn, charges, new=False) for turn, charges in find_turns(tx, row, ids)
        }
        self._retired = find_retired(tx, row, ids - self._drafts.keys())
        self._stale = False

    def take(self, update: SessionUpdate, pricer: Pricer) -> Receipt:
        row = self._row
        self._stale |= update.events is not None and update.events.first != row.next_offset
        if self._stale:  # What follows was worked out from the same read.
            return Receipt.STALE
        receipt = Receipt.BOOKED
        for turn in update.turns:
            if turn.id in self._retired:
                receipt = Receipt.DUPLICATE if turn.source is UsageSource.PUSH else receipt
                continue
            if turn.id not in self._drafts:
                self._drafts[turn.id] = TurnDraft(self._new_turn(update, turn), [], new=True)
            receipt = self._drafts[turn.id].take(turn, pricer, self._now)
        if receipt is Receipt.BOOKED:
            row.session = _described(row.session, update)
            row.version = update.version or row.version
            if update.events:
                _, row.next_offset, row.spare_message_tokens = update.events
        return receipt

    def touched(self) -> list[TurnDraft]:
        return sorted(
            (draft for draft in self._drafts.values() if draft.touched), key=lambda d: d.turn.number
        )

    def _new_turn(self, update: SessionUpdate, turn: TurnUpdate) -> TurnRow:
        stated = turn.end or turn.start or update.time
        end = min(stated or self._now, self._now)
        finished_before = stated is not None and stated < self._first_seen and (turn.ended or turn.close)
        history = update.imported or (finished_before and turn.source is not UsageSource.PUSH)
        self._row.last_turn_number += 1
        return TurnRow(
            self._row.pk, self._row.last_turn_number, turn.id, turn.start or end, end, history=history
        )


def _described(session: Session, update: SessionUpdate) -> Session:
    agent_id = update.agent_id or update.agent or session.agent_id
    # An agent keeps the name that it has while its name cannot be read.
    unnamed = update.agent is None and agent_id == session.agent_id
    return Session(
        session.server,
        session.id,
        session.agent if unnamed else update.agent or agent_id,
        agent_id,
        session.customer if update.customer is None else update.customer,
        session.labels if update.labels is None else tuple(sorted(set(update.labels))),
    )
