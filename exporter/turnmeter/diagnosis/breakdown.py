"""Works out one turn's shares and their costs: by its prompt's layout in a tool loop, or from its sums."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis import layout
from turnmeter.diagnosis.layout import NewResult, trim_savings
from turnmeter.diagnosis.state import (
    MAX_RESULTS,
    ContextUse,
    PromptBaseline,
    PromptSample,
    SessionState,
    SingleResult,
    Step,
)
from turnmeter.diagnosis.threads import Miss, ThreadTurn, check_cache, remember, thread_of
from turnmeter.model.turns import (
    BILL_KINDS,
    OVERSIZED_VARIABLE,
    ContextPart,
    Facts,
    Kind,
    Prompt,
    Share,
    ToolCall,
)
from turnmeter.model.usage import Charge, Usage, by_model, main_charge
from turnmeter.pricing.pricer import Pricer
from turnmeter.pricing.rates import Rates

# --- The few single results that cost a session most

SHOWN = 5
_REPLAY, _FIRST_SEND = Kind.REPLAY, Kind.FIRST_SEND  # Python 3.11 is slow to look these up in a loop.
_tokens = attrgetter("tokens")


def follow_results(
    state: SessionState,
    turn: int,
    thread: int,
    new: Sequence[NewResult],
    shares: Sequence[Share],
    held: Mapping[str, int],
) -> None:
    """Each result takes its part of what its tool's results cost in this turn. `held` has their size."""
    if not (new or state.results):
        return
    fresh = [
        SingleResult(turn, each.tool, each.tokens, thread if each.kept else 0, each.estimate)
        for each in new
        if each.tokens
    ]
    groups: defaultdict[tuple[str, str], list[SingleResult]] = defaultdict(list)
    for each in state.results:
        if each.thread == thread:
            groups[_REPLAY, each.tool].append(each)
    for each in fresh:
        groups[_FIRST_SEND, each.tool].append(each)
    for share in shares:
        if own := groups.get((share.kind, share.name)):
            _spread(own, share, held.get(share.name, 0) if share.kind == _REPLAY else 0)
    state.results += fresh
    if len(state.results) > MAX_RESULTS:
        # Beside the most expensive, the largest that are still in the history stay, since they may catch up.
        ranked = most_expensive(state, len(state.results))
        rising = sorted(ranked[SHOWN:], key=lambda each: (bool(each.thread), each.tokens), reverse=True)
        state.results = ranked[:SHOWN] + rising[: MAX_RESULTS - SHOWN]


def _spread(results: Sequence[SingleResult], share: Share, whole: int) -> None:
    whole, tokens, cost = max(whole, sum(map(_tokens, results))), share.tokens, share.cost
    for each in results:
        each.read_tokens += tokens * each.tokens // whole
        if cost is not None:
            each.cost = (each.cost or 0) + cost * each.tokens // whole


def drop_unlisted(state: SessionState, thread: int, prompt: Prompt) -> None:
    for each in state.results:
        if each.thread == thread and not prompt.holds(each.tool, each.estimate):
            each.thread = 0


def follow_prices(state: SessionState, differences: Sequence[Share]) -> None:
    """A repricing is shared among a tool's results by how much each has been read."""
    for share in differences:
        kept = state.kept_results.get(share.name)
        if share.kind in (_FIRST_SEND, _REPLAY) and share.cost and kept:
            whole = max(kept.whole_tokens, 1)
            for each in (each for each in state.results if each.tool == share.name):
                each.cost = (each.cost or 0) + share.cost * each.read_tokens // whole


def most_expensive(state: SessionState, limit: int = SHOWN) -> list[SingleResult]:
    return sorted(state.results, key=lambda each: (each.cost or 0, each.read_tokens), reverse=True)[:limit]


# --- Costs: each share gets the part of its charge's cost that its tokens were billed for

# Only the proportions count: they split a reported cost where the model's own rates are unknown.
_USUAL_RATES = Rates(input=20, cache_read=2, cache_write=25, cache_write_1h=40, output=80)
_OUTPUT, _LOSS = Kind.OUTPUT, Kind.LOSS  # Python 3.11 is slow to look these up in a loop.


def at_place(kind: Kind, name: str, charge: Charge, tokens: int, start: int, length: int) -> Share:
    """`tokens` spread evenly over a stretch of the input.

    Cache reads come first, then writes, then the rest.
    """
    reads = charge.usage.cache_read_tokens - start
    if reads >= length:  # Most of a history lies wholly in the cache.
        return Share(kind, name, charge.model_key, tokens, tokens)
    read, cached = max(reads, 0), min(max(reads + charge.usage.cache_write_tokens, 0), length)
    read, written = read * tokens // length, (cached - read) * tokens // length
    return Share(kind, name, charge.model_key, tokens, read, written)


def priced(shares: Sequence[Share], charges: Sequence[Charge], pricer: Pricer, time: float) -> list[Share]:
    """Adds each charge's output. The parts never come to more than the charges."""
    models = {charge.model_key: charge for charge in charges}
    if len(models) < len(charges):
        # Where a model has charges with and without a cost, its shares follow those with one.
        for charge in sorted(by_model(charges), key=lambda each: each.cost is not None):
            models[charge.model_key] = charge
    result: list[Share] = []
    for key, charge in models.items():
        own = [share for share in shares if share.model == key and share.kind is not _OUTPUT]
        if charge.usage.output_tokens:
            own.append(Share(_OUTPUT, "", key, charge.usage.output_tokens))
        result += _of_charge(own, charge, pricer, time) if own else ()
    return result


