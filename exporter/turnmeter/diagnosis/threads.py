"""Follows the conversations of a session, and their prompt caches."""

from copy import deepcopy
from enum import StrEnum

from msgspec import Struct

from turnmeter.diagnosis.layout import WRAPPING
from turnmeter.diagnosis.state import MAX_THREADS, SessionState, Thread
from turnmeter.model.times import HOUR, MINUTE
from turnmeter.model.turns import MAX_MESSAGES, Kind, Prompt, Share
from turnmeter.model.usage import Charge

# --- Which conversation a request carries on, and which results are new in it

_CLOCK_STEP = 0.005  # Seconds. Some SDKs have their times only in milliseconds.
_NO_PROMPT = Prompt()


def thread_of(
    state: SessionState,
    agent: str,
    charge: Charge,
    prompt: Prompt | None,
    new_tokens: int,
    start: float | None = None,
) -> Thread:
    """A thread that has had no round yet is new. It is not yet one of the state's: see `remember`.

    `start` is given where times are exact.
    """
    threads = state.threads if start is None else may_carry_on(state.threads, agent, start)
    size, model = charge.usage.input_tokens // charge.usage.requests, charge.model_key
    found = None
    if not state.turn_is_request:
        found = state.threads[-1] if state.threads else None
    elif prompt and prompt.messages:
        found = _by_messages(threads, prompt, size)
    elif own := [thread for thread in threads if thread.agent == agent]:
        found = _by_size(state, own, model, size - new_tokens)
    if found:
        return found
    thread = Thread(_next_number(state), agent, model)
    if prompt and prompt.system:  # After a summary, or on a further task, the instructions are known already.
        heads = prompt.system, prompt.tools
        thread.instructions = next((t.instructions for t in state.threads if (t.system, t.tools) == heads), 0)
    return thread


def may_carry_on(threads: list[Thread], agent: str, start: float) -> list[Thread]:
    """A request cannot carry on one that had not ended, nor another agent's."""
    return [thread for thread in threads if thread.agent == agent and thread.end <= start + _CLOCK_STEP]


def _next_number(state: SessionState) -> int:
    used = [each.number for each in state.threads] + [each.thread for each in state.results]
    return max(used, default=0) + 1


def _by_messages(threads: list[Thread], prompt: Prompt, size: int) -> Thread | None:
    now, best, most = prompt.messages, None, 0
    for thread in reversed(threads):
        before = thread.messages
        if before and now.startswith(before):
            return thread
        same_heads = (thread.system, thread.tools) == (prompt.system, prompt.tools)
        # It starts alike or has the thread's last two messages. One of two bytes alone is too easily chance.
        kin = before and (now[:2] == before[:2] or (len(before) > 2 and before[-4:] in now))
        # A sender that restarts has new fingerprints for the same prompt.
        grown = len(now) > len(before) and size >= thread.prompt_tokens and (not same_heads or not before)
        if (score := 2 * bool(kin) + bool(kin and same_heads) or int(grown and len(now) > 4)) > most:
            best, most = thread, score
    return best


def _by_size(state: SessionState, threads: list[Thread], model: str, size: int) -> Thread | None:
    """`size` leaves out the request's new results."""

    def distance(thread: Thread) -> int:
        return abs(size - thread.prompt_tokens - thread.output_tokens)

    alike = [thread for thread in reversed(threads) if thread.model == model]
    if fitting := [thread for thread in alike if size * 10 >= thread.prompt_tokens * 8]:
        found = min(fitting, key=distance)
        # A thread that this one has caught up with was only its own past, from before a trim.
        state.threads = [
            each
            for each in state.threads
            if each is found or each not in alike or not size <= each.prompt_tokens <= size * 3 // 2
        ]
        return found
    if not alike:
        # A far larger prompt on another model may be the main one, after a request on the side.
        latest = threads[-1]
        may_leap = latest.rounds > 1 and (model in state.models or not state.is_traced)
        fits = latest.prompt_tokens * 8 <= size * 10 and (may_leap or size <= latest.prompt_tokens * 2)
        return latest if fits else None
    if size < alike[0].instructions:
        return None
    # The history was cut, or this is a request on the side. Only the next request can tell, so both stay.
    fork = deepcopy(alike[0])
    fork.number, fork.reusable = _next_number(state), min(fork.reusable, fork.instructions)
    return fork


