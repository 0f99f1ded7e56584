"""What a session spends on the variables and retrievers' results that its prompts carry."""

from collections.abc import Iterable, Iterator, Sequence

from turnmeter.diagnosis.prompts import Step
from turnmeter.diagnosis.share_prices import at_place
from turnmeter.diagnosis.state import MAX_CONTEXT, ContextUse, SessionState
from turnmeter.model.findings import OVERSIZED_VARIABLE
from turnmeter.model.shares import Kind, Share
from turnmeter.model.tools import ContextPart
from turnmeter.model.turns import Facts
from turnmeter.model.usage import Charge, main_charge


def _context_of(facts: Facts) -> Iterable[ContextPart]:
    """Parlant 4 tells of a variable only by warning of it."""
    warned = {
        finding.tool: ContextPart("variable", finding.tool, finding.tokens or 0)
        for finding in facts.warnings
        if finding.kind == OVERSIZED_VARIABLE
    }
    return facts.context or warned.values()


def context_shares(state: SessionState, step: Step) -> Iterator[Share]:
    """Where in the prompt each stands is not known, so it is taken to be cached as much as the rest."""
    for part in _context_of(step.turn.facts):
        use = state.context.setdefault(part.name, ContextUse(part.kind, first_turn=step.position))
        use.tokens = part.tokens
        for charge, requests in _readers(part, step.charges):
            if tokens := min(part.tokens * requests, charge.usage.input_tokens):
                use.requests += requests
                yield at_place(Kind.CONTEXT, part.name, charge, tokens, 0, charge.usage.input_tokens)
    while len(state.context) > MAX_CONTEXT:
        del state.context[min(state.context, key=lambda name: state.context[name].read_tokens)]


def _readers(part: ContextPart, charges: Sequence[Charge]) -> list[tuple[Charge, int]]:
    """A retriever's result comes only in time for the reply. A variable is in every request that has room."""
    if part.kind == "retriever":
        return [(charge, 1)] if (charge := main_charge(charges)) else []
    return [
        (charge, min(charge.usage.requests, charge.usage.input_tokens // max(part.tokens, 1)))
        for charge in charges
        if charge.reads_history
    ]
