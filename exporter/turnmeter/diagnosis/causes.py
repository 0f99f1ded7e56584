"""The one ranking of what a cost comes from, for a session or for many. Names stand between backticks.

Causes are ranked by the money that a fix could reach. So a part counts without what lost caches and a change
of model added to it, and instructions and output count beyond what any agent needs.
"""

from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

from turnmeter.diagnosis.breakdown import most_expensive
from turnmeter.diagnosis.findings.base import shrink_results
from turnmeter.diagnosis.findings.kinds import SHRINK_VARIABLE, explain_breaks
from turnmeter.diagnosis.state import KeptResults, SessionState
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Blame, BlameKind, Parts, ToolStats
from turnmeter.model.usage import Spend, Totals
from turnmeter.model.wording import counted, named, percent

STANDS_OUT = 0.15  # Of the whole.
# Tokens a request. Parlant's prompts are mostly its own text, which its users cannot shorten.
_USUAL_INSTRUCTIONS, _PARLANTS_INSTRUCTIONS, _USUAL_OUTPUT = 2000, 8000, 500
_MANY_ROUNDS = 30


class _Cause(NamedTuple):
    kind: BlameKind
    title: str
    cost: int | None
    tokens: int
    text: str  # At its very end, `{spent}` stands for the cost and its share.
    fix: str
    turn: int | None = None
    reach: float = 1  # How much of its cost a fix could save.
    is_part: bool = True  # Otherwise it cuts across the parts.


class _Whole(NamedTuple):
    """What the causes are shares of."""

    sums: Totals | Spend
    parts: Parts
    currency: str
    name: str

    def share(self, cost: int | None, tokens: int) -> float:
        sums = self.sums
        return min((cost or 0) / sums.cost if sums.cost else tokens / max(sums.tokens, 1), 1)

    def spent(self, cost: int | None, tokens: int) -> str:
        share = percent(self.share(cost, tokens))
        if cost and self.sums.cost:
            return f"about {money_text(cost, self.currency)}, {share} of {self.name}"
        return f"about {counted(tokens, 'token')}, {share} of the tokens of {self.name}"

    def ranked(self, causes: Iterable[_Cause], least: float) -> list[Blame]:
        cost = self.sums.cost
        added = (self.parts.lost_cost + self.parts.model_change_cost) / cost if cost else 0
        stakes = [
            (self.share(each.cost, each.tokens) * each.reach * (1 - added if each.is_part else 1), each)
            for each in causes
        ]
        stakes.sort(key=itemgetter(0), reverse=True)
        return [self._blame(cause) for stake, cause in stakes if stake >= least]

    def _blame(self, cause: _Cause) -> Blame:
        text = cause.text
        if text.endswith("{spent}."):
            text = f"{text.removesuffix('{spent}.')}{self.spent(cause.cost, cause.tokens)}."
        return Blame(
            tool=cause.title if cause.kind == "tool" else "",
            cause=text,
            fix=cause.fix,
            kind=cause.kind,
            title=cause.title,
            cost=cause.cost if self.sums.cost else None,
            tokens=cause.tokens,
            share=self.share(cause.cost, cause.tokens),
            turn=cause.turn,
        )


def session_causes(
    state: SessionState, totals: Totals, profile: SourceProfile, currency: str, least: float = STANDS_OUT
) -> list[Blame]:
    """Those that are at least that share of it, the main one first."""
    whole = _Whole(totals, state.parts, currency, "this session")
    usual = _USUAL_INSTRUCTIONS if profile.turn_is_request else _PARLANTS_INSTRUCTIONS
    of_variables = sum(use.read_tokens for use in state.context.values() if use.kind == "variable")
    causes = [
        *(
            _tool(state, tool, kept, profile)
            for tool, kept in state.kept_results.items()
            if tool not in state.context and whole.share(kept.whole_cost, kept.whole_tokens) >= least
        ),
        *_cache(state, currency),
        *_context(state),
        *_of_parts(whole, usual, of_variables),
    ]
    if state.model_change:
        turn, before, after = state.model_change
        what = f"At turn {turn} the model changed from {named(before)} to {named(after)}"
        causes.append(_model(whole, what, turn))
    if totals.turns >= _MANY_ROUNDS:
        causes.append(_rounds(whole.parts, totals.turns, causes))
    return whole.ranked(causes, least)


def overall_causes(
    spend: Totals | Spend, parts: Parts, tools: Iterable[ToolStats], *, is_mostly_loops: bool, currency: str
) -> list[Blame]:
    """Of many sessions together."""
    whole = _Whole(spend, parts, currency, "all spend")
    causes = list(_of_parts(whole, _USUAL_INSTRUCTIONS if is_mostly_loops else _PARLANTS_INSTRUCTIONS, 0))
    for tool in tools:
        text = (
            f"{named(tool.tool)} on {named(tool.server)} returned {counted(tool.result_tokens, 'token')} in "
            f"{counted(tool.calls, 'call')}. Sending and re-reading them cost {{spent}}."
        )
        tokens, fix = tool.first_send_tokens + tool.replayed_tokens, shrink_results(tool.profile, tool.tool)
        causes.append(_Cause("tool", tool.tool, tool.cost, tokens, text, fix))
    text = f"{counted(parts.lost_tokens, 'token')} missed the prompt cache, for an extra cost of {{spent}}."
    fix = "Open the most expensive sessions to see what broke their caches."
    causes += [
        _Cause("cache", "Lost prompt caches", parts.lost_cost, parts.lost_tokens, text, fix, is_part=False),
        _model(whole, "Conversations changed to a more expensive model", None),
    ]
    return whole.ranked(causes, STANDS_OUT)


