"""One turn while a booking works on it: takes in updates, and says what they changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from turnmeter.booking.revisions import beyond_booked, compare, rise
from turnmeter.booking.tool_charges import is_tool_charge, still_owed
from turnmeter.config.limits import Thresholds
from turnmeter.diagnosis.calls import bare_name, read_calls
from turnmeter.diagnosis.new_results import new_results
from turnmeter.diagnosis.prompts import main_prompt
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger.charges import StoredCharge
from turnmeter.ledger.turns import TurnRow
from turnmeter.model.findings import Finding
from turnmeter.model.sessions import Session
from turnmeter.model.shares import Kind, Share
from turnmeter.model.sources import Merge, SourceProfile
from turnmeter.model.tools import Channel, DeclaredCharge, Lifespan, Outcome, Sighting, ToolCall
from turnmeter.model.turns import BookedCharge, Prompt, Receipt, TurnChange, TurnUpdate
from turnmeter.model.usage import Charge, Origin, Reading, Totals, by_model, model_key
from turnmeter.pricing.pricer import Pricer

_T = TypeVar("_T")


def turn_totals(turn: TurnRow, charges: Iterable[Charge], *, closed: bool, unmetered_requests: int) -> Totals:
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
    replayed_tokens, replay_cost = _replay_sums(turn.tools.shares)
    return Totals(
        turns=int(closed),
        requests=requests,
        input_tokens=inputs,
        cache_read_tokens=reads,
        cache_write_tokens=writes,
        output_tokens=outputs,
        cost=cost,
        reported_cost=reported,
        estimated_cost=estimated,
        lower_bound_cost=cost if turn.lower_bound else 0,
        priced_charges=priced,
        unpriced_tokens=unpriced,
        unmetered_turns=int(closed and turn.unmetered),
        unmetered_requests=unmetered_requests,
        lower_bound_turns=int(closed and turn.lower_bound),
        replayed_tokens=replayed_tokens,
        replay_cost=replay_cost,
    )


def _replay_sums(shares: Iterable[Share]) -> tuple[int, int]:
    tokens = cost = 0
    for share in shares:
        if share.kind is Kind.REPLAY:
            tokens += share.tokens
            cost += share.cost or 0
    return tokens, cost


class TurnDraft:
    def __init__(self, turn: TurnRow, booked: list[StoredCharge] | None, profile: SourceProfile) -> None:
        """`turn` becomes the draft's own. `booked` is its charges in the ledger, and None if it is new."""
        self.turn = turn
        self.before = None if booked is None else turn.totals
        self.touched = False
        self._merges = profile.merges
        self._stored = booked or []
        self._booked = [each.charge for each in self._stored]  # As they stand after corrections.
        self._added: list[BookedCharge] = []
        self._was_closed, self._was_metered = turn.closed, bool(turn.source and booked)
        self._unmetered_requests = turn.totals.unmetered_requests
        self._closing = self._heard_of_tools = self._declared = self._unique = False
        self._prompt: Prompt | None = None

    def take(self, update: TurnUpdate, session: Session, pricer: Pricer, now: float) -> Receipt:
        """What the update adds is stamped with `session`."""
        turn, is_new = self.turn, self.before is None
        merge = self._merges[update.source] if update.source else None
        if merge is Merge.UNIQUE and (self.touched or not is_new):
            return self._take_again(update, session, pricer)
        was = None if is_new else self._outline()
        self._session, self._unique = session, merge is Merge.UNIQUE
        if not self._was_closed:  # A closed turn's span may have been sent, so its times stand.
            turn.start = min(turn.start, update.start or turn.start)
            turn.time = min(max(turn.time, update.end or turn.time), now)
        if merge is Merge.EXTRA:
            self._take_extra(update, pricer)
        elif merge is not None:
            self._take_usage(update, merge, pricer)
        turn.warmup &= not update.conversational
        turn.ended |= update.ended
        turn.cancelled |= update.cancelled
        turn.lower_bound |= turn.cancelled
        turn.failed |= update.failed
        turn.compacted |= update.compacted
        turn.stop_reason = update.stop_reason or turn.stop_reason
        turn.message_tokens += update.message_tokens
        if update.sightings or update.findings:
            turn.tools = turn.tools._replace(
                sightings=turn.tools.sightings + update.sightings,
                warnings=turn.tools.warnings + update.findings,
                found=turn.tools.found + _kinds_and_tools(update.counted),
            )
            self._heard_of_tools = True
        if update.context and not self._was_closed:
            turn.tools = turn.tools._replace(context=update.context)
        self._prompt = update.prompt or self._prompt
        self._closing |= update.close and not self._was_closed
        self.touched |= is_new or self._heard_of_tools or self._declared or self._outline() != was
        return Receipt.BOOKED

    def _take_again(self, update: TurnUpdate, session: Session, pricer: Pricer) -> Receipt:
        """A correction keeps the time and the stamp of the first record."""
        turn, charges = self.turn, self.charges()
        receipt, corrections = compare(
            update.readings, charges, may_be_earlier=update.lower_bound or turn.corrected
        )
        priced = [(place, pricer.charge(reading, turn.time)) for place, reading in corrections]
        if all(place is not None and charge == charges[place] for place, charge in priced):
            return Receipt.DUPLICATE if priced else receipt
        if not self.touched:
            stamp = self._stored[0].owner if self._stored else session.owner
            self._session, self._unique = session._replace(owner=stamp), True
        for place, charge in priced:
            self._put(place, charge)
        self._unmetered_requests, turn.source = 0, update.source
        turn.lower_bound, turn.failed = update.lower_bound, update.failed
        if update.sightings and not (turn.tools.calls or turn.tools.sightings):
            turn.tools, self._heard_of_tools = turn.tools._replace(sightings=update.sightings), True
        self._prompt = self._prompt or update.prompt
        turn.corrected = self.touched = True
        return receipt

    def _put(self, place: int | None, charge: Charge) -> None:
        """Replaces one of `charges`, or with no place adds one."""
        if place is None:
            self._add([charge])
        elif place < len(self._booked):
            self._booked[place] = charge
        else:
            place -= len(self._booked)
            self._added[place] = self._added[place]._replace(charge=charge)
        self.touched = True

    def _take_replies(self, readings: Sequence[Reading], pricer: Pricer) -> list[Reading]:
        """Books the single requests that come with a running total. Returns the readings that are sums."""
        known = {charge.request_id for charge in self.charges()} | {""}
        for reading in (each for each in readings if each.request_id not in known):
            # A log frame may have told of the same request, though not of its terms.
            same = (
                place
                for place, charge in enumerate(self.charges())
                if not charge.request_id
                and charge.usage == reading.usage
                and charge.model_key == model_key(reading.provider, reading.model)
            )
            self._put(next(same, None), pricer.charge(reading, self.turn.time))
        return [reading for reading in readings if not reading.request_id]

    def charges(self) -> list[Charge]:
        return [*self._booked, *(added.charge for added in self._added)]

    def _outline(self) -> tuple[object, ...]:
        """It differs if the turn has to be written again."""
        turn = self.turn
        flags = turn.warmup, turn.ended, turn.lower_bound, turn.failed, turn.compacted, self._closing
        counts = turn.message_tokens, len(self._added), self._unmetered_requests
        return turn.time, turn.source, turn.stop_reason, turn.tools.context, counts, flags

    def _add(self, charges: Iterable[Charge]) -> None:
        self._added += [
            BookedCharge(self._session, self.turn.number, self.turn.time, each) for each in charges
        ]

    def _declare(self, readings: Sequence[Reading], pricer: Pricer) -> list[Reading]:
        """Keeps what tools declared for `finish`, which sets it against their results. Returns the rest."""
        turn, rest = self.turn, []
        for reading in readings:
            if not is_tool_charge(reading):
                rest.append(reading)
            elif all(each[:2] != (reading.request_id, reading.model) for each in turn.tools.declared):
                new = DeclaredCharge(
                    reading.request_id, reading.model, pricer.charge(reading, turn.time).cost
                )
                turn.tools, self._declared = turn.tools._replace(declared=(*turn.tools.declared, new)), True
        return rest

    def _take_extra(self, update: TurnUpdate, pricer: Pricer) -> None:
        known = {charge.request_id for charge in self.charges()}
        readings = self._declare(update.readings, pricer)
        self._add(pricer.charge(each, self.turn.time) for each in readings if each.request_id not in known)

    def _take_usage(self, update: TurnUpdate, merge: Merge, pricer: Pricer) -> None:
        """A turn has one source of usage. A total outranks single requests, and adds what they missed."""
        turn, earlier = self.turn, self._merges.get(self.turn.source or "")
        outranked = merge is Merge.ADDITIVE and earlier is Merge.RUNNING_TOTAL
        if outranked or earlier in (Merge.FINAL, Merge.UNIQUE):
            return
        # Until the turn has usage of its own, its charges are those of tools and of extra work.
        had = self.charges() if earlier else []
        if merge is Merge.ADDITIVE:
            known = {charge.request_id for charge in had} - {""}
            new = [pricer.charge(each, turn.time) for each in update.readings if each.request_id not in known]
            turn.lower_bound |= update.lower_bound and bool(had or new)
        else:
            readings = self._declare(update.readings, pricer) if merge is Merge.FINAL else update.readings
            if merge is Merge.RUNNING_TOTAL and any(reading.request_id for reading in readings):
                readings = self._take_replies(readings, pricer)
                had = [charge for charge in self.charges() if not charge.request_id] if had else []
            if had:
                new = _top_up(readings, had, pricer, turn.time)
            else:
                new = [pricer.charge(reading, turn.time) for reading in readings]
            if update.readings or not had:
                carried = self._unmetered_requests if turn.source in (update.source, None) else 0
                self._unmetered_requests = max(update.unmetered_requests, carried)
                turn.lower_bound = bool(update.readings) and (
                    update.lower_bound or self._unmetered_requests > 0
                )
        self._add(new)
        if update.readings or merge is Merge.FINAL:
            turn.source = str(update.source)

    def find_results(self, state: SessionState) -> None:
        """For a source that cannot say which results are new."""
        turn, charges = self.turn, self.charges()
        if self._closing and self._prompt and charges:
            found = new_results(state, self._session.owner.agent_key, turn.start, charges[0], self._prompt)
            sightings = (
                Sighting(Channel.EVENT, tool, turn.time, lifespan=Lifespan.SESSION, tokens=size or None)
                for tool, size in found
            )
            turn.tools = turn.tools._replace(sightings=tuple(sightings))

    def finish(self, thresholds: Thresholds, pricer: Pricer, now: float) -> TurnChange:
        """Tool calls and findings wait for the turn to close, when every channel has had its say."""
        turn, closed = self.turn, self._was_closed or self._closing
        calls: list[ToolCall] = []
        findings: list[Finding] = []
        if self._closing and turn.tools.context:
            turn.tools = turn.tools._replace(sightings=(*turn.tools.sightings, *_retrievals(turn)))
        news_of_tools = self._closing or (self._was_closed and self._heard_of_tools)
        if news_of_tools and (turn.tools.sightings or turn.tools.warnings):
            calls, findings = self._new_calls(thresholds)
        if self._declared or any(call.charges for call in calls):
            self._add(still_owed(turn.tools, self.charges(), pricer, turn.time))
        charges = self.charges()
        turn.start = min(turn.start, turn.time)
        turn.open_since = None if closed else now
        merged = by_model(charges) if len(charges) > 1 else charges
        turn.main_model, turn.prompt_tokens = main_prompt(merged) or (None, None)
        turn.totals = turn_totals(turn, charges, closed=closed, unmetered_requests=self._unmetered_requests)
        change = TurnChange(
            session=self._session,
            id=turn.id,
            number=turn.number,
            start=turn.start,
            end=turn.time,
            totals=turn.totals,
            history=turn.history,
            warmup=turn.warmup,
            failed=turn.failed,
            compacted=turn.compacted,
            stop_reason=turn.stop_reason,
            closing=self._closing,
            measured=closed and bool(turn.source and charges) and (self._closing or not self._was_metered),
            new_charges=self._added,
            answer=charges[0] if self._unique and charges else None,
            prompt=self._prompt,
            calls=calls,
            findings=findings,
        )
        change.rises = [
            BookedCharge(
                self._session._replace(owner=stored.owner),
                turn.number,
                turn.time,
                rise(stored.charge, new),
            )
            for stored, new in self.corrections()
        ]
        if self._closing:
            change.charges, change.message_tokens = merged, turn.message_tokens
            change.context = turn.tools.context
        elif self._was_closed and (
            self._added or change.rises or change.calls or change.findings or turn.compacted
        ):
            turn.late += 1
            change.late, change.charges = (
                turn.late,
                by_model(each.charge for each in (*self._added, *change.rises)),
            )
        return change

    def stamp(self) -> Session:
        """Who the turn's shares belong to: whoever is stamped on its first charge."""
        if self._stored:
            return self._session._replace(owner=self._stored[0].owner)
        return self._added[0].session if self._added else self._session

    def corrections(self) -> list[tuple[StoredCharge, Charge]]:
        return [(old, new) for old, new in zip(self._stored, self._booked, strict=True) if old.charge != new]

    def set_shares(self, shares: Sequence[Share]) -> None:
        turn = self.turn
        turn.tools = turn.tools._replace(shares=tuple(shares))
        tokens, cost = _replay_sums(shares)
        if (tokens, cost) != (turn.totals.replayed_tokens, turn.totals.replay_cost):
            turn.totals = turn.totals._replace(replayed_tokens=tokens, replay_cost=cost)

    def _new_calls(self, thresholds: Thresholds) -> tuple[list[ToolCall], list[Finding]]:
        tools = self.turn.tools
        calls, findings = read_calls(tools.sightings, thresholds)
        findings += tools.warnings
        if tools.calls or tools.found:
            calls = _beyond(calls, map(_call_key, tools.calls), _call_key)
            found = [_finding_key(*entry) for entry in tools.found]
            findings = _beyond(findings, found, lambda finding: _finding_key(finding.kind, finding.tool))
        self.turn.tools = tools._replace(
            calls=(*tools.calls, *calls),
            found=tools.found + _kinds_and_tools(findings),
            # Nothing can come later to pair with the sightings of a turn that is written only once.
            sightings=() if self._unique else tools.sightings,
        )
        return calls, findings


