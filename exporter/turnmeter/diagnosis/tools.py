"""What to change in a tool, and whether it has changed. Names stand between backticks."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple

from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis.findings.base import WRAP_IN_SDK_TOOL, shrink_results
from turnmeter.diagnosis.findings.kinds import DemotedResult, PayloadCap, ReplayGrowth
from turnmeter.diagnosis.layout import TRIM_EVERY
from turnmeter.model.money import money_text
from turnmeter.model.times import DAY
from turnmeter.model.turns import Stretch, ToolStats, ToolUse
from turnmeter.model.usage import total_of
from turnmeter.model.wording import counted

# --- What to change, and what that would have saved

_NEAR_CAP = 0.8


class Advice(NamedTuple):
    """Savings are estimates of what the change would have saved so far. They overlap, so do not add them."""

    code: str
    text: str
    saved_tokens: int | None = None
    saved_cost: int | None = None


def advise(stats: ToolStats, thresholds: Thresholds, currency: str) -> list[Advice]:
    """What makes calls fail comes first, then the savings, largest first. Empty for a sound tool."""
    savings = sorted(
        _savings(stats, thresholds, currency),
        key=lambda each: (-(each.saved_cost or 0), -(each.saved_tokens or 0)),
    )
    return [*_cap_warnings(stats, thresholds), *savings]


def _cap_warnings(stats: ToolStats, thresholds: Thresholds) -> Iterator[Advice]:
    fix = "Return a page of the data or a reference to it; metadata counts toward the cap too."
    kilobytes, cap = stats.use.max_payload_bytes / 1024, thresholds.payload_cap_kb
    has_cap = stats.profile.has_payload_cap and stats.profile.is_sdk_tool(stats.tool)
    if failures := stats.findings.get(PayloadCap.name):
        yield Advice("over_payload_cap", f"{counted(failures, 'call')} failed at the payload cap. {fix}")
    elif has_cap and kilobytes >= cap * _NEAR_CAP:
        text = f"Its largest result was {kilobytes:,.1f} KB, and calls fail above {cap:,} KB. {fix}"
        yield Advice("near_payload_cap", text)


def _savings(stats: ToolStats, thresholds: Thresholds, currency: str) -> Iterator[Advice]:
    def advice(code: str, text: str, tokens: int, cost: int, assuming: str) -> Advice:
        money = f" ({money_text(cost, currency)})" if cost else ""
        saving = (
            f" That would have saved about {counted(tokens, 'token')}{money}, {assuming}." if tokens else ""
        )
        return Advice(code, text + saving, tokens or None, cost or None)

    use = stats.use
    kept = use.kept_ratio > 0.5
    target = thresholds.session_result_tokens if kept else thresholds.result_tokens
    demoted = stats.findings.get(DemotedResult.name) and thresholds.auto_result_tokens < target
    large = use.max_tokens > (thresholds.auto_result_tokens if demoted else target)
    piles_up = stats.findings.get(ReplayGrowth.name) or use.kept_tokens * 2 > use.kept_calls * target
    if stats.profile.is_coding_agent:
        if large:
            text = shrink_results(stats.profile, stats.tool)
            assuming = f"if no result is over {target:,} tokens"
            yield advice("fewer_fields", text, use.cap_saves_tokens, use.cap_saves_cost, assuming)
        return
    if kept and (piles_up or large):
        replays = use.replayed_tokens, use.replay_cost, "if no later turn needs the result"
        if not stats.profile.has_lifespans:
            # A trim breaks the cache, which short runs never earn back.
            if use.trim_saves_cost > 0 or (use.trim_saves_tokens and not use.replay_cost):
                text = f"Every {TRIM_EVERY} requests, cut its used results in the history down to a line."
                assuming = "after the cache that each trim breaks, if the agent does not ask for them again"
                yield advice("trim_results", text, use.trim_saves_tokens, use.trim_saves_cost, assuming)
        elif not stats.profile.is_sdk_tool(stats.tool):
            yield advice(
                "wrap_in_sdk_tool", f"{WRAP_IN_SDK_TOOL[0].upper()}{WRAP_IN_SDK_TOOL[1:]}.", *replays
            )
        else:
            yield advice("response_lifespan", "Set its lifespan to `response`.", *replays)
    if not large:
        return
    aim = thresholds.auto_result_tokens if demoted else target
    text = f"Return fewer fields: its largest result has {use.max_tokens:,} tokens; aim for {aim:,}."
    assuming = f"if the agent does as well with {target:,}"
    yield advice("fewer_fields", text, use.cap_saves_tokens, use.cap_saves_cost, assuming)
    if stats.profile.has_lifespans and stats.profile.is_sdk_tool(stats.tool):
        yield Advice(
            "use_metadata",
            "Move what only the front end needs into the result's `metadata`, which the model does not read. "
            "It still counts toward the payload cap.",
        )
    if use.max_tokens > 2 * target:
        text = "Return a reference in place of the data, with a second tool that fetches the part needed."
        yield Advice("return_reference", f"{text} What that saves depends on how much is then fetched.")


# --- The latest lasting change in its results. Noise, a blip and one odd session are none

_LEAST_FACTOR = 1.3
_LEAST_SCORE = 5  # Standard errors. Every split is tried, so chance must be allowed for many times over.
_LEAST_POINTS = 3
_LEAST_CALLS = 3
_KEPT_WEIGHT = 4  # A result that stays in the history weighs this many times as much as one that does not.
_RATE_WINDOW = 7 * DAY


def _summed(points: Sequence[Stretch]) -> ToolUse:
    return total_of(ToolUse, (point.use for point in points))


def _level(point: Stretch) -> float:
    return math.log(_weight(point.use))


def _weight(use: ToolUse) -> float:
    """Of a mean result. The constant keeps a change between two tiny sizes from looking large."""
    return (use.result_tokens + (_KEPT_WEIGHT - 1) * use.kept_tokens) / use.calls + 50


class ToolChange(NamedTuple):
    since: float  # When what it is compared with began.
    time: float
    release: str  # Empty unless a new one came with it.
    before: ToolUse
    after: ToolUse
    saved_cost_per_month: int | None  # None if the results are unpriced.

    @property
    def is_fix(self) -> bool:
        return _weight(self.after) < _weight(self.before)


def latest_change(points: Sequence[Stretch], now: float) -> ToolChange | None:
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
    saved = _saved_per_month(_summed(before), after, now)
    return ToolChange(before[0].time, after[0].time, release, _summed(before), _summed(after), saved)


def holds_for_agents(change: ToolChange, pairs: Sequence[tuple[ToolUse, ToolUse]]) -> bool:
    """Each pair is one agent's results before and after. Agents that only came or went prove nothing."""
    before, after = (sum(_weight(pair[side]) * pair[1].calls for pair in pairs) for side in (0, 1))
    return (before > after * 1.15) if change.is_fix else (after > before * 1.15)


