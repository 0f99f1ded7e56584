"""The findings about one tool call or one variable."""

from turnmeter.diagnosis.findings.base import (
    CallContext,
    Explanation,
    FindingKind,
    TurnContext,
    shrink_results,
    size_text,
    tool_text,
)
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Finding, Lifespan, Outcome
from turnmeter.model.wording import counted, named

SHRINK_VARIABLE = (
    "Keep only what every turn needs in it, and fetch the rest with a tool whose lifespan is `response`."
)


class OversizedResult(FindingKind):
    name = "oversized_result"
    headline = "returned an oversized result"

    def in_call(self, context: CallContext) -> Finding | None:
        call, thresholds = context.call, context.thresholds
        stays = call.lifespan is Lifespan.SESSION
        limit = thresholds.session_result_tokens if stays else thresholds.result_tokens
        if call.outcome is not Outcome.OK or (call.tokens or 0) <= limit:
            return None
        return Finding(
            self.name, call.tool, call.tokens, limit, detail={"lifespan": str(call.lifespan or "")}
        )

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return profile.has_lifespans and finding.detail.get("lifespan") == Lifespan.SESSION

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        cause = f"{tool_text(finding)} returned {size_text(finding)}."
        if finding.detail.get("lifespan") == Lifespan.SESSION:
            cause += " The result stays in the history, so every later request pays for it again."
            return Explanation(cause, shrink_results(profile, finding.tool))
        return Explanation(
            cause, "Return fewer fields, or a reference that the agent can follow when it needs the data."
        )


class DemotedResult(FindingKind):
    name = "demoted_result"
    headline = "returned a result too large to keep"
    alerts_by_default = False

    def in_call(self, context: CallContext) -> Finding | None:
        call, limit = context.call, context.thresholds.auto_result_tokens
        if call.outcome is not Outcome.OK or call.lifespan is not Lifespan.AUTO or call.kept:
            return None
        return Finding(self.name, call.tool, call.tokens, limit, detail={"lifespan": str(call.lifespan)})

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        return Explanation(
            f"{tool_text(finding)} returned {size_text(finding)}, so Parlant kept the result "
            "for one reply only. Later turns cannot see it.",
            "Return fewer fields if later turns need the result; if they do not, "
            "set its lifespan to `response`.",
        )


class OversizedVariable(FindingKind):
    name = "oversized_variable"
    headline = "is oversized"
    blames = "variable"

    def in_turn(self, context: TurnContext) -> Finding | None:
        limit = context.thresholds.variable_tokens
        large = [
            part for part in context.turn.facts.context if part.kind == "variable" and part.tokens > limit
        ]
        return Finding(self.name, large[0].name, large[0].tokens, limit) if large else None

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return True

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        variable = f"The variable {named(finding.tool)}" if finding.tool else "A variable"
        return Explanation(
            f"{variable} holds {size_text(finding)}. It is in the prompt of every turn.", SHRINK_VARIABLE
        )


class PayloadCap(FindingKind):
    name = "payload_cap"
    headline = "hit the payload cap"

    def in_call(self, context: CallContext) -> Finding | None:
        call = context.call
        return (
            Finding(self.name, call.tool, limit=call.limit) if call.outcome is Outcome.PAYLOAD_CAP else None
        )

    def is_urgent(self, finding: Finding, profile: SourceProfile) -> bool:
        return True

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        fix = "Return a page of the data or a reference to it. Metadata counts toward the cap too."
        if finding.limit is None:
            return Explanation(
                f"{tool_text(finding)} returned more than Parlant could take in, so the call failed.",
                f"{fix} On Parlant 3, raising the cap does not help beyond about 64 KB.",
            )
        return Explanation(
            f"{tool_text(finding)} returned more than the {finding.limit:,} KB payload cap, "
            "so the call failed.",
            fix,
        )


class ToolError(FindingKind):
    name = "tool_error"
    headline = "had a call fail"
    alerts_by_default = False  # It happens in healthy systems too.

    def in_call(self, context: CallContext) -> Finding | None:
        call = context.call
        return Finding(self.name, call.tool, limit=call.limit) if call.outcome is Outcome.ERROR else None

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        return Explanation(
            f"{tool_text(finding)} failed, so the agent went on without its result.",
            "Look up the error in the agent's own log; Turnmeter does not keep error texts.",
        )


class ToolTimeout(FindingKind):
    name = "tool_timeout"
    headline = "had a call time out"
    alerts_by_default = False  # It happens in healthy systems too.

    def in_call(self, context: CallContext) -> Finding | None:
        call = context.call
        return Finding(self.name, call.tool, limit=call.limit) if call.outcome is Outcome.TIMEOUT else None

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        when = f"within {counted(finding.limit, 'second')}" if finding.limit else "in time"
        return Explanation(
            f"{tool_text(finding)} did not answer {when}, so the agent went on without its result.",
            "Make it faster, have it start slow work and return at once, or raise its timeout.",
        )
