"""The JSON API."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Annotated, Literal, Self

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from turnmeter.alerts import budgets, wording
from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import exact, unit_name
from turnmeter.alerts.silencing import add_silence, remove_silence
from turnmeter.config.values import LongDuration, Section
from turnmeter.ledger import alerts, findings, silences, tools
from turnmeter.ledger.deliveries import DeliveryState
from turnmeter.model.alerts import Reason, State
from turnmeter.model.queries import SpendQuery
from turnmeter.model.times import ALL_TIME
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views import models
from turnmeter.views.bills import in_time_order, session_bill, timeline
from turnmeter.views.models import Budget, Budgets, Model, SpendItems, Time, spend_columns, spend_item
from turnmeter.views.spend import SpendView
from turnmeter.views.tools import tool_detail, tool_now
from turnmeter.views.wording import write_csv
from turnmeter.web import lookups
from turnmeter.web.lookups import AskedSessions, AskedSpend, Context, Ctx, Cursor, Limit, Text
from turnmeter.web.rendering import when_text

# --- Usage

router = APIRouter()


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


@router.get("/spend", response_model=SpendItems, response_model_exclude_unset=True)
def get_spend(
    context: Ctx,
    query: AskedSpend,
    limit: Limit = 1000,
    cursor: Cursor = "",
    form: Annotated[
        Literal["json", "csv"], Query(alias="format", description="A CSV has every row.")
    ] = "json",
    bom: Annotated[bool, Query(description="Starts a CSV with the mark that spreadsheets need.")] = False,
) -> Response | dict[str, object]:
    """In the order of days, and then the most expensive first. Without `by`, the one item is the total."""
    if form == "csv":
        return spend_csv(context, query, "\ufeff" * bom)
    settings, skip = context.settings, lookups.read_skip(cursor)
    with context.ledger.read() as tx:
        rows = SpendView(tx, query, settings.zone).page(limit + 1, skip)
    return {
        "items": [spend_item(row, settings.currency) for row in rows[:limit]],
        "next_cursor": str(skip + limit) if len(rows) > limit else None,
    }


@router.get("/budgets", responses={404: {"model": models.Problem}})
def list_budgets(context: Ctx, rule: Text = "", limit: Limit = 100, cursor: Cursor = "") -> Budgets:
    """Each spend rule's subjects, the fullest first."""
    settings, now, skip = context.settings, context.clock(), lookups.read_skip(cursor)
    with context.ledger.read() as tx:
        known = budgets.Budgets(tx, settings, now)
        found = known.fullest(lookups.budget_rules(settings, rule), skip + limit + 1)[skip:]
        items = [Budget.of(each, settings.currency) for each in known.with_gaps(found[:limit])]
    return Budgets(items=items, next_cursor=str(skip + limit) if len(found) > limit else None)


@router.get("/sessions")
def list_sessions(
    context: Ctx, query: AskedSessions, limit: Limit = 100, cursor: Cursor = ""
) -> models.Sessions:
    """The most expensive first, or the largest or latest by `sort`. `q` is part of an id or a customer."""
    with context.ledger.read() as tx:
        rows, next_cursor = lookups.session_page(tx, query, limit, cursor)
    items = [models.Session.of(row, context.settings.currency) for _, row in rows]
    return models.Sessions(items=items, next_cursor=next_cursor)


@router.get(lookups.SESSION_PATH, responses={404: {"model": models.Problem}})
def get_session(
    context: Ctx, server: str, session: lookups.SessionId, limit: Limit = 1000, cursor: Cursor = ""
) -> models.SessionDetail:
    """One session with its turns. `limit` and `cursor` page the timeline."""
    currency, first = context.settings.currency, lookups.read_skip(cursor)
    with lookups.session_now(context.store, server, session) as (tx, row):
        turns = timeline(tx, row.pk, first, limit + 1)
        bill = session_bill(tx, row, context.store.analyst, context.settings)
    return models.SessionDetail.of(
        row,
        currency,
        **models.bill_fields(bill),
        retired_turns=row.retired_turns,
        timeline=[models.Turn.of(turn, currency) for turn in in_time_order(turns[:limit])],
        next_cursor=str(turns[limit].turn.position) if len(turns) > limit else None,
    )


@router.get("/tools")
def list_tools(context: Ctx) -> models.Tools:
    """Every tool, the most expensive first."""
    settings = context.settings
    with context.ledger.read() as tx:
        ranked = [tool_now(tx, stats, settings, context.clock()) for stats in tools.by_cost(tx)]
    return models.Tools(items=[models.Tool.of(tool, settings.currency) for tool in ranked])


