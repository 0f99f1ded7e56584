"""The overview, and the page of spend."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response

from turnmeter.ledger.alerts import alert_gauges, list_alerts
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.exports import export_health
from turnmeter.ledger.slices import Selection
from turnmeter.ledger.splits import Group, Unanswerable
from turnmeter.ledger.tools import by_cost
from turnmeter.model.alerts import State
from turnmeter.model.queries import KEYS, Key, SessionQuery, SpendQuery
from turnmeter.model.times import ALL_TIME, END_OF_TIME, TimeRange, day_range
from turnmeter.model.usage import Spend
from turnmeter.pipeline.explain import Explainer
from turnmeter.settings import Settings
from turnmeter.sources.kinds import grand_total, server_statuses
from turnmeter.views.bills import AgentBill, main_causes
from turnmeter.views.spend import SpendRow, SpendView, spend_total
from turnmeter.views.tools import tool_now
from turnmeter.views.wording import spend_text
from turnmeter.web import lookups
from turnmeter.web.lookups import AskedDates, AskedSpend, Ctx, as_parameters, read_skip
from turnmeter.web.pages import charts
from turnmeter.web.rendering import link, page

router = APIRouter(include_in_schema=False)

FEW = 8
ALERTS = 5


@router.get("/")
def overview(context: Ctx, span: Annotated[charts.RangeName | None, Query(alias="range")] = None) -> Response:
    settings, now = context.settings, context.clock()
    with context.ledger.read() as tx:
        servers = server_statuses(tx, settings, now)
        tools = [tool_now(tx, stats, settings, now) for stats in by_cost(tx, FEW)]
        variables = {
            "causes": main_causes(tx, ALL_TIME, settings, tools),
            "charts": charts.spend_charts(tx, settings, now, span),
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
        ranges=charts.RANGES,
        catalog=context.store.analyst.pricer.catalog,
        **variables,
    )


# --- Spend over a range of days, split by a key, beside the range before it

ROWS = 50
_USUAL_DAYS = 30
_MOST_BARS = 92
_OF_A_DAY: tuple[Key, ...] = ("agent", "customer", "model")
_SERIES = ("first", "second", "third", "fourth")  # The styles of the largest rows in the chart.


class Days(NamedTuple):
    since: date
    until: date  # The first that is left out.

    @property
    def length(self) -> int:
        return (self.until - self.since).days

    @property
    def last(self) -> date:
        return self.until - timedelta(days=1)

    def times(self, zone: ZoneInfo) -> TimeRange:
        return day_range(self.since, zone, self.length)

    def before(self) -> "Days":
        """As many months before whole months, and otherwise as many days."""
        if self.since.day == self.until.day == 1:
            first, following = (each.year * 12 + each.month - 1 for each in self)
            year, month = divmod(2 * first - following, 12)
            return Days(date(max(year, 1), month + 1, 1), self.since)
        return Days(self.since - timedelta(days=min(self.length, 36_500)), self.since)


def _days_of(times: TimeRange, today: date, zone: ZoneInfo) -> Days:
    """The whole days that cover it. What it leaves open ends today, and lasts for the usual time."""
    last = datetime.fromtimestamp(times.end - 0.001, zone).date() if times.end < END_OF_TIME else today
    last = min(last, today + timedelta(days=366))
    usual = last - timedelta(days=_USUAL_DAYS - 1)
    since = datetime.fromtimestamp(times.start, zone).date() if times.start else usual
    return Days(min(since, last), last + timedelta(days=1))


def _presets(today: date) -> dict[str, Days]:
    tomorrow, month = today + timedelta(days=1), today.replace(day=1)
    return {
        "Today": Days(today, tomorrow),
        **{f"{count} days": Days(tomorrow - timedelta(days=count), tomorrow) for count in (7, 30, 90)},
        "This month": Days(month, tomorrow),
        "Last month": Days((month - timedelta(days=1)).replace(day=1), month),
    }


@router.get("/spend")
def spend(context: Ctx, asked: AskedSpend, dates: AskedDates, cursor: str = "") -> Response:
    settings, zone, skip = context.settings, context.settings.zone, read_skip(cursor)
    today = datetime.fromtimestamp(context.clock(), zone).date()
    days = _days_of(asked.times, today, zone)
    query = asked._replace(by=asked.by or ("agent",), times=days.times(zone))
    with context.ledger.read() as tx:
        rows = SpendView(tx, query, zone).page(ROWS + 1, skip)
        total, leaders = spend_total(tx, query, zone), [] if "day" in query.by else rows[: len(_SERIES)]
        before = query._replace(times=days.before().times(zone))
        earlier_total, earlier = _earlier(tx, before, rows[:ROWS], zone)
        chart = _chart(tx, query, days, leaders, settings, total.spend)
        explainer = Explainer(tx, settings, context.store.analyst)
        chosen = Selection(query.times).narrowed(query.filters)
        whole = explainer.range(chosen, "this spend")
        causes = explainer.causes(whole, chosen)
        keys = [key for key in _OF_A_DAY if days.length == 1 and key not in (*query.by, *query.filters)]
        splits = {key: SpendView(tx, query._replace(by=(key,)), zone).page(FEW) for key in keys}

    def onward(row: SpendRow) -> str | None:
        """A day leads to its own page, and anything else to the sessions that spent it."""
        filters = {**query.filters, **row.names}
        if filters.keys() & {"month", "label", "provider"}:
            return None
        if day := filters.pop("day", None):
            return link(settings, "/spend", day=day, **as_parameters(filters))
        return link(settings, "/sessions", **as_parameters(filters), **days._asdict())

    return page(
        context,
        "spend.html",
        422 if dates.problem else 200,
        dates=dates,
        query=query,
        asked={"by": ",".join(query.by), **days._asdict(), **as_parameters(query.filters)},
        keys=KEYS,
        days=days,
        presets=_presets(today),
        rows=rows[:ROWS],
        total=total,
        earlier=earlier,
        earlier_total=earlier_total,
        plotted=chart,
        series=dict(zip(_SERIES, leaders, strict=False)),
        causes=causes,
        splits=splits,
        bill=AgentBill("", "", whole.totals, [each.part for each in whole.spent]),
        onward=onward,
        skip=skip,
        later=skip + ROWS if len(rows) > ROWS else None,
    )


def _earlier(
    tx: Transaction, query: SpendQuery, rows: Sequence[SpendRow], zone: ZoneInfo
) -> tuple[SpendRow | None, dict[Group, SpendRow] | None]:
    """The total of the range before, and the same rows in it. Each is None where it cannot be told."""
    try:
        total = spend_total(tx, query, zone)
        if "day" in query.by:
            return total, None
        return total, {row.group: row for row in SpendView(tx, query, zone).rows({row.group for row in rows})}
    except Unanswerable:
        return None, None


def _chart(
    tx: Transaction,
    query: SpendQuery,
    days: Days,
    leaders: Sequence[SpendRow],
    settings: Settings,
    total: Spend,
) -> tuple[charts.Chart, int]:
    """Also says how many days a bar has."""
    width, unit = math.ceil(days.length / _MOST_BARS), "money" if total.priced_charges else "tokens"
    styles = {row.group: style for row, style in zip(leaders, _SERIES, strict=False)}
    sums: defaultdict[tuple[int, str], Spend] = defaultdict(Spend)
    short = set()

    def add(row: SpendRow, style: str) -> int:
        bar = (date.fromisoformat(row.names["day"]) - days.since).days // width
        sums[bar, style] = sums[bar, style].plus(row.spend)
        return bar

    for row in SpendView(tx, query._replace(by=("day",)), settings.zone).rows():
        bar = add(row, "all")
        short |= {bar} if row.gaps else set()
    if leaders:
        for row in SpendView(tx, query._replace(by=(*query.by, "day")), settings.zone).rows(styles):
            add(row, styles[row.group[:-1]])
    slots = []
    for bar in range(math.ceil(days.length / width)):
        first, whole = days.since + timedelta(days=bar * width), sums[bar, "all"]
        label, own = charts.day_label(first), Days(first, first + timedelta(days=width))
        stack = {style: sums[bar, style].amount(unit) for style in styles.values()}
        stack["rest" if leaders else "spend"] = whole.amount(unit) - sum(stack.values())
        used = spend_text(whole, settings.currency, has_gaps=bar in short) if any(whole) else "none"
        path = link(settings, "/spend", **own._asdict(), **as_parameters(query.filters)) if any(whole) else ""
        slots.append(charts.Slot(label, f"{label}: {used}", stack, link=path))
    return charts.lay_out(slots, settings.currency if total.priced_charges else charts.TOKENS), width
