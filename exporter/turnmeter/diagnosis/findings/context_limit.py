"""A tool loop is nearing what one request may hold."""

from turnmeter.config.settings import ContextLimit
from turnmeter.diagnosis.findings.base import Explanation, FindingKind, TurnContext, detail_number, tool_text
from turnmeter.diagnosis.state import PromptBaseline, PromptSample
from turnmeter.model.findings import Finding
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Prompt
from turnmeter.model.wording import counted

_MEASURES = ("tokens", "request_bytes", "messages")
_FEW_ROUNDS = 5
_PACE_UNIT = 16  # Paces are in sixteenths, since a round adds only two or three messages.


class NearContextLimit(FindingKind):
    name = "context_limit"
    headline = "brought a request near the context limit"
    blames = "prompt"

    def in_turn(self, context: TurnContext) -> Finding | None:
        if not context.state.turn_is_request:
            return None
        return _check_context(context.baseline, context.sample, context.turn.facts.prompt, context.limits)

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return True

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        unit = str(finding.detail.get("measure", "tokens")).removeprefix("request_")
        size = detail_number(finding, "size") or finding.tokens or 0
        cause = f"A request holds {size:,} {unit}" + (
            f" of the {finding.limit:,} allowed" if finding.limit else ""
        )
        if "rounds_left" not in finding.detail:
            cause += "."
        elif left := detail_number(finding, "rounds_left"):
            cause += f": about {counted(left, 'round')} left at its present growth."
        else:
            cause += ": the next round may not fit."
        if held := detail_number(finding, "tool_tokens"):
            cause += f" Results of {tool_text(finding)} take {counted(held, 'token')}."
        return Explanation(
            cause,
            "First trim old tool results. If that is not enough, summarise earlier rounds, keeping each call "
            "with its result. Failing that, start a fresh run.",
        )


def _check_context(
    baseline: PromptBaseline, sample: PromptSample, prompt: Prompt | None, limits: ContextLimit
) -> Finding | None:
    """Warns once for each measure, and again only after it has fallen well back."""
    prompt = prompt or Prompt()
    sizes = [sample.prompt_tokens, prompt.request_bytes, prompt.message_count]
    paces = list(map(_pace, baseline.paces, baseline.sizes, sizes)) or [0] * len(sizes)
    warned = list(baseline.warned) or [False] * len(sizes)
    near = []
    for index, limit in enumerate((limits.tokens, limits.request_bytes, limits.messages)):
        size, pace = sizes[index], paces[index]
        level = limits.warn_tokens if index == 0 and limits.warn_tokens < limit else limit * 4 // 5
        left = max(limit - size, 0) * _PACE_UNIT // pace if pace else None
        if size >= level or (size * 2 >= limit and left is not None and left <= _FEW_ROUNDS):
            if not warned[index]:
                near.append(_finding(sample, _MEASURES[index], size, limit, left))
            warned[index] = True
        elif size < min(level * 4 // 5, limit // 2):
            warned[index] = False
    baseline.sizes, baseline.paces, baseline.warned = sizes, paces, warned
    return min(near, key=lambda finding: finding.detail.get("rounds_left", float("inf")), default=None)


def _pace(pace: int, before: int, now: int) -> int:
    """Growth per round, mostly of the last few. A trim says nothing of how fast the rest will come."""
    if not before or now < before:
        return pace
    growth = (now - before) * _PACE_UNIT
    return (3 * pace + growth) // 4 if pace else growth


def _finding(sample: PromptSample, measure: str, size: int, limit: int, rounds_left: int | None) -> Finding:
    detail: dict[str, str | int] = {"measure": measure, "size": size}
    if rounds_left is not None:
        detail["rounds_left"] = rounds_left
    tool = max(sample.held, key=sample.held.__getitem__, default="")
    if measure == "messages" or sample.held.get(tool, 0) * 4 < sample.prompt_tokens:
        tool = ""
    else:
        detail["tool_tokens"] = sample.held[tool]
    return Finding(NearContextLimit.name, tool, sample.prompt_tokens, limit, detail=detail)