def _retrievals(turn: TurnRow) -> Iterable[Sighting]:
    """A retriever is a tool that is called without asking the model, and whose result lasts one response."""
    return (
        Sighting(Channel.RESULT, part.name, turn.time, lifespan=Lifespan.RESPONSE, tokens=part.tokens)
        for part in turn.tools.context
        if part.kind == "retriever"
    )


def _kinds_and_tools(findings: Iterable[Finding]) -> tuple[tuple[str, str], ...]:
    return tuple((finding.kind, finding.tool) for finding in findings)


def _top_up(
    readings: Sequence[Reading], booked: Sequence[Charge], pricer: Pricer, time: float
) -> list[Charge]:
    added = []
    for reading, usage in beyond_booked(readings, booked):
        whole = pricer.charge(reading, time)
        paid = [charge for charge in booked if charge.model_key == whole.model_key]
        all_here = sum(charge.usage.tokens for charge in paid) + usage.tokens == reading.usage.tokens
        if whole.origin is Origin.REPORTED and all_here and all(charge.cost is not None for charge in paid):
            rest = max((whole.cost or 0) - sum(charge.cost or 0 for charge in paid), 0)
            if rest or any(usage):
                added.append(whole._replace(usage=usage, cost=rest))
        elif any(usage):
            added.append(pricer.charge(reading._replace(usage=usage, reported=None), time))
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
