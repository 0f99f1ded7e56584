"""The size of a turn's prompt, and whether it climbs by more than the new messages explain."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from turnmeter.diagnosis.state import PromptBaseline, SessionState
from turnmeter.model.findings import Finding, FindingKind
from turnmeter.model.usage import Charge

_TURN_OVERHEAD = 100  # Tokens that a framework wraps around a turn's messages; Parlant 3 adds about 50.
_UNEXPLAINED_TURNS = 3
_RANKED_TOOLS = 3
_MANY_RESULTS = 5


class PromptSample(NamedTuple):
    """A metered turn of the conversation, as its main model saw it."""

    charge: Charge
    prompt_tokens: int  # Mean input per request.
    held: Mapping[str, int]  # Tokens of earlier turns' results, by tool.
    new_tokens: int  # Of this turn's own results, kept or not.
    message_tokens: int


def main_charge(charges: Iterable[Charge]) -> Charge | None:
    """All that the model with most input used, embedders aside. None if its requests were not counted."""
    by_model: dict[tuple[str, str], Charge] = {}
    main = None
    for charge in charges:
        if charge.usage.input_tokens and charge.reads_history:
            if earlier := by_model.get(charge[:2]):
                cost = None if earlier.cost is None or charge.cost is None else earlier.cost + charge.cost
                charge = charge._replace(usage=earlier.usage.plus(charge.usage), cost=cost)
            by_model[charge[:2]] = charge
            main = charge if main is None else max(main, charge, key=_by_input)
    return main if main and main.usage.requests else None


def _by_input(charge: Charge) -> tuple[int, str, str]:
    return charge.usage.input_tokens, charge.model, charge.provider


def main_prompt(charges: Iterable[Charge]) -> tuple[str, int] | None:
    """A turn's main model, as `provider:model`, and its mean input per request."""
    main = main_charge(charges)
    return (main.model_key, main.usage.input_tokens // main.usage.requests) if main else None


def allowance(message_tokens: int) -> int:
    """How much a turn's messages may add to the prompt. Generous, as the model's tokenizer is not ours."""
    return message_tokens * 5 // 4 + _TURN_OVERHEAD


def _without_own_results(sample: PromptSample, *, loop: bool) -> int:
    """Some of a Parlant turn's requests come before its tool calls, so the mean holds only a part."""
    return max(sample.prompt_tokens - (sample.new_tokens if loop else sample.new_tokens // 2), 0)


def start_baseline(sample: PromptSample, *, loop: bool) -> PromptBaseline:
    held = sum(sample.held.values())
    return PromptBaseline(
        floor=max(sample.prompt_tokens - held - sample.new_tokens, 0),
        expected=_without_own_results(sample, loop=loop) + allowance(sample.message_tokens),
        held=held,
    )


def room_for_results(baseline: PromptBaseline, prompt_tokens: int, *, loop: bool) -> int:
    """The most that kept results can be adding to each request, by the growth seen.

    A Parlant turn mixes prompts of several shapes, so its mean can dip by a quarter for no reason.
    """
    return max(prompt_tokens - (baseline.floor if loop else baseline.floor * 3 // 4), 0)


def check_growth(
    state: SessionState, baseline: PromptBaseline, sample: PromptSample, least: int
) -> Finding | None:
    """`baseline.expected` already allows for this turn's messages. No climb under `least` is reported."""
    held = sum(sample.held.values())
    if not held:
        baseline.floor = min(baseline.floor, _without_own_results(sample, loop=state.loop))
    level = sample.prompt_tokens + allowance(sample.message_tokens)
    if level < baseline.expected:
        baseline.expected, baseline.held = level, held
    baseline.held = min(baseline.held, held)

    climb = sample.prompt_tokens - sample.new_tokens - baseline.expected
    from_tools = min(climb, held - baseline.held)
    limit = max(least, (sample.prompt_tokens - sample.new_tokens - from_tools) // 10)
    # With no tool to confirm it, a climb must be large and lasting, and the messages' sizes known.
    unexplained = sample.message_tokens and climb - from_tools >= max(2 * least, baseline.expected // 2)
    baseline.unexplained_turns = baseline.unexplained_turns + 1 if unexplained and not state.loop else 0

    if from_tools >= limit:
        baseline.expected += from_tools
        baseline.held = held
        return _name_tools(state, sample, from_tools, limit, least)
    if baseline.unexplained_turns == _UNEXPLAINED_TURNS:
        baseline.expected += climb
        detail = {"prompt_tokens": sample.prompt_tokens}
        return Finding(FindingKind.REPLAY_GROWTH, tokens=climb, limit=limit, detail=detail)
    return None


def _name_tools(
    state: SessionState, sample: PromptSample, climb: int, limit: int, least: int
) -> Finding | None:
    """A tool is named once until compaction, and a further one only if it matters by itself."""
    ranked = sorted(
        sample.held.keys() & state.kept_results.keys(), key=lambda tool: (-sample.held[tool], tool)
    )
    tool = next((tool for tool in ranked if not state.kept_results[tool].reported), None)
    if tool is None or (tool != ranked[0] and sample.held[tool] < limit):
        return None
    kept = state.kept_results[tool]
    # A loop keeps every result by design, so modest ones are no fault until there are a great many.
    if state.loop and kept.added <= least * kept.results and sample.held[tool] < least * _MANY_RESULTS:
        return None
    kept.reported = True
    detail: dict[str, str | int] = {"prompt_tokens": sample.prompt_tokens, "first_turn": kept.first_turn}
    for rank, name in enumerate([tool, *(other for other in ranked if other != tool)][:_RANKED_TOOLS], 1):
        detail |= {f"tool_{rank}": name, f"tokens_{rank}": sample.held[name]}
    if state.loop:
        detail["loop"] = 1
    return Finding(FindingKind.REPLAY_GROWTH, tool, climb, limit, kept.cost, detail)
