"""Follows the few single results that cost a session most."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter

from turnmeter.diagnosis.layout import NewResult
from turnmeter.diagnosis.state import MAX_RESULTS, SessionState, SingleResult
from turnmeter.model.turns import Kind, Prompt, Share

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
        if (
            share.kind in (Kind.FIRST_SEND, Kind.REPLAY)
            and share.cost
            and (kept := state.kept_results.get(share.name))
        ):
            whole = max(kept.whole_tokens, 1)
            for each in (each for each in state.results if each.tool == share.name):
                each.cost = (each.cost or 0) + share.cost * each.read_tokens // whole


def most_expensive(state: SessionState, limit: int = SHOWN) -> list[SingleResult]:
    return sorted(state.results, key=lambda each: (each.cost or 0, each.read_tokens), reverse=True)[:limit]
