"""Each kind of finding in words: what happened, and what to do about it."""

from collections.abc import Callable
from typing import NamedTuple

from turnmeter.diagnosis import wording
from turnmeter.diagnosis.cache import Cause
from turnmeter.model.findings import Finding, FindingKind
from turnmeter.model.money import money_text
from turnmeter.model.tools import Lifespan
from turnmeter.model.wording import counted, named


class Explanation(NamedTuple):
    cause: str
    fix: str


def explain(finding: Finding, currency: str) -> Explanation:
    return Explanation(*_EXPLAINERS[finding.kind](finding, currency))


def _number(finding: Finding, key: str) -> int:
    value = finding.detail.get(key)
    return value if isinstance(value, int) else 0


def _tool(finding: Finding) -> str:
    return named(finding.tool) if finding.tool else "A tool"


def _size(finding: Finding) -> str:
    if finding.tokens is None:
        return f"more than {counted(finding.limit, 'token')}" if finding.limit else "too many tokens"
    over = f", over the limit of {finding.limit:,}" if finding.limit else ""
    return counted(finding.tokens, "token") + over


def _oversized_result(finding: Finding, _: str) -> tuple[str, str]:
    cause = f"{_tool(finding)} returned {_size(finding)}."
    loop = "loop" in finding.detail
    if loop or finding.detail.get("lifespan") == Lifespan.SESSION:
        cause += " The result stays in the history, so every later request pays for it again."
        return cause, wording.shrink_results(loop=loop)
    return cause, "Return fewer fields, or a reference that the agent can follow when it needs the data."


def _demoted_result(finding: Finding, _: str) -> tuple[str, str]:
    return (
        f"{_tool(finding)} returned {_size(finding)}, so Parlant kept the result for one reply only. "
        "Later turns cannot see it.",
        "Return fewer fields if later turns need the result; if they do not, set its lifespan to `response`.",
    )


def _oversized_variable(finding: Finding, _: str) -> tuple[str, str]:
    variable = f"The variable {named(finding.tool)}" if finding.tool else "A variable"
    return (
        f"{variable} holds {_size(finding)}. It is in the prompt of every turn.",
        "Keep only what every turn needs in it, and fetch the rest with a tool whose lifespan is `response`.",
    )


def _payload_cap(finding: Finding, _: str) -> tuple[str, str]:
    fix = "Return a page of the data or a reference to it. Metadata counts toward the cap too."
    if finding.limit is None:
        return (
            f"{_tool(finding)} returned more than Parlant could take in, so the call failed.",
            f"{fix} On Parlant 3, raising the cap does not help beyond about 64 KB.",
        )
    return (
        f"{_tool(finding)} returned more than the {finding.limit:,} KB payload cap, so the call failed.",
        fix,
    )


def _tool_error(finding: Finding, _: str) -> tuple[str, str]:
    return (
        f"{_tool(finding)} failed, so the agent went on without its result.",
        "Look up the error in the agent's own log; Turnmeter does not keep error texts.",
    )


def _tool_timeout(finding: Finding, _: str) -> tuple[str, str]:
    when = f"within {counted(finding.limit, 'second')}" if finding.limit else "in time"
    return (
        f"{_tool(finding)} did not answer {when}, so the agent went on without its result.",
        "Make it faster, have it start slow work and return at once, or raise its timeout.",
    )


def _replay_growth(finding: Finding, currency: str) -> tuple[str, str]:
    loop = "loop" in finding.detail
    cause = (
        f"Each request has grown by {counted(finding.tokens or 0, 'token')} that new messages do not explain."
    )
    if not finding.tool:
        return (
            f"{cause} No tool result that Turnmeter could measure accounts for them.",
            "Look for a growing variable or a kept tool result, and run `turnmeter doctor` to see whether "
            "results can be read.",
        )
    held = _number(finding, "tokens_1")
    cause += f" {_tool(finding)} holds {counted(held, 'token') if held else 'the most'} in the history"
    cause += f", re-read for about {money_text(finding.cost, currency)} so far." if finding.cost else "."
    others = [
        f"{named(str(finding.detail[f'tool_{rank}']))} ({_number(finding, f'tokens_{rank}'):,})"
        for rank in (2, 3)
        if f"tool_{rank}" in finding.detail
    ]
    if others:
        cause += f" Also there: {' and '.join(others)}."
    return cause, wording.shrink_results(loop=loop)


def _cache_break(finding: Finding, currency: str) -> tuple[str, str]:
    cause = str(finding.detail.get("cause", Cause.UNKNOWN))
    message, count = _number(finding, "message"), _number(finding, "breaks")
    return wording.cache_break(cause, message, count, finding.tokens or 0, finding.cost, currency)


def _context_limit(finding: Finding, _: str) -> tuple[str, str]:
    unit = str(finding.detail.get("measure", "tokens")).removeprefix("request_")
    size = _number(finding, "size") or finding.tokens or 0
    cause = f"A request holds {size:,} {unit}" + (
        f" of the {finding.limit:,} allowed" if finding.limit else ""
    )
    if "rounds_left" not in finding.detail:
        cause += "."
    elif left := _number(finding, "rounds_left"):
        cause += f": about {counted(left, 'round')} left at its present growth."
    else:
        cause += ": the next round may not fit."
    if held := _number(finding, "tool_tokens"):
        cause += f" Results of {_tool(finding)} take {counted(held, 'token')}."
    return cause, (
        "First trim old tool results. If that is not enough, summarise earlier rounds, keeping each call "
        "with its result. Failing that, start a fresh run."
    )


_EXPLAINERS: dict[FindingKind, Callable[[Finding, str], tuple[str, str]]] = {
    FindingKind.OVERSIZED_RESULT: _oversized_result,
    FindingKind.DEMOTED_RESULT: _demoted_result,
    FindingKind.OVERSIZED_VARIABLE: _oversized_variable,
    FindingKind.PAYLOAD_CAP: _payload_cap,
    FindingKind.TOOL_ERROR: _tool_error,
    FindingKind.TOOL_TIMEOUT: _tool_timeout,
    FindingKind.REPLAY_GROWTH: _replay_growth,
    FindingKind.CACHE_BREAK: _cache_break,
    FindingKind.CONTEXT_LIMIT: _context_limit,
}
