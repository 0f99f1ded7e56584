"""Who is to blame for a session, and what to change in a tool. Names stand between backticks."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple, get_args

from turnmeter.config.limits import Thresholds
from turnmeter.diagnosis.findings.base import WRAP_IN_SDK_TOOL, shrink_results
from turnmeter.diagnosis.findings.cache_break import explain_breaks
from turnmeter.diagnosis.findings.demoted_result import DemotedResult
from turnmeter.diagnosis.findings.oversized_variable import SHRINK_VARIABLE
from turnmeter.diagnosis.findings.payload_cap import PayloadCap
from turnmeter.diagnosis.findings.replay_growth import ReplayGrowth
from turnmeter.diagnosis.state import Culprit, KeptResults, SessionState
from turnmeter.model.money import money_text
from turnmeter.model.sources import SourceProfile
from turnmeter.model.tools import ToolStats
from turnmeter.model.turns import Blame, BlameKind
from turnmeter.model.usage import Totals
from turnmeter.model.wording import counted, named

_NOTABLE_SHARE = 0.05
_NOTABLE_TOKENS = 1000
_NEAR_CAP = 0.8
_REFERENCE_TOKENS = 100  # An id and a line about what it holds.


class Advice(NamedTuple):
    """Savings are estimates of what the change would have saved so far. They overlap, so do not add them."""

    code: str
    text: str
    saved_tokens: int | None = None
    saved_cost: int | None = None


class _Cause(NamedTuple):
    cost: int | None
    tokens: int
    blame: Blame


def blame(
    state: SessionState,
    totals: Totals,
    profile: SourceProfile,
    currency: str,
    kinds: Collection[BlameKind] = get_args(BlameKind),
) -> Blame | None:
    """The likeliest cause of a session's cost, among those kinds. None if nothing stands out."""
    others = chain(_cache_breaks(state, currency), _context(state, totals, currency))
    causes = chain(
        _kept_results(state, totals, profile, currency),
        (cause for cause in others if _share(cause.cost, cause.tokens, totals) >= _NOTABLE_SHARE),
    )
    wanted = [cause for cause in causes if cause.blame.kind in kinds]
    return max(wanted, key=lambda cause: (cause.cost or 0, cause.tokens)).blame if wanted else None


def _kept_results(
    state: SessionState, totals: Totals, profile: SourceProfile, currency: str
) -> Iterator[_Cause]:
    notable = [tool for tool, kept in state.kept_results.items() if _is_notable(kept, totals)]
    if notable:
        worst = next(culprit for culprit in state.culprits() if culprit.tool in notable)
        words = _replay_sentence(worst, totals, currency), shrink_results(profile, worst.tool)
        yield _Cause(worst.cost, worst.replayed_tokens, Blame(worst.tool, *words))


def _cache_breaks(state: SessionState, currency: str) -> Iterator[_Cause]:
    for cause, breaks in state.breaks.items():
        if breaks.reported:
            words = explain_breaks(cause, breaks.message, breaks.count, breaks.tokens, breaks.cost, currency)
            yield _Cause(breaks.cost, breaks.tokens, Blame("", *words, kind="cache"))


def _context(state: SessionState, totals: Totals, currency: str) -> Iterator[_Cause]:
    for name, use in state.context.items():
        spent = _spent(use.cost, use.read_tokens, totals, currency)
        cause = (
            f"The {use.kind} {named(name)} adds about {counted(use.tokens, 'token')} to each turn. "
            f"They have been read by {counted(use.requests, 'request')}, for {spent}."
        )
        fix = SHRINK_VARIABLE if use.kind == "variable" else "Have it return fewer or shorter passages."
        yield _Cause(use.cost, use.read_tokens, Blame("", cause, fix, kind="context"))


def _share(cost: int | None, tokens: int, totals: Totals) -> float:
    return min(cost / totals.cost if cost and totals.cost else tokens / max(totals.input_tokens, 1), 1)


def _is_notable(kept: KeptResults, totals: Totals) -> bool:
    return kept.held > _NOTABLE_TOKENS or _share(kept.cost, kept.replayed_tokens, totals) >= _NOTABLE_SHARE


def _spent(cost: int | None, tokens: int, totals: Totals, currency: str) -> str:
    share = _share(cost, tokens, totals)
    percent = f"{share:.0%}" if share >= 0.01 else "under 1%"
    if cost and totals.cost:
        return f"about {money_text(cost, currency)}, {percent} of this session"
    return f"about {counted(tokens, 'token')}, {percent} of this session's input"


