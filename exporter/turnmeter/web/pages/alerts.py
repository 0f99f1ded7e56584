"""How full each budget is, alerts with their deliveries, and the forms that add and end a silence."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import BeforeValidator

from turnmeter.alerts.budgets import Budgets
from turnmeter.alerts.silencing import add_silence, remove_silence
from turnmeter.errors import UserError
from turnmeter.ledger import silences
from turnmeter.ledger.alerts import alert_gauges
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.model.alerts import HEALTH_KINDS, Silence, State
from turnmeter.web import lookups
from turnmeter.web.lookups import AskedDates, Context, Ctx, Dates, Form, Text
from turnmeter.web.rendering import as_typed, link, page

router = APIRouter(include_in_schema=False)

FEW, BUDGETS = 8, 100


@router.get("/budgets")
def budgets(context: Ctx, rule: Text = "", q: Text = "", cursor: str = "") -> Response:
    """The fullest few of each rule, or a page of one rule's."""
    settings, now, skip = context.settings, context.clock(), lookups.read_skip(cursor)
    size, sections = BUDGETS if rule or q else FEW, []
    with context.ledger.read() as tx:
        known = Budgets(tx, settings, now)
        for each in lookups.budget_rules(settings, rule):
            found = known.fullest([each], skip + size + 1, q.strip())[skip:]
            sections.append((each, known.with_gaps(found[:size]), len(found) > size))
    sections.sort(key=lambda section: -(section[1][0].used or 0) if section[1] else 1)
    return page(context, "budgets.html", sections=sections, chosen=rule, q=q, later=skip + size)


ROWS, _ANY_TIME = 50, Dates()


@router.get("/alerts")
def alerts(
    context: Ctx,
    dates: AskedDates,
    state: Annotated[State | None, BeforeValidator(lambda value: value or None)] = None,
    rule: Text = "",
    subject: Text = "",
    q: Text = "",
    cursor: str = "",
) -> Response:
    """A link that offers a silence gives its `subject`."""
    asked = {"state": state, "rule": rule, "text": (q or subject).strip()}
    return _page(context, {"rule": rule, "subject": subject}, asked=asked, dates=dates, cursor=cursor)


@router.post("/alerts")
def change_silences(context: Ctx, form: Form) -> Response:
    """`access` has made sure that it comes from one of our own pages."""
    try:
        if "end" in form:
            # The page keeps its row, so that a second tap does not land on the next one's button.
            with context.ledger.read() as tx:
                before = silences.active(tx, context.clock())
            remove_silence(context.ledger, form["end"], context.clock())
            return _page(context, {}, listed=before)
        add_silence(
            context.ledger,
            form.get("rule") or None,
            form.get("subject") or None,
            duration=form.get("duration", ""),
            comment=form.get("comment", ""),
            now=context.clock(),
            settings=context.settings,
        )
    except LedgerUnavailable:
        raise
    except UserError as error:
        return _page(context, form, problem=str(error))
    return RedirectResponse(link(context.settings, "/alerts") + "#silences", 303)


def _page(
    context: Context,
    form: Mapping[str, str],
    *,
    problem: str | None = None,
    listed: Sequence[Silence] = (),
    asked: Mapping[str, Any] = {"state": None, "rule": "", "text": ""},
    dates: Dates = _ANY_TIME,
    cursor: str = "",
) -> Response:
    """`form` is what the form for a new silence holds."""
    with context.ledger.read() as tx:
        found, next_cursor = lookups.alert_page(tx, ROWS, cursor, times=dates.times, **asked)
        active, firing = silences.active(tx, context.clock()), sum(alert_gauges(tx).firing.values())
    shown = {"state": asked["state"], "rule": asked["rule"], "q": asked["text"]}
    return page(
        context,
        "alerts.html",
        422 if problem or dates.problem else 200,
        alerts=found,
        firing=firing,
        asked=shown | as_typed(dates.times, context),
        dates=dates,
        next_cursor=next_cursor,
        states=list(State),
        rules=[*(each.name for each in context.settings.rules), *HEALTH_KINDS],
        silences=active,
        listed=listed or active,
        form=form,
        problem=problem,
    )
