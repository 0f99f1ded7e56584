"""What a tool loop's prompt is made of, in its order, so that each part is priced by its place.

A thread's prompt is its instructions and then its blocks, oldest first. Each round adds a block, and older
ones are merged to keep their number small. A block has tokens by key, which are taken to be evenly mixed.
"""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from turnmeter.diagnosis.state import MAX_TOOLS, Thread
from turnmeter.model.turns import Kind, Share
from turnmeter.model.usage import Charge, Usage

_MAX_BLOCKS = 6
# A result's key is one of two marks and then its tool's name. The second is for what is above the size limit.
_INSTRUCTIONS, _MESSAGES, _REPLIES, _UNTOLD, _RESULT, _EXCESS = "i", "m", "r", "u", "t", "x"
_OF_RESULTS = (_RESULT, _EXCESS)
_KINDS = {_INSTRUCTIONS: Kind.INSTRUCTIONS, _MESSAGES: Kind.MESSAGES, _REPLIES: Kind.REPLIES}
WRAPPING = 15  # Tokens that a provider puts around a result.
_SHORTEST_CALL = 16  # An output with less cannot hold a call of a tool, so its count is not final.
_USUAL_CALL = 100
_LONGEST_REPLY = 16_000
TRIM_EVERY = 10  # Requests.
_STUB = 20  # Tokens that stay in place of a result.


class NewResult(Struct, frozen=True):
    tool: str
    estimate: int  # By its sender.
    tokens: int
    kept: bool = True


def follow_listing(thread: Thread, old: Mapping[str, int]) -> bool:
    """Takes in what a request lists of earlier results, by estimate. Says whether any have gone."""
    if old == thread.listed:
        return False
    trimmed = False
    for tool in {**thread.listed, **old}:
        before, now = thread.listed.get(tool, 0), old.get(tool, 0)
        if now < before:
            trimmed = True
            for mark in _OF_RESULTS:
                _scale(thread, mark + tool, now, before)
        elif now > before and (before or len(thread.listed) < MAX_TOOLS):  # Their own request was not seen.
            thread.blocks.append({_RESULT + tool: _likely(thread, now - before, 0)})
        else:
            continue
        thread.listed[tool] = now
    thread.listed = {tool: tokens for tool, tokens in thread.listed.items() if tokens}
    return trimmed


