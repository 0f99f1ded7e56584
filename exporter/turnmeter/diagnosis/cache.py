"""Finds what a turn should have read from the prompt cache and did not, and why."""

from enum import StrEnum

from msgspec import Struct

from turnmeter.clock import HOUR, MINUTE
from turnmeter.diagnosis.state import Thread
from turnmeter.model.turns import Kind, Prompt, Share
from turnmeter.model.usage import Charge

_LIFETIME = 5 * MINUTE  # The shortest that providers promise.
_SMALLEST_CACHED_PROMPT = 1024
_ROUNDING = 256  # Caches work in blocks, so this much of a prompt can be missed with nothing wrong.
_RECENT_ROUNDS = 6


class Cause(StrEnum):
    SYSTEM = "system"
    TOOLS = "tools"
    MESSAGE = "message"
    TRIMMING = "trimming"
    MODEL = "model"
    PAUSE = "pause"
    UNKNOWN = "unknown"


class _Edit(Struct, frozen=True):
    cause: Cause
    message: int = 0  # Counted from 1.
    routine: bool = False  # It is good practice now and then, and a fault only on most rounds.


class Miss(Struct, frozen=True):
    share: Share  # Its name is the cause.
    message: int
    is_fault: bool  # Otherwise it counts as a loss, but is no finding.


class ThreadTurn(Struct, frozen=True):
    """A turn's main model, as its thread's next."""

    charge: Charge
    prompt: Prompt | None
    start: float
    new_tokens: int  # At the end of the prompt, where no cache can hold them yet.
    trimmed: bool  # The prompt has less of old results than the last.
    is_mean: bool  # The turn has several requests of different shapes.


def check_cache(thread: Thread, request: ThreadTurn) -> Miss | None:
    """Compares the turn with the thread's last, and notes what it leaves in the cache."""
    usage = request.charge.usage
    read, size = usage.cache_read_tokens // usage.requests, usage.input_tokens // usage.requests
    miss = _find_miss(thread, request, read, size) if thread.rounds else None
    if request.charge.model_key != thread.model:
        thread.warm = thread.writes = thread.hourly = False
        thread.last_read = 0
    thread.warm |= bool(read or usage.cache_write_tokens)
    thread.writes |= usage.cache_write_tokens > 0 or "claude" in request.charge.model
    if usage.cache_write_tokens:
        thread.hourly = usage.cache_write_1h_tokens * 2 > usage.cache_write_tokens
    if miss is None or read > thread.last_read:
        thread.last_read = read
    if request.is_mean:
        thread.reusable = min(thread.last_read, size)
    else:
        thread.reusable = read + usage.cache_write_tokens if thread.writes else size
    return miss


def _find_miss(thread: Thread, request: ThreadTurn, read: int, size: int) -> Miss | None:
    usage, edit = request.charge.usage, _first_edit(thread, request)
    # New input lowers the cached ratio but not the tokens read, and a smaller prompt does the reverse.
    kept = min(size - request.new_tokens, thread.prompt_tokens)
    expected = (
        thread.reusable * kept // thread.prompt_tokens if request.is_mean else min(thread.reusable, kept)
    )
    lost = expected - read
    fell = read * 2 < min(thread.last_read, expected)
    if request.charge.model_key != thread.model:
        edit = _Edit(Cause.MODEL)
    elif request.start - thread.end >= (HOUR if thread.hourly else _LIFETIME):
        edit = _Edit(Cause.PAUSE)
    if edit.cause in (Cause.MODEL, Cause.PAUSE, Cause.UNKNOWN):
        # The mean of a turn's reads wavers with its mix of requests, so there it must halve.
        plain = fell if request.is_mean else lost * 10 >= expected
        missed = thread.warm and plain and lost * usage.requests >= _SMALLEST_CACHED_PROMPT
        is_fault = (
            edit.cause is Cause.UNKNOWN and fell and thread.last_read * 2 >= min(thread.prompt_tokens, size)
        )
    else:
        # An edit alone proves nothing: the provider may have the new text cached as well.
        missed = thread.prompt_tokens >= _SMALLEST_CACHED_PROMPT and lost > _ROUNDING
        is_fault = (
            not edit.routine
            or (thread.rewrites % (1 << _RECENT_ROUNDS - 1)).bit_count() >= _RECENT_ROUNDS // 2
        )
    thread.rewrites = (thread.rewrites << 1 | (edit.routine and missed)) % (1 << _RECENT_ROUNDS)
    if not missed:
        return None
    tokens = lost * usage.requests
    share = Share(
        Kind.LOSS,
        edit.cause.value,
        request.charge.model_key,
        tokens,
        0,
        min(usage.cache_write_tokens, tokens),
    )
    return Miss(share, edit.message, is_fault)


def _first_edit(thread: Thread, request: ThreadTurn) -> _Edit:
    if (prompt := request.prompt) is None:
        return _Edit(Cause.UNKNOWN)
    before, now = thread.messages, prompt.messages
    if not (before and now):
        before = now = b""
    system, tools = _differ(thread.system, prompt.system), _differ(thread.tools, prompt.tools)
    shorter = len(now) < len(before)  # After a summary, or a fresh start.
    if system and tools and (not now or now[:2] != before[:2]):  # The sender has a new key.
        return _Edit(Cause.MESSAGE, 1, routine=True)
    if system or tools:
        return _Edit(Cause.SYSTEM if system else Cause.TOOLS, routine=shorter)
    if now.startswith(before):
        return _Edit(Cause.UNKNOWN)
    same = next((at for at, (old, new) in enumerate(zip(before, now, strict=False)) if old != new), len(now))
    number = same // 2 + 1
    if request.trimmed:
        return _Edit(Cause.TRIMMING, number, routine=True)
    retried = number == len(before) // 2
    return _Edit(Cause.MESSAGE, number, routine=shorter or retried)


def _differ(before: int | None, now: int | None) -> bool:
    return before is not None and now is not None and before != now
