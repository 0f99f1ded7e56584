"""Plays through what trimming a tool's used results would have saved, beside the real requests.

For each tool a thread keeps three numbers: the tokens that would have gone, how many results have come since
the last trim, and where in the prompt the first of those begins.
"""

from collections.abc import Iterator, Sequence

from turnmeter.diagnosis.layout import NewResult
from turnmeter.diagnosis.state import Thread
from turnmeter.model.shares import Kind, Share
from turnmeter.model.usage import Usage

TRIM_EVERY = 10  # Requests.
_STUB = 20  # Tokens that stay in place of a result.


def trim_savings(
    thread: Thread, shares: Sequence[Share], usage: Usage, new: Sequence[NewResult]
) -> Iterator[Share]:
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
