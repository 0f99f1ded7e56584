"""The size of a turn's prompt, and what it would be without kept results."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnmeter.diagnosis.state import PromptBaseline
from turnmeter.model.tools import ToolCall
from turnmeter.model.turns import Turn
from turnmeter.model.usage import Charge

_TURN_OVERHEAD = 100  # Tokens that a framework wraps around a turn's messages; Parlant 3 adds about 50.


class PromptSample(NamedTuple):
    """A metered turn of the conversation, as its main model saw it."""

    charge: Charge
    prompt_tokens: int  # Mean input per request.
    held: Mapping[str, int]  # Tokens of earlier turns' results, by tool.
    new_tokens: int  # Of this turn's own results, kept or not.
    message_tokens: int


class Step(NamedTuple):
    """A turn under diagnosis."""

    turn: Turn
    position: int
    charges: Sequence[Charge]  # One for each model.
    main: Charge | None  # In a tool loop, that of the attempt that answered.
    calls: Sequence[ToolCall]
    held: Mapping[str, int]  # What it found of each tool's earlier results, by the sender's estimates.
    sample: PromptSample | None  # None unless it is a whole, metered turn of the conversation.


def allowance(message_tokens: int) -> int:
    """How much a turn's messages may add to the prompt. Generous, as the model's tokenizer is not ours."""
    return message_tokens * 5 // 4 + _TURN_OVERHEAD


def without_own_results(sample: PromptSample, *, turn_is_request: bool) -> int:
    """Some of a Parlant turn's requests come before its tool calls, so the mean holds only a part."""
    return max(sample.prompt_tokens - (sample.new_tokens if turn_is_request else sample.new_tokens // 2), 0)


def start_baseline(sample: PromptSample, *, turn_is_request: bool) -> PromptBaseline:
    held = sum(sample.held.values())
    return PromptBaseline(
        floor=max(sample.prompt_tokens - held - sample.new_tokens, 0),
        expected=without_own_results(sample, turn_is_request=turn_is_request)
        + allowance(sample.message_tokens),
        held=held,
    )


def room_for_results(baseline: PromptBaseline, prompt_tokens: int) -> int:
    """The most that kept results can be adding to each request, by the growth seen.

    A Parlant turn mixes prompts of several shapes, so its mean can dip by a quarter for no reason.
    """
    return max(prompt_tokens - baseline.floor * 3 // 4, 0)