@router.get(lookups.TOOL_PATH, responses={404: {"model": models.Problem}})
def get_tool(context: Ctx, server: str, name: lookups.ToolName) -> models.ToolDetail:
    """One tool by day, the sessions that it hurt, and the latest lasting change in its results."""
    settings = context.settings
    with context.ledger.read() as tx:
        stats = lookups.find_tool(tx, server, name)
        tool, detail = tool_now(tx, stats, settings, context.clock()), tool_detail(tx, stats)
    return models.ToolDetail.of(tool, settings.currency, **models.detail_fields(detail, settings.zone))


def spend_csv(context: Context, query: SpendQuery, start: str) -> StreamingResponse:
    """It is written whole before any is sent, so that a slow reader holds no transaction open."""

    def pieces() -> Iterator[str]:
        with TemporaryFile("w+", encoding="utf-8", newline="") as file:
            file.write(start)
            with context.ledger.read() as tx:
                rows = SpendView(tx, query, context.settings.zone).rows()
                items = (spend_item(row, context.settings.currency) for row in rows)
                write_csv(file, spend_columns(query.by), items)
            file.seek(0)
            yield from iter(lambda: file.read(65_536), "")

    dates = [when_text(edge, context.settings.zone)[:10] for edge in query.times if edge not in ALL_TIME]
    body, name = pieces(), "-".join(("spend", *query.by, *dates))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"', "Cache-Control": "no-store"}
    return StreamingResponse(chain([next(body)], body), media_type="text/csv", headers=headers)


# --- Alerts and silences


class Delivery(Model):
    destination: str
    state: DeliveryState
    sent_at: Time | None = Field(description="When it was last sent.")
    problem: str | None


class Alert(Model):
    id: str
    rule: str
    kind: str = Field(description="The rule's kind, or the name of a health alert.")
    subject: str = Field(examples=["session:main/abc123"])
    state: State
    reason: Reason | None = Field(description="Why it is not firing.")
    severity: Severity
    title: str
    value: str = Field(description="The latest figure, as decimal text in `unit`.")
    limit: str | None
    unit: str = Field(description="The currency's code, `tokens`, `ratio`, `findings` or `seconds`.")
    level: str | None = Field(description="The highest percentage reached; null if it is only a forecast.")
    server: str | None
    agent: str | None
    session: str | None
    period_start: Time | None
    period_end: Time | None
    fired_at: Time
    ended_at: Time | None
    deliveries: list[Delivery]

    @classmethod
    def of(cls, listed: alerts.ListedAlert, currency: str) -> Self:
        alert, (start, end) = listed.alert, listed.alert.period or (None, None)
        return cls.join(
            alert,
            alert.subject,
            subject=str(alert.subject),
            severity=wording.severity(alert),
            title=wording.title(alert, currency),
            value=exact(alert.unit, alert.value),
            limit=exact(alert.unit, alert.limit),
            unit=unit_name(alert.unit, currency),
            level=None if alert.level is None else str(alert.level),
            period_start=start,
            period_end=end,
            deliveries=listed.deliveries,
        )


class Alerts(Model):
    items: list[Alert]
    next_cursor: str | None


class NewSilence(Section):
    rule: str | None = None
    subject: str | None = None
    duration: LongDuration = Field(examples=["2h"])
    comment: str = ""


class Silence(Model):
    id: str
    rule: str | None
    subject: str | None
    comment: str
    created_at: Time
    expires_at: Time


class Silences(Model):
    items: list[Silence]


@router.get("/alerts", tags=["alerts"])
def list_alerts(
    context: Ctx,
    state: State | None = None,
    rule: Text = "",
    subject: Text = "",
    limit: Limit = 50,
    cursor: Cursor = "",
) -> Alerts:
    """Newest first."""
    with context.ledger.read() as tx:
        found, next_cursor = lookups.alert_page(tx, limit, cursor, state=state, rule=rule, subject=subject)
    items = [Alert.of(each, context.settings.currency) for each in found]
    return Alerts(items=items, next_cursor=next_cursor)


@router.get("/silences", tags=["alerts"])
def list_silences(context: Ctx) -> Silences:
    """Those that have not expired."""
    with context.ledger.read() as tx:
        return Silences.join(items=silences.active(tx, context.clock()))


@router.post("/silences", status_code=201, tags=["alerts"])
def create_silence(context: Ctx, new: NewSilence) -> Silence:
    """Holds back the messages of a rule, a subject, or one rule for one subject."""
    silence = add_silence(context.ledger, **dict(new), now=context.clock(), settings=context.settings)
    return Silence.join(silence)


@router.delete("/silences/{id}", status_code=204, tags=["alerts"])
def delete_silence(context: Ctx, id: str) -> None:
    """What it held back is sent if it is still firing."""
    if not remove_silence(context.ledger, id, context.clock()):
        raise HTTPException(404, "There is no such silence, or it has expired.")
