"""Works out which tool results a traced request is the first to hold, and how large they are."""

from turnmeter.diagnosis.layout import WRAPPING
from turnmeter.diagnosis.state import SessionState, Thread
from turnmeter.diagnosis.threads import may_carry_on
from turnmeter.model.prompts import MAX_MESSAGES, Prompt
from turnmeter.model.usage import Charge


def new_results(
    state: SessionState, agent: str, start: float, charge: Charge, prompt: Prompt
) -> list[tuple[str, int | None]]:
    threads = may_carry_on(state.threads, agent, start)
    if prompt.messages:
        # A request that is tried again holds nothing new.
        is_whole = prompt.message_count < MAX_MESSAGES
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
