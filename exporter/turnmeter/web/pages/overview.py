"""The overview."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from turnmeter.ledger.alerts import alert_gauges, list_alerts
from turnmeter.ledger.exports import export_health
from turnmeter.ledger.tools import by_waste
from turnmeter.model.alerts import State
from turnmeter.model.times import ALL_TIME, SessionQuery
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views.bills import agent_bills, main_causes
from turnmeter.views.tools import tool_now
from turnmeter.web import lookups
from turnmeter.web.context import Ctx
from turnmeter.web.pages.charts import RANGES, RangeName, spend_charts
from turnmeter.web.rendering import page

router = APIRouter(include_in_schema=False)

FEW = 8
ALERTS = 5


@router.get("/")
def overview(context: Ctx, span: Annotated[RangeName | None, Query(alias="range")] = None) -> Response:
    settings, now = context.settings, context.clock()
    with context.ledger.read() as tx:
        servers = server_statuses(tx, settings, now)
        tools = [tool_now(tx, stats, settings, now) for stats in by_waste(tx, FEW)]
        unfixed = (tool.stats for tool in tools if not tool.is_fixed)
        variables = {
            "causes": main_causes(tx, agent_bills(tx, ALL_TIME), unfixed, settings.currency),
            "charts": spend_charts(tx, settings, now, span),
            "sessions": lookups.session_page(tx, SessionQuery(), FEW)[0],
            "alerts": list_alerts(tx, state=State.FIRING, limit=ALERTS),
            "gauges": alert_gauges(tx),
            "exports": export_health(tx),
        }
    return page(
        context,
        "overview.html",
        200,
        servers=servers,
        totals=grand_total(servers),
        tools=tools,
        ranges=RANGES,
        catalog=context.store.analyst.pricer.catalog,
        **variables,
    )
