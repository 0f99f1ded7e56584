"""A context variable is large. Parlant 4 reports it ready-made, and on Parlant 3 the plug-in measures it."""

from turnmeter.diagnosis.findings.base import Explanation, FindingKind, TurnContext, size_text
from turnmeter.model.findings import Finding
from turnmeter.model.sources import SourceProfile
from turnmeter.model.wording import named

SHRINK_VARIABLE = (
    "Keep only what every turn needs in it, and fetch the rest with a tool whose lifespan is `response`."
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
