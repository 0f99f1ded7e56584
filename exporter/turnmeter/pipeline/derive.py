"""Works out everything that follows from the facts: breakdowns, findings, tool sums, counters and spans.

It takes up a changed session at the last checkpoint before the change, diagnoses the turns from there in
the order in which they happened, and writes the differences. Counters and spans cannot be taken back, so
each breakdown remembers what they have been told.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.causes import Slice, causes_of
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger import activity, checkpoints, findings, servers, sessions, turns
from turnmeter.ledger.checkpoints import FLOOR, Checkpoint
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.findings import FindingRow
from turnmeter.ledger.rollups import Sums
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.sql import LARGEST_INTEGER, to_json
from turnmeter.model.alerts import IDLE_AFTER, TOO_LATE
from turnmeter.model.sessions import Owner, SourceProfile
from turnmeter.model.times import DAY
from turnmeter.model.turns import Blame, Breakdown, Exported, Finding, Kind, Share, ToolCall, Turn, TurnNews
from turnmeter.model.usage import Charge, Totals, by_model, total_of, usage_beyond
from turnmeter.telemetry import spans, tally

TURNS_AT_ONCE = 1000  # In one transaction, so that senders and other sessions get their turn.
_TURNS_PER_CHECKPOINT = 25  # A change costs at most this many earlier turns.
_REPLAY = Kind.REPLAY  # Python 3.11 is slow to look it up in a loop.
_T = TypeVar("_T", ToolCall, Finding)


class _Run(NamedTuple):
    """The turns of one session that are to be derived, by their places, and the state before them."""

    row: SessionRow
    state: SessionState
    first: int
    last: int


class _Diagnosed(Struct):
    turn: Turn  # It still has its former breakdown.
    shares: Sequence[Share]
    calls: Sequence[ToolCall]
    findings: Sequence[Finding] | None  # None leaves those that it has.
    thread: int
    blame: Blame | None = None


def _state_of(row: SessionRow, checkpoint: Checkpoint | None, profile: SourceProfile) -> SessionState:
    if checkpoint:
        return SessionState.load(checkpoint.state)
    return SessionState(profile.turn_is_request, profile.is_traced, turns=row.retired_turns)


def _first_place(row: SessionRow, checkpoint: Checkpoint | None) -> int:
    return max(checkpoint.place if checkpoint else 0, row.floor) + 1


def state_at(
    tx: Transaction, row: SessionRow, profile: SourceProfile, analyst: Analyst, place: int | None = None
) -> SessionState:
    """A session's diagnosis after the turn at `place`, or as it stands. It only reads.

    Without a place it stops after a few thousand turns that `derive` has yet to reach.
    """
    until = place + 1 if place else row.changed_place or LARGEST_INTEGER
    checkpoint = checkpoints.before(tx, {row.pk: until}).get(row.pk)
    state, first = _state_of(row, checkpoint, profile), _first_place(row, checkpoint)
    if place or row.changed_place:
        last = place or turns.place_after(tx, row.pk, first, 2 * TURNS_AT_ONCE)
        for turn in turns.in_places(tx, [(row.pk, first, last)])[row.pk]:
            analyst.diagnose(state, turn)
    return state


class Derivation:
    """One transaction's work on one server. The transaction must be in that server's scope."""

    def __init__(
        self,
        tx: Transaction,
        server: ServerRow,
        settings: CoreSettings,
        analyst: Analyst,
        now: float,
        *,
        spans: bool,
    ) -> None:
        self._tx, self._server, self._settings, self._analyst, self._now = tx, server, settings, analyst, now
        # A back end that has the framework's own spans would count the usage twice.
        self._with_spans = spans and (settings.otlp.export_spans or not server.profile.is_traced)
        self._sums, self._replays = Sums(server.name), Totals()
        self._checkpoints: dict[tuple[int, int], Checkpoint] = {}
        self._changed: list[turns.SessionTurn] = []
        self._renumbered: list[turns.SessionTurn] = []
        self._found: list[FindingRow] = []
        self._withdrawn: list[FindingRow] = []
        self._news: list[TurnNews] = []
        self._activity = defaultdict[tuple[int, Owner], activity.News](activity.News)

    def derive(self, rows: Sequence[SessionRow]) -> None:
        """Takes as many of the changed sessions as fit. One that is done then has no `changed_place`."""
        tx, runs = self._tx, list(self._plan(rows))
        loaded = turns.in_places(tx, [(run.row.pk, run.first, run.last) for run in runs])
        known = defaultdict(list)
        derived_before = [(pk, turn.number) for pk, own in loaded.items() for turn in own if turn.breakdown]
        for finding in findings.of_turns(tx, derived_before):
            known[finding.session_pk].append(finding)
        checkpoints.drop_outdated(tx, [run.row.pk for run in runs])
        for row, state, _, last in runs:
            own = loaded[row.pk]
            before = total_of(Totals, [turn.totals for turn in own])
            results = list(self._diagnose(row, state, own, last))
            fresh = self._settle_findings(row, results, known[row.pk])
            for result in results:
                self._settle_turn(row, result, fresh[result.turn.number])
            rise = total_of(Totals, [turn.totals for turn in own]).minus(before)
            row.totals, self._replays = row.totals.plus(rise), self._replays.plus(rise)
            # What is left of a long session goes to the back of the queue.
            row.changed_place = last + 1 if last < row.last_place else None
            row.changed_at = max(row.changed_at or 0, self._now) if row.changed_place else None
        sessions.update(tx, (run.row for run in runs))
        self._write()

    def add_strays(self, found: Iterable[Finding]) -> None:
        """Stores findings that belong to no known session."""
        for finding in found:
            self._found.append(FindingRow(self._server.name, None, None, self._now, False, finding))
            self._sums.add_finding(finding, self._now, 1)
        self._write()

    def _plan(self, rows: Sequence[SessionRow]) -> Iterator[_Run]:
        changes, room = {row.pk: row.changed_place or 0 for row in rows}, TURNS_AT_ONCE
        starts = checkpoints.before(self._tx, changes)
        for row in rows:
            state = _state_of(row, starts.get(row.pk), self._server.profile)
            if changes[row.pk] > row.floor:
                first, most = _first_place(row, starts.get(row.pk)), row.last_turn_number - state.turns
            else:
                first, most = changes[row.pk], row.last_turn_number
            is_long = most > TURNS_AT_ONCE
            last = turns.place_after(self._tx, row.pk, first, TURNS_AT_ONCE) if is_long else LARGEST_INTEGER
            yield _Run(row, state, first, last)
            if (room := room - most) <= 0:
                return

    def _diagnose(
        self, row: SessionRow, state: SessionState, own: list[Turn], last: int
    ) -> Iterator[_Diagnosed]:
        totals, profile = self._totals_before(row, own, last), self._server.profile
        for turn, following in zip(own, [*own[1:], None], strict=False):
            if turn.place <= row.floor:
                shares, slot = self._analyst.reprice(state, turn), FLOOR
                result = _Diagnosed(turn, shares, turn.calls, findings=None, thread=turn.thread)
            else:
                told = self._analyst.diagnose(state, turn)
                shares, found = told.shares, _beyond(told.findings, turn.facts.counted) if turn.closed else []
                result = _Diagnosed(turn, shares, told.calls, found, told.thread)
                slot = state.turns // _TURNS_PER_CHECKPOINT
                if told.position != turn.position:
                    turn.position = told.position
                    self._renumbered.append((row.pk, turn))
            if self._with_spans:
                totals = totals.plus(turn.totals)
                if spans.is_wanted(turn, self._now) and any(share.kind is _REPLAY for share in shares):
                    of_agent = profile.of_agent(turn.owner.agent)
                    so_far = Slice.of_session(state, totals, self._server.name, of_agent)
                    result.blame = next(iter(causes_of(so_far, self._settings)), None)
            # A checkpoint between two turns of one place could not be found again.
            ends_slot = following is None or (
                following.place > row.floor
                if slot == FLOOR
                else following.place != turn.place and (state.turns + 1) % _TURNS_PER_CHECKPOINT == 0
            )
            if ends_slot:
                place = max(turn.place, row.floor)
                self._checkpoints[row.pk, slot] = Checkpoint(row.pk, slot, place, to_json(state))
            yield result

    def _totals_before(self, row: SessionRow, own: Sequence[Turn], last: int) -> Totals:
        """A span blames a share of what its session had cost by then."""
        if not (own and self._with_spans and spans.is_wanted(own[-1], self._now)):
            return Totals()
        later = turns.totals_from(self._tx, row.pk, last + 1) if last < row.last_place else Totals()
        return row.totals.minus(total_of(Totals, (later, *(turn.totals for turn in own))))

    def _settle_findings(
        self, row: SessionRow, results: Sequence[_Diagnosed], known: Sequence[FindingRow]
    ) -> Mapping[int, list[Finding]]:
        """Returns, by the number of its turn, each finding that counters and spans have not been told of.

        A finding that a late fact has only moved to another turn keeps its row, so the rules hear of it once.
        One that was withdrawn and comes back later is not told again either.
        """
        redone = {result.turn.number: result.turn for result in results if result.findings is not None}
        unused = defaultdict(list)
        for old in known:
            if old.turn_number in redone:
                unused[old.finding.identity].append(old)
        wanted = [(result.turn, finding) for result in results for finding in result.findings or ()]
        rows = [_take(unused[finding.identity], turn.number) for turn, finding in wanted]
        fresh = defaultdict(list)
        for (turn, finding), same_turn in zip(wanted, rows, strict=True):
            old_row = same_turn or _take(unused[finding.identity], None)
            spare = [each for each in row.withdrawn or () if not old_row and (*each[:2],) == finding.identity]
            if not (spare or (old_row and _exported(redone[old_row.turn_number or 0]).closed)):
                fresh[turn.number].append(finding)
            is_backfill = turn.history and turn.time <= self._server.first_seen
            is_told = self._now - turn.time >= (IDLE_AFTER if is_backfill else TOO_LATE)
            if spare and row.withdrawn:
                row.withdrawn.remove(spare[0])
                is_told = spare[0][2]
            checked, pk = (old_row.checked, old_row.pk) if old_row else (is_told, 0)
            new = FindingRow(self._server.name, row.pk, turn.number, turn.time, checked, finding, pk)
            if new != old_row:
                self._found.append(new)
                self._count_findings(row, [old_row] if old_row else [], -1)
                self._count_findings(row, [new], 1)
        for old in chain(*unused.values()):
            self._withdrawn.append(old)
            self._count_findings(row, [old], -1)
            if _exported(redone[old.turn_number or 0]).closed:
                row.withdrawn = [*(row.withdrawn or ()), [*old.finding.identity, old.checked]]
        return fresh

    def _count_findings(self, row: SessionRow, found: Iterable[FindingRow], sign: int) -> None:
        for each in found:
            row.count_finding(each.finding.kind, sign)
            self._sums.add_finding(each.finding, each.time, sign)

    def _settle_turn(self, row: SessionRow, result: _Diagnosed, fresh: Sequence[Finding]) -> None:
        turn, old, owner = result.turn, result.turn.breakdown, result.turn.owner
        new = Breakdown(
            session_pk=row.pk,
            agent_id=owner.agent_key,
            release=owner.release,
            customer=owner.customer,
            labels=owner.labels,
            time=turn.time,
            shares=list(result.shares),
            calls=list(result.calls),
            exported=_exported(turn) if turn.facts.unnamed else self._export(row, result, fresh),
        )
        if result.thread != turn.thread:  # The rules have not been able to judge it yet.
            self._activity[row.pk, owner].times.extend([] if turn.history else [turn.time])
        elif new == old:
            return
        for breakdown, sign in ((old, -1), (new, 1)):
            if breakdown:
                self._sums.add_breakdown(breakdown, sign)
        replays = [share for share in new.shares if share.kind is _REPLAY]
        tokens, cost = sum([each.tokens for each in replays]), sum([each.cost or 0 for each in replays])
        turn.totals = turn.totals._replace(replayed_tokens=tokens, replay_cost=cost)
        turn.breakdown, turn.thread = new, result.thread
        self._changed.append((row.pk, turn))

    def _export(self, row: SessionRow, result: _Diagnosed, fresh: Sequence[Finding]) -> Exported:
        """Notes what counters and spans are to be told, and returns what they then know."""
        turn, told, charges = result.turn, _exported(result.turn), result.turn.spent
        charges = by_model(charges) if len(charges) > 1 else charges
        rises = _rises(charges, told.charges) if told.charges else charges
        has_usage = any(any(rise.usage) for rise in rises)
        # A price that comes days later would show as a spike, on a day on which nothing was spent.
        is_timely = has_usage or not told.closed or self._now - turn.time < DAY
        news = TurnNews(session=told.session or row.session.id, turn=turn, spent=rises if is_timely else ())
        news.measured = turn.closed and bool(turn.source and charges) and not told.measured
        if turn.closed and not told.closed:
            news.closing, news.charges, news.calls = True, charges, result.calls
            news.shares, news.findings, news.blame = result.shares, fresh, result.blame
            news.opens_session = turn.number == 1
        elif turn.closed and turn.breakdown:
            news.charges, news.calls = news.spent, _beyond(result.calls, turn.breakdown.calls)
            news.findings = fresh
            if is_timely and list(result.shares) != turn.breakdown.shares:
                news.shares = [*(share.negated() for share in turn.breakdown.shares), *result.shares]
            if news.charges or news.calls or fresh or turn.compacted != told.compacted:
                news.late, news.blame = told.late + 1, result.blame if has_usage else None
        if news.spent or news.closing or news.late or news.shares:
            self._news.append(news)
        return Exported(
            charges=_per_model([*told.charges, *rises]),
            closed=turn.closed,
            measured=told.measured or news.measured,
            compacted=turn.compacted,
            late=news.late or told.late,
            session=told.session,
        )

    def _write(self) -> None:
        tx, server = self._tx, self._server
        turns.save_derived(tx, self._changed, self._renumbered)
        checkpoints.save(tx, self._checkpoints.values())
        findings.remove(tx, self._withdrawn)
        findings.save(tx, self._found)
        self._sums.write(tx)
        servers.add_totals(tx, server.name, server.profile, self._now, self._replays, 0)
        activity.enqueue(tx, self._activity)
        strays = [row.finding for row in self._found if row.session_pk is None]
        tally.count(tx, server.name, self._news, strays, self._settings.label_limit, self._now)
        if self._with_spans:
            spans.enqueue(tx, server, self._news, self._settings.currency, self._now)


def _exported(turn: Turn) -> Exported:
    return turn.breakdown.exported if turn.breakdown else Exported()


def _take(rows: list[FindingRow], turn_number: int | None) -> FindingRow | None:
    """Removes the first row of that turn, or of any."""
    index = next((at for at, row in enumerate(rows) if turn_number in (None, row.turn_number)), None)
    return None if index is None else rows.pop(index)


def _beyond(items: Sequence[_T], known: Sequence[_T]) -> list[_T]:
    """The items that are left when each known one has taken away one like it."""
    if not known:
        return list(items)
    left, fresh = Counter(item.identity for item in known), []
    for item in items:
        left[item.identity] -= 1
        if left[item.identity] < 0:
            fresh.append(item)
    return fresh


def _per_model(charges: Sequence[Charge]) -> list[Charge]:
    """Unlike `by_model`, it has one charge for each model, with the cost of whatever is priced."""
    sums: dict[str, Charge] = {}
    for charge in charges:
        if had := sums.get(charge.model_key):
            cost = had.cost if charge.cost is None else charge.cost + (had.cost or 0)
            charge = replace(charge, usage=had.usage.plus(charge.usage), cost=cost)
        sums[charge.model_key] = charge
    return list(sums.values())


def _rises(charges: Sequence[Charge], told: Sequence[Charge]) -> list[Charge]:
    """What each model's usage and cost are above the most that they have been."""
    if (now := _per_model(charges)) == told:
        return []
    costs, rises = {each.model_key: each.cost for each in _per_model(told)}, []
    for charge, usage in zip(now, usage_beyond(now, told), strict=True):
        cost = None if charge.cost is None else max(charge.cost - (costs.get(charge.model_key) or 0), 0)
        if cost or any(usage):
            rises.append(replace(charge, usage=usage, cost=cost))
    return rises
