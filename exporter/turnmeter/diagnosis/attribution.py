"""What a turn spent on re-reading kept tool results."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from turnmeter.diagnosis.state import SessionState
from turnmeter.model.tools import Replay, ToolCall
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import Charge, Usage, by_model
from turnmeter.pricing.pricer import Pricer
from turnmeter.pricing.rates import Rates

# Only the proportions count: they split a reported cost where the model's own rates are unknown.
_USUAL_RATES = Rates(input=20, cache_read=2, cache_write=25, cache_write_1h=40, output=80)


def cost_of_part(charge: Charge, part: Usage, pricer: Pricer, time: float) -> int | None:
    """The share of a charge's cost that falls on `part` of its usage."""
    if not charge.cost:
        return charge.cost
    usage = charge.usage
    rates = pricer.rates(charge, time)
    if rates is None or rates.output is None or rates.weigh(usage) <= 0:
        rates = _USUAL_RATES
    return min(charge.cost * rates.weigh(part) // rates.weigh(usage), charge.cost)


def part_of_input(usage: Usage, tokens: int, first: int) -> Usage:
    """`tokens` spread evenly over the `first` tokens of the input. Cache reads come first, then writes."""
    read = min(usage.cache_read_tokens, first)
    written = min(usage.cache_write_tokens, first - read)
    written_1h = min(usage.cache_write_1h_tokens, written)
    return Usage(0, tokens, read * tokens // first, written * tokens // first, written_1h * tokens // first)


def attribute(
    state: SessionState, change: TurnChange, held: Mapping[str, int], room: int | None, pricer: Pricer
) -> list[Replay]:
    """Charges the turn's requests to the tools in `held`, at no more than `room` tokens a request."""
    total = sum(held.values())
    size = total if room is None else min(total, room)
    new_tokens = new_result_tokens(change.calls) if state.turn_is_request else 0
    replays: list[Replay] = []
    requests = 0
    for charge in change.charges:
        # Where a source does not count requests there was at least one, unless this only revises a turn.
        count = charge.usage.requests or int(not change.late)
        replayed = min(size * count, charge.usage.input_tokens - new_tokens)
        if replayed > 0 and charge.reads_history:
            requests += count
            tokens = {tool: replayed * share // total for tool, share in held.items()}
            replays += _priced(charge, tokens, new_tokens, pricer, change.end)
    replays = _merged(replays)
    for replay in replays:
        state.add_replay_cost(replay)
        if kept := state.kept_results.get(replay.tool):
            kept.replayed_tokens += replay.tokens
    for tool in state.kept_results.keys() & {replay.tool for replay in replays}:
        state.kept_results[tool].requests += requests
    return replays


def price_replays(
    state: SessionState,
    replays: Sequence[Replay],
    before: Sequence[Charge],
    after: Sequence[Charge],
    calls: Sequence[ToolCall],
    time: float,
    pricer: Pricer,
) -> list[Replay]:
    """A turn's replays once its charges, which were `before`, have been priced as `after`."""
    new_tokens = new_result_tokens(calls) if state.turn_is_request else 0
    waiting = [charge for charge in by_model(before) if charge.cost is None and charge.reads_history]
    replays = [part for replay in replays for part in _by_model(replay, waiting)]
    for charge in by_model(new for old, new in zip(before, after, strict=True) if new != old):
        tokens: Counter[str] = Counter()
        for replay in replays:
            if replay.model == charge.model_key:
                tokens[replay.tool] += replay.tokens
        priced = _priced(charge, tokens, new_tokens, pricer, time)
        for replay in priced:
            state.add_replay_cost(replay)
        replays = [replay for replay in replays if replay.model != charge.model_key] + priced
    return _merged(replays)


def new_result_tokens(calls: Iterable[ToolCall]) -> int:
    return sum(call.tokens or 0 for call in calls)


def _by_model(replay: Replay, waiting: Sequence[Charge]) -> Iterator[Replay]:
    """Format 0001 kept no model with an unpriced replay, so it is shared out by each model's input."""
    inputs, left = sum(charge.usage.input_tokens for charge in waiting), replay.tokens
    if replay.cost is not None or replay.model or not inputs:
        yield replay
        return
    for charge in waiting:
        share = left * charge.usage.input_tokens // max(inputs, 1)
        yield replay._replace(tokens=share, model=charge.model_key)
        inputs, left = inputs - charge.usage.input_tokens, left - share


def _priced(
    charge: Charge, tokens: Mapping[str, int], new_tokens: int, pricer: Pricer, time: float
) -> list[Replay]:
    """In a tool loop, the `new_tokens` of results are the end of the prompt, which no cache can hold yet."""
    if not (replayed := sum(tokens.values())):
        return []
    part = part_of_input(charge.usage, replayed, max(charge.usage.input_tokens - new_tokens, replayed))
    cost = cost_of_part(charge, part, pricer, time)
    if cost is None:
        return [Replay(tool, count, None, charge.model_key) for tool, count in tokens.items() if count]
    return [Replay(tool, count, cost * count // replayed) for tool, count in tokens.items() if count]


def _merged(replays: Iterable[Replay]) -> list[Replay]:
    """Each tool gets one priced replay, and one for each model that has no price."""
    sums: dict[tuple[str, str, bool], Replay] = {}
    for replay in replays:
        key = replay.tool, replay.model, replay.cost is None
        if earlier := sums.get(key):
            cost = None if replay.cost is None else replay.cost + (earlier.cost or 0)
            replay = replay._replace(tokens=replay.tokens + earlier.tokens, cost=cost)
        sums[key] = replay
    return list(sums.values())