def _best_split(points: Sequence[Stretch]) -> int | None:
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
            variance = (old_error + new_error) / max(count - start - 2, 1) + 0.004
            score = abs(new - old) / math.sqrt(variance * (1 / (split - start) + 1 / (count - split)))
            # With few points the variance is itself unsure.
            if score >= _LEAST_SCORE * (1 + 2 / (count - start)):
                scored.append((score, start, split))
    best = sorted(scored, reverse=True)[:20]
    return next((split for _, start, split in best if _is_lasting(points, start, split)), None)


def _is_lasting(points: Sequence[Stretch], start: int, split: int) -> bool:
    before, after = points[start:split], points[split:]
    old, new = _summed(before), _summed(after)
    # The level must have moved for most of either side, and must still be there at the end.
    typical = median(map(_level, before))
    moves = [median(map(_level, part)) - typical for part in (after, after[-_LEAST_POINTS * 2 + 1 :])]
    moves.append(math.log(_weight(new) / _weight(old)))
    if min(old.calls, new.calls) < _LEAST_CALLS or max(min(moves), -max(moves)) < math.log(_LEAST_FACTOR):
        return False
    # Chance changes neither a lifespan nor a release, so those need less evidence.
    released = after[0].release and all(point.release != after[0].release for point in before)
    if released or abs(old.kept_ratio - new.kept_ratio) > 0.9:
        return True
    lasted, known = points[-1].last_time - before[-1].time, points[-1].last_time - points[0].time
    return min(len(before), len(after)) >= _LEAST_POINTS and lasted >= min(DAY, known / 5)


def _saved_per_month(before: ToolUse, after: Sequence[Stretch], now: float) -> int | None:
    """Both sizes are priced alike, so that a cheaper model or shorter sessions do not pass for a saving."""
    latest = _summed(after)
    both = total_of(ToolUse, (before, latest))
    if not both.cost:
        return None
    # Sessions that are still open have yet to replay the later results, so the earlier ones tell what that
    # costs.
    replays = before if before.kept_tokens * 10 >= before.result_tokens and before.kept_tokens else latest
    sent = before.result_tokens / before.calls - latest.result_tokens / latest.calls
    kept = before.kept_tokens / before.calls - latest.kept_tokens / latest.calls
    saved = sent * both.first_send_cost / max(both.result_tokens, 1)
    saved += kept * replays.replay_cost / max(replays.kept_tokens, 1)
    since = max(after[0].time, now - _RATE_WINDOW)
    calls = sum(point.use.calls for point in after if point.time >= since)
    return round(saved * calls * 30 * DAY / max(now - since, DAY))
