"""Every kind of finding."""

from turnmeter.config.settings import ContextLimit, Thresholds
from turnmeter.diagnosis.findings import base
from turnmeter.diagnosis.findings.base import Explanation, FindingKind, TurnContext
from turnmeter.diagnosis.state import (
    PromptBaseline,
    PromptSample,
    SessionState,
    allowance,
    without_own_results,
)
from turnmeter.diagnosis.threads import Cause
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Finding, Lifespan, Outcome, Prompt, ToolCall
from turnmeter.model.wording import counted, named


def detail_number(finding: Finding, key: str) -> int:
    value = finding.detail.get(key)
    return value if isinstance(value, int) else 0


def tool_text(finding: Finding) -> str:
    return named(finding.tool) if finding.tool else "A tool"


# --- About one tool call or one variable

SHRINK_VARIABLE = (
    "Keep only what every turn needs in it, and fetch the rest with a tool whose lifespan is `response`."
)


class OversizedResult(FindingKind):
    name = "oversized_result"
    headline = "returned an oversized result"

    def in_call(self, call: ToolCall, thresholds: Thresholds) -> Finding | None:
        stays = call.lifespan is Lifespan.SESSION
        limit = thresholds.session_result_tokens if stays else thresholds.result_tokens
        if call.outcome is not Outcome.OK or (call.tokens or 0) <= limit:
            return None
        detail = {"lifespan": str(call.lifespan or "")}
        return Finding(self.name, call.tool, call.tokens, limit, detail=detail)

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return profile.has_lifespans and finding.detail.get("lifespan") == Lifespan.SESSION

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        cause = f"{tool_text(finding)} returned {base.size_text(finding)}."
        if finding.detail.get("lifespan") == Lifespan.SESSION:
            cause += " The result stays in the history, so every later request pays for it again."
            return Explanation(cause, base.shrink_results(profile, finding.tool))
        return Explanation(
            cause, "Return fewer fields, or a reference that the agent can follow when it needs the data."
        )


class DemotedResult(FindingKind):
    name = "demoted_result"
    headline = "returned a result too large to keep"
    alerts_by_default = False

    def in_call(self, call: ToolCall, thresholds: Thresholds) -> Finding | None:
        limit = thresholds.auto_result_tokens
        if call.outcome is not Outcome.OK or call.lifespan is not Lifespan.AUTO or call.kept:
            return None
        return Finding(self.name, call.tool, call.tokens, limit, detail={"lifespan": str(call.lifespan)})

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        return Explanation(
            f"{tool_text(finding)} returned {base.size_text(finding)}, so Parlant kept the result "
            "for one reply only. Later turns cannot see it.",
            "Return fewer fields if later turns need the result; if they do not, "
            "set its lifespan to `response`.",
        )


class OversizedVariable(FindingKind):
    name = "oversized_variable"
    headline = "is oversized"
    blames = "variable"

    def in_turn(self, context: TurnContext) -> Finding | None:
        limit, parts = context.thresholds.variable_tokens, context.turn.facts.context
        large = [part for part in parts if part.kind == "variable" and part.tokens > limit]
        return Finding(self.name, large[0].name, large[0].tokens, limit) if large else None

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return True

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        variable = f"The variable {named(finding.tool)}" if finding.tool else "A variable"
        return Explanation(
            f"{variable} holds {base.size_text(finding)}. It is in the prompt of every turn.", SHRINK_VARIABLE
        )


class FailedCall(FindingKind):
    """Its name is that of an Outcome."""

    def in_call(self, call: ToolCall, thresholds: Thresholds) -> Finding | None:
        return Finding(self.name, call.tool, limit=call.limit) if call.outcome == self.name else None


