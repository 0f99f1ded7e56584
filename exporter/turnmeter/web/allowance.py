"""`GET /api/v1/allowance`: the brake."""

from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Query, Response
from pydantic import Field

from turnmeter.alerts.budgets import Budgets
from turnmeter.alerts.figures import exact
from turnmeter.alerts.rules.spend import Budget, refusal_text
from turnmeter.ledger import exports, refusals, sessions
from turnmeter.sources.otlp.source import store_acknowledged
from turnmeter.telemetry.metrics import REFUSED_REQUESTS
from turnmeter.views.models import Model, Time
from turnmeter.web.lookups import Context, Ctx, Text

router = APIRouter()

_TOKENS_LEFT = "Turnmeter-Tokens-Left"
_PLENTY = 10**15
_MARGIN = 10  # The next tokens may cost more than those so far, and others may share the budget.


class Allowance(Model):
    allowed: bool = True
    rule: str | None = Field(None, description="The `stop` rule that refuses, or else the fullest.")
    spent: str | None = Field(None, description="Decimal text in that rule's unit, as `limit` is.")
    limit: str | None = None
    resets_at: Time | None = Field(None, description="The end of its period, if it has one.")
    message: str | None = Field(None, description="For whoever is refused.")


@router.get("/allowance")
def get_allowance(
    context: Ctx,
    response: Response,
    later: BackgroundTasks,
    server: Text = "",
    session: Text = "",
    agent: Text = "",
    customer: Text = "",
    model: Text = "",
    label: Annotated[tuple[Text, ...], Query()] = (),
    peek: Annotated[bool, Query(description="No request waits for the answer, so none is refused.")] = False,
) -> Allowance:
    """Whether a request may be made, by the `stop` rules. Names that are left out are the session's."""
    settings, labels = context.settings, tuple(sorted(filter(None, label)))
    if not any(rule.stops for rule in settings.rules):
        return Allowance()
    store_acknowledged(context.store)
    given = {"agent": agent, "customer": customer, "labels": labels}
    names = {name: value for name, value in given.items() if value}
    with context.ledger.read() as tx:
        row = sessions.find(tx, server, session) if server else sessions.find_anywhere(tx, session)
        found = Budgets(tx, settings, context.clock()).of_request(server, session, row, model, names)
    response.headers[_TOKENS_LEFT] = str(min(map(_tokens_left, found), default=_PLENTY))
    if not found:
        return Allowance()
    budget, unit = found[0], found[0].measure.unit
    if budget.is_spent and not peek:
        later.add_task(_count_refusal, context, budget, row.pk if row else 0)
    return Allowance.join(
        allowed=not budget.is_spent,
        rule=budget.rule,
        spent=exact(unit, budget.spent),
        limit=exact(unit, budget.limit),
        resets_at=budget.period and budget.period.end,
        message=refusal_text(budget, settings) if budget.is_spent else None,
    )


def _tokens_left(budget: Budget) -> int:
    """How many a client can use before it must ask again. It is 0 while no price has been seen."""
    left = (budget.limit or 0) - budget.spent
    return max(left * budget.spend.tokens // (budget.spent * _MARGIN), 1) if budget.spent else 0


def _count_refusal(context: Context, budget: Budget, session_pk: int) -> None:
    with context.ledger.write("refusals") as tx:
        refusals.add(tx, budget.rule, budget.subject.key, session_pk, context.clock())
        exports.add_to_series(tx, {(REFUSED_REQUESTS.name, (budget.rule,)): {0: 1}}, context.clock())