def _replay_sentence(culprit: Culprit, totals: Totals, currency: str) -> str:
    one = culprit.results == 1
    turn = culprit.first_turn
    when = f"at turn {turn}" if one else f"in {culprit.results:,} results, from turn {turn} on"
    sentence = f"{named(culprit.tool)} put {counted(culprit.tokens, 'token')} in the history {when}."
    if not culprit.requests:
        return f"{sentence} Every later request will pay for them again."
    spent = _spent(culprit.cost, culprit.replayed_tokens, totals, currency)
    return f"{sentence} They have been re-read by {counted(culprit.requests, 'request')} since, for {spent}."


def advise(stats: ToolStats, thresholds: Thresholds, currency: str) -> list[Advice]:
    """What makes calls fail comes first, then the savings, largest first. Empty for a sound tool."""
    savings = sorted(_savings(stats, thresholds, currency), key=lambda advice: -(advice.saved_tokens or 0))
    return [*_cap_warnings(stats, thresholds), *savings]


def _cap_warnings(stats: ToolStats, thresholds: Thresholds) -> Iterator[Advice]:
    fix = "Return a page of the data or a reference to it; metadata counts toward the cap too."
    kilobytes, cap = stats.max_payload_bytes / 1024, thresholds.payload_cap_kb
    if failures := stats.findings.get(PayloadCap.name):
        yield Advice("over_payload_cap", f"{counted(failures, 'call')} failed at the payload cap. {fix}")
    elif (
        stats.profile.has_payload_cap
        and stats.profile.is_sdk_tool(stats.tool)
        and kilobytes >= cap * _NEAR_CAP
    ):
        text = f"Its largest result was {kilobytes:,.1f} KB, and calls fail above {cap:,} KB. {fix}"
        yield Advice("near_payload_cap", text)


def _savings(stats: ToolStats, thresholds: Thresholds, currency: str) -> Iterator[Advice]:
    def advice(code: str, text: str, tokens: int, cost: int | None) -> Advice:
        money = f" ({money_text(cost, currency)})" if cost else ""
        saving = f" That would have saved about {counted(tokens, 'token')}{money}." if tokens else ""
        return Advice(code, text + saving, tokens or None, cost or None)

    replayed = stats.replayed_tokens
    kept = stats.kept_tokens * 2 > stats.result_tokens
    target = thresholds.session_result_tokens if kept else thresholds.result_tokens
    if stats.findings.get(DemotedResult.name):
        target = min(target, thresholds.auto_result_tokens)
    large = stats.max_tokens > target
    piles_up = stats.findings.get(ReplayGrowth.name)
    if piles_up or (large and kept) or stats.kept_tokens > stats.kept_calls * target:
        if not stats.profile.has_lifespans:
            text = "Trim its results from the history once they have been used, a batch at a time."
            yield advice("trim_results", text, replayed, stats.replay_cost)
        elif not stats.profile.is_sdk_tool(stats.tool):
            text = f"Unless later turns need the result, {WRAP_IN_SDK_TOOL}."
            yield advice("wrap_in_sdk_tool", text, replayed, stats.replay_cost)
        else:
            text = "Set its lifespan to `response`, unless later turns need the result."
            yield advice("response_lifespan", text, replayed, stats.replay_cost)
    if not large:
        return
    text = f"Return fewer fields: its largest result has {stats.max_tokens:,} tokens; aim for {target:,}."
    yield advice("fewer_fields", text, *_saving_at(target, stats))
    if stats.profile.has_lifespans and stats.profile.is_sdk_tool(stats.tool):
        yield Advice(
            "use_metadata",
            "Move what only the front end needs into the result's `metadata`, which the model does not read. "
            "It still counts toward the payload cap.",
        )
    if stats.max_tokens > 2 * target:
        text = "Return a reference in place of the data, with a second tool that fetches the part needed."
        yield advice("return_reference", text, *_saving_at(_REFERENCE_TOKENS, stats))


def _saving_at(size: int, stats: ToolStats) -> tuple[int, int]:
    """If no result had been above `size`: the excess once, and its share of the replays, which is priced."""
    excess = max(stats.result_tokens - stats.calls * size, stats.max_tokens - size, 0)
    whole = max(stats.result_tokens, excess, 1)
    return excess + stats.replayed_tokens * excess // whole, stats.replay_cost * excess // whole
