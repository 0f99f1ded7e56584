"""Takes a session's turns in order, and says where their tokens went and what is wrong.

It reads no ledger and no clock, so the same facts always give the same answers.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from turnmeter.config.settings import ContextLimit, CoreSettings
from turnmeter.diagnosis import breakdown
from turnmeter.diagnosis.findings.base import TurnContext
from turnmeter.diagnosis.findings.kinds import CALL_CHECKS, TURN_CHECKS
from turnmeter.diagnosis.state import (
    Breaks,
    KeptResults,
    PromptSample,
    SessionState,
    Step,
    allowance,
    start_baseline,
)
from turnmeter.diagnosis.threads import Miss, new_results
from turnmeter.model.turns import BILL_KINDS, Finding, Kind, Share, ToolCall, Turn
from turnmeter.model.usage import Spend, by_model, main_charge
from turnmeter.pricing.pricer import Pricer


class Diagnosis(Struct, frozen=True):
    position: int
    shares: Sequence[Share] = ()
    calls: Sequence[ToolCall] = ()
    findings: Sequence[Finding] = ()
    thread: int = 0


class Analyst:
    def __init__(self, settings: CoreSettings) -> None:
        self.pricer, self.thresholds = Pricer(settings), settings.thresholds
        self._limits = {key.lower(): limit for key, limit in settings.context_limits.items()}
        self._limit_of = lru_cache(1024)(self._find_limit)

    def diagnose(self, state: SessionState, turn: Turn) -> Diagnosis:
        """Moves `state` on by one turn. An open turn is taken as it stands."""
        state.turns += 1
        step, facts = self._step(state, turn), turn.facts
        explain = breakdown.explain_request if state.turn_is_request else breakdown.explain_turn
        told = explain(state, step, self.thresholds)
        context = breakdown.context_shares(state, step) if facts.context or facts.warnings else ()
        shares = [*told.shares, *context]
        if miss := told.miss:
            breaks = state.breaks.setdefault(miss.share.name, Breaks())
            breaks.turn = step.position if miss.share.tokens > 2 * breaks.tokens else breaks.turn
            breaks.count, breaks.message = breaks.count + 1, miss.message
            shares.append(miss.share)
        shares = breakdown.priced(shares, step.charges, self.pricer, turn.time)
        state.add(shares)
        state.add_charges(step.position, step.charges)
        state.part(Kind.MESSAGES).note(step.position, told.said)
        state.part(Kind.OUTPUT).note(step.position, turn.totals.output_tokens)
        state.drop_least()
        breakdown.follow_results(state, step.position, told.thread, told.new_results, shares, told.held)
        for baseline in state.baselines.values():
            baseline.expected += allowance(turn.message_tokens)
        findings = [*self.check_calls(step.calls), *facts.warnings]
        if turn.compacted:
            state.compact()
        elif step.sample:
            findings += self._check_turn(state, step.sample, turn, told.miss)
        return Diagnosis(step.position, shares, step.calls, findings, told.thread if state.is_traced else 0)

    def check_calls(self, calls: Sequence[ToolCall]) -> list[Finding]:
        return [found for call in calls for check in CALL_CHECKS if (found := check(call, self.thresholds))]

    def reprice(self, state: SessionState, turn: Turn) -> Sequence[Share]:
        """For a turn that `state` has seen, and whose earlier turns are gone. Only its costs can follow."""
        before = turn.breakdown.shares if turn.breakdown else ()
        after = breakdown.priced(before, turn.spent, self.pricer, turn.time)
        differences = [*(share.negated() for share in before), *after]
        state.add(differences)
        for share in (share for share in differences if share.cost and share.kind in BILL_KINDS):
            if use := state.models.get(share.model):
                use.spend = use.spend.plus(Spend(cost=share.cost or 0))
        breakdown.follow_prices(state, differences)
        return after

    def _step(self, state: SessionState, turn: Turn) -> Step:
        position = state.turns if state.turn_is_request else turn.number
        spent, prompt, calls = turn.spent, turn.facts.prompt, turn.facts.calls
        charges = by_model(spent) if len(spent) > 1 else spent
        main = main_charge(spent[:1] if state.turn_is_request else charges)
        if state.is_traced and prompt and spent:
            found = new_results(state, turn.owner.agent_key, turn.start, spent[0], prompt)
            calls = tuple(
                ToolCall.in_history(tool, turn.time, size, estimated=not prompt.has_sizes)
                for tool, size in found
            )
        listed = prompt.held if prompt and prompt.lists_results else None
        held, sample = self._follow_history(state, position, calls, listed), None
        size = main.usage.input_tokens // main.usage.requests if main else 0
        if main and size and not (turn.warmup or turn.lower_bound):
            # A sender's estimates may come to more than its request, since it does not tell of every trim.
            most = max(sum(held.values()), size)
            sample = PromptSample(
                charge=main,
                prompt_tokens=size,
                held=held if most == size else {tool: tokens * size // most for tool, tokens in held.items()},
                new_tokens=breakdown.new_result_tokens(calls),
                message_tokens=turn.message_tokens,
            )
        return Step(turn, position, charges, main, calls, held, sample)

    def _follow_history(
        self, state: SessionState, position: int, calls: Sequence[ToolCall], listed: Mapping[str, int] | None
    ) -> dict[str, int]:
        """Notes the turn's results, and returns what it found of earlier ones. A request may list them."""
        held = (
            {tool: kept.held for tool, kept in state.kept_results.items()} if listed is None else dict(listed)
        )
        for call in calls:
            if call.kept and call.tokens:
                state.keep(position, call.tool, call.tokens, self.thresholds.session_result_tokens)
            elif call.tokens:
                state.kept_results.setdefault(call.tool, KeptResults(position))
            if listed is not None:
                held[call.tool] = held.get(call.tool, 0) - (call.tokens or 0)
        if listed is not None:
            state.hold_only(position, listed)
        return {tool: tokens for tool, tokens in held.items() if tokens > 0}

    def _check_turn(
        self, state: SessionState, sample: PromptSample, turn: Turn, miss: Miss | None
    ) -> list[Finding]:
        charge = sample.charge
        known = state.baselines.get(charge.model_key)
        baseline = known or start_baseline(sample, turn_is_request=state.turn_is_request)
        context = TurnContext(
            turn=turn,
            sample=sample,
            state=state,
            baseline=baseline,
            first=known is None,
            thresholds=self.thresholds,
            limits=self._limit_of(charge.provider, charge.model),
            miss=miss,
        )
        findings = [finding for check in TURN_CHECKS if (finding := check(context))]
        if not state.turn_is_request:
            breakdown.learn_shape(baseline, sample, state.message_tokens)
        state.follow(charge.model_key, baseline)
        return findings

    def _find_limit(self, provider: str, model: str) -> ContextLimit:
        keys = [*self.pricer.setting_keys(provider, model), "default"] if self._limits else []
        return next((self._limits[key] for key in keys if key in self._limits), ContextLimit())