def remember(state: SessionState, thread: Thread, charge: Charge, prompt: Prompt | None, end: float) -> None:
    """Makes this turn the thread's latest, and the thread the session's."""
    usage, prompt = charge.usage, prompt or _NO_PROMPT
    thread.model, thread.end, thread.rounds = charge.model_key, end, thread.rounds + 1
    thread.prompt_tokens = usage.input_tokens // usage.requests
    thread.output_tokens, thread.reasoning_tokens = usage.output_tokens, usage.reasoning_tokens
    thread.asks = list(prompt.asks)
    thread.system, thread.tools = prompt.system, prompt.tools
    thread.messages = prompt.messages
    state.threads = [each for each in state.threads if each is not thread] + [thread]
    if len(state.threads) > MAX_THREADS:
        # The largest is likely the main one, which waits for its sub-agents.
        main = max(state.threads, key=lambda each: each.prompt_tokens)
        state.threads.remove(next(each for each in state.threads if each is not main))


def new_results(
    state: SessionState, agent: str, start: float, charge: Charge, prompt: Prompt
) -> list[tuple[str, int | None]]:
    """Without messages or reported sizes, they are worked out from the prompt's growth."""
    threads = may_carry_on(state.threads, agent, start)
    if prompt.has_sizes:
        # A request that is tried again holds nothing new.
        is_whole = 0 < prompt.message_count < MAX_MESSAGES
        is_retry = is_whole and any(thread.messages == prompt.messages for thread in threads)
        return [] if is_retry else [(result.tool, result.tokens) for result in prompt.unanswered]
    size = charge.usage.input_tokens
    earlier = [each for each in threads if each.model == charge.model_key and each.prompt_tokens < size]
    if not (thread := max(earlier, key=lambda each: each.prompt_tokens, default=None)):
        return [(tool, None) for tool in prompt.ran]
    return _from_rise(state, thread, size, list(prompt.ran or thread.asks))


def _from_rise(
    state: SessionState, thread: Thread, size: int, tools: list[str]
) -> list[tuple[str, int | None]]:
    """The prompt rose by the last reply and the results. Several share that by their sizes so far."""
    rise = size - thread.prompt_tokens - thread.output_tokens
    if rise < 0:  # The reply's reasoning was left out.
        rise += thread.reasoning_tokens
    rise = max(rise - WRAPPING * len(tools), len(tools))
    kept = state.kept_results
    usual = {
        tool: kept[tool].added // kept[tool].results for tool in tools if tool in kept and kept[tool].results
    }
    unknown = [tool for tool in tools if tool not in usual]
    rest = max(rise - sum(usual.get(tool, 0) for tool in tools), 0) // max(len(unknown), 1)
    weights = [max(usual.get(tool, rest), 1) for tool in tools]
    return [
        (tool, max(rise * weight // sum(weights), 1)) for tool, weight in zip(tools, weights, strict=True)
    ]


# --- What it should have read from the prompt cache and did not, and why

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
        thread.warm = thread.writes = False
        thread.last_read = thread.hours = 0
    thread.warm |= bool(read or usage.cache_write_tokens)
    thread.writes |= usage.cache_write_tokens > 0 or "claude" in request.charge.model
    if usage.cache_write_tokens:
        twelve = dict(request.charge.extras.units).get("cache_write_12h_tokens", 0)
        most = usage.cache_write_tokens / 2
        thread.hours = 12 if twelve > most else int(usage.cache_write_1h_tokens > most)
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
    elif request.start - thread.end >= (thread.hours * HOUR or _LIFETIME):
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
        rewrites = (thread.rewrites % (1 << _RECENT_ROUNDS - 1)).bit_count()
        is_fault = not edit.routine or rewrites >= _RECENT_ROUNDS // 2
    thread.rewrites = (thread.rewrites << 1 | (edit.routine and missed)) % (1 << _RECENT_ROUNDS)
    if not missed:
        return None
    tokens = lost * usage.requests
    written = min(usage.cache_write_tokens, tokens)
    share = Share(Kind.LOSS, edit.cause.value, request.charge.model_key, tokens, written=written)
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
