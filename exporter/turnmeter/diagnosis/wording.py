"""The phrases that advice and explanations share. Names stand between backticks."""

from turnmeter.diagnosis.cache import Cause
from turnmeter.model.money import money_text
from turnmeter.model.wording import counted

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
        "Old tool results were trimmed on most rounds (last at message {message})",
        "Trim in batches, say every tenth round, so that the rounds between can use the cache.",
    ),
    Cause.UNKNOWN: (
        "Cache reads fell with no compaction, idle gap or change of model to explain it",
        "Look for something that changes early in the prompt, such as a time or a variable. "
        "If nothing does, the provider dropped the cache.",
    ),
}


def shrink_results(*, loop: bool) -> str:
    if loop:
        return "Return fewer fields, or trim its old results from the history now and then."
    return "Return fewer fields, or set its lifespan to `response`."


def cache_break(
    cause: str, message: int, count: int, tokens: int, cost: int | None, currency: str
) -> tuple[str, str]:
    """What happened, and the fix."""
    what, fix = _BREAKS.get(cause, _BREAKS[Cause.UNKNOWN])
    times = f" over {count:,} breaks" if count > 1 else ""
    extra = f", for about {money_text(cost, currency)} extra" if cost else ""
    missed = f"{counted(tokens, 'token')} missed the prompt cache{times}{extra}"
    return f"{what.format(message=message)}: {missed}.", fix
