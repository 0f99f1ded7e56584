"""What a turn spent on re-reading kept tool results."""

from collections import defaultdict
from collections.abc import Mapping

from turnmeter.diagnosis.state import SessionState
from turnmeter.model.tools import Replay
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import Charge, Usage
from turnmeter.pricing.pricer import Pricer
from turnmeter.pricing.rates import Rates

# Only the proportions count: they split a reported cost where the model's own rates are unknown.
_USUAL_RATES = Rates(input=20, cache_read=2, cache_write=25, cache_write_1h=40, output=80)


def cost_of_part(charge: Charge, part: Usage, pricer: Pricer, time: float) -> int | None:
    """The share of a charge's cost that falls on `part` of its usage."""
    if not charge.cost:
        return charge.cost
    usage = charge.usage
    rates = pricer.rates(charge.provider, charge.model, time, usage.input_tokens // max(usage.requests, 1))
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
    """Charges the turn's requests to the tools in `held`, at no more than `room` tokens a request.

    A tool has two replays where some of the models that re-read it are priced and some are not.
    """
    total = sum(held.values())
    size = total if room is None else min(total, room)
    # In a tool loop the new results are the end of the prompt, which no cache can hold yet.
    new = sum(call.tokens or 0 for call in change.calls) if state.loop else 0
    tokens: dict[tuple[str, bool], int] = defaultdict(int)
    costs: dict[str, int] = defaultdict(int)
    requests = 0
    for charge in change.charges:
        usage = charge.usage
        # Where a source does not count requests there was at least one, unless this only revises a turn.
        count = usage.requests or int(not change.late)
        old = usage.input_tokens - new
        replayed = min(size * count, old)
        if replayed <= 0 or not charge.reads_history:
            continue
        requests += count
        cost = cost_of_part(charge, part_of_input(usage, replayed, old), pricer, change.end)
        for tool, share in held.items():
            tokens[tool, cost is not None] += replayed * share // total
            costs[tool] += (cost or 0) * share // total
    replays = [Replay(tool, n, costs[tool] if priced else None) for (tool, priced), n in tokens.items() if n]
    _add_up(state, replays, requests)
    return replays


def _add_up(state: SessionState, replays: list[Replay], requests: int) -> None:
    counted = set()
    for tool, tokens, cost in replays:
        if kept := state.kept_results.get(tool):
            kept.replayed_tokens += tokens
            if cost is not None:
                kept.cost = (kept.cost or 0) + cost
            if tool not in counted:
                kept.requests += requests
                counted.add(tool)
