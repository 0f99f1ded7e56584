"""The list of sessions, and one session's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from turnmeter.alerts.budgets import Budgets
from turnmeter.alerts.rules.spend import stop_notice
from turnmeter.diagnosis.findings.kinds import explain
from turnmeter.ledger import refusals
from turnmeter.ledger.alerts import list_alerts
from turnmeter.ledger.findings import firsts
from turnmeter.ledger.servers import all_servers
from turnmeter.ledger.turns import positions, totals_from
from turnmeter.model.queries import Sort
from turnmeter.model.times import ALL_TIME
from turnmeter.views.bills import in_time_order, session_bill, timeline
from turnmeter.web import lookups
from turnmeter.web.lookups import LARGEST_SKIP, AskedDates, AskedSessions, Ctx, as_parameters
from turnmeter.web.pages import charts
from turnmeter.web.rendering import as_typed, page

router = APIRouter(include_in_schema=False)

ROWS = 100
_ALERTS = 10
_SORTS: dict[Sort, str] = {
    "cost": "Most expensive",
    "last_time": "Last active",
    "first_time": "Newest",
    "turns": "Most turns",
    "input_tokens": "Most input",
    "replay_cost": "Most on replays",
}


@router.get("/sessions")
def sessions(context: Ctx, query: AskedSessions, dates: AskedDates, cursor: str = "") -> Response:
    query = query._replace(ranks_range=query.sort == "cost" and query.times != ALL_TIME)
    with context.ledger.read() as tx:
        rows, next_cursor = lookups.session_page(tx, query, ROWS, cursor)
    asked = {"q": query.text, "label": query.label, **as_typed(query.times, context)}
    return page(
        context,
        "sessions.html",
        422 if dates.problem else 200,
        dates=dates,
        sessions=rows,
        query=query,
        asked=asked | as_parameters(query.filters),
        sorts=_SORTS,
        cursor=cursor,
        next_cursor=next_cursor,
    )


@router.get(lookups.SESSION_PATH)
def session(
    context: Ctx,
    server: str,
    session: lookups.SessionId,
    start: Annotated[int | None, Query(alias="from", ge=1, le=LARGEST_SKIP)] = None,
) -> Response:
    """The latest turns, or those from `start`, so that a long session is as quick as a short one."""
    settings = context.settings
    with lookups.session_now(context.store, server, session) as (tx, row):
        stored = positions(tx, row.pk)
        first = max(start if start and start < stored.stop else stored.stop - ROWS, stored.start)
        turns = in_time_order(timeline(tx, row.pk, first, ROWS))
        place = min((each.turn.place for each in turns), default=0)
        before = row.totals.minus(totals_from(tx, row.pk, place))
        findings = firsts(tx, row.pk)[:ROWS]
        profile = all_servers(tx)[server].profile.of_agent(row.session.owner.agent)
        alerts = list_alerts(tx, session_pk=row.pk, limit=_ALERTS)
        bill = session_bill(tx, row, context.store.analyst, settings)
        models = {each.charge.model_key for turn in turns for each in turn.charges}
        known, rules = Budgets(tx, settings, context.clock()), {rule.name: rule for rule in settings.rules}
        budgets, stops = known.of_session(row, models), []
        for each in (each for each in known.of_request(server, row.session.id, row, "", {}) if each.is_spent):
            since = each.period.start if each.period else 0
            refused = refusals.since(tx, each.rule, each.subject.key, since, row.pk)
            stops.append(" ".join(stop_notice(rules[each.rule], refused, settings)))
    cap = charts.cap_among(budgets)
    in_money = cap.measure.unit == "money" if cap else True
    priced = in_money and row.totals.known_cost is not None
    drawn = cap if priced or not in_money else None  # A limit in money has no place on an axis of tokens.
    shown = range(first, max((each.turn.position + 1 for each in turns), default=first))
    return page(
        context,
        "session.html",
        row=row,
        turns=turns,
        stored=stored,
        shown=shown,
        earlier=max(first - ROWS, stored.start) if first > stored.start else None,
        later=shown.stop if shown and shown.stop < stored.stop else None,
        alerts=alerts,
        findings=[
            (number, finding, explain(finding, profile, settings.currency)) for number, finding in findings
        ],
        bill=bill,
        budgets=budgets,
        stops=stops,
        priced=priced,
        tokens=charts.token_chart(turns),
        cumulative=charts.cumulative_chart(turns, before, drawn, settings.currency if priced else None),
    )
