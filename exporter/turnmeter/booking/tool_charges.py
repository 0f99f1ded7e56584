"""What tools say that they cost. A turn's record and the tools' results can each say so, or both."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from turnmeter.ledger.turns import TurnTools
from turnmeter.model.usage import TOOL_PROVIDER, Charge, Money, Origin, Reading, Usage
from turnmeter.pricing.pricer import Pricer


def is_tool_charge(item: Reading | Charge) -> bool:
    return item.provider == TOOL_PROVIDER and not any(item.usage)


def still_owed(tools: TurnTools, booked: Sequence[Charge], pricer: Pricer, time: float) -> list[Charge]:
    """In each category the larger of the two accounts counts, so no charge is missed or booked twice."""
    declared = _by_category((each.category, each.cost) for each in tools.declared)
    seen = _by_category(
        (category, pricer.charge(_reading(category, amount), time).cost)
        for call in tools.calls
        for category, amount in call.charges
    )
    paid = _by_category((charge.model, charge.cost) for charge in booked if is_tool_charge(charge))
    owed = []
    for category in {**declared, **seen}:
        rest = max(declared.get(category, 0), seen.get(category, 0)) - paid.get(category, 0)
        if rest > 0:
            owed.append(Charge(TOOL_PROVIDER, category, Usage(), rest, Origin.REPORTED))
        elif category not in paid:  # It is in a currency that has no exchange rate.
            owed.append(Charge(TOOL_PROVIDER, category, Usage(), None, Origin.UNPRICED))
    return owed


def _reading(category: str, dollars: str) -> Reading:
    return Reading(TOOL_PROVIDER, category, Usage(), Money(Decimal(dollars), "USD"))


def _by_category(costs: Iterable[tuple[str, int | None]]) -> dict[str, int]:
    sums: defaultdict[str, int] = defaultdict(int)
    for category, cost in costs:
        sums[category] += cost or 0
    return sums
