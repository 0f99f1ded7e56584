"""Stores turns with their spend, in one transaction.

A turn that changes is taken out of every sum as it was, and put back as it is now. So a correction, a new
price and a new owner need no code of their own. Its session is then marked for `derive`.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass

from msgspec import structs

from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.ledger import activity, findings, servers, sessions, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.rollups import Sums
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.sessions import FormerOwner, Owner, Session, SourceProfile
from turnmeter.model.times import END_OF_TIME
from turnmeter.model.turns import UNKNOWN_THREAD, Turn
from turnmeter.model.usage import Totals, total_of
from turnmeter.pipeline.updates import Receipt, SessionUpdate, TurnUpdate

_TOKEN_BITS = 21


@dataclass(slots=True)
class Edit:
    """One turn as it is to be written, and as the ledger has it."""

    session: SessionRow
    turn: Turn
    old_session: SessionRow
    old: Turn | None = None

    @property
    def has_moved(self) -> bool:
        return self.session is not self.old_session

    @classmethod
    def of(cls, session: SessionRow, stored: Turn) -> "Edit":
        return cls(session, copy(stored), session, stored)


class Ingest:
    """One transaction's work on one server. The transaction must be in that server's scope."""

    def __init__(
        self, tx: Transaction, server: str, profile: SourceProfile, analyst: Analyst, now: float
    ) -> None:
        self.tx, self.server, self.profile, self.analyst, self.now = tx, server, profile, analyst, now
        self._first_seen = servers.first_seen(tx, server) or now
        self._sessions: dict[str, SessionRow] = {}
        self._edits: dict[tuple[str, str], Edit] = {}  # By the ids of the session and of the turn.
        self._expired: set[tuple[int, str]] = set()
        self._stale: set[str] = set()
        self.written: list[Edit] = []

    def take(self, updates: Sequence[SessionUpdate]) -> list[Receipt]:
        """Stores the updates, and says what became of each."""
        self._load(updates)
        described = [(row, row.session) for row in self._sessions.values()]
        receipts = list(map(self._take_session, updates))
        taken = [each.id for each, told in zip(updates, receipts, strict=True) if told is Receipt.STORED]
        edits = [edit for edit in self._edits.values() if edit.turn != edit.old or edit.has_moved]
        self.write(edits, [self._sessions[name] for name in dict.fromkeys(taken)])
        sessions.set_owners(self.tx, [row for row, before in described if row.session != before])
        return receipts

    def _load(self, updates: Sequence[SessionUpdate]) -> None:
        """It takes the same statements for any number of sessions."""
        named = [(name, update) for update in updates for name in (update.id, update.moved_from) if name]
        known = self._sessions = sessions.with_ids(self.tx, self.server, {name for name, _ in named})
        by_pk = {row.pk: row for row in known.values()}
        keys = {(known[name].pk, turn.id) for name, update in named if name in known for turn in update.turns}
        for pk, turn in turns.with_ids(self.tx, keys):
            self._edits[by_pk[pk].session.id, turn.id] = Edit.of(by_pk[pk], turn)
        self._expired = set(turns.expired(self.tx, [key for key in keys if by_pk[key[0]].retired_turns]))

    def _take_session(self, update: SessionUpdate) -> Receipt:
        if (row := self._sessions.get(update.id)) is None:
            row = self._sessions[update.id] = SessionRow(Session(self.server, update.id))
        if update.id in self._stale or (update.events and update.events.first != row.next_offset):
            self._stale.add(update.id)  # Whatever follows was worked out from the same outdated read.
            return Receipt.STALE
        known = row.session.owner
        owner = update.owner_given(known)
        is_latest = update.time is None or update.time >= (row.last_time or 0)
        receipts = {self._take_turn(row, update, turn, owner) for turn in update.turns}
        if receipts and Receipt.STORED not in receipts:
            return Receipt.CONFLICT if Receipt.CONFLICT in receipts else Receipt.DUPLICATE
        if owner != known:
            latest = owner if is_latest else _with_blanks_filled(known, owner)
            row.session = Session(self.server, update.id, latest)
        row.version = update.version or row.version
        if update.events:
            _, row.next_offset, row.spare_message_tokens, row.last_event = update.events
        return Receipt.CONFLICT if Receipt.CONFLICT in receipts else Receipt.STORED

    def _take_turn(self, row: SessionRow, update: SessionUpdate, news: TurnUpdate, owner: Owner) -> Receipt:
        if (row.pk, news.id) in self._expired:
            return Receipt.DUPLICATE if self.profile.turn_is_request else Receipt.STORED
        moved = update.moved_from is not None and self._move(update.moved_from, row, news, owner)
        if (edit := self._edits.get((update.id, news.id))) is None:
            edit = self._edits[update.id, news.id] = Edit(row, self._blank_turn(row, update, news), row)
        turn = edit.turn
        if update.server_release and not (owner.release or turn.history):
            owner = owner._replace(release=update.server_release)
        receipt = news.apply(turn, owner, self.analyst, self.now)
        if not (turn.charges or turn.facts.owner):
            turn.facts = structs.replace(turn.facts, owner=owner)
        if receipt is Receipt.STORED or moved:
            self._place(row, turn, is_dated=update.time is not None)
            row.first_time = min(row.first_time or turn.start, turn.start)
            row.last_time = max(row.last_time or turn.time, turn.time)
        return Receipt.STORED if moved else receipt

    def _blank_turn(self, row: SessionRow, update: SessionUpdate, news: TurnUpdate) -> Turn:
        stated = news.end or news.start or update.time
        end = min(stated or self.now, self.now)
        finished_before = stated is not None and stated < self._first_seen and news.is_over
        row.last_turn_number += 1
        return Turn(
            number=row.last_turn_number,
            id=news.id,
            start=min(news.start or end, end),
            time=end,
            stored_at=self.now,
            place=0,
            position=row.last_turn_number,
            history=update.imported or (finished_before and self.profile.has_history),
            thread=UNKNOWN_THREAD if self.profile.is_traced else 0,
        )

    def _place(self, row: SessionRow, turn: Turn, *, is_dated: bool) -> None:
        """Dated requests go by their end and then by their size, since a log may give only whole seconds.

        Other turns come in order. One from before the floor can only be diagnosed as the first after it.
        """
        moment = round(turn.time * 1000) << _TOKEN_BITS if self.profile.turn_is_request else 0
        if moment and is_dated and not 0 < turn.place <= row.floor:
            turn.place = max(moment + min(turn.totals.input_tokens, 2**_TOKEN_BITS - 1), row.floor + 1)
        elif not turn.place:
            turn.place = max(moment, row.last_place + 1)
        row.last_place = max(row.last_place, turn.place)

    def _move(self, former: str, row: SessionRow, news: TurnUpdate, owner: Owner) -> bool:
        """Gives a stored turn to this session and this owner."""
        is_elsewhere = former != row.session.id
        edit = self._edits.get((former, news.id))
        if edit is None or (is_elsewhere and (row.session.id, news.id) in self._edits):
            return False
        turn = edit.turn
        turn.charges = tuple(structs.replace(each, owner=owner) for each in turn.charges)
        turn.facts = structs.replace(turn.facts, owner=None, unnamed=news.unnamed)
        if is_elsewhere:
            self._edits[row.session.id, news.id] = self._edits.pop((former, news.id))
            row.last_turn_number += 1
            turn.number = turn.position = row.last_turn_number
            edit.session, turn.place = row, 0
            if turn.breakdown and turn.breakdown.exported.closed:
                turn.breakdown.exported.session = turn.breakdown.exported.session or former
        return True

    def write(
        self, edits: Sequence[Edit], others: Iterable[SessionRow] = (), *, is_news: bool = True
    ) -> None:
        """`others` are sessions that may have changed though no turn has. A new price is not news."""
        tx, sums, self.written = self.tx, Sums(self.server), list(edits)
        touched = (*others, *(row for edit in edits for row in (edit.session, edit.old_session)))
        rows = {row.session.id: row for row in touched}.values()
        counted = sum(bool(row.pk) and not row.moved_to for row in rows)
        differences = self._add_to_sessions(edits, is_news=is_news)
        outdated = [row for row in rows if row.pk]
        sessions.insert(tx, [row for row in rows if not row.pk])
        if moves := [edit for edit in edits if edit.has_moved]:
            self._follow_moves(moves)
            outdated = list(rows)
        sessions.update(tx, outdated)
        for edit in edits:
            if edit.old:
                sums.add_turn(edit.old_session.pk, edit.old, -1)
            sums.add_turn(edit.session.pk, edit.turn, 1)
        turns.remove(tx, [(edit.old_session.pk, edit.old.number) for edit in edits if edit.old])
        turns.insert(tx, self.server, [(edit.session.pk, edit.turn) for edit in edits])
        sums.write(tx)
        self._tell_rules(edits, is_news=is_news)
        more_sessions = sum(not row.moved_to for row in rows) - counted
        servers.add_totals(tx, self.server, self.profile, self.now, differences, more_sessions)

    def _add_to_sessions(self, edits: Iterable[Edit], *, is_news: bool) -> Totals:
        """Returns what they add to the server."""
        differences = []
        for edit in edits:
            turn = edit.turn
            if is_news:
                turn.open_since = None if turn.closed else self.now
            due = self.now if is_news and not turn.history else END_OF_TIME
            if old := edit.old:
                edit.old_session.totals = edit.old_session.totals.minus(old.totals)
                edit.old_session.mark_changed(old.place, due)
                differences.append(Totals().minus(old.totals))
            edit.session.totals, edit.session.moved_to = edit.session.totals.plus(turn.totals), None
            edit.session.mark_changed(turn.place, due)
            differences.append(turn.totals)
        return total_of(Totals, differences)

    def _follow_moves(self, edits: Sequence[Edit]) -> None:
        """Findings go with their turns, and a session that has lost all its turns leads to their new one."""
        moves = {(edit.old_session.pk, edit.old.number): edit for edit in edits if edit.old}
        moved = []
        for row in findings.of_turns(self.tx, moves):
            edit = moves[row.session_pk or 0, row.turn_number or 0]
            edit.old_session.count_finding(row.finding.kind, -1)
            edit.session.count_finding(row.finding.kind, 1)
            moved.append(row._replace(session_pk=edit.session.pk, turn_number=edit.turn.number))
        findings.save(self.tx, moved)
        for edit in edits:
            if not (former := edit.old_session).totals.turns:
                former.moved_to, former.first_time, former.last_time = edit.session.pk, None, None

    def _tell_rules(self, edits: Iterable[Edit], *, is_news: bool) -> None:
        """With the time of a turn, the rules judge it as of that time too.

        What a server finished before the ledger knew it is too much to judge session by session.
        """
        news = defaultdict[tuple[int, Owner], activity.News](activity.News)
        for edit in edits:
            turn, old, pk = edit.turn, edit.old, edit.session.pk
            has_moved = old and (edit.has_moved or old.owner != turn.owner)
            fresh = [each for each in turn.charges if has_moved or not old or each not in old.charges]
            if not (fresh or turn.closed):
                continue
            spent = [(each.owner, [each.charge.model_key]) for each in fresh]
            for owner, models in spent or [(turn.owner, [])]:
                told = news[pk, owner]
                told.models.update(models)
                if is_news and not (turn.history and turn.time <= self._first_seen):
                    told.times.append(turn.time)
                if old and has_moved:
                    told.moved_from.add(FormerOwner(edit.old_session.pk, old.owner.agent_key))
        activity.enqueue(self.tx, news)


def _with_blanks_filled(known: Owner, older: Owner) -> Owner:
    """A turn that arrives late does not overwrite what later turns have said of the session."""
    filled = Owner._make(new or old for new, old in zip(known, older, strict=True))
    return filled._replace(agent=known.agent if known.agent_id else older.agent)
