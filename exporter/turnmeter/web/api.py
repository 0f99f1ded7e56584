"""The API's reads of usage."""

from collections import Counter
from typing import Annotated

from fastapi import APIRouter, Query

from turnmeter.ledger import findings, tools
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views import models, tool_models
from turnmeter.views.bills import session_bill
from turnmeter.views.timeline import timeline
from turnmeter.views.tools import tool_detail, tool_now
from turnmeter.web import lookups
from turnmeter.web.context import Ctx

router = APIRouter()

Limit = Annotated[int, Query(ge=1, le=1000)]


@router.get("/summary")
def get_summary(context: Ctx) -> models.Summary:
    """Totals of the whole ledger, and each server's share and health."""
    currency = context.settings.currency
    with context.ledger.read() as tx:
        statuses = server_statuses(tx, context.settings, context.clock())
        found = findings.counts_by_server(tx)
    servers = [models.Server.of(status, found[status.row.name], currency) for status in statuses]
    return models.Summary.build(
        grand_total(statuses),
        sum(found.values(), Counter()),
        currency,
        sessions=sum(server.sessions for server in servers),
        servers=servers,
    )


@router.get("/sessions")
def list_sessions(context: Ctx, limit: Limit = 100, cursor: lookups.Cursor = "") -> models.Sessions:
    """Most expensive first."""
    with context.ledger.read() as tx:
        rows, next_cursor = lookups.session_page(tx, limit, cursor)
    items = [models.Session.of(row, context.settings.currency) for row in rows]
    return models.Sessions(items=items, next_cursor=next_cursor)


@router.get(lookups.SESSION_PATH, responses={404: {"model": models.Problem}})
def get_session(
    context: Ctx, server: str, session: lookups.SessionId, limit: Limit = 1000, cursor: lookups.Cursor = ""
) -> models.SessionDetail:
    """One session with its turns. `limit` and `cursor` page the timeline."""
    currency = context.settings.currency
    (first,) = lookups.read_cursor(cursor or "0", lookups.LAST_TURN_NUMBER)
    with context.ledger.read() as tx:
        row = lookups.find_session(tx, server, session)
        turns = timeline(tx, row.pk, first, limit + 1)
        bill = session_bill(tx, row, context.bookkeeper.analyst, currency)
    return models.SessionDetail.of(
        row,
        currency,
        **models.bill_fields(bill),
        retired_turns=row.retired_turns,
        timeline=[models.Turn.of(turn, currency) for turn in turns[:limit]],
        next_cursor=str(turns[limit].turn.number) if len(turns) > limit else None,
    )


@router.get("/tools")
def list_tools(context: Ctx) -> tool_models.Tools:
    """Every tool, the most wasteful first."""
    settings = context.settings
    with context.ledger.read() as tx:
        ranked = [tool_now(tx, stats, settings, context.clock()) for stats in tools.by_waste(tx)]
    return tool_models.Tools(items=[tool_models.Tool.of(tool, settings.currency) for tool in ranked])


@router.get(lookups.TOOL_PATH, responses={404: {"model": models.Problem}})
def get_tool(context: Ctx, server: str, name: lookups.ToolName) -> tool_models.ToolDetail:
    """One tool by day, the sessions that it hurt, and the latest lasting change in its results."""
    settings = context.settings
    with context.ledger.read() as tx:
        stats = lookups.find_tool(tx, server, name)
        tool, detail = tool_now(tx, stats, settings, context.clock()), tool_detail(tx, stats)
    return tool_models.ToolDetail.of(
        tool, settings.currency, **tool_models.detail_fields(detail, settings.zone)
    )
