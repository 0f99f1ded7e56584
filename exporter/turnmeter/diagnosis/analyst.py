"""Takes a session's turns one by one, and adds what they replayed and what is wrong with them."""

from collections import Counter
from functools import lru_cache

from turnmeter.config.limits import ContextLimit
from turnmeter.config.settings import Settings
from turnmeter.diagnosis import growth
from turnmeter.diagnosis.attribution import attribute
from turnmeter.diagnosis.cache import check_cache, remember_prompt
from turnmeter.diagnosis.context import check_context
from turnmeter.diagnosis.growth import Step
from turnmeter.diagnosis.state import Trend
from turnmeter.model.findings import Finding
from turnmeter.model.turns import PUSH_SERVER, TurnChange
from turnmeter.pricing.pricer import Pricer


class Analyst:
    def __init__(self, settings: Settings, pricer: Pricer) -> None:
        self._pricer = pricer
        self._least_growth = settings.thresholds.session_result_tokens
        self._limits = {key.lower(): limit for key, limit in settings.context_limits.items()}
        self._limit_of = lru_cache(1024)(self._find_limit)

    def observe(self, trend: Trend, change: TurnChange) -> None:
        """For a turn that is closing or late. Updates `trend`, `change.replays` and `change.findings`."""
        trend.loop = change.session.server == PUSH_SERVER
        position = change.start if trend.loop else change.number
        in_order = position >= trend.latest
        trend.latest = max(position, trend.latest)

        listed = _listed_results(change)
        if listed is None:
            held = trend.held_before(position, late=bool(change.late))
        else:
            held = _without_new(listed, change)
        for call in change.calls:
            if call.kept and call.tokens:
                trend.keep(position, change.number, call.tool, call.tokens)
        if listed is not None and in_order:
            trend.hold_only(change.number, listed)

        step = _step(change, held)
        if held:
            room = _room(trend, step) if step and listed is None else None
            change.replays += attribute(trend, change, held, room, self._pricer)
        if change.message_tokens or not change.late:
            for baseline in trend.baselines.values():
                baseline.expected += growth.allowance(change.message_tokens)
        if change.compacted:
            if position > trend.compacted:
                trend.compact(position)
        elif step and in_order:
            change.findings += filter(None, self._diagnose(trend, step, change))

    def _diagnose(self, trend: Trend, step: Step, change: TurnChange) -> list[Finding | None]:
        charge = step.charge
        found = []
        if baseline := trend.baselines.get(charge.model_key):
            found.append(growth.check_growth(trend, baseline, step, self._least_growth))
            found.append(check_cache(trend, baseline, step, change, self._pricer))
        else:
            baseline = growth.start_baseline(step, loop=trend.loop)
        if trend.loop:
            limits = self._limit_of(charge.provider, charge.model)
            found.append(check_context(baseline, step, change.prompt, limits))
            remember_prompt(baseline, change.prompt)
            baseline.result_tokens = sum(step.held.values()) + step.new_tokens
        baseline.prompt_tokens = step.prompt_tokens
        baseline.cached_tokens = charge.usage.cache_read_tokens // charge.usage.requests
        baseline.end = round(change.end)
        trend.follow(charge.model_key, baseline)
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


def _step(change: TurnChange, held: dict[str, int]) -> Step | None:
    """None unless the charges are those of a whole turn of the conversation."""
    if change.warmup or change.totals.lower_bound_turns or (change.late and not change.measured):
        return None
    charge = growth.main_charge(change.charges)
    if charge is None or not (prompt_tokens := charge.usage.input_tokens // charge.usage.requests):
        return None
    new_tokens = sum(call.tokens or 0 for call in change.calls)
    return Step(charge, prompt_tokens, held, new_tokens, change.message_tokens)


def _room(trend: Trend, step: Step) -> int | None:
    baseline = trend.baselines.get(step.charge.model_key)
    if baseline is None:
        return None
    size = step.prompt_tokens - (step.new_tokens if trend.loop else 0)
    return growth.room_for_results(baseline, size, loop=trend.loop)
