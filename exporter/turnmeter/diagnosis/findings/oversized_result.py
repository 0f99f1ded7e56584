"""A tool returned more tokens than its lifespan warrants."""

from turnmeter.diagnosis.findings.base import (
    CallContext,
    Explanation,
    FindingKind,
    shrink_results,
    size_text,
    tool_text,
)
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import Lifespan, Outcome


class OversizedResult(FindingKind):
    name = "oversized_result"
    headline = "returned an oversized result"

    def in_call(self, context: CallContext) -> Finding | None:
        call, thresholds = context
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