class PayloadCap(FailedCall):
    name = "payload_cap"
    headline = "hit the payload cap"

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return True

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        fix = "Return a page of the data or a reference to it. Metadata counts toward the cap too."
        if finding.limit is None:
            return Explanation(
                f"{tool_text(finding)} returned more than Parlant could take in, so the call failed.",
                f"{fix} On Parlant 3, raising the cap does not help beyond about 64 KB.",
            )
        cap = f"the {finding.limit:,} KB payload cap"
        return Explanation(f"{tool_text(finding)} returned more than {cap}, so the call failed.", fix)


class ToolError(FailedCall):
    name = "tool_error"
    headline = "had a call fail"
    alerts_by_default = False  # It happens in healthy systems too.

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        return Explanation(
            f"{tool_text(finding)} failed, so the agent went on without its result.",
            "Look up the error in the agent's own log; Turnmeter does not keep error texts.",
        )


class ToolTimeout(FailedCall):
    name = "tool_timeout"
    headline = "had a call time out"
    alerts_by_default = False  # It happens in healthy systems too.

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        when = f"within {counted(finding.limit, 'second')}" if finding.limit else "in time"
        return Explanation(
            f"{tool_text(finding)} did not answer {when}, so the agent went on without its result.",
            "Make it faster, have it start slow work and return at once, or raise its timeout.",
        )


# --- The prompt climbs by more than the new messages explain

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
        size = counted(held, "token") if held else "the most"
        cause += f" {tool_text(finding)} holds {size} in the history"
        cause += f", re-read for about {money_text(finding.cost, currency)} so far." if finding.cost else "."
        others = [
            f"{named(str(finding.detail[f'tool_{rank}']))} ({detail_number(finding, f'tokens_{rank}'):,})"
            for rank in (2, 3)
            if f"tool_{rank}" in finding.detail
        ]
        if others:
            cause += f" Also there: {' and '.join(others)}."
        return Explanation(cause, base.shrink_results(profile, finding.tool))


