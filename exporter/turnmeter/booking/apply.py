"""The step that decides. It reads no ledger and no clock, and changes nothing that it is given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from turnmeter.booking.draft import TurnDraft
from turnmeter.diagnosis.analyst import Analyst
from turnmeter.diagnosis.causes import blame
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger.changes import Changes
from turnmeter.ledger.findings import BookedFinding
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.turns import TurnDetail, TurnRow
from turnmeter.model.alerts import IDLE_AFTER, TOO_LATE
from turnmeter.model.findings import Finding
from turnmeter.model.sessions import Session, Owner
from turnmeter.model.shares import replays_in
from turnmeter.model.sources import Merge, SourceProfile
from turnmeter.model.turns import Receipt, SessionUpdate, TurnChange, TurnUpdate
from turnmeter.model.usage import Totals


class LoadedState(NamedTuple):
    """What the ledger holds of the sessions and turns that a batch names."""

    server: str
    profile: SourceProfile
    first_seen: float
    now: float
    sessions: Mapping[str, SessionRow] = {}
    turns: Mapping[tuple[str, str], TurnDetail] = {}  # By the ids of the session and of the turn.
    retired: Collection[tuple[str, str]] = frozenset()


def apply(
    state: LoadedState,
    updates: Sequence[SessionUpdate],
    analyst: Analyst,
    *,
    stray_findings: Sequence[Finding] = (),
    blame_in: str | None = None,
) -> Changes:
    """With a currency as `blame_in`, each turn that replays is told what its session's cost comes from."""
    changes = Changes(state.server, state.profile, state.now)
    drafts: dict[str, _SessionDraft] = {}
    for update in updates:
        if update.id not in drafts:
            drafts[update.id] = _SessionDraft(state, update.id, analyst)
        changes.receipts.append(drafts[update.id].take(update))
    for draft in drafts.values():
        draft.finish(changes, blame_in)
    for finding in stray_findings:
        changes.add_finding(BookedFinding(None, None, state.now, finding, for_rules=True))
    return changes


class _SessionDraft:
    """One session while a booking works on it."""

    def __init__(self, state: LoadedState, session_id: str, analyst: Analyst) -> None:
        stored = state.sessions.get(session_id)
        self._row = replace(stored) if stored else SessionRow(session=Session(state.server, session_id))
        self._state, self._analyst = state, analyst
        self._turns: dict[str, TurnDraft] = {}
        self._latest = self._row.last_time or 0
        self._stale = self._booked = False

    def take(self, update: SessionUpdate) -> Receipt:
        row = self._row
        self._stale |= update.events is not None and update.events.first != row.next_offset
        if self._stale:  # Whatever follows in the batch was worked out from the same outdated read.
            return Receipt.STALE
        is_latest = update.time is None or update.time >= self._latest
        session = _described(row.session, update)
        receipts = {self._take_turn(update, turn, session) for turn in update.turns}
        if receipts and Receipt.BOOKED not in receipts:
            return Receipt.CONFLICT if Receipt.CONFLICT in receipts else Receipt.DUPLICATE
        self._booked = True
        row.session = session if is_latest else _with_blanks_filled(row.session, session.owner)
        row.version = update.version or row.version
        if update.events:
            row.next_offset, row.spare_message_tokens = update.events.next, update.events.spare_message_tokens
            row.last_event = update.events.last_event
        return Receipt.CONFLICT if Receipt.CONFLICT in receipts else Receipt.BOOKED

    def _take_turn(self, update: SessionUpdate, turn: TurnUpdate, session: Session) -> Receipt:
        state, key = self._state, (update.id, turn.id)
        if key in state.retired:
            unique = state.profile.merges.get(turn.source or "") is Merge.UNIQUE
            return Receipt.DUPLICATE if unique else Receipt.BOOKED
        if turn.id not in self._turns:
            if stored := state.turns.get(key):
                self._turns[turn.id] = TurnDraft(replace(stored.turn), stored.charges, state.profile)
            else:
                self._turns[turn.id] = TurnDraft(self._new_turn(update, turn), None, state.profile)
        draft = self._turns[turn.id]
        if update.server_release and not (session.owner.release or draft.turn.history):
            session = session._replace(owner=session.owner._replace(release=update.server_release))
        receipt = draft.take(turn, session, self._analyst.pricer, state.now)
        self._latest = max(self._latest, draft.turn.time)
        return receipt

    def _new_turn(self, update: SessionUpdate, turn: TurnUpdate) -> TurnRow:
        state, stated = self._state, turn.end or turn.start or update.time
        end = min(stated or state.now, state.now)
        finished_before = stated is not None and stated < state.first_seen and (turn.ended or turn.close)
        self._row.last_turn_number += 1
        return TurnRow(
            number=self._row.last_turn_number,
            id=turn.id,
            start=turn.start or end,
            time=end,
            stored_at=state.now,
            history=update.imported or (finished_before and state.profile.has_history),
        )

    def finish(self, changes: Changes, blame_in: str | None) -> None:
        if not self._booked:
            return
        row, profile, diagnosis = self._row, changes.profile, None
        changes.sessions[row.session.id] = row
        for draft in sorted((draft for draft in self._turns.values() if draft.touched), key=_number):
            if profile.is_traced:
                diagnosis = diagnosis or self._diagnosis()
                draft.find_results(diagnosis)
            turn = draft.turn
            change = draft.finish(self._analyst.thresholds, self._analyst.pricer, changes.time)
            if change.closing or change.late:
                diagnosis = diagnosis or self._diagnosis()
                self._explain(draft, change, diagnosis, changes)
            changes.add_turn(row, turn, draft.before)
            if sign := _is_gap(turn.totals) - _is_gap(draft.before):
                changes.add_gap(draft.stamp(), turn.time, sign)
            for stored, charge in draft.corrections():
                changes.replace_charge(row.session.id, stored, charge)
            if blame_in and diagnosis and change.replays:
                change.blame = blame(diagnosis, row.totals, profile, blame_in)
            row.first_time = min(row.first_time or turn.start, turn.start)
            row.last_time = max(row.last_time or turn.time, turn.time)
            if change.new_charges or change.rises or change.closing or change.late:
                _add_news(changes, change, self._state.first_seen)
        if diagnosis:
            row.state = diagnosis.dump()

    def _diagnosis(self) -> SessionState:
        diagnosis, profile = SessionState.load(self._row.state), self._state.profile
        diagnosis.turn_is_request, diagnosis.is_traced = profile.turn_is_request, profile.is_traced
        return diagnosis

    def _explain(
        self, draft: TurnDraft, change: TurnChange, diagnosis: SessionState, changes: Changes
    ) -> None:
        change.shares, found = self._analyst.observe(diagnosis, change)
        change.findings += found
        draft.turn.thread = change.thread or draft.turn.thread
        change.replays = replays_in(change.shares)
        earlier = draft.turn.tools.shares
        shares, stamp = [*earlier, *change.shares], draft.stamp()
        if change.rises:  # A correction changes what the turn's earlier shares cost as well.
            shares = self._analyst.reprice(diagnosis, shares, draft.charges(), change.end)
            changes.replace_shares(stamp, earlier, shares, change.end)
        else:
            changes.add_shares(stamp, change.shares, change.parts, change.end)
        draft.set_shares(shares)
        change.totals = draft.turn.totals


