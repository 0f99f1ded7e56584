"""A tool call failed."""

from turnmeter.diagnosis.findings.base import CallContext, Explanation, FindingKind, tool_text
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import Outcome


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
