"""Works out one turn's shares: by the layout of its prompt in a tool loop, and otherwise from its sums."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis import layout
from turnmeter.diagnosis.cache import Miss, ThreadTurn, check_cache
from turnmeter.diagnosis.layout import NewResult, trim_savings
from turnmeter.diagnosis.share_prices import at_place
from turnmeter.diagnosis.state import (
    MAX_CONTEXT,
    ContextUse,
    PromptBaseline,
    PromptSample,
    SessionState,
    Step,
    Thread,
    room_for_results,
)
from turnmeter.diagnosis.threads import remember, thread_of
from turnmeter.diagnosis.top_results import drop_unlisted
from turnmeter.model.findings import OVERSIZED_VARIABLE
from turnmeter.model.shares import Kind, Share
from turnmeter.model.tools import ContextPart, ToolCall
from turnmeter.model.turns import Facts
from turnmeter.model.usage import Charge, main_charge

_ONLY_THREAD = 1


# What the requests of a turn spent their input on, where only their sums are known, as on Parlant.
# Each prompt is taken to be its instructions, then the history of messages and results, then a tail of
# further instructions, which no cache can hold, and last the new results.


def new_result_tokens(calls: Iterable[ToolCall]) -> int:
    return sum(call.tokens or 0 for call in calls)


def attribute(state: SessionState, step: Step, room: int | None, thresholds: Thresholds) -> list[Share]:
    """Charges the turn's requests to the results that it found, at no more than `room` tokens a request."""
    held, total = step.held, sum(step.held.values())
    size = total if room is None else min(total, room)
    readers = [charge for charge in step.charges if charge.reads_history and charge.usage.input_tokens]
    main = max(readers, key=lambda charge: charge.usage.input_tokens, default=None)
    shares: list[Share] = []
    requests = 0
    for charge in readers:
        # Where a source does not count requests there was at least one.
        count, inputs = charge.usage.requests or 1, charge.usage.input_tokens
        replayed = min(size * count, inputs)
        messages = min(state.message_tokens * count, inputs - replayed)
        left, baseline = inputs - replayed - messages, state.baselines.get(charge.model_key)
        usual = baseline.usual * count if baseline and baseline.usual else None
        first = _first_sends(step.calls, count, left, usual) if charge is main else 0
        # A mean wavers with the mix of requests. What it rises by beyond that, nothing accounts for.
        instructions = left - first if usual is None or not count else min(left - first, usual * 3 // 2)
        history, tail = replayed + messages, min(((baseline and baseline.tail) or 0) * count, instructions)
        start = left - first - tail
        if instructions:
            shares += _instructions(charge, instructions - tail, tail, start + history)
        if messages:
            shares.append(at_place(Kind.MESSAGES, "", charge, messages, start, history))
        for tool, tokens in held.items() if replayed else ():
            kept, own = state.kept_results[tool], replayed * tokens // total
            shares.append(at_place(Kind.REPLAY, tool, charge, own, start, history))
            if excess := own * kept.excess // (kept.added or 1):
                shares.append(at_place(Kind.CAP, tool, charge, excess, start, history))
        shares += _of_new_results(step.calls, charge, first, thresholds) if first else ()
        requests += count if replayed else 0
    for tool in held:
        state.kept_results[tool].requests += requests
    return [share for share in shares if share.tokens]


def learn_shape(baseline: PromptBaseline, sample: PromptSample, message_tokens: int) -> None:
    """The tail is what a warm cache misses even so."""
    if sample.new_tokens:
        return
    usage = sample.charge.usage
    if (own := sample.prompt_tokens - sum(sample.held.values()) - message_tokens) > 0:
        # Until there are results it follows the turns, since a first one can have many small requests.
        baseline.usual = min(own, baseline.usual or own) if sample.held else own
    missed = (usage.input_tokens - usage.cache_read_tokens) // usage.requests
    if missed * 2 <= sample.prompt_tokens and (baseline.tail is not None or not sample.held):
        baseline.tail = missed if baseline.tail is None else min(missed, baseline.tail)


def _instructions(charge: Charge, head: int, tail: int, tail_start: int) -> Iterator[Share]:
    for tokens, start in ((head, 0), (tail, tail_start)):
        if tokens:
            yield at_place(Kind.INSTRUCTIONS, "", charge, tokens, start, tokens)


def _first_sends(calls: Sequence[ToolCall], requests: int, room: int, usual: int | None) -> int:
    """At least one request read the new results. The rise over a usual turn tells how many did."""
    if not (new := new_result_tokens(calls)):
        return 0
    readers = round((room - usual) / new) if usual else 1
    return min(new * max(min(readers, requests), 1), room)


def _of_new_results(
    calls: Sequence[ToolCall], charge: Charge, sent: int, thresholds: Thresholds
) -> Iterator[Share]:
    sizes: Counter[tuple[Kind, str]] = Counter()
    for call in calls:
        limit = thresholds.session_result_tokens if call.kept else thresholds.result_tokens
        sizes[Kind.FIRST_SEND, call.tool] += call.tokens or 0
        sizes[Kind.CAP, call.tool] += max((call.tokens or 0) - limit, 0)
    whole, start = new_result_tokens(calls), charge.usage.input_tokens - sent
    for (kind, tool), tokens in sizes.items():
        yield at_place(kind, tool, charge, sent * tokens // whole, start, sent)


def _context_of(facts: Facts) -> Iterable[ContextPart]:
    """Parlant 4 tells of a variable only by warning of it."""
    warned = {
        finding.tool: ContextPart("variable", finding.tool, finding.tokens or 0)
        for finding in facts.warnings
        if finding.kind == OVERSIZED_VARIABLE
    }
    return facts.context or warned.values()


def context_shares(state: SessionState, step: Step) -> Iterator[Share]:
    """Where in the prompt each stands is not known, so it is taken to be cached as much as the rest."""
    for part in _context_of(step.turn.facts):
        use = state.context.setdefault(part.name, ContextUse(part.kind, first_turn=step.position))
        use.tokens = part.tokens
        for charge, requests in _readers(part, step.charges):
            if tokens := min(part.tokens * requests, charge.usage.input_tokens):
                use.requests += requests
                yield at_place(Kind.CONTEXT, part.name, charge, tokens, 0, charge.usage.input_tokens)
    while len(state.context) > MAX_CONTEXT:
        del state.context[min(state.context, key=lambda name: state.context[name].read_tokens)]


def _readers(part: ContextPart, charges: Sequence[Charge]) -> list[tuple[Charge, int]]:
    """A retriever's result comes only in time for the reply. A variable is in every request that has room."""
    if part.kind == "retriever":
        return [(charge, 1)] if (charge := main_charge(charges)) else []
    return [
        (charge, min(charge.usage.requests, charge.usage.input_tokens // max(part.tokens, 1)))
        for charge in charges
        if charge.reads_history
    ]


class Explained(Struct, frozen=True):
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
