"""A call failed because its result was larger than the server takes."""

from turnmeter.diagnosis.findings.base import CallContext, Explanation, FindingKind, tool_text
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import Outcome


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
