"""One turn while a booking works on it: takes in updates, and says what they changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from turnmeter.booking.revisions import by_model, unbooked
from turnmeter.config.limits import Thresholds
from turnmeter.diagnosis.calls import bare_name, read_calls
from turnmeter.diagnosis.growth import main_prompt
from turnmeter.ledger.rows import TurnRow
from turnmeter.model.findings import Finding
from turnmeter.model.tools import Outcome, Replay, ToolCall
from turnmeter.model.turns import PUSH_SERVER, Prompt, Receipt, Session, TurnChange, TurnUpdate, UsageSource
from turnmeter.model.usage import Charge, Origin, Reading, Totals
from turnmeter.pricing.pricer import Pricer

_T = TypeVar("_T")
_WRITTEN_ONCE = (UsageSource.RECORD, UsageSource.PUSH)


def replay_sums(replays: Iterable[Replay]) -> tuple[int, int]:
    tokens = cost = 0
    for replay in replays:
        tokens += replay.tokens
        cost += replay.cost or 0
    return tokens, cost


def turn_totals(turn: TurnRow, charges: Sequence[Charge], *, closed: bool, unmetered_requests: int) -> Totals:
    requests = inputs = reads = writes = outputs = cost = reported = estimated = priced = unpriced = 0
    for charge in charges:
        usage = charge.usage
        requests += usage.requests
        inputs += usage.input_tokens
        reads += usage.cache_read_tokens
        writes += usage.cache_write_tokens
        outputs += usage.output_tokens
        if charge.cost is None:
            unpriced += usage.tokens
            continue
        cost += charge.cost
        priced += 1
        if charge.estimated:
            estimated += charge.cost
        elif charge.origin is Origin.REPORTED:
            reported += charge.cost
    return Totals(
        *(int(closed), requests, inputs, reads, writes, outputs),
        *(cost, reported, estimated, cost if turn.lower_bound else 0, priced, unpriced),
        *(int(closed and turn.source is None), unmetered_requests, int(closed and turn.lower_bound)),
        *(replay_sums(turn.tools.replays) if turn.tools.replays else (0, 0)),
    )


class TurnDraft:
    def __init__(self, turn: TurnRow, charges: list[Charge], *, new: bool) -> None:
        self.turn = turn
        self.new = new
        self.before = turn.totals
        self.touched = False
        self._booked = charges
        self._added: list[Charge] = []
        self._unmetered_requests = turn.totals.unmetered_requests
        self._closing = False
        self._heard_of_tools = False
        self._prompt: Prompt | None = None

    def take(self, update: TurnUpdate, pricer: Pricer, now: float) -> Receipt:
        turn = self.turn
        if update.source is UsageSource.PUSH and (self.touched or not self.new):
            had = [charge[:3] for charge in (*self._booked, *self._added)]
            return Receipt.DUPLICATE if had == [r[:3] for r in update.readings] else Receipt.CONFLICT
        was = None if self.new else self._state()
        if self.before.turns == 0:  # A closed turn's span may have been sent, so its times stand.
            turn.start = min(turn.start, update.start or turn.start)
            turn.time = min(max(turn.time, update.end or turn.time), now)
        if update.source is not None:
            self._take_usage(update, update.source, pricer)
        turn.warmup &= not update.conversational
        turn.ended |= update.ended
        turn.cancelled |= update.cancelled
        turn.lower_bound |= turn.cancelled
        turn.failed |= update.failed
        turn.compacted |= update.compacted
        turn.message_tokens += update.message_tokens
        if update.sightings or update.findings:
            turn.tools.sightings += update.sightings
            turn.tools.warnings += update.findings
            turn.tools.found += [(finding.kind, finding.tool) for finding in update.counted]
            self._heard_of_tools = True
        self._prompt = update.prompt or self._prompt
        self._closing |= update.close and self.before.turns == 0
        self.touched |= self.new or self._heard_of_tools or self._state() != was
        return Receipt.BOOKED

    def _state(self) -> tuple[object, ...]:
        turn = self.turn
        flags = turn.warmup, turn.ended, turn.lower_bound, turn.failed, turn.compacted, turn.source
        return (
            turn.time,
            turn.message_tokens,
            len(self._added),
            self._unmetered_requests,
            self._closing,
            flags,
        )

    def _take_usage(self, update: TurnUpdate, source: UsageSource, pricer: Pricer) -> None:
        """A turn has one source of usage. A record outranks log frames, and adds only what they missed."""
        turn, booked = self.turn, [*self._booked, *self._added]
        if turn.source in _WRITTEN_ONCE or (
            source is UsageSource.LOGS and turn.source is UsageSource.METADATA
        ):
            return
        if source is UsageSource.LOGS or not booked:
            self._added += [pricer.charge(reading, turn.time) for reading in update.readings]
        else:
            self._added += _top_up(update.readings, booked, pricer, turn.time)
        if source is UsageSource.LOGS:
            turn.lower_bound |= update.lower_bound and bool(booked or self._added)
        elif update.readings or not booked:
            same_source = turn.source in (source, None)
            self._unmetered_requests = max(update.unmetered_requests, self._unmetered_requests * same_source)
            turn.lower_bound = bool(update.readings) and (update.lower_bound or self._unmetered_requests > 0)
        if update.readings or source is UsageSource.RECORD:
            turn.source = source

    def finish(self, session: Session, thresholds: Thresholds, now: float) -> TurnChange:
        """Tool calls and findings wait for the turn to close, when every channel has had its say."""
        turn, charges = self.turn, [*self._booked, *self._added]
        was_closed = self.before.turns > 0
        closed = was_closed or self._closing
        turn.start = min(turn.start, turn.time)
        turn.open_since = None if closed else now
        merged = by_model(charges) if self._booked or turn.source is UsageSource.LOGS else charges
        turn.main_model, turn.prompt_tokens = main_prompt(merged) or (None, None)
        turn.totals = turn_totals(turn, charges, closed=closed, unmetered_requests=self._unmetered_requests)
        change = TurnChange(
            *(session, turn.id, turn.number, turn.start, turn.time, turn.totals),
            *(turn.history, turn.warmup, turn.failed, turn.compacted, self._closing),
            measured=closed and bool(charges) and (self._closing or not self._booked),
            new_charges=self._added,
            prompt=self._prompt,
        )
        news_of_tools = self._closing or (was_closed and self._heard_of_tools)
        if news_of_tools and (turn.tools.sightings or turn.tools.warnings):
            change.calls, change.findings = self._new_calls(thresholds, session.server == PUSH_SERVER)
        if self._closing:
            change.charges, change.message_tokens = merged, turn.message_tokens
        elif was_closed and (self._added or change.calls or change.findings or turn.compacted):
            turn.late += 1
            change.late, change.charges = turn.late, by_model(self._added)
        return change

    def _new_calls(self, thresholds: Thresholds, loop: bool) -> tuple[list[ToolCall], list[Finding]]:
        tools = self.turn.tools
        calls, findings = read_calls(tools.sightings, thresholds, loop=loop)
        calls = _beyond(calls, map(_call_key, tools.calls), _call_key)
        found = [_finding_key(*entry) for entry in tools.found]
        findings = _beyond([*findings, *tools.warnings], found, lambda f: _finding_key(f.kind, f.tool))
        tools.calls += calls
        tools.found += [(finding.kind, finding.tool) for finding in findings]
        if loop:
            tools.sightings = []  # A pushed turn is written once, so nothing will come to pair with them.
        return calls, findings


def _top_up(
    readings: Sequence[Reading], booked: Sequence[Charge], pricer: Pricer, time: float
) -> list[Charge]:
    added = []
    for reading, usage in unbooked(readings, booked):
        whole = pricer.charge(reading, time)
        paid = [charge for charge in booked if charge[:2] == whole[:2]]
        all_here = sum(charge.usage.tokens for charge in paid) + usage.tokens == reading.usage.tokens
        if whole.origin is Origin.REPORTED and all_here and all(charge.cost is not None for charge in paid):
            rest = max((whole.cost or 0) - sum(charge.cost or 0 for charge in paid), 0)
            if rest or any(usage):
                added.append(whole._replace(usage=usage, cost=rest))
        elif any(usage):
            added.append(pricer.charge(Reading(reading.provider, reading.model, usage), time))
    return added


def _call_key(call: ToolCall) -> tuple[str, object]:
    return bare_name(call.tool), call.outcome is Outcome.OK


def _finding_key(kind: str, tool: str) -> tuple[str, object]:
    # A later sighting may name the reason of a failure that was booked without one.
    return bare_name(tool), "failure" if kind in Outcome.__members__.values() else str(kind)


def _beyond(
    items: Sequence[_T], booked: Iterable[tuple[str, object]], key: Callable[[_T], tuple[str, object]]
) -> list[_T]:
    """The items for which nothing with the same key has been booked."""
    left = Counter(booked)
    fresh = []
    for item in items:
        left[key(item)] -= 1
        if left[key(item)] < 0:
            fresh.append(item)
    return fresh
