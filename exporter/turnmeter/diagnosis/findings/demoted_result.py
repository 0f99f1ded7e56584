"""A result with the lifespan `auto` was too large for Parlant to keep."""

from turnmeter.diagnosis.findings.base import CallContext, Explanation, FindingKind, size_text, tool_text
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import Lifespan, Outcome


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
