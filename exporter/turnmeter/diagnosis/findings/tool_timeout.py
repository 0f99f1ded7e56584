"""A tool call timed out."""

from turnmeter.diagnosis.findings.base import CallContext, Explanation, FindingKind, tool_text
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import Outcome
from turnmeter.model.wording import counted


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
