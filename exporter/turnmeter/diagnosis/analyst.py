"""Takes a session's turns one by one, and says where their tokens went and what is wrong."""

from collections.abc import Sequence
from functools import lru_cache

from turnmeter.config.limits import ContextLimit
from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.attribution import learn_shape, new_result_tokens
from turnmeter.diagnosis.cache import Miss
from turnmeter.diagnosis.context import context_shares
from turnmeter.diagnosis.explaining import explain_request, explain_turn
from turnmeter.diagnosis.findings.base import TurnContext
from turnmeter.diagnosis.findings.kinds import TURN_CHECKS
from turnmeter.diagnosis.prompts import PromptSample, allowance, main_charge, start_baseline
from turnmeter.diagnosis.share_prices import priced
from turnmeter.diagnosis.state import Breaks, KeptResults, SessionState
from turnmeter.diagnosis.top_results import follow_prices, follow_results
from turnmeter.model.findings import Finding
from turnmeter.model.shares import Kind, Parts, Share
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import Charge
from turnmeter.pricing.pricer import Pricer


class Analyst:
    def __init__(self, settings: CoreSettings) -> None:
        self.pricer, self.thresholds = Pricer(settings), settings.thresholds
        self._limits = {key.lower(): limit for key, limit in settings.context_limits.items()}
        self._limit_of = lru_cache(1024)(self._find_limit)

    def observe(self, state: SessionState, change: TurnChange) -> tuple[list[Share], list[Finding]]:
        """Moves `state` on by a turn that is closing or late. Returns its shares and its findings."""
        position = change.start if state.turn_is_request else change.number
        in_order = position >= state.latest
        state.latest = max(position, state.latest)
        held = self._follow_history(state, change, position, in_order)
        sample = _sample(change, held)
        is_next = in_order and sample is not None
        explain = explain_request if state.turn_is_request else explain_turn
        told = explain(state, change, sample, held, is_next, self.thresholds)
        change.thread = told.thread if state.is_traced else 0
        shares = [*told.shares, *(context_shares(state, change) if change.context or change.findings else ())]
        if miss := told.miss:
            breaks = state.breaks.setdefault(miss.share.name, Breaks(first_turn=change.number))
            breaks.count, breaks.message = breaks.count + 1, miss.message
            shares.append(miss.share)
        shares = priced(shares, change.charges, self.pricer, change.end)
        change.parts = Parts.of(shares)
        state.add(shares, change.parts)
        state.drop_least()
        follow_results(state, change.number, told.thread, told.new_results, shares, told.held)
        if state.parts.model_change_cost and not state.model_change:
            for dearer in [share for share in shares if share.kind is Kind.MODEL and share.cost][:1]:
                state.model_change = [change.number, dearer.name.removeprefix(":"), dearer.model]
        if change.message_tokens or not change.late:
            for baseline in state.baselines.values():
                baseline.expected += allowance(change.message_tokens)
        if change.compacted and position > state.compacted:
            state.compact(position)
        if sample and in_order and not change.compacted:
            return shares, self._diagnose(state, sample, change, told.miss)
        return shares, []

    def reprice(
        self, state: SessionState, shares: Sequence[Share], charges: Sequence[Charge], time: float
    ) -> list[Share]:
        """A turn's shares once its charges have changed. `state` follows."""
        after = priced(shares, charges, self.pricer, time)
        differences = [*(share.taken_back() for share in shares), *after]
        state.add(differences, Parts.of(differences))
        follow_prices(state, differences)
        return after

    def _follow_history(
        self, state: SessionState, change: TurnChange, position: float, in_order: bool
    ) -> dict[str, int]:
        """Notes the turn's results. Returns what it found of earlier ones, by the sender's estimates."""
        listed = _listed_results(change)
        if listed is None:
            held = state.held_before(position, late=bool(change.late))
        else:
            held = _without_new(listed, change)
        for call in change.calls:
            if call.kept and call.tokens:
                state.keep(
                    position, change.number, call.tool, call.tokens, self.thresholds.session_result_tokens
                )
            elif call.tokens:
                state.kept_results.setdefault(call.tool, KeptResults(change.number))
        if listed is not None and in_order:
            state.hold_only(change.number, listed)
        return held

    def _diagnose(
        self, state: SessionState, sample: PromptSample, change: TurnChange, miss: Miss | None
    ) -> list[Finding]:
        charge = sample.charge
        known = state.baselines.get(charge.model_key)
        baseline = known or start_baseline(sample, turn_is_request=state.turn_is_request)
        context = TurnContext(
            change=change,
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
            learn_shape(baseline, sample, state.message_tokens)
        state.follow(charge.model_key, baseline)
        return findings

    def _find_limit(self, provider: str, model: str) -> ContextLimit:
        keys = [*self.pricer.setting_keys(provider, model), "default"] if self._limits else []
        return next((self._limits[key] for key in keys if key in self._limits), ContextLimit())


def _listed_results(change: TurnChange) -> dict[str, int] | None:
    """Tokens by tool of all the results in a tool loop's request, if it says."""
    if change.prompt is None or not (change.prompt.results or change.prompt.messages):
        return None
    listed: dict[str, int] = {}
    for tool, tokens, _ in change.prompt.results:
        listed[tool] = listed.get(tool, 0) + tokens
    return listed


def _without_new(listed: dict[str, int], change: TurnChange) -> dict[str, int]:
    old = dict(listed)
    for call in change.calls:
        old[call.tool] = old.get(call.tool, 0) - (call.tokens or 0)
    return {tool: tokens for tool, tokens in old.items() if tokens > 0}


def _sample(change: TurnChange, held: dict[str, int]) -> PromptSample | None:
    """None unless the charges are those of a whole turn of the conversation."""
    if change.warmup or change.totals.lower_bound_turns or (change.late and not change.measured):
        return None
    charge = main_charge([change.answer] if change.answer else change.charges)
    if charge is None or not (prompt_tokens := charge.usage.input_tokens // charge.usage.requests):
        return None
    return PromptSample(
        charge=charge,
        prompt_tokens=prompt_tokens,
        held=held,
        new_tokens=new_result_tokens(change.calls),
        message_tokens=change.message_tokens,
    )