def _tool(state: SessionState, tool: str, kept: KeptResults, profile: SourceProfile) -> _Cause:
    cost, tokens, turn = kept.whole_cost, kept.whole_tokens, kept.first_turn
    largest = next((each for each in most_expensive(state) if each.tool == tool), None)
    if not kept.added:
        text = f"The results of {named(tool)}, from turn {turn} on, cost {{spent}}."
        return _Cause("tool", tool, cost, tokens, text, "Return fewer fields.", turn)
    when = f"at turn {turn}" if kept.results <= 1 else f"in {kept.results:,} results, from turn {turn} on"
    text = f"{named(tool)} put {counted(kept.added, 'token')} in the history {when}."
    if kept.results > 1 and largest and largest.read_tokens * 3 >= tokens * 2:
        turn = largest.turn
        text += f" Most of the cost is one result of {counted(largest.tokens, 'token')} at turn {turn}."
    if kept.requests:
        text += (
            f" They have been re-read by {counted(kept.requests, 'request')} since, and have cost {{spent}}."
        )
    else:
        text += " Every later request will pay for them again."
    return _Cause("tool", tool, cost, tokens, text, shrink_results(profile, tool), turn)


def _cache(state: SessionState, currency: str) -> Iterator[_Cause]:
    """The loss counts as one cause, and is explained by its largest part."""
    if not state.breaks:
        return
    cause, worst = max(state.breaks.items(), key=lambda item: (item[1].cost or 0, item[1].tokens))
    text, fix = explain_breaks(cause, worst.message, worst.count, worst.tokens, worst.cost, currency)
    cost, tokens = (
        sum(getattr(each, name) or 0 for each in state.breaks.values()) for name in ("cost", "tokens")
    )
    if tokens > worst.tokens:
        text += " With its other misses, the cache lost {spent}."
    yield _Cause("cache", "A lost prompt cache", cost, tokens, text, fix, worst.first_turn, is_part=False)


def _context(state: SessionState) -> Iterator[_Cause]:
    for name, use in state.context.items():
        text = (
            f"The {use.kind} {named(name)} adds about {counted(use.tokens, 'token')} to each turn. "
            f"They have been read by {counted(use.requests, 'request')}, for {{spent}}."
        )
        fix = SHRINK_VARIABLE if use.kind == "variable" else "Have it return fewer or shorter passages."
        yield _Cause(
            "context", f"The {use.kind} {name}", use.cost, use.read_tokens, text, fix, use.first_turn
        )


def _of_parts(whole: _Whole, usual_instructions: int, of_variables: int) -> Iterator[_Cause]:
    parts, sums = whole.parts, whole.sums
    if not sums.requests:  # Nothing can be said of a request's size.
        return
    if tokens := parts.instructions_tokens:
        text = (
            f"The system prompt, the tool list and the first message start each request with about "
            f"{counted(tokens // sums.requests, 'token')}, which cost {{spent}}."
        )
        fix = "Shorten the system prompt, and send only the tools that the task needs."
        if sums.cache_read_tokens * 2 < tokens:
            fix = f"Have the provider cache them. {fix}"
        reach = 1 - (usual_instructions * sums.requests + of_variables) / tokens
        yield _Cause(
            "instructions", "The instructions", parts.instructions_cost, tokens, text, fix, reach=reach
        )
    if tokens := parts.output_tokens:
        text = (
            "The model wrote about "
            f"{counted(tokens // sums.requests, 'token')} a request, which cost {{spent}}."
        )
        fix = "Ask for shorter answers, or lower the reasoning effort."
        reach = 1 - _USUAL_OUTPUT * sums.requests / tokens
        yield _Cause("output", "Long output", parts.output_cost, tokens, text, fix, reach=reach)


def _model(whole: _Whole, what: str, turn: int | None) -> _Cause:
    fix = "Go back to the earlier model where it is good enough, or start afresh with a short summary."
    cost, tokens = whole.parts.model_change_cost, whole.parts.model_change_tokens if whole.sums.cost else 0
    text = f"{what}, which added {{spent}}."
    return _Cause("model", "A change of model", cost, tokens, text, fix, turn=turn, is_part=False)


def _rounds(parts: Parts, turns: int, others: Iterable[_Cause]) -> _Cause:
    """What is left when every other cause has had its due, apart from what cannot be told."""
    usual = [each for each in others if each.kind in ("instructions", "output") and each.reach < STANDS_OUT]
    cost = parts.messages_cost + parts.replies_cost + sum(each.cost or 0 for each in usual)
    tokens = parts.messages_tokens + parts.replies_tokens + sum(each.tokens for each in usual)
    text = f"It has had {counted(turns, 'turn')}, and each reads the conversation again. That cost {{spent}}."
    fix = "Look for a loop, limit the number of rounds, or compact the history sooner."
    return _Cause("rounds", "Many rounds", cost, tokens, text, fix)
