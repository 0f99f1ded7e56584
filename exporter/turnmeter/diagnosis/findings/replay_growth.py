"""The prompt climbs by more than the new messages explain."""

from turnmeter.diagnosis.findings.base import (
    Explanation,
    FindingKind,
    TurnContext,
    detail_number,
    shrink_results,
    tool_text,
)
from turnmeter.diagnosis.state import (
    PromptBaseline,
    PromptSample,
    SessionState,
    allowance,
    without_own_results,
)
from turnmeter.model.findings import Finding
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.wording import counted, named

_UNEXPLAINED_TURNS = 3
_RANKED_TOOLS = 3
_MANY_RESULTS = 5


class ReplayGrowth(FindingKind):
    name = "replay_growth"
    headline = "is making prompts grow"

    def in_turn(self, context: TurnContext) -> Finding | None:
        if context.first:
            return None
        least = context.thresholds.session_result_tokens
        return _check_growth(context.state, context.baseline, context.sample, least)

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        growth = counted(finding.tokens or 0, "token")
        cause = f"Each request has grown by {growth} that new messages do not explain."
        if not finding.tool:
            return Explanation(
                f"{cause} No tool result that Turnmeter could measure accounts for them.",
                "Look for a growing variable or a kept tool result, and run `turnmeter doctor` "
                "to see whether results can be read.",
            )
        held = detail_number(finding, "tokens_1")
        cause += (
            f" {tool_text(finding)} holds {counted(held, 'token') if held else 'the most'} in the history"
        )
        cause += f", re-read for about {money_text(finding.cost, currency)} so far." if finding.cost else "."
        others = [
            f"{named(str(finding.detail[f'tool_{rank}']))} ({detail_number(finding, f'tokens_{rank}'):,})"
            for rank in (2, 3)
            if f"tool_{rank}" in finding.detail
        ]
        if others:
            cause += f" Also there: {' and '.join(others)}."
        return Explanation(cause, shrink_results(profile, finding.tool))


def _check_growth(
    state: SessionState, baseline: PromptBaseline, sample: PromptSample, least: int
) -> Finding | None:
    """`baseline.expected` already allows for this turn's messages. No climb under `least` is reported."""
    held = sum(sample.held.values())
    if not held:
        baseline.floor = min(
            baseline.floor, without_own_results(sample, turn_is_request=state.turn_is_request)
        )
    level = sample.prompt_tokens + allowance(sample.message_tokens)
    if level < baseline.expected:
        baseline.expected, baseline.held = level, held
    baseline.held = min(baseline.held, held)

    climb = sample.prompt_tokens - sample.new_tokens - baseline.expected
    from_tools = min(climb, held - baseline.held)
    limit = max(least, (sample.prompt_tokens - sample.new_tokens - from_tools) // 10)
    # With no tool to confirm it, a climb must be large and lasting, and the messages' sizes known.
    unexplained = sample.message_tokens and climb - from_tools >= max(2 * least, baseline.expected // 2)
    baseline.unexplained_turns = (
        baseline.unexplained_turns + 1 if unexplained and not state.turn_is_request else 0
    )

    if from_tools >= limit:
        baseline.expected += from_tools
        baseline.held = held
        return _name_tools(state, sample, from_tools, limit, least)
    if baseline.unexplained_turns == _UNEXPLAINED_TURNS:
        baseline.expected += climb
        detail = {"prompt_tokens": sample.prompt_tokens}
        return Finding(ReplayGrowth.name, tokens=climb, limit=limit, detail=detail)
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
    if (
        state.turn_is_request
        and kept.added <= least * kept.results
        and sample.held[tool] < least * _MANY_RESULTS
    ):
        return None
    kept.reported = True
    detail: dict[str, str | int] = {"prompt_tokens": sample.prompt_tokens, "first_turn": kept.first_turn}
    for rank, name in enumerate([tool, *(other for other in ranked if other != tool)][:_RANKED_TOOLS], 1):
        detail |= {f"tool_{rank}": name, f"tokens_{rank}": sample.held[name]}
    return Finding(ReplayGrowth.name, tool, climb, limit, kept.cost, detail)
