"""What to change in a tool, and what that would have saved. Names stand between backticks."""

from collections.abc import Iterator
from typing import NamedTuple

from turnmeter.config.settings import Thresholds
from turnmeter.diagnosis.findings.base import WRAP_IN_SDK_TOOL
from turnmeter.diagnosis.findings.of_calls import DemotedResult, PayloadCap
from turnmeter.diagnosis.findings.of_turns import ReplayGrowth
from turnmeter.diagnosis.layout import TRIM_EVERY
from turnmeter.model.money import money_text
from turnmeter.model.turns import ToolStats
from turnmeter.model.wording import counted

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
    def advice(code: str, text: str, tokens: int, cost: int, assuming: str) -> Advice:
        money = f" ({money_text(cost, currency)})" if cost else ""
        saving = (
            f" That would have saved about {counted(tokens, 'token')}{money}, {assuming}." if tokens else ""
        )
        return Advice(code, text + saving, tokens or None, cost or None)

    kept = stats.kept_tokens * 2 > stats.result_tokens
    target = thresholds.session_result_tokens if kept else thresholds.result_tokens
    demoted = stats.findings.get(DemotedResult.name) and thresholds.auto_result_tokens < target
    large = stats.max_tokens > (thresholds.auto_result_tokens if demoted else target)
    piles_up = stats.findings.get(ReplayGrowth.name) or stats.kept_tokens * 2 > stats.kept_calls * target
    if kept and (piles_up or large):
        replays = stats.replayed_tokens, stats.replay_cost, "if no later turn needs the result"
        if not stats.profile.has_lifespans:
            # A trim breaks the cache, which short runs never earn back.
            if stats.trim_saves_cost > 0 or (stats.trim_saves_tokens and not stats.replay_cost):
                text = f"Every {TRIM_EVERY} requests, cut its used results in the history down to a line."
                assuming = "after the cache that each trim breaks, if the agent does not ask for them again"
                yield advice("trim_results", text, stats.trim_saves_tokens, stats.trim_saves_cost, assuming)
        elif not stats.profile.is_sdk_tool(stats.tool):
            yield advice(
                "wrap_in_sdk_tool", f"{WRAP_IN_SDK_TOOL[0].upper()}{WRAP_IN_SDK_TOOL[1:]}.", *replays
            )
        else:
            yield advice("response_lifespan", "Set its lifespan to `response`.", *replays)
    if not large:
        return
    aim = thresholds.auto_result_tokens if demoted else target
    text = f"Return fewer fields: its largest result has {stats.max_tokens:,} tokens; aim for {aim:,}."
    assuming = f"if the agent does as well with {target:,}"
    yield advice("fewer_fields", text, stats.cap_saves_tokens, stats.cap_saves_cost, assuming)
    if stats.profile.has_lifespans and stats.profile.is_sdk_tool(stats.tool):
        yield Advice(
            "use_metadata",
            "Move what only the front end needs into the result's `metadata`, which the model does not read. "
            "It still counts toward the payload cap.",
        )
    if stats.max_tokens > 2 * target:
        text = "Return a reference in place of the data, with a second tool that fetches the part needed."
        yield Advice("return_reference", f"{text} What that saves depends on how much is then fetched.")
