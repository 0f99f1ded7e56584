"""Takes a session's turns one by one, and says what they replayed and what is wrong with them."""

from collections import Counter
from functools import lru_cache

from turnmeter.config.limits import ContextLimit
from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.attribution import attribute, new_result_tokens
from turnmeter.diagnosis.context import context_of, count_context
from turnmeter.diagnosis.findings.base import TurnContext
from turnmeter.diagnosis.findings.kinds import FINDING_KINDS
from turnmeter.diagnosis.prompts import PromptSample, allowance, main_charge, room_for_results, start_baseline
from turnmeter.diagnosis.state import SessionState
from turnmeter.model.findings import Finding
from turnmeter.model.tools import Replay
from turnmeter.model.turns import TurnChange
from turnmeter.pricing.pricer import Pricer


class Analyst:
    def __init__(self, settings: CoreSettings) -> None:
        self.pricer, self.thresholds = Pricer(settings), settings.thresholds
        self._limits = {key.lower(): limit for key, limit in settings.context_limits.items()}
        self._limit_of = lru_cache(1024)(self._find_limit)

    def observe(self, state: SessionState, change: TurnChange) -> tuple[list[Replay], list[Finding]]:
        """Moves `state` on by a turn that is closing or late. Returns what it replayed, and its findings."""
        position = change.start if state.turn_is_request else change.number
        in_order = position >= state.latest
        state.latest = max(position, state.latest)

        listed = _listed_results(change)
        if listed is None:
            held = state.held_before(position, late=bool(change.late))
        else:
            held = _without_new(listed, change)
        for call in change.calls:
            if call.kept and call.tokens:
                state.keep(position, change.number, call.tool, call.tokens)
        if listed is not None and in_order:
            state.hold_only(change.number, listed)

        sample = _sample(change, held)
        replays: list[Replay] = []
        if held:
            room = _room(state, sample) if sample and listed is None else None
            replays = attribute(state, change, held, room, self.pricer)
        if change.context or change.findings:
            count_context(state, context_of(change), change.charges, change.end, self.pricer)
        if change.message_tokens or not change.late:
            for baseline in state.baselines.values():
                baseline.expected += allowance(change.message_tokens)
        if change.compacted and position > state.compacted:
            state.compact(position)
        if sample and in_order and not change.compacted:
            return replays, self._diagnose(state, sample, change)
        return replays, []

    def _diagnose(self, state: SessionState, sample: PromptSample, change: TurnChange) -> list[Finding]:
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
            pricer=self.pricer,
        )
        findings = [finding for kind in FINDING_KINDS if (finding := kind.in_turn(context))]
        baseline.prompt_tokens = sample.prompt_tokens
        baseline.cached_tokens = charge.usage.cache_read_tokens // charge.usage.requests
        baseline.end = round(change.end)
        state.follow(charge.model_key, baseline)
        return findings

    def _find_limit(self, provider: str, model: str) -> ContextLimit:
        keys = [*self.pricer.setting_keys(provider, model), "default"] if self._limits else []
        return next((self._limits[key] for key in keys if key in self._limits), ContextLimit())


def _listed_results(change: TurnChange) -> Counter[str] | None:
    """Tokens by tool of all the results in a tool loop's request, if it says."""
    if change.prompt is None or not (change.prompt.results or change.prompt.messages):
        return None
    listed: Counter[str] = Counter()
    for result in change.prompt.results:
        listed[result.tool] += result.tokens
    return listed


def _without_new(listed: Counter[str], change: TurnChange) -> dict[str, int]:
    old = dict(listed)
    for call in change.calls:
        old[call.tool] = old.get(call.tool, 0) - (call.tokens or 0)
    return {tool: tokens for tool, tokens in old.items() if tokens > 0}


def _sample(change: TurnChange, held: dict[str, int]) -> PromptSample | None:
    """None unless the charges are those of a whole turn of the conversation."""
    if change.warmup or change.totals.lower_bound_turns or (change.late and not change.measured):
        return None
    charge = main_charge(change.charges)
    if charge is None or not (prompt_tokens := charge.usage.input_tokens // charge.usage.requests):
        return None
    return PromptSample(
        charge=charge,
        prompt_tokens=prompt_tokens,
        held=held,
        new_tokens=new_result_tokens(change.calls),
        message_tokens=change.message_tokens,
    )


def _room(state: SessionState, sample: PromptSample) -> int | None:
    baseline = state.baselines.get(sample.charge.model_key)
    if baseline is None:
        return None
    size = sample.prompt_tokens - (sample.new_tokens if state.turn_is_request else 0)
    return room_for_results(baseline, size, turn_is_request=state.turn_is_request)