def add_round(thread: Thread, size: int, estimates: Sequence[tuple[str, int]]) -> list[NewResult]:
    """Fits the layout to a prompt of `size` tokens, less the new results. Returns their true sizes."""
    estimate = sum(tokens for _, tokens in estimates)
    likely = min(_likely(thread, estimate, len(estimates)), size)
    length = _length(thread)
    rise = size - length
    if not thread.rounds:
        results = min(estimate, size)
        room = max(size - results - length + thread.instructions, 0)
        thread.instructions = min(thread.instructions or room, room)
        length = _length(thread)
    elif estimate and (measured := _measured(thread, rise, estimate, likely, len(estimates))) is not None:
        results = measured
        thread.estimated += estimate
        thread.measured += max(measured - WRAPPING * len(estimates), 0)
    else:
        results = min(likely, max(rise, estimate), size)
    thread.said = 0
    if (rest := size - results - length) < 0:
        _shrink(thread, -rest)
    elif rest:
        reply = min(rest, thread.output_tokens)
        # Between a call and its result, only a reply whose count was wrong or a harness can have added more.
        is_untold = estimates and thread.rounds and rest - reply < _LONGEST_REPLY
        thread.said = 0 if is_untold else rest - reply
        block = {_REPLIES: reply, _UNTOLD if is_untold else _MESSAGES: rest - reply}
        thread.blocks.append({key: tokens for key, tokens in block.items() if tokens})
    return [NewResult(tool, tokens, results * tokens // estimate) for tool, tokens in estimates]


def _likely(thread: Thread, estimate: int, count: int) -> int:
    """By how the model's tokenizer has compared with the sender's so far."""
    prior = 500
    return estimate * (thread.measured + prior) // (thread.estimated + prior) + WRAPPING * count


def _measured(thread: Thread, rise: int, estimate: int, likely: int, count: int) -> int | None:
    """The prompt rose by the last reply and the results. Some APIs leave the reply's reasoning out."""
    is_short = 0 < thread.output_tokens < _SHORTEST_CALL * count
    if is_short and rise > likely + thread.output_tokens + _SHORTEST_CALL:
        # The reply's true size is unknown, so the rise tells only of results that dwarf a usual one.
        size = rise - _USUAL_CALL * count
        return size if likely >= 5 * _USUAL_CALL and likely // 2 <= size <= estimate * 3 // 2 else None
    sizes = rise - thread.output_tokens, rise - thread.output_tokens + thread.reasoning_tokens
    size = min(sizes, key=lambda each: abs(each - likely))
    return size if likely // 2 <= size <= likely * 3 // 2 + 30 * count else None


def shares_of(thread: Thread, charge: Charge, new: Sequence[NewResult], limit: int) -> list[Share]:
    """A request whose count is short has only the start of the layout."""
    usage, model, latest = charge.usage, charge.model_key, _block_of(new, limit)
    stop = max(usage.input_tokens - sum(latest.values()), 0)
    old = _placed(({_INSTRUCTIONS: thread.instructions}, *thread.blocks), 0, stop, usage)
    shares = _as_shares(old, Kind.REPLAY, model)
    if latest:
        shares += _as_shares(_placed((latest,), stop, usage.input_tokens, usage), Kind.FIRST_SEND, model)
    return shares


def _placed(blocks: Iterable[Mapping[str, int]], start: int, stop: int, usage: Usage) -> dict[str, list[int]]:
    """Lays the blocks out from `start` to `stop`. Gives each key's tokens, cache reads and cache writes."""
    reads, cached = usage.cache_read_tokens, usage.cache_read_tokens + usage.cache_write_tokens
    sums: defaultdict[str, list[int]] = defaultdict([0, 0, 0].copy)
    for block in blocks:
        whole = sum(block.values())
        if start + whole <= reads and start + whole <= stop:  # Most of a history lies wholly in the cache.
            for key, tokens in block.items():
                figures = sums[key]
                figures[0] += tokens
                figures[1] += tokens
            start += whole
        elif (length := min(whole, stop - start)) > 0:
            read = min(max(reads - start, 0), length)
            written = min(max(cached - start, 0), length) - read
            for key, tokens in block.items():
                figures = sums[key]
                figures[0] += tokens * length // whole
                figures[1] += tokens * read // whole
                figures[2] += tokens * written // whole
            start += length
    return sums


def _as_shares(placed: dict[str, list[int]], of_results: Kind, model: str) -> list[Share]:
    """What is above the size limit is a part of its tool's results, and also what a cap would save."""
    caps = [(key[1:], figures) for key, figures in placed.items() if key[0] == _EXCESS and figures[0]]
    for tool, figures in caps:
        placed[_RESULT + tool] = list(map(operator.add, placed.get(_RESULT + tool, (0, 0, 0)), figures))
    kinds = _KINDS | {_RESULT: of_results}
    shares = [
        Share(kind, key[1:], model, tokens, read, written)
        for key, (tokens, read, written) in placed.items()
        if tokens and (kind := kinds.get(key[0]))
    ]
    return shares + [Share(Kind.CAP, tool, model, *figures) for tool, figures in caps]


def keep_results(thread: Thread, new: Sequence[NewResult], limit: int) -> None:
    """Adds them at the end. Tools beyond those that can be followed share an empty name."""
    named = []
    for result in new:
        followed = result.tool in thread.listed or len(thread.listed) < MAX_TOOLS
        if followed:
            thread.listed[result.tool] = thread.listed.get(result.tool, 0) + result.estimate
        named.append(result if followed else replace(result, tool=""))
    blocks = thread.blocks = [block for block in (*thread.blocks, _block_of(named, limit)) if block]
    while len(blocks) > _MAX_BLOCKS:  # The cache usually ends within the last two, so those stay apart.
        sizes = [*map(sum, map(dict.values, blocks[:-2]))]
        pairs = [*map(operator.add, sizes, sizes[1:])]
        at = pairs.index(min(pairs))
        for key, tokens in blocks.pop(at + 1).items():
            blocks[at][key] = blocks[at].get(key, 0) + tokens


def _block_of(results: Sequence[NewResult], limit: int) -> dict[str, int]:
    block: dict[str, int] = {}
    for result in results:
        tool, tokens = result.tool, result.tokens
        if tokens > 0:
            block[_RESULT + tool] = block.get(_RESULT + tool, 0) + min(tokens, limit)
        if tokens > limit:
            block[_EXCESS + tool] = block.get(_EXCESS + tool, 0) + tokens - limit
    return block


def _length(thread: Thread) -> int:
    return thread.instructions + sum(map(sum, map(dict.values, thread.blocks)))


def _scale(thread: Thread, key: str, keep: int, whole: int) -> None:
    for block in thread.blocks:
        if tokens := block.pop(key, 0) * keep // whole:
            block[key] = tokens


def _shrink(thread: Thread, tokens: int) -> None:
    """A small fall is reasoning that has been dropped. A large one is a cut across the whole history."""
    target = _length(thread) - tokens
    sums: Counter[str] = Counter()
    for block in thread.blocks:
        sums.update(block)
    replies = sums[_REPLIES] + sums[_UNTOLD]
    keys, whole = ((_REPLIES, _UNTOLD), replies) if tokens <= replies else (tuple(sums), sums.total())
    for key in keys if whole else ():
        _scale(thread, key, max(whole - tokens, 0), whole)
    thread.instructions = min(thread.instructions, target)


def trim_savings(
    thread: Thread, shares: Sequence[Share], usage: Usage, new: Sequence[NewResult]
) -> Iterator[Share]:
    """Plays through what trimming a tool's used results would have saved, beside the real requests.

    For each tool a thread keeps three numbers: the tokens that would have gone, how many results have come
    since the last trim, and where in the prompt the first of those begins.
    """
    trims = {}
    for replay in [share for share in shares if share.name and share.kind is Kind.REPLAY]:
        gone, count, start = thread.trims.get(replay.name, (0, 0, 0))
        gone, broken = min(gone, replay.tokens), 0
        if count and (thread.rounds + 1) % TRIM_EVERY == 0:
            cut = max(replay.tokens - gone - _STUB * count, 0)
            # What follows the first edit is no longer read from the cache, but sent or written again.
            broken = max(usage.cache_read_tokens - start - cut, 0) if cut else 0
            gone, count = gone + cut, 0
        trims[replay.name] = [gone, count, start]
        if gone:
            read, written = replay.read * gone // replay.tokens, replay.written * gone // replay.tokens
            written -= broken if thread.writes else 0
            yield Share(Kind.TRIM, replay.name, replay.model, gone, read + broken, written)
    place = usage.input_tokens - sum([result.tokens for result in new])
    for result in [result for result in new if result.tool in thread.listed]:
        gone, count, start = trims.get(result.tool, (0, 0, 0))
        trims[result.tool] = [gone, count + 1, start if count else place]
    thread.trims = trims