def _of_charge(shares: list[Share], charge: Charge, pricer: Pricer, time: float) -> list[Share]:
    usage, cost, units = charge.usage, charge.cost, charge.extras.units
    if not cost:
        return [replace(share, cost=cost) for share in shares]
    rates = pricer.rates(charge, time)
    if rates is None or rates.output is None or (whole := rates.weigh(usage, units)) <= 0:
        rates = _USUAL_RATES
        whole = rates.weigh(usage) or 1
    write = rates.cache_write
    if usage.cache_write_tokens:
        dearer = (rates.cache_write_1h - write) * usage.cache_write_1h_tokens
        dearer += rates.weigh(Usage(), tuple(unit for unit in units if "write" in unit[0]))
        write += dearer // usage.cache_write_tokens
    weights, told, plain, cached = [], 0, rates.input, rates.cache_read
    for share in shares:
        kind, tokens, read, written = share.kind, share.tokens, share.read, share.written
        weight = (tokens - read - written) * plain + read * cached + written * write
        if kind is _OUTPUT:
            made = units and tuple(unit for unit in units if unit[0].startswith("output"))
            weight = rates.weigh(Usage(output_tokens=tokens, reasoning_tokens=usage.reasoning_tokens), made)
        elif kind is _LOSS:
            weight = max(weight - tokens * cached, 0)
        if kind in BILL_KINDS:
            told += weight
        weights.append(weight)
    whole = max(whole, told)
    costs = (cost * weight // whole for weight in weights)
    return [replace(share, cost=own) for share, own in zip(shares, costs, strict=True)]


_ONLY_THREAD = 1
_MOST_CONTEXT = 8


# --- What the requests of a turn spent their input on, where only their sums are known, as on Parlant.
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
    while len(state.context) > _MOST_CONTEXT:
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


# --- One turn, explained in either way


class Explained(Struct, frozen=True):
    shares: Sequence[Share] = ()  # Without costs.
    miss: Miss | None = None
    thread: int = 0
    new_results: Sequence[NewResult] = ()
    held: Mapping[str, int] = {}  # The tokens of each tool's earlier results in one request.
    said: int = 0  # The tokens of its new messages.


def explain_request(state: SessionState, step: Step, thresholds: Thresholds) -> Explained:
    turn, charge = step.turn, step.main
    prompt, estimates = turn.facts.prompt, [(call.tool, call.tokens) for call in step.calls if call.tokens]
    unsent, state.unsent = state.unsent, [] if charge else [*state.unsent, *estimates][-MAX_RESULTS:]
    if charge is None or charge.usage.requests > 1:
        return Explained()
    size, limit = charge.usage.input_tokens, thresholds.session_result_tokens
    # A request that lists its results tells of those, and one that is too small for them has dropped them.
    if unsent and not (prompt and prompt.lists_results) and sum(tokens for _, tokens in unsent) <= size:
        estimates = unsent + estimates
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
    shares += [*trim_savings(thread, shares, charge.usage, new)]
    remember(state, thread, charge, prompt, turn.time)
    return Explained(shares, miss, thread.number, new, _count_replays(state, shares), thread.said)


def explain_turn(state: SessionState, step: Step, thresholds: Thresholds) -> Explained:
    turn, sample = step.turn, step.sample
    baseline = state.baselines.get(sample.charge.model_key) if sample else None
    room = _room_for_results(baseline, sample.prompt_tokens) if baseline and sample else None
    shares, miss = attribute(state, step, room, thresholds), None
    state.message_tokens += turn.message_tokens
    if sample:
        charge = sample.charge
        thread = thread_of(state, "", charge, None, 0)
        # Where a turn uses several models, the main one can differ from turn to turn with no change at all.
        if charge.model_key != thread.model and any(each.model_key == thread.model for each in step.charges):
            thread.warm = False
        miss = check_cache(thread, ThreadTurn(charge, None, turn.start, 0, trimmed=False, is_mean=True))
        remember(state, thread, charge, None, turn.time)
    new = [NewResult(call.tool, call.tokens, call.tokens, call.kept) for call in step.calls if call.tokens]
    return Explained(shares, miss, _ONLY_THREAD, new, step.held, turn.message_tokens)


def _count_replays(state: SessionState, shares: Sequence[Share]) -> dict[str, int]:
    held = {share.name: share.tokens for share in shares if share.name and share.kind is Kind.REPLAY}
    for tool in held.keys() & state.kept_results.keys():
        state.kept_results[tool].requests += 1
    return held


def _room_for_results(baseline: PromptBaseline, prompt_tokens: int) -> int:
    """The most that kept results can be adding to each request, by the growth seen.

    A Parlant turn mixes prompts of several shapes, so its mean can dip by a quarter for no reason.
    """
    return max(prompt_tokens - baseline.floor * 3 // 4, 0)
