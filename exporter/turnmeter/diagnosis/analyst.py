"""Takes a session's turns one by one, and adds what they replayed and what is wrong with them."""

from collections import Counter
from functools import lru_cache

from turnmeter.config.limits import ContextLimit
from turnmeter.config.settings import Settings
from turnmeter.diagnosis import growth
from turnmeter.diagnosis.attribution import attribute
from turnmeter.diagnosis.cache import check_cache, remember_prompt
from turnmeter.diagnosis.context import check_context
from turnmeter.diagnosis.growth import PromptSample
from turnmeter.diagnosis.state import SessionState
from turnmeter.model.findings import Finding
from turnmeter.model.turns import PUSH_SERVER, TurnChange
from turnmeter.pricing.pricer import Pricer


class Analyst:
    def __init__(self, settings: Settings, pricer: Pricer) -> None:
        self._pricer = pricer
        self._least_growth = settings.thresholds.session_result_tokens
        self._limits = {key.lower(): limit for key, limit in settings.context_limits.items()}
        self._limit_of = lru_cache(1024)(self._find_limit)

    def observe(self, state: SessionState, change: TurnChange) -> None:
        """For a turn that is closing or late. Updates `state`, `change.replays` and `change.findings`."""
        state.loop = change.session.server == PUSH_SERVER
        position = change.start if state.loop else change.number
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
        if held:
            room = _room(state, sample) if sample and listed is None else None
            change.replays += attribute(state, change, held, room, self._pricer)
        if change.message_tokens or not change.late:
            for baseline in state.baselines.values():
                baseline.expected += growth.allowance(change.message_tokens)
        if change.compacted:
            if position > state.compacted:
                state.compact(position)
        elif sample and in_order:
            change.findings += filter(None, self._diagnose(state, sample, change))

    def _diagnose(
        self, state: SessionState, sample: PromptSample, change: TurnChange
    ) -> list[Finding | None]:
        charge = sample.charge
        found = []
        if baseline := state.baselines.get(charge.model_key):
            found.append(growth.check_growth(state, baseline, sample, self._least_growth))
            found.append(check_cache(state, baseline, sample, change, self._pricer))
        else:
            baseline = growth.start_baseline(sample, loop=state.loop)
        if state.loop:
            limits = self._limit_of(charge.provider, charge.model)
            found.append(check_context(baseline, sample, change.prompt, limits))
            remember_prompt(baseline, change.prompt)
            baseline.result_tokens = sum(sample.held.values()) + sample.new_tokens
        baseline.prompt_tokens = sample.prompt_tokens
        baseline.cached_tokens = charge.usage.cache_read_tokens // charge.usage.requests
        baseline.end = round(change.end)
        state.follow(charge.model_key, baseline)
        return found

    def _find_limit(self, provider: str, model: str) -> ContextLimit:
        keys = [*self._pricer.setting_keys(provider, model), "default"] if self._limits else []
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
    charge = growth.main_charge(change.charges)
    if charge is None or not (prompt_tokens := charge.usage.input_tokens // charge.usage.requests):
        return None
    new_tokens = sum(call.tokens or 0 for call in change.calls)
    return PromptSample(charge, prompt_tokens, held, new_tokens, change.message_tokens)


def _room(state: SessionState, sample: PromptSample) -> int | None:
    baseline = state.baselines.get(sample.charge.model_key)
    if baseline is None:
        return None
    size = sample.prompt_tokens - (sample.new_tokens if state.loop else 0)
    return growth.room_for_results(baseline, size, loop=state.loop)