def _is_gap(totals: Totals | None) -> bool:
    return bool(totals and totals.turns and totals.has_gaps)


def _number(draft: TurnDraft) -> int:
    return draft.turn.number


def _add_news(changes: Changes, change: TurnChange, first_seen: float) -> None:
    """What a server finished before the ledger knew it is too much to judge session by session."""
    is_backfill = change.history and change.end <= first_seen
    for_rules = changes.time - change.end < (IDLE_AFTER if is_backfill else TOO_LATE)
    time = None if is_backfill else change.end
    changes.turns.append(change)
    for booked in change.new_charges:
        changes.add_charge(booked)
    for call in change.calls:
        changes.add_call(change.session, call, change.end)
    for finding in change.findings:
        changes.add_finding(
            BookedFinding(change.session.id, change.number, change.end, finding, for_rules=for_rules)
        )
    changes.tell_rules(change.session, time=time)
    for booked in (*change.new_charges, *change.rises):
        changes.tell_rules(booked.session, booked.charge.model_key, time=time)


def _described(session: Session, update: SessionUpdate) -> Session:
    """The session as the update has it. Whatever the update leaves out is taken from the ledger."""
    known = session.owner
    agent_id = update.agent_id or update.agent or known.agent_id
    # An agent keeps the name that it has while its name cannot be read.
    unnamed = update.agent is None and agent_id == known.agent_id
    owner = Owner(
        agent=known.agent if unnamed else update.agent or agent_id,
        agent_id=agent_id,
        customer=known.customer if update.customer is None else update.customer,
        release=known.release if update.release is None else update.release,
        labels=known.labels if update.labels is None else tuple(sorted(set(update.labels))),
    )
    return session if owner == known else Session(session.server, session.id, owner)


def _with_blanks_filled(session: Session, older: Owner) -> Session:
    """A turn that arrives late does not overwrite what later turns have said of the session."""
    known = session.owner
    named = known if known.agent_id else older
    owner = Owner(
        agent=named.agent,
        agent_id=named.agent_id,
        customer=known.customer or older.customer,
        release=known.release or older.release,
        labels=known.labels or older.labels,
    )
    return session._replace(owner=owner)
