"""How full each budget is."""

from fastapi import APIRouter, Response

from turnmeter.alerts.budgets import Budgets
from turnmeter.web.context import Ctx
from turnmeter.web.lookups import Text, budget_rules, read_skip
from turnmeter.web.rendering import page

router = APIRouter(include_in_schema=False)

FEW, ROWS = 8, 100


@router.get("/budgets")
def budgets(context: Ctx, rule: Text = "", cursor: str = "") -> Response:
    """The fullest few of each rule, or a page of one rule's."""
    settings, now, skip = context.settings, context.clock(), read_skip(cursor)
    size, sections = ROWS if rule else FEW, []
    with context.ledger.read() as tx:
        known = Budgets(tx, settings, now)
        for each in budget_rules(settings, rule):
            found = known.fullest([each], skip + size + 1)[skip:]
            sections.append((each, known.with_gaps(found[:size]), len(found) > size))
    sections.sort(key=lambda section: -(section[1][0].used or 0) if section[1] else 1)
    return page(context, "budgets.html", sections=sections, chosen=rule, later=skip + size)
