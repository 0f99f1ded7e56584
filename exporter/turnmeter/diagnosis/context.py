"""What a session spends on the variables and retrievers' results that its prompts carry."""

from collections.abc import Iterable, Sequence

from turnmeter.diagnosis.attribution import cost_of_part, part_of_input
from turnmeter.diagnosis.findings.oversized_variable import OversizedVariable
from turnmeter.diagnosis.prompts import main_charge
from turnmeter.diagnosis.state import MAX_CONTEXT, ContextUse, SessionState
from turnmeter.model.tools import ContextPart
from turnmeter.model.turns import TurnChange
from turnmeter.model.usage import Charge
from turnmeter.pricing.pricer import Pricer


def context_of(change: TurnChange) -> Iterable[ContextPart]:
    """Parlant 4 tells of a variable only by warning of it."""
    warned = {
        finding.tool: ContextPart("variable", finding.tool, finding.tokens or 0)
        for finding in change.findings
        if finding.kind == OversizedVariable.name
    }
    return change.context or warned.values()


def count_context(
    state: SessionState, parts: Iterable[ContextPart], charges: Sequence[Charge], time: float, pricer: Pricer
) -> None:
    for part in parts:
        use = state.context.setdefault(part.name, ContextUse(part.kind))
        use.tokens = part.tokens
        for charge, requests in _readers(part, charges):
            if tokens := min(part.tokens * requests, charge.usage.input_tokens):
                usage = part_of_input(charge.usage, tokens, charge.usage.input_tokens)
                use.requests, use.read_tokens = use.requests + requests, use.read_tokens + tokens
                if (cost := cost_of_part(charge, usage, pricer, time)) is not None:
                    use.cost = (use.cost or 0) + cost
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
