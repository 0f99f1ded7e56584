"""The one ranking of what any slice of spend comes from. Names stand between backticks.

A tool, a variable and a lost cache count with all that they cost. A model counts with what it cost above a
usual price, and instructions, messages and replies with what they cost beyond a usual size.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from turnmeter.config.settings import CoreSettings
from turnmeter.diagnosis.breakdown import most_expensive
from turnmeter.diagnosis.findings.base import shrink_results
from turnmeter.diagnosis.findings.kinds import SHRINK_VARIABLE, explain_break
from turnmeter.diagnosis.state import Breaks, ModelUse, SessionState
from turnmeter.model.money import money_text
from turnmeter.model.sessions import SourceProfile
from turnmeter.model.turns import Blame, BlameKind, Kind, Part
from turnmeter.model.usage import Spend, Totals, total_of
from turnmeter.model.wording import counted, named, percent

STANDS_OUT = 0.15  # Of the whole.
# Tokens a request. Parlant's prompts are mostly its own text, which its users cannot shorten.
_USUAL = {Kind.INSTRUCTIONS: 2000, Kind.MESSAGES: 1000, Kind.OUTPUT: 500, Kind.REPLIES: 2000}
_PARLANTS_INSTRUCTIONS = 8000
_MOST_MODELS_PRICE = 10_000  # Billionths of a dollar for a token of input. Most models cost less.
_MANY_REQUESTS = 30


class Spent(NamedTuple):
    """A part of a slice, and where it was spent."""

    part: Part
    server: str
    profile: SourceProfile


class Slice(NamedTuple):
    """A session, or the spend of some agents, customers or models over a range of time."""

    name: str
    totals: Spend | Totals
    spent: Sequence[Spent]
    models: Mapping[str, ModelUse]
    usual: Mapping[str, Spend] = {}  # What the same agent spent elsewhere, or the same slice before.
    state: SessionState = SessionState()  # A session's has the detail of its turns.

    @classmethod
    def of_session(cls, state: SessionState, totals: Totals, server: str, profile: SourceProfile) -> "Slice":
        """Results that no metered request has held yet count as unpriced tokens."""
        parts = [part for kind, part in state.parts.items() if kind in _USUAL]
        parts += (Part(Kind.REPLAY, name, tokens) for name, tokens in state.unsent)
        for name, kept in state.kept_results.items():
            parts.append(Part(Kind.REPLAY, name, kept.whole_tokens, kept.whole_cost))
        for name, breaks in state.breaks.items():
            parts.append(Part(Kind.LOSS, name, breaks.tokens, breaks.cost or 0, breaks.turn))
        for name, use in state.context.items():
            parts.append(Part(Kind.CONTEXT, name, use.read_tokens, use.cost or 0, use.first_turn))
        if unsent := sum(tokens for _, tokens in state.unsent):
            totals = totals.plus(Totals(input_tokens=unsent, unpriced_tokens=unsent))
        spent = [Spent(part, server, profile) for part in parts]
        return cls("this session", totals, spent, state.models, state=state)


def causes_of(whole: Slice, settings: CoreSettings, least: float = STANDS_OUT) -> list[Blame]:
    """Those that are at least that share of it, the largest first."""
    ranking = _Ranking(whole, settings, least)
    kinds = (
        ranking.tools,
        ranking.cache,
        ranking.model,
        ranking.instructions,
        ranking.messages,
        ranking.output,
    )
    found = [cause for of_kind in kinds for cause in of_kind()]
    return sorted(found, key=lambda cause: (-cause.share, cause.title)) or list(ranking.rounds())


def _price(spend: Spend) -> float:
    """Of a token of input, if the other kinds cost what they usually do beside it."""
    weight = spend.uncached_input_tokens + spend.cache_read_tokens / 10 + spend.cache_write_tokens * 1.25
    return spend.cost / (weight + spend.output_tokens * 4 or 1)


class _Ranking:
    def __init__(self, whole: Slice, settings: CoreSettings, least: float) -> None:
        self._whole, self._totals, self._state = whole, whole.totals, whole.state
        self._settings, self._least = settings, least
        self._by_cost = self._totals.cost > 0 and self._totals.unpriced_tokens * 4 < self._totals.tokens
        self._of_kind = defaultdict[Kind, list[Spent]](list)
        for each in sorted(whole.spent, key=lambda each: -self._share(each.part)):
            self._of_kind[each.part.kind].append(each)

    def _share(self, part: Part) -> float:
        return part.cost / self._totals.cost if self._by_cost else part.tokens / max(self._totals.tokens, 1)

    def _cause(self, kind: BlameKind, title: str, part: Part, text: str, fix: str) -> Iterator[Blame]:
        """The text ends where the cost and its share follow."""
        if (share := min(self._share(part), 1)) >= self._least:
            cost, tokens = min(part.cost, self._totals.cost), min(part.tokens, self._totals.tokens)
            amount = money_text(cost, self._settings.currency) if self._by_cost else counted(tokens, "token")
            of = self._whole.name if self._by_cost else f"the tokens of {self._whole.name}"
            cause = f"{text} about {amount}, {percent(share)} of {of}."
            yield Blame(kind, title, cause, fix, cost if self._by_cost else None, tokens, share, part.turn)

    def _summed(self, kind: Kind, key: Callable[[Spent], object] = lambda each: None) -> list[Spent]:
        """Each sum has the name, the turn and the place of its largest part."""
        sums: dict[object, Spent] = {}
        for each in self._of_kind[kind]:
            first = sums.setdefault(key(each), each._replace(part=replace(each.part, tokens=0, cost=0))).part
            first.tokens, first.cost = first.tokens + each.part.tokens, first.cost + each.part.cost
        return list(sums.values())

    def tools(self) -> Iterator[Blame]:
        """With variables and retrievers. A retriever also has results, and counts once."""
        context = self._summed(Kind.CONTEXT, lambda each: each.part.name)
        for part, _, _ in context:
            use = self._state.context.get(part.name)
            kind = use.kind if use else "variable or retriever"
            size = f" adds about {counted(use.tokens, 'token')} to each turn, and" if use else ""
            fix = "Have it return fewer or shorter passages." if kind == "retriever" else SHRINK_VARIABLE
            text = f"The {kind} {named(part.name)}{size} has cost"
            yield from self._cause("context", f"The {kind} {part.name}", part, text, fix)
        told = {"", *(each.part.name for each in context)}
        for part, server, profile in self._summed(Kind.REPLAY, lambda each: (each.server, each.part.name)):
            if self._share(part) >= self._least and part.name not in told:
                text, part.turn = self._results(part)
                (cause,) = self._cause("tool", part.name, part, text, shrink_results(profile, part.name))
                yield cause._replace(server=server)

    def _results(self, part: Part) -> tuple[str, int | None]:
        tool, kept = named(part.name), self._state.kept_results.get(part.name)
        turn = kept.first_turn if kept else None
        if not (kept and kept.added):
            since = f", from turn {turn} on," if kept else ""
            return f"Sending and re-reading the results of {tool}{since} cost", turn
        largest = next((each for each in most_expensive(self._state) if each.tool == part.name), None)
        when = f"at turn {turn}" if kept.results <= 1 else f"in {kept.results:,} results, from turn {turn} on"
        text = f"{tool} put {counted(kept.added, 'token')} in the history {when}."
        if kept.results > 1 and largest and largest.read_tokens * 3 >= part.tokens * 2:
            turn = largest.turn
            text += f" Most of the cost is one result of {counted(largest.tokens, 'token')} at turn {turn}."
        if not kept.requests:
            return f"{text} Every later request will pay for them again, and so far they have cost", turn
        requests = counted(kept.requests, "request")
        return f"{text} They have been re-read by {requests} since, and have cost", turn

    def cache(self) -> Iterator[Blame]:
        """The loss counts as one cause, and is explained by its largest part."""
        for part, _, profile in self._summed(Kind.LOSS):
            by_cause = self._summed(Kind.LOSS, lambda each: each.part.name)
            worst = max((each.part for each in by_cause), key=self._share).name
            what, fix = explain_break(worst, self._state.breaks.get(worst, Breaks()).message, profile)
            text = f"{what}. In all, {counted(part.tokens, 'token')} missed the prompt cache, which added"
            yield from self._cause("cache", "A lost prompt cache", part, text, fix)

    def model(self) -> Iterator[Blame]:
        """A model is to blame if it makes the slice cost twice what it would at a usual price."""
        used = self._whole.models.items()
        models = {key: use for key, use in used if use.spend.cost and not use.spend.unpriced_tokens}
        if not (self._by_cost and models):
            return
        price = _price(total_of(Spend, (use.spend for use in models.values())))
        name = max(models, key=lambda key: models[key].spend.cost * (_price(models[key].spend) >= price))
        use = models[name]
        usual, of_what = min(self._usual_prices(name, models), default=(0, ""))
        if 0 < usual * 2 <= price:
            own, since = _price(use.spend), f", from turn {use.first_turn} on" if use.first_turn else ""
            cost = money_text(use.spend.cost, self._settings.currency)
            text = f"{named(name)} cost {cost}{since}, at {own / usual:,.0f} times {of_what}. That added"
            added = round(use.spend.cost * (1 - usual / own))
            fix = "Use a cheaper model wherever it is good enough."
            part = Part(Kind.OUTPUT, name, use.spend.tokens, added, use.first_turn)
            yield from self._cause("model", name, part, text, fix)

    def _usual_prices(self, name: str, models: Mapping[str, ModelUse]) -> Iterator[tuple[float, str]]:
        def mean(spent: Mapping[str, Spend], role: str) -> tuple[float, str]:
            main = max(spent, key=lambda key: spent[key].tokens)
            return _price(total_of(Spend, spent.values())), f"the price of {named(main)}, which {role}"

        usual = {key: spend for key, spend in self._whole.usual.items() if spend.cost > 0}
        if usual and max(usual, key=lambda key: usual[key].tokens) != name:
            yield mean(usual, "it usually runs on")
        # Some agents always mix models, so only one that is rare, or that took over, stands out among them.
        own, others = models[name], {key: use for key, use in models.items() if key != name}
        rest = total_of(Spend, (use.spend for use in others.values()))
        took_over = all(use.last_turn < (own.first_turn or 0) for use in others.values())
        if rest.tokens * 4 >= own.spend.tokens and (took_over or own.spend.requests * 3 <= rest.requests):
            yield mean({key: use.spend for key, use in others.items()}, "served the rest")
        if dollar := (self._settings.exchange_rates | {self._settings.currency: 1}).get("USD"):
            yield float(dollar) * _MOST_MODELS_PRICE, "a price that most models stay under"

    def _beyond_usual(self, kind: Kind, usual: int) -> tuple[Part, str]:
        """What a lost cache added does not count. The text tells of one large item, or else of the mean."""
        whole, requests = next((each.part for each in self._summed(kind)), Part(kind)), self._totals.requests
        beyond = 1 - usual * requests / whole.tokens if whole.tokens > usual * requests > 0 else 0
        size = f"about {counted(whole.tokens // max(requests, 1), 'token')} a request"
        if whole.size >= 4 * usual and whole.size * 2 >= whole.added:
            beyond = max(beyond, whole.size / whole.added)
            size = f"{counted(whole.size, 'token')} at turn {whole.turn}"
        lost = 0 if kind is Kind.OUTPUT else sum(each.part.cost for each in self._of_kind[Kind.LOSS])
        cost = whole.cost * beyond * (1 - lost / max(self._totals.cost, 1))
        return Part(kind, "", round(whole.tokens * beyond), round(cost), whole.turn), size

    def instructions(self) -> Iterator[Blame]:
        for whole, _, profile in self._summed(Kind.INSTRUCTIONS):
            usual = _USUAL[Kind.INSTRUCTIONS]
            if not profile.turn_is_request:
                of_context = sum(each.part.tokens for each in self._of_kind[Kind.CONTEXT])
                usual = _PARLANTS_INSTRUCTIONS + of_context // max(self._totals.requests, 1)
            part, size = self._beyond_usual(Kind.INSTRUCTIONS, usual)
            fix = "Shorten the system prompt, and send only the tools that the task needs."
            if profile.is_coding_agent:
                fix = "Switch off the MCP servers and plug-ins that a task does not need."
            elif not profile.turn_is_request:
                fix = "Shorten the agent's description, guidelines, journeys and glossary."
            elif self._totals.cache_read_tokens * 2 < whole.tokens:
                fix = f"Have the provider cache them. {fix}"
            text = f"The system prompt, tools and first message have {size}. Beyond a usual size, that cost"
            part.turn = 1 if self._state.turns else None
            yield from self._cause("instructions", "The instructions", part, text, fix)

    def messages(self) -> Iterator[Blame]:
        part, size = self._beyond_usual(Kind.MESSAGES, _USUAL[Kind.MESSAGES])
        text = f"Messages put {size} in the prompt. Beyond a usual size, sending and re-reading them cost"
        fix = "Send an excerpt or a reference in place of a long text, and compact the history sooner."
        yield from self._cause("message", "Long messages", part, text, fix)

    def output(self) -> Iterator[Blame]:
        part, size = self._beyond_usual(Kind.OUTPUT, _USUAL[Kind.OUTPUT])
        replies, in_history = self._beyond_usual(Kind.REPLIES, _USUAL[Kind.REPLIES])
        fix = "Ask for shorter answers, or lower the reasoning effort."
        text = f"Replies and reasoning had {size}. Beyond a usual size, that and its re-reading cost"
        if replies.cost and not part.cost:
            text = f"Earlier replies put {in_history} in the prompt. Beyond a usual size, that cost"
            fix = "Compact the history, or start a new session, sooner."
        part.tokens, part.cost = part.tokens + replies.tokens, part.cost + replies.cost
        yield from self._cause("output", "Long replies", part, text, fix)

    def rounds(self) -> Iterator[Blame]:
        """What is left when everything is of an ordinary size."""
        totals, is_session = self._totals, self._state.turns > 0
        if (count := self._state.turns or totals.requests) >= _MANY_REQUESTS:
            text = f"It has had {counted(count, 'turn' if is_session else 'request')} of a usual size, for"
            fix = "Look for a loop, or limit the number of rounds."
            fix = fix if is_session else "Look at who sends so many."
            part = Part(Kind.OUTPUT, "", totals.tokens, totals.cost)
            yield from self._cause("rounds", "Many rounds", part, text, fix)
