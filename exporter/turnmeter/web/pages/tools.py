"""The list of tools, and one tool's page."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query, Response

from turnmeter.ledger.tools import by_cost
from turnmeter.model.money import money_text
from turnmeter.model.turns import ToolUse
from turnmeter.model.wording import counted
from turnmeter.settings import Settings
from turnmeter.views.tools import SESSIONS, ToolDetail, ToolNow, tool_detail, tool_now
from turnmeter.web import lookups
from turnmeter.web.lookups import LARGEST_SKIP, Ctx
from turnmeter.web.pages.charts import TOKENS, Chart, Slot, day_label, lay_out
from turnmeter.web.rendering import page

router = APIRouter(include_in_schema=False)

ROWS = 25  # Each takes a look at its history.
_DAYS = 90


@router.get("/tools")
def tools(context: Ctx, skip: Annotated[int, Query(ge=0, le=LARGEST_SKIP)] = 0) -> Response:
    with context.ledger.read() as tx:
        ranked = by_cost(tx, ROWS + 1, skip)
        shown = [tool_now(tx, stats, context.settings, context.clock()) for stats in ranked[:ROWS]]
    later = skip + ROWS if len(ranked) > ROWS else None
    return page(context, "tools.html", tools=shown, skip=skip, later=later)


@router.get(lookups.TOOL_PATH)
def tool(
    context: Ctx, server: str, name: lookups.ToolName, skip: Annotated[int, Query(ge=0, le=LARGEST_SKIP)] = 0
) -> Response:
    with context.ledger.read() as tx:
        stats = lookups.find_tool(tx, server, name)
        found, detail = tool_now(tx, stats, context.settings, context.clock()), tool_detail(tx, stats, skip)
    sizes = sum((Counter(dict(each.sizes)) for each in detail.days), Counter[int]())
    charts = _charts(found, detail, context.settings) if detail.days else None
    return page(
        context,
        "tool.html",
        tool=found,
        detail=detail,
        sizes=sorted(sizes.items()),
        charts=charts,
        skip=skip,
        size=SESSIONS,
    )


def _charts(tool: ToolNow, detail: ToolDetail, settings: Settings) -> tuple[Chart, Chart]:
    """The mean result and the cost, by day."""

    def date_of(time: float) -> date:
        return datetime.fromtimestamp(time, settings.zone).date()

    used = {date_of(each.day): each.use for each in detail.days}
    days = (max(used) - timedelta(days=back) for back in reversed(range(_DAYS)))
    sizes, costs, changed = [], [], tool.change and date_of(tool.change.time)
    for day in (day for day in days if day >= min(used)):
        use, label = used.get(day, ToolUse()), day_label(day)
        mean, marks = use.mean_tokens or 0, ["compaction"] if day == changed else []
        title = f"{counted(use.calls, 'call')}, {mean:,} tokens on average, {use.max_tokens:,} at most"
        sizes.append(Slot(label, f"{label}: {title}", {"spend": mean}, marks=marks))
        parts = {"spend": use.first_send_cost, "replayed": use.replay_cost}
        costs.append(Slot(label, f"{label}: ≈{money_text(use.cost, settings.currency)}", parts, marks=marks))
    return lay_out(sizes, TOKENS), lay_out(costs, settings.currency)
