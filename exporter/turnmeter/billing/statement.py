"""A month's spend by customer, agent or label, in whole cents that add up."""

from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from math import floor
from zoneinfo import ZoneInfo

from turnmeter.errors import UserError
from turnmeter.ledger.database import Transaction
from turnmeter.model.money import CENT, cents_text, to_cents
from turnmeter.model.queries import SpendQuery
from turnmeter.model.usage import Spend, total_of
from turnmeter.report import spend_notes
from turnmeter.views.sheets import Listing, Sheet
from turnmeter.views.spend import SpendView


def round_to(total: int, exact: Sequence[Fraction]) -> list[int]:
    """Rounds each up or down so that they add up to `total`. The largest remainders go up."""
    rounded = [floor(each) for each in exact]
    for index in sorted(range(len(exact)), key=lambda at: rounded[at] - exact[at])[: total - sum(rounded)]:
        rounded[index] += 1
    return rounded


def statement(tx: Transaction, query: SpendQuery, zone: ZoneInfo, currency: str, total: int | None) -> Sheet:
    """`total` is in cents, as every amount here is."""
    (by,), month = query.by, f"{datetime.fromtimestamp(query.times.start, zone):%Y-%m}"
    rows = list(SpendView(tx, query, zone).rows_and_gaps())
    spent, gaps = total_of(Spend, (row.spend for row in rows)), sum(row.gaps for row in rows)
    amounts = metered = round_to(to_cents(spent.cost), [Fraction(row.spend.cost, CENT) for row in rows])
    if total is not None and total != sum(metered):
        if not spent.cost:
            raise UserError(f"--total: the ledger has no priced spend in {month} to share it by.")
        amounts = round_to(total, [Fraction(total * row.spend.cost, spent.cost) for row in rows])

    def money(own: int, amount: int, currency: str | None = None) -> dict[str, str]:
        cents = {"metered": own, "adjustment": amount - own, "amount": amount}
        return {name: cents_text(each, currency) for name, each in cents.items()}

    items, cells = [], []
    for row, own, amount in zip(rows, metered, amounts, strict=True):
        marks = {"currency": currency, "unmetered_turns": row.gaps, "lower_bound": row.lower_bound}
        items.append({by: row.names[by] or None, **money(own, amount), **marks})
        first, *others = money(own, amount, currency).values()
        name = row.names[by] or f"(no {by})"
        cells.append([name, f"{row.gaps or ''}", "≥" * row.lower_bound + first, *others])
    cells.append(["In all", f"{gaps or ''}", *money(sum(metered), sum(amounts), currency).values()])
    figures = ("Unmetered turns", "Metered", "Adjustment", "Amount")
    return Sheet(
        title=f"Statement for {month}, in {zone.key}",
        table=[Listing(cells, names=[by.capitalize()], figures=figures, ruled=True)],
        fields={"month": month, "by": by, "total": cents_text(sum(amounts))},
        columns=[by, *money(0, 0), "currency", "unmetered_turns", "lower_bound"],
        items=items,
        notes=list(spend_notes(query, spent, gaps)),
    )
