"""A turn's output was very long."""

from turnmeter.diagnosis.findings.base import Explanation, FindingKind, TurnContext, size_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Finding

LIMIT = 8_000


class LongReply(FindingKind):
    name = "long_reply"
    headline = "wrote a very long reply"
    blames = "prompt"

    def in_turn(self, context: TurnContext) -> Finding | None:
        tokens = context.turn.totals.output_tokens
        return Finding(self.name, tokens=tokens, limit=LIMIT) if tokens > LIMIT else None

    def explain(self, finding: Finding, profile: SourceProfile, currency: str) -> Explanation:
        return Explanation(
            cause=f"The model wrote {size_text(finding)}.", fix="Ask for less, or set a limit on its output."
        )
