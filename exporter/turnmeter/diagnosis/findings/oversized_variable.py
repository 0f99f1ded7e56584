"""A context variable is large. Parlant's log stream reports it ready-made."""

from turnmeter.diagnosis.findings.base import Explanation, FindingKind, size_text
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.wording import named


class OversizedVariable(FindingKind):
    name = "oversized_variable"
    headline = "is oversized"
    blames = "variable"

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        variable = f"The variable {named(finding.tool)}" if finding.tool else "A variable"
        return Explanation(
            f"{variable} holds {size_text(finding)}. It is in the prompt of every turn.",
            "Keep only what every turn needs in it, "
            "and fetch the rest with a tool whose lifespan is `response`.",
        )
