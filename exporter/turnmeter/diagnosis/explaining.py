"""Works out one turn's shares: by the layout of its prompt in a tool loop, and otherwise from its sums."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turnmeter.config.limits import Thresholds
from turnmeter.diagnosis import layout
from turnmeter.diagnosis.attribution import attribute
from turnmeter.diagnosis.cache import Miss, ThreadTurn, check_cache
from turnmeter.diagnosis.layout import NewResult
from turnmeter.diagnosis.prompts import Step, room_for_results
from turnmeter.diagnosis.state import SessionState, Thread
from turnmeter.diagnosis.threads import remember, thread_of
from turnmeter.diagnosis.top_results import drop_unlisted
from turnmeter.diagnosis.trimming import trim_savings
from turnmeter.model.shares import Kind, Share
from turnmeter.model.usage import Charge

_ONLY_THREAD = 1


class Explained(NamedTuple):
    shares: Sequence[Share] = ()  # Without costs.
    miss: Miss | None = None
    thread: int = 0
    new_results: Sequence[NewResult] = ()
    held: Mapping[str, int] = {}  # The tokens of each tool's earlier results in one request.


def explain_request(state: SessionState, step: Step, thresholds: Thresholds) -> Explained:
    turn, charge = step.turn, step.main
    if charge is None or charge.usage.requests > 1:
        return Explained()
    prompt, size, limit = turn.facts.prompt, charge.usage.input_tokens, thresholds.session_result_tokens
    estimates = [(call.tool, call.tokens) for call in step.calls if call.tokens]
    new_tokens, start = sum(tokens for _, tokens in estimates), turn.start if state.is_traced else None
    thread = thread_of(state, turn.owner.agent_key, charge, prompt, new_tokens, start)
    # The count of a stream that was cut may be short, and must not shrink its thread.
    if turn.lower_bound and thread.rounds and size < thread.prompt_tokens + new_tokens // 2:
        new = [
            NewResult(tool, tokens, tokens * min(size, new_tokens) // new_tokens)
            for tool, tokens in estimates
        ]
        shares = layout.shares_of(thread, charge, new, limit)
        return Explained(shares, None, thread.number, new, _count_replays(state, shares))
    trimmed = prompt is not None and prompt.lists_results and layout.follow_listing(thread, step.held)
    if trimmed and prompt:
        drop_unlisted(state, thread.number, prompt)
    new = layout.add_round(thread, size, estimates)
    request = ThreadTurn(charge, prompt, turn.start, sum(each.tokens for each in new), trimmed, is_mean=False)
    miss, shares = check_cache(thread, request), layout.shares_of(thread, charge, new, limit)
    layout.keep_results(thread, new, limit)
    shares += [*trim_savings(thread, shares, charge.usage, new), *_change_of_model(thread, charge)]
    remember(state, thread, charge, prompt, turn.time)
    return Explained(shares, miss, thread.number, new, _count_replays(state, shares))


def explain_turn(state: SessionState, step: Step, thresholds: Thresholds) -> Explained:
    turn, sample = step.turn, step.sample
    baseline = state.baselines.get(sample.charge.model_key) if sample else None
    room = room_for_results(baseline, sample.prompt_tokens) if baseline and sample else None
    shares, miss = attribute(state, step, room, thresholds), None
    state.message_tokens += turn.message_tokens
    if sample:
        charge = sample.charge
        thread = thread_of(state, "", charge, None, 0)
        # Where a turn uses several models, the main one can differ from turn to turn with no change at all.
        if charge.model_key != thread.model and any(each.model_key == thread.model for each in step.charges):
            thread.first_model, thread.warm = f"{charge.provider}:{charge.model}", False
        miss = check_cache(thread, ThreadTurn(charge, None, turn.start, 0, trimmed=False, is_mean=True))
        shares += _change_of_model(thread, charge)
        remember(state, thread, charge, None, turn.time)
    new = [NewResult(call.tool, call.tokens, call.tokens, call.kept) for call in step.calls if call.tokens]
    return Explained(shares, miss, _ONLY_THREAD, new, step.held)


def _change_of_model(thread: Thread, charge: Charge) -> list[Share]:
    if thread.first_model == f"{charge.provider}:{charge.model}":
        return []
    return [Share(Kind.MODEL, thread.first_model, charge.model_key, charge.usage.tokens)]


def _count_replays(state: SessionState, shares: Sequence[Share]) -> dict[str, int]:
    held = {share.name: share.tokens for share in shares if share.name and share.kind is Kind.REPLAY}
    for tool in held.keys() & state.kept_results.keys():
        state.kept_results[tool].requests += 1
    return held
