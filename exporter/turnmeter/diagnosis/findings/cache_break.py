"""A turn lost its prompt cache. The finding says to what."""

import base64
import struct
import zlib
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from turnmeter.clock import MINUTE
from turnmeter.diagnosis.attribution import cost_of_part
from turnmeter.diagnosis.findings.base import Explanation, FindingKind, TurnContext, detail_number
from turnmeter.diagnosis.prompts import PromptSample
from turnmeter.diagnosis.state import Breaks, PromptBaseline, SessionState
from turnmeter.model.findings import Finding
from turnmeter.model.money import money_text
from turnmeter.model.sources import SourceProfile
from turnmeter.model.turns import Prompt, TurnChange
from turnmeter.model.usage import Usage
from turnmeter.model.wording import counted
from turnmeter.pricing.pricer import Pricer

_CACHE_LIFETIME = 5 * MINUTE  # The shortest that providers promise.
_SMALLEST_CACHED_PROMPT = 1024
_ROUNDING = 256  # Caches work in blocks, so this much of a prompt can be missed with nothing wrong.
_MAX_MESSAGES = 512
_RECENT_ROUNDS = 6
_NO_PROMPT = Prompt()


class Cause(StrEnum):
    SYSTEM = "system"
    TOOLS = "tools"
    MESSAGE = "message"
    TRIMMING = "trimming"
    UNKNOWN = "unknown"


class _Edit(NamedTuple):
    cause: Cause
    message: int = 0  # Counted from 1.
    routine: bool = False  # It is good practice now and then, and a fault only on most rounds.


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


class CacheBreak(FindingKind):
    name = "cache_break"
    headline = "broke the prompt cache"
    blames = "prompt"

    def in_turn(self, context: TurnContext) -> Finding | None:
        state, baseline, sample = context.state, context.baseline, context.sample
        finding = None
        if not context.first:
            finding = _check_cache(state, baseline, sample, context.change, context.pricer)
        if state.turn_is_request:
            _remember_prompt(baseline, context.change.prompt)
            baseline.result_tokens = sum(sample.held.values()) + sample.new_tokens
        return finding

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