def _check_growth(
    state: SessionState, baseline: PromptBaseline, sample: PromptSample, least: int
) -> Finding | None:
    """`baseline.expected` already allows for this turn's messages. No climb under `least` is reported."""
    held = sum(sample.held.values())
    if not held:
        own = without_own_results(sample, turn_is_request=state.turn_is_request)
        baseline.floor = min(baseline.floor, own)
    level = sample.prompt_tokens + allowance(sample.message_tokens)
    if level < baseline.expected:
        baseline.expected, baseline.held = level, held
    baseline.held = min(baseline.held, held)

    climb = sample.prompt_tokens - sample.new_tokens - baseline.expected
    from_tools = min(climb, held - baseline.held)
    limit = max(least, (sample.prompt_tokens - sample.new_tokens - from_tools) // 10)
    # With no tool to confirm it, a climb must be large and lasting, and the messages' sizes known.
    unexplained = sample.message_tokens and climb - from_tools >= max(2 * least, baseline.expected // 2)
    goes_on = unexplained and not state.turn_is_request
    baseline.unexplained_turns = baseline.unexplained_turns + 1 if goes_on else 0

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
    is_modest = kept.added <= least * kept.results and sample.held[tool] < least * _MANY_RESULTS
    if state.turn_is_request and is_modest:
        return None
    kept.reported = True
    detail: dict[str, str | int] = {"prompt_tokens": sample.prompt_tokens, "first_turn": kept.first_turn}
    for rank, name in enumerate([tool, *(other for other in ranked if other != tool)][:_RANKED_TOOLS], 1):
        detail |= {f"tool_{rank}": name, f"tokens_{rank}": sample.held[name]}
    return Finding(ReplayGrowth.name, tool, climb, limit, kept.cost, detail)


# --- A turn lost its prompt cache through a fault. Each cause is told once, and as its loss mounts

_LARGE_LOSS = 500_000  # Tokens.
_BREAKS: dict[str, tuple[str, str]] = {
    Cause.SYSTEM: (
        "The system message changed",
        "Keep the system message fixed, and put times and other changing values in the newest message.",
    ),
    Cause.TOOLS: (
        "The tool list changed",
        "Send the same tools in the same order on every request.",
    ),
    Cause.MESSAGE: (
        "{message} changed",
        "Leave earlier messages as they were sent, and add what is new at the end.",
    ),
    Cause.TRIMMING: (
        "Old tool results were trimmed",
        "Trim in batches, say every tenth round, so that the rounds between can use the cache.",
    ),
    Cause.MODEL: (
        "The model changed, and each model has a cache of its own",
        "Keep one model for a whole conversation, or change it just after a compaction.",
    ),
    Cause.PAUSE: (
        "A pause was longer than the cache lives",
        "Use the provider's longer cache lifetime, or compact the history before a long pause.",
    ),
    Cause.UNKNOWN: (
        "Cache reads fell with no compaction, pause or change of model to explain it",
        "Look for something that changes early in the prompt, such as a time or a variable. "
        "If nothing does, the provider dropped the cache.",
    ),
}


class CacheBreak(FindingKind):
    name = "cache_break"
    headline = "broke the prompt cache"
    blames = "prompt"

    def in_turn(self, context: TurnContext) -> Finding | None:
        miss = context.miss
        if miss is None or not miss.is_fault:
            return None
        breaks = context.state.breaks[miss.share.name]
        if breaks.reported and breaks.tokens < max(_LARGE_LOSS, 4 * breaks.reported):
            return None
        breaks.reported = breaks.tokens
        detail: dict[str, str | int] = {"cause": miss.share.name, "breaks": breaks.count}
        if miss.message:
            detail["message"] = miss.message
        return Finding(self.name, tokens=breaks.tokens, cost=breaks.cost, detail=detail)

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        cause = str(finding.detail.get("cause", Cause.UNKNOWN))
        what, fix = explain_break(cause, detail_number(finding, "message"), profile)
        times = f" over {count:,} breaks" if (count := detail_number(finding, "breaks")) > 1 else ""
        extra = f", for about {money_text(finding.cost, currency)} extra" if finding.cost else ""
        lost = counted(finding.tokens or 0, "token")
        return Explanation(f"{what}: {lost} missed the prompt cache{times}{extra}.", fix)


def explain_break(cause: str, message: int, profile: SourceProfile) -> Explanation:
    what, fix = _BREAKS.get(cause, _BREAKS[Cause.UNKNOWN])
    if profile.is_coding_agent:
        fix = "Compact the session before a long pause, and keep one model and one set of tools in it."
    return Explanation(what.format(message=f"Message {message}" if message else "An earlier message"), fix)


# --- A tool loop is nearing what one request may hold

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
        allowed = f" of the {finding.limit:,} allowed" if finding.limit else ""
        cause = f"A request holds {size:,} {unit}{allowed}"
        if "rounds_left" not in finding.detail:
            cause += "."
        elif left := detail_number(finding, "rounds_left"):
            cause += f": about {counted(left, 'round')} left at its present growth."
        else:
            cause += ": the next round may not fit."
        if held := detail_number(finding, "tool_tokens"):
            cause += f" Results of {tool_text(finding)} take {counted(held, 'token')}."
        if profile.is_coding_agent:
            return Explanation(cause, "Compact the session, or start a new one.")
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


FINDING_KINDS: tuple[FindingKind, ...] = (
    OversizedResult(),
    DemotedResult(),
    OversizedVariable(),
    PayloadCap(),
    ToolError(),
    ToolTimeout(),
    ReplayGrowth(),
    CacheBreak(),
    NearContextLimit(),
)

KINDS_BY_NAME = {kind.name: kind for kind in FINDING_KINDS}
CALL_CHECKS = [kind.in_call for kind in FINDING_KINDS if type(kind).in_call is not FindingKind.in_call]
TURN_CHECKS = [kind.in_turn for kind in FINDING_KINDS if type(kind).in_turn is not FindingKind.in_turn]


def explain(finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
    return KINDS_BY_NAME[finding.kind].explain(finding, profile, currency)
