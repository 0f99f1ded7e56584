"""Figures as people read them, on the pages, in the terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TextIO

from turnmeter.alerts.figures import exact_duration
from turnmeter.alerts.rules.base import Measure
from turnmeter.alerts.rules.spend import Budget
from turnmeter.model.money import money_text
from turnmeter.model.usage import Spend, Totals
from turnmeter.model.wording import NOTHING, counted, percent, printable
from turnmeter.views.spend import SpendRow


def compact(count: int) -> str:
    """Three significant digits at most: `950`, `12.3k`, `4M`."""
    rounded = Decimal(f"{count:.3g}")
    for size, suffix in ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k")):
        if rounded >= size:
            return f"{(rounded / size).normalize():f}{suffix}"
    return str(count)


def kind_text(kind: str) -> str:
    return kind.replace("_", " ")


def findings_text(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind_text(kind)} ({count:,})" for kind, count in sorted(counts.items()))


def gaps(totals: Totals) -> list[str]:
    """What the cost leaves out."""
    counts = {
        "unpriced token": totals.unpriced_tokens,
        "unmetered turn": totals.unmetered_turns,
        "unmetered request": totals.unmetered_requests,
        "lower-bound turn": totals.lower_bound_turns,
    }
    return [counted(count, noun) for noun, count in counts.items() if count]


def cost_text(totals: Totals, currency: str) -> str:
    """Never a zero for what is unknown."""
    if totals.known_cost is None:
        return "unpriced" if totals.unpriced_tokens else "unmetered" if totals.unmetered_turns else NOTHING
    mark = "≥" if gaps(totals) else "≈" if totals.estimated_cost else ""
    return mark + money_text(totals.cost, currency)


def spend_text(spend: Spend | Totals, currency: str, *, has_gaps: bool = False) -> str:
    return cost_text(Totals(**spend._asdict() | {"unmetered_turns": int(has_gaps)}), currency)


def row_text(row: SpendRow, currency: str) -> str:
    return spend_text(row.spend, currency, has_gaps=row.gaps > 0)


def cost_parts(totals: Totals, currency: str) -> list[str]:
    parts = {
        "reported": totals.reported_cost,
        "computed": totals.computed_cost,
        "estimated": totals.estimated_cost,
    }
    return [f"{money_text(amount, currency)} {name}" for name, amount in parts.items() if amount]


def budget_text(budget: Budget, amount: int | None, currency: str) -> str:
    """An amount in the budget's unit."""
    if amount is None:
        return NOTHING
    return counted(amount, "token") if budget.measure.unit == "tokens" else money_text(amount, currency)


def budget_span(measure: Measure) -> str:
    if measure.window:
        return f"in any {exact_duration(measure.window)}"
    return f"each {measure.period}" if measure.period else "in all"


def growth_text(now: SpendRow, before: SpendRow | None) -> str:
    """It says nothing where tokens are unpriced, since the change could then be any."""
    if before is None:
        return "new"
    if not before.spend.cost or now.spend.unpriced_tokens or before.spend.unpriced_tokens:
        return NOTHING
    change = now.spend.cost / before.spend.cost - 1
    mark = "≈" if now.gaps or before.gaps else ""
    sign = "+" if change > 0 else "\N{MINUS SIGN}"
    return mark + ("0%" if abs(change) < 0.01 else sign + percent(abs(change)))


def budget_mark(budget: Budget) -> str:
    """What stands before each of its figures."""
    is_estimate = budget.measure.unit == "money" and budget.spend.estimated_cost
    return "≥" if budget.lower_bound else "≈" if is_estimate else ""


def estimate_text(cost: int | None, currency: str, unpriced_tokens: int = 0) -> str:
    if cost is None:
        return "unpriced"
    return f"{'≥' if unpriced_tokens else '≈'}{money_text(cost, currency)}" if cost else NOTHING


# --- CSV in which no text is a formula

# Where commas are decimal marks, a spreadsheet starts a new cell at each semicolon.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+@\uff1d\uff0b\uff0d\uff20-])""")
_SIGNED = ("adjustment", "billed", "unseen_cost", "price_difference")  # Their minus sign starts no formula.


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        value = value["text"] if "text" in value else findings_text(value)
    elif isinstance(value, list):
        value = " | ".join(item["text"] if isinstance(item, dict) else item for item in value)
    return _FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    writer = csv.DictWriter(file, columns)
    writer.writeheader()
    writer.writerows(
        {name: row[name] if name in _SIGNED else _cell(row[name]) for name in row} for row in rows
    )
