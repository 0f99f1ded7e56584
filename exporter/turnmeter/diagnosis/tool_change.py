"""Finds the latest lasting change in what a tool returns. Noise, a blip and one odd session are no change."""

import math
from collections.abc import Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from turnmeter.clock import DAY
from turnmeter.model.turns import ResultPoint

_LEAST_FACTOR = 1.5
_LEAST_SCORE = 5  # Standard errors. Every split is tried, so chance must be allowed for many times over.
_LEAST_POINTS = 3
_LEAST_CALLS = 3
_KEPT_WEIGHT = 4  # A result that stays in the history weighs this many times as much as one that does not.
_RATE_WINDOW = 7 * DAY


class ResultSums(NamedTuple):
    calls: int
    result_tokens: int
    kept_tokens: int
    first_send_cost: int
    replay_cost: int

    @classmethod
    def of(cls, points: Sequence[ResultPoint]) -> "ResultSums":
        return cls._make(sum(getattr(point, name) for point in points) for name in cls._fields)

    @property
    def mean_tokens(self) -> int:
        return round(self.result_tokens / self.calls)

    @property
    def kept_ratio(self) -> float:
        return self.kept_tokens / max(self.result_tokens, 1)

    @property
    def weight(self) -> float:
        return _weight(self)


def _level(point: ResultPoint) -> float:
    return math.log(_weight(point))


def _weight(use: ResultPoint | ResultSums) -> float:
    """Of a mean result. The constant keeps a change between two tiny sizes from looking large."""
    return (use.result_tokens + (_KEPT_WEIGHT - 1) * use.kept_tokens) / use.calls + 50


class ToolChange(NamedTuple):
    time: float
    release: str  # Empty unless a new one came with it.
    before: ResultSums
    after: ResultSums
    saved_cost_per_month: int | None  # None if the results are unpriced.

    @property
    def is_fix(self) -> bool:
        return self.after.weight < self.before.weight


def latest_change(points: Sequence[ResultPoint], now: float) -> ToolChange | None:
    """`points` are in the order of time, and each has calls."""
    start, found = 0, None
    while (split := _best_split(points[start:])) is not None:
        found, start = (start, start + split), start + split
    if found is None:
        return None
    first, split = found
    while (earlier := _best_split(points[first:split])) is not None:
        first += earlier
    before, after = points[first:split], points[split:]
    release = after[0].release if after[0].release != before[-1].release else ""
    saved = _saved_per_month(ResultSums.of(before), after, now)
    return ToolChange(after[0].time, release, ResultSums.of(before), ResultSums.of(after), saved)


def _best_split(points: Sequence[ResultPoint]) -> int | None:
    """What follows a split is also compared with just as much before it, which old changes cannot blur."""
    levels, count = [_level(point) for point in points], len(points)
    if not levels or max(levels) - min(levels) < math.log(_LEAST_FACTOR):
        return None
    sums, squares = [0, *accumulate(levels)], [0, *accumulate(level * level for level in levels)]

    def spread(start: int, stop: int) -> tuple[float, float]:
        mean = (sums[stop] - sums[start]) / (stop - start)
        return mean, max(squares[stop] - squares[start] - mean * mean * (stop - start), 0)

    scored = []
    for split in range(1, count):
        for start in {0, max(split - max(count - split, _LEAST_POINTS), 0)}:
            (old, old_error), (new, new_error) = spread(start, split), spread(split, count)
            variance = (old_error + new_error) / max(count - start - 2, 1) + 0.01
            score = abs(new - old) / math.sqrt(variance * (1 / (split - start) + 1 / (count - split)))
            # With few points the variance is itself unsure.
            if score >= _LEAST_SCORE * (1 + 2 / (count - start)):
                scored.append((score, start, split))
    lasting = (
        split for _, start, split in sorted(scored, reverse=True)[:20] if _is_lasting(points, start, split)
    )
    return next(lasting, None)


def _is_lasting(points: Sequence[ResultPoint], start: int, split: int) -> bool:
    before, after = points[start:split], points[split:]
    old, new = ResultSums.of(before), ResultSums.of(after)
    # The level must have moved for most of either side, and must still be there at the end.
    typical = median(_level(point) for point in before)
    moves = [
        median(_level(point) for point in part) - typical for part in (after, after[-_LEAST_POINTS * 2 + 1 :])
    ]
    moves.append(math.log(new.weight / old.weight))
    if min(old.calls, new.calls) < _LEAST_CALLS or not (
        min(moves) >= math.log(_LEAST_FACTOR) or max(moves) <= -math.log(_LEAST_FACTOR)
    ):
        return False
    # Chance changes neither a lifespan nor a release, so those need less evidence.
    released = after[0].release and all(point.release != after[0].release for point in before)
    if released or abs(old.kept_ratio - new.kept_ratio) > 0.9:
        return True
    lasted, known = points[-1].last_time - before[-1].time, points[-1].last_time - points[0].time
    return min(len(before), len(after)) >= _LEAST_POINTS and lasted >= min(DAY, known / 5)


def _saved_per_month(before: ResultSums, after: Sequence[ResultPoint], now: float) -> int | None:
    """Both sizes are priced alike, so that a cheaper model or shorter sessions do not pass for a saving."""
    latest = ResultSums.of(after)
    both = ResultSums._make(map(sum, zip(before, latest, strict=True)))
    if not (both.first_send_cost or both.replay_cost):
        return None
    # Sessions that are still open have yet to replay the later results, so the earlier ones tell what that
    # costs.
    replays = before if before.kept_tokens * 10 >= before.result_tokens and before.kept_tokens else latest
    saved = (
        (before.result_tokens / before.calls - latest.result_tokens / latest.calls)
        * both.first_send_cost
        / max(both.result_tokens, 1)
    )
    saved += (
        (before.kept_tokens / before.calls - latest.kept_tokens / latest.calls)
        * replays.replay_cost
        / max(replays.kept_tokens, 1)
    )
    since = max(after[0].time, now - _RATE_WINDOW)
    calls = sum(point.calls for point in after if point.time >= since)
    return round(saved * calls * 30 * DAY / max(now - since, DAY))