def _check_cache(
    state: SessionState, baseline: PromptBaseline, sample: PromptSample, change: TurnChange, pricer: Pricer
) -> Finding | None:
    """Compares the turn with its model's last one. Each cause is reported once in a session."""
    edit = _first_edit(baseline, sample, change.prompt or _NO_PROMPT)
    if edit is None or change.start - baseline.end >= _CACHE_LIFETIME:
        return None
    cause, message, routine = edit
    lost = _lost_tokens(state, baseline, sample, cause)
    baseline.rewrites = (baseline.rewrites << 1 | (routine and lost is not None)) % (1 << _RECENT_ROUNDS)
    if lost is None:
        return None
    breaks = state.breaks.setdefault(cause, Breaks())
    breaks.count += 1
    breaks.tokens += lost
    breaks.message = message
    if (cost := _extra_cost(sample, lost, pricer, change.end)) is not None:
        breaks.cost = (breaks.cost or 0) + cost
    if breaks.reported or (routine and baseline.rewrites.bit_count() <= _RECENT_ROUNDS // 2):
        return None
    breaks.reported = True
    detail: dict[str, str | int] = {"cause": cause.value, "breaks": breaks.count}
    if message:
        detail["message"] = message
    return Finding(CacheBreak.name, tokens=breaks.tokens, cost=breaks.cost, detail=detail)


def _remember_prompt(baseline: PromptBaseline, prompt: Prompt | None) -> None:
    prompt = prompt or Prompt()
    baseline.system, baseline.tools = _short(prompt.system), _short(prompt.tools)
    baseline.messages = base64.b64encode(_digests(prompt.messages)).decode() if prompt.messages else ""


def _short(fingerprint: str | None) -> int | None:
    return None if fingerprint is None else zlib.crc32(fingerprint.encode(errors="replace"))


@lru_cache(maxsize=1)  # A turn asks twice: to compare its prompt, and to remember it.
def _digests(messages: tuple[str, ...]) -> bytes:
    """Two bytes a message. A collision only makes the next changed message take the blame."""
    marks = [mark & 0xFFFF for mark in map(zlib.crc32, map(str.encode, messages[:_MAX_MESSAGES]))]
    return struct.pack(f">{len(marks)}H", *marks)


def _first_edit(baseline: PromptBaseline, sample: PromptSample, prompt: Prompt) -> _Edit | None:
    """None if nothing at all is the same: another conversation, or a client with a new key."""
    if prompt is _NO_PROMPT:
        return _Edit(Cause.UNKNOWN)
    before, now = base64.b64decode(baseline.messages), _digests(prompt.messages)
    if not (before and now):
        before = now = b""
    system = _differ(baseline.system, prompt.system)
    tools = _differ(baseline.tools, prompt.tools)
    shorter = len(now) < len(before)  # After a summary, or a fresh start.
    if system and tools and (not now or now[:2] != before[:2]):
        return None
    if system or tools:
        return _Edit(Cause.SYSTEM if system else Cause.TOOLS, routine=shorter)
    if now.startswith(before):
        return _Edit(Cause.UNKNOWN)
    number = next(at for at in range(len(before)) if before[at : at + 1] != now[at : at + 1]) // 2 + 1
    if sum(sample.held.values()) < baseline.result_tokens:
        return _Edit(Cause.TRIMMING, number, routine=True)
    retried = number == len(before) // 2
    return _Edit(Cause.MESSAGE, number, routine=shorter or retried)


def _differ(before: int | None, now: str | None) -> bool:
    return before is not None and now is not None and before != _short(now)


def _lost_tokens(
    state: SessionState, baseline: PromptBaseline, sample: PromptSample, cause: Cause
) -> int | None:
    """Input that the cache would have served. None if there was no break."""
    usage = sample.charge.usage
    cached = usage.cache_read_tokens // usage.requests
    if cause is not Cause.UNKNOWN:
        # An edit alone proves nothing: the provider may have the new text cached as well.
        reusable = min(baseline.prompt_tokens, sample.prompt_tokens)
        if baseline.prompt_tokens < _SMALLEST_CACHED_PROMPT or reusable - cached <= _ROUNDING:
            return None
        return max(min(reusable, sample.prompt_tokens - sample.new_tokens) - cached, 0)
    same_model = next(reversed(state.baselines.values())) is baseline
    was_warm = baseline.cached_tokens * 2 >= baseline.prompt_tokens
    trimmed = state.turn_is_request and sample.prompt_tokens - sample.new_tokens < baseline.prompt_tokens
    # New input lowers the ratio but not the tokens read, and a smaller prompt does the reverse.
    expected = (
        baseline.cached_tokens * min(sample.prompt_tokens, baseline.prompt_tokens) // baseline.prompt_tokens
    )
    lost = (expected - cached) * usage.requests
    fell = cached * 2 < expected and lost >= _SMALLEST_CACHED_PROMPT
    return lost if fell and was_warm and same_model and not trimmed else None


def _extra_cost(sample: PromptSample, lost: int, pricer: Pricer, time: float) -> int | None:
    """What the lost tokens cost as they were billed, less what they would have cost as cache reads."""
    usage = sample.charge.usage
    missed = max(usage.input_tokens - usage.cache_read_tokens, 1)
    written, written_1h = (
        n * lost // missed for n in (usage.cache_write_tokens, usage.cache_write_1h_tokens)
    )
    paid = cost_of_part(sample.charge, Usage(0, lost, 0, written, written_1h), pricer, time)
    cached = cost_of_part(sample.charge, Usage(0, lost, lost), pricer, time)
    return None if paid is None or cached is None else max(paid - cached, 0)
