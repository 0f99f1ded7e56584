"""Works out one turn's shares: by the layout of its prompt in a tool loop, and otherwise from its sums."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnmeter.config.limits import Thresholds
from turnmeter.diagnosis import layout
from turnmeter.diagnosis.attribution import attribute
from turnmeter.diagnosis.cache import Miss, ThreadTurn, check_cache
from turnmeter.diagnosis.layout import NewResult
from turnmeter.diagnosis.prompts import PromptSample, main_charge, room_for_results
from turnmeter.diagnosis.state import SessionState, Thread
from turnmeter.diagnosis.threads import remember, thread_of
from turnmeter.diagnosis.top_results import drop_unlisted
from turnmeter.diagnosis.trimming import trim_savings
from turnmeter.model.shares import Kind, Share
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import Charge

_ONLY_THREAD = 1


class Explained(NamedTuple):
    shares: Sequence[Share] = ()  # Without costs.
    miss: Miss | None = None
    thread: int = 0
    new_results: Sequence[NewResult] = ()
    held: Mapping[str, int] = {}  # The tokens of each tool's earlier results in one request.


def explain_request(
    state: SessionState,
    change: TurnChange,
    sample: PromptSample | None,
    held: Mapping[str, int],
    is_next: bool,
    thresholds: Thresholds,
) -> Explained:
    """A request that is not the next of its session leaves the threads as they are, but for its results."""
    charge = main_charge([change.answer] if change.answer else change.charges)
    if charge is None or charge.usage.requests > 1 or (change.late and not change.measured):
        return Explained()
    prompt, size, limit = change.prompt, charge.usage.input_tokens, thresholds.session_result_tokens
    estimates = [(call.tool, call.tokens) for call in change.calls if call.tokens]
    lists_results = prompt is not None and bool(prompt.results or prompt.messages)
    agent, new_tokens = change.session.owner.agent_key, sum(tokens for _, tokens in estimates)
    thread = thread_of(
        state, agent, charge, prompt, new_tokens, change.start if is_next and state.is_traced else None
    )
    # A request that ran beside others, or whose stream was cut, may still be the latest of its own thread.
    if not is_next and thread.rounds and size < thread.prompt_tokens + new_tokens // 2:
        new = [
            NewResult(tool, tokens, tokens * min(size, new_tokens) // new_tokens)
            for tool, tokens in estimates
        ]
        shares = layout.shares_of(thread, charge, new, limit)
        if not lists_results:
            layout.name_late_results(thread, new, limit)
        return Explained(shares, None, thread.number, new, _count_replays(state, shares))
    trimmed = lists_results and layout.follow_listing(thread, held)
    if trimmed and prompt:
        drop_unlisted(state, thread.number, {(result.tool, result.tokens) for result in prompt.results})
    new = layout.add_round(thread, size, estimates)
    request = ThreadTurn(
        charge, prompt, change.start, sum(each.tokens for each in new), trimmed, is_mean=False
    )
    miss, shares = check_cache(thread, request), layout.shares_of(thread, charge, new, limit)
    layout.keep_results(thread, new, limit)
    shares += [*trim_savings(thread, shares, charge.usage, new), *_change_of_model(thread, charge)]
    remember(state, thread, charge, prompt, change.end)
    return Explained(shares, miss, thread.number, new, _count_replays(state, shares))


def explain_turn(
    state: SessionState,
    change: TurnChange,
    sample: PromptSample | None,
    held: Mapping[str, int],
    is_next: bool,
    thresholds: Thresholds,
) -> Explained:
    baseline = state.baselines.get(sample.charge.model_key) if sample else None
    room = room_for_results(baseline, sample.prompt_tokens) if baseline and sample else None
    shares, miss = attribute(state, change, held, room, thresholds), None
    state.message_tokens += change.message_tokens
    if sample and is_next:
        charge = sample.charge
        thread = thread_of(state, "", charge, None, 0)
        # Where a turn uses several models, the main one can differ from turn to turn with no change at all.
        if charge.model_key != thread.model and any(
            each.model_key == thread.model for each in change.charges
        ):
            thread.first_model, thread.warm = f"{charge.provider}:{charge.model}", False
        miss = check_cache(thread, ThreadTurn(charge, None, change.start, 0, trimmed=False, is_mean=True))
        shares += _change_of_model(thread, charge)
        remember(state, thread, charge, None, change.end)
    new = [NewResult(call.tool, call.tokens, call.tokens, call.kept) for call in change.calls if call.tokens]
    return Explained(shares, miss, _ONLY_THREAD, new, held)


def _change_of_model(thread: Thread, charge: Charge) -> list[Share]:
    if thread.first_model == f"{charge.provider}:{charge.model}":
        return []
    return [Share(Kind.MODEL, thread.first_model, charge.model_key, charge.usage.tokens)]


def _count_replays(state: SessionState, shares: Sequence[Share]) -> dict[str, int]:
    held = {share.name: share.tokens for share in shares if share.kind is Kind.REPLAY}
    for tool in held.keys() & state.kept_results.keys():
        state.kept_results[tool].requests += 1
    return held
