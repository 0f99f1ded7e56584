"""The read-only pages."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from turnmeter.diagnosis.findings.kinds import explain
from turnmeter.ledger.alerts import alert_gauges, list_alerts
from turnmeter.ledger.exports import export_health
from turnmeter.ledger.findings import firsts
from turnmeter.ledger.servers import all_servers
from turnmeter.ledger.sessions import most_expensive
from turnmeter.ledger.tools import by_waste
from turnmeter.ledger.turns import number_range, usage_from
from turnmeter.model.alerts import State
from turnmeter.model.times import ALL_TIME
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views.bills import agent_bills, main_causes, session_bill
from turnmeter.views.timeline import timeline
from turnmeter.views.tools import tool_now
from turnmeter.web import lookups, turn_charts
from turnmeter.web.context import Ctx
from turnmeter.web.rendering import page
from turnmeter.web.spend_charts import RANGES, RangeName, spend_charts

router = APIRouter(include_in_schema=False)

FEW = 8
ALERTS = 5
ROWS = 100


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
            "sessions": most_expensive(tx, FEW),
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
        catalog=context.bookkeeper.analyst.pricer.catalog,
        **variables,
    )


@router.get("/sessions")
def sessions(context: Ctx, cursor: str = "") -> Response:
    with context.ledger.read() as tx:
        rows, next_cursor = lookups.session_page(tx, ROWS, cursor)
    return page(context, "sessions.html", sessions=rows, cursor=cursor, next_cursor=next_cursor)


@router.get("/tools")
def tools(context: Ctx, skip: Annotated[int, Query(ge=0, le=lookups.LAST_TURN_NUMBER)] = 0) -> Response:
    with context.ledger.read() as tx:
        ranked = by_waste(tx, ROWS + 1, skip)
        shown = [tool_now(tx, stats, context.settings, context.clock()) for stats in ranked[:ROWS]]
    later = skip + ROWS if len(ranked) > ROWS else None
    return page(context, "tools.html", tools=shown, skip=skip, later=later)


@router.get(lookups.SESSION_PATH)
def session(
    context: Ctx,
    server: str,
    session: lookups.SessionId,
    start: Annotated[int | None, Query(alias="from", ge=1, le=lookups.LAST_TURN_NUMBER)] = None,
) -> Response:
    """The latest turns, or those from `start`, so that a long session is as quick as a short one."""
    settings = context.settings
    with context.ledger.read() as tx:
        row = lookups.find_session(tx, server, session)
        stored = number_range(tx, row.pk)
        first = max(start if start and start < stored.stop else stored.stop - ROWS, stored.start)
        turns = timeline(tx, row.pk, first, ROWS)
        before = row.totals.minus(usage_from(tx, row.pk, first))
        findings = firsts(tx, row.pk)[:ROWS]
        profile = all_servers(tx)[server].profile
        alerts = list_alerts(tx, session_pk=row.pk, limit=ALERTS)
        bill = session_bill(tx, row, context.bookkeeper.analyst, settings.currency)
    budget = turn_charts.budget_of(settings, row)
    in_money = budget.unit == "money" if budget else True
    priced = in_money and row.totals.known_cost is not None
    drawn = budget if priced or not in_money else None  # A limit in money has no place on an axis of tokens.
    return page(
        context,
        "session.html",
        row=row,
        turns=turns,
        stored=stored,
        earlier=max(first - ROWS, stored.start) if first > stored.start else None,
        later=turns[-1].turn.number + 1 if turns and turns[-1].turn.number < stored[-1] else None,
        alerts=alerts,
        findings=[
            (number, finding, explain(finding, profile, settings.currency)) for number, finding in findings
        ],
        bill=bill,
        budget=budget,
        priced=priced,
        tokens=turn_charts.token_chart(turns),
        cumulative=turn_charts.cumulative_chart(turns, before, drawn, settings.currency if priced else None),
    )
