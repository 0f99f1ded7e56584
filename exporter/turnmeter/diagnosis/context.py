"""Whether a tool loop is nearing what one request may hold."""

from turnmeter.config.limits import ContextLimit
from turnmeter.diagnosis.growth import PromptSample
from turnmeter.diagnosis.state import PromptBaseline
from turnmeter.model.findings import Finding, FindingKind
from turnmeter.model.turns import Prompt

_MEASURES = ("tokens", "request_bytes", "messages")
_FEW_ROUNDS = 5
_PACE_UNIT = 16  # Paces are in sixteenths, since a round adds only two or three messages.


def check_context(
    baseline: PromptBaseline, sample: PromptSample, prompt: Prompt | None, limits: ContextLimit
) -> Finding | None:
    """Warns once for each measure, and again only after it has fallen well back."""
    prompt = prompt or Prompt()
    sizes = [sample.prompt_tokens, prompt.request_bytes or 0, prompt.message_count or len(prompt.messages)]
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
    detail: dict[str, str | int] = {"measure": measure, "size": size, "loop": 1}
    if rounds_left is not None:
        detail["rounds_left"] = rounds_left
    tool = max(sample.held, key=sample.held.__getitem__, default="")
    if measure == "messages" or sample.held.get(tool, 0) * 4 < sample.prompt_tokens:
        tool = ""
    else:
        detail["tool_tokens"] = sample.held[tool]
    return Finding(FindingKind.CONTEXT_LIMIT, tool, sample.prompt_tokens, limit, detail=detail)
