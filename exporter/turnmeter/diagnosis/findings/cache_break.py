"""A turn lost its prompt cache through a fault. Each cause is reported once, and as its loss mounts."""

from turnmeter.diagnosis.cache import Cause
from turnmeter.diagnosis.findings.base import Explanation, FindingKind, TurnContext, detail_number
from turnmeter.model.findings import Finding
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.wording import counted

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
        "Message {message} changed",
        "Leave earlier messages as they were sent, and add what is new at the end.",
    ),
    Cause.TRIMMING: (
        "Old tool results were trimmed (last at message {message})",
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
        message, count = detail_number(finding, "message"), detail_number(finding, "breaks")
        return explain_breaks(cause, message, count, finding.tokens or 0, finding.cost, currency)


def explain_breaks(
    cause: str, message: int, count: int, tokens: int, cost: int | None, currency: str
) -> Explanation:
    what, fix = _BREAKS.get(cause, _BREAKS[Cause.UNKNOWN])
    times = f" over {count:,} breaks" if count > 1 else ""
    extra = f", for about {money_text(cost, currency)} extra" if cost else ""
    missed = f"{counted(tokens, 'token')} missed the prompt cache{times}{extra}"
    return Explanation(f"{what.format(message=message)}: {missed}.", fix)
