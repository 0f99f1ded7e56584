"""What the requests of a turn spent their input on, where only their sums are known, as on Parlant.

Each prompt is taken to be its instructions, then the history of messages and results, then a tail of
further instructions, which no cache can hold, and last the new results.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from turnmeter.config.limits import Thresholds
from turnmeter.diagnosis.prompts import PromptSample, Step
from turnmeter.diagnosis.share_prices import at_place
from turnmeter.diagnosis.state import PromptBaseline, SessionState
from turnmeter.model.shares import Kind, Share
from turnmeter.model.tools import ToolCall
from turnmeter.model.usage import Charge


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
