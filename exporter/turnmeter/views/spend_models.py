"""The JSON and CSV of spend and budgets. Fields may be added, but never changed or removed."""

from collections.abc import Iterable, Sequence
from typing import Any, Self, TextIO

from pydantic import BaseModel, Field

from turnmeter.alerts.figures import exact, unit_name
from turnmeter.model.money import decimal_text
from turnmeter.model.queries import KEYS, Key
from turnmeter.views import budgets
from turnmeter.views.models import Money, Time, money, time
from turnmeter.views.spend import SpendRow
from turnmeter.views.spreadsheet import write_csv


class SpendItem(BaseModel):
    """It has only the keys that `by` names."""

    day: str | None = Field(None, description="A date in `timezone`.")
    server: str | None = None
    agent: str | None = Field(None, description="Its latest name.")
    agent_id: str | None = None
    customer: str | None = None
    model: str | None = None
    release: str | None = None
    requests: int
    input_tokens: int = Field(description="Includes cache reads and cache writes.")
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    cost: Money | None = Field(description="Of what is priced; null if nothing is.")
    currency: str
    estimated_cost: Money = Field(description="The part of `cost` that rests on an assumption.")
    unpriced_tokens: int
    lower_bound: bool = Field(description="Some of its usage is unpriced, unmetered or cut short.")


class SpendItems(BaseModel):
    items: list[SpendItem]
    next_cursor: str | None


_FIGURES = [name for name in SpendItem.model_fields if name not in (*KEYS, "agent_id")]


def spend_item(row: SpendRow, currency: str) -> dict[str, Any]:
    """The fields of a SpendItem."""
    spent, names = row.spend, {str(key): name or None for key, name in row.names.items()}
    figures = spent._asdict() | {
        "cost": money(spent.known_cost),
        "currency": currency,
        "estimated_cost": decimal_text(spent.estimated_cost),
        "lower_bound": row.lower_bound,
    }
    return (
        names
        | ({"agent_id": row.agent_id} if "agent" in names else {})
        | {name: figures[name] for name in _FIGURES}
    )


def write_spend_csv(file: TextIO, by: Sequence[Key], rows: Iterable[SpendRow], currency: str) -> None:
    columns = [*by, *_FIGURES, *(["agent_id"] if "agent" in by else [])]
    write_csv(file, columns, (spend_item(row, currency) for row in rows))


class Budget(BaseModel):
    rule: str
    per: str
    subject: str = Field(examples=["customer:ada"], description="As an alert has it.")
    spent: str = Field(description="Decimal text in `unit`, as `limit` and `forecast` are.")
    limit: str | None = Field(description="The one that applies to this subject; null if it is exempt.")
    unit: str = Field(description="The currency's code, or `tokens`.")
    used: float | None = Field(description="`spent` over `limit`.")
    forecast: str | None = Field(
        description="What the period will end at; null until there is enough to go on."
    )
    period_start: Time | None
    period_end: Time | None = Field(description="When the budget starts again.")
    window_seconds: float | None
    lower_bound: bool = Field(description="`spent` leaves out unpriced or unmetered usage.")

    @classmethod
    def of(cls, budget: budgets.Budget, currency: str) -> Self:
        unit = budget.measure.unit
        start, end = map(time, budget.period or (None, None))
        return cls(
            rule=budget.rule,
            per=budget.measure.per,
            subject=str(budget.subject),
            spent=exact(unit, budget.spent),
            limit=None if budget.limit is None else exact(unit, budget.limit),
            unit=unit_name(unit, currency),
            used=budget.used,
            forecast=None if budget.forecast is None else exact(unit, budget.forecast),
            period_start=start,
            period_end=end,
            window_seconds=budget.measure.window,
            lower_bound=budget.lower_bound,
        )


class Budgets(BaseModel):
    items: list[Budget]
    next_cursor: str | None
