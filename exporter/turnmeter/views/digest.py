"""What a digest says. Names stand between backticks."""

from collections.abc import Iterator
from datetime import date, timedelta

from turnmeter.alerts.budgets import Budgets
from turnmeter.alerts.destinations.base import DIGEST, Message, Notice
from turnmeter.alerts.digests import DueDigest
from turnmeter.alerts.figures import who
from turnmeter.alerts.notices import link_to
from turnmeter.alerts.settings import AlertSettings
from turnmeter.ledger import findings, tools
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.slices import Selection
from turnmeter.model.money import decimal_text
from turnmeter.model.queries import Key, SpendQuery
from turnmeter.model.times import DAY, TimeRange, day_range
from turnmeter.model.wording import counted, named, percent
from turnmeter.pipeline.explain import Explainer
from turnmeter.views.spend import SpendRow, SpendView, spend_total
from turnmeter.views.tools import ToolNow, change_text, tool_now
from turnmeter.views.wording import budget_mark, budget_text, kind_text, row_text

_FEW = 3
_TOOLS = 30
_BUDGETS = 1000


def write_digest(settings: AlertSettings, tx: Transaction, due: DueDigest, now: float) -> Message:
    currency, days = settings.currency, timedelta(days=due.digest.days)
    times, before = (day_range(due.day - n * days, settings.zone, days.days) for n in (1, 2))
    whole, earlier = (spend_total(tx, SpendQuery(times=each), settings.zone) for each in (times, before))
    used = [tool_now(tx, stats, settings, now) for stats in tools.by_cost(tx, _TOOLS)]
    lines = (
        *_largest(tx, "agent", times, settings),
        *_largest(tx, "customer", times, settings),
        *_causes(tx, times, settings),
        *_budgets(tx, settings, now),
        *_savings(used, times, currency),
        *_findings(tx, times),
    )
    cost = row_text(whole, currency) if any(whole.spend) or whole.gaps else "nothing"
    title = f"Spend {_dates(due.day - days, due.day - timedelta(days=1))}: {cost}"
    notice = Notice(
        key=f"digest-{due.digest.name}-{due.day}",
        delivery=due.day.isoformat(),
        rule=due.digest.name,
        kind=DIGEST,
        subject="all",
        severity="info",
        title=title + _against(whole, earlier, due.digest.every, currency),
        lines=lines,
        link=link_to(f"/spend?since={due.day - days}&until={due.day}", settings),
        value=decimal_text(whole.spend.cost),
        unit=currency,
        started=times.start,
        resolved=times.end,
    )
    return Message(due.digest.name, (notice,))


def _dates(first: date, last: date) -> str:
    return f"on {last:%A}, {last}" if first == last else f"from {first} to {last}"


def _against(whole: SpendRow, earlier: SpendRow, period: str, currency: str) -> str:
    if not earlier.spend.cost:
        return ""
    change = whole.spend.cost / earlier.spend.cost - 1
    direction = "more" if change > 0 else "less"
    how = "as much as" if abs(change) < 0.01 else f"{percent(abs(change))} {direction} than"
    return f", {how} the {row_text(earlier, currency)} of the {period} before"


def _largest(tx: Transaction, key: Key, times: TimeRange, settings: AlertSettings) -> Iterator[str]:
    largest = SpendView(tx, SpendQuery((key,), times), settings.zone).page(_FEW + 1)
    rows = [row for row in largest if row.names[key]]
    if listed := [f"{named(row.names[key])} {row_text(row, settings.currency)}" for row in rows[:_FEW]]:
        yield f"Top {key}s: {', '.join(listed)}."


def _causes(tx: Transaction, times: TimeRange, settings: AlertSettings) -> Iterator[str]:
    explainer = Explainer(tx, settings)
    for main in (explainer.causes(explainer.range(Selection(times), "this spend")) or [])[:1]:
        yield f"Main cause: {main.cause} {main.fix}"


def _budgets(tx: Transaction, settings: AlertSettings, now: float) -> Iterator[str]:
    """A session's budget is over and done with by the time that a digest is read."""
    shared = (rule for rule in settings.rules if not rule.per_session)
    known = Budgets(tx, settings, now)
    at_risk = [each for each in known.fullest(shared, _BUDGETS) if each.is_at_risk]
    for budget in known.with_gaps(at_risk[:_FEW]):
        limit, forecast = (
            budget_text(budget, each, settings.currency) for each in (budget.limit, budget.forecast)
        )
        pace = f", and is on pace for {forecast}" if budget.forecast else ""
        used = budget_mark(budget) + percent(budget.used or 0)
        yield f"Budget {named(budget.rule)}: {who(budget.subject)} is at {used} of {limit}{pace}."
    if len(at_risk) > _FEW:
        more = counted(len(at_risk) - _FEW, "more budget")
        yield f"{'At least ' * (len(at_risk) == _BUDGETS)}{more} at risk."


def _savings(used: list[ToolNow], times: TimeRange, currency: str) -> Iterator[str]:
    if offers := [(a.saved_cost, t.stats.tool, a.text) for t in used for a in t.advice if a.saved_cost]:
        _, name, text = max(offers)
        yield f"The largest saving on offer is in {named(name)}. {text}"
    # A change is known only once it has lasted, so the period before counts as well.
    since = 2 * times.start - times.end - 2 * DAY
    changes = [(stats.tool, change) for stats, _, change in used if change]
    fixes = [(name, change) for name, change in changes if change.is_fix and change.time >= since]
    for name, change in fixes[:_FEW]:
        yield f"A fix of {named(name)} worked. {change_text(change, currency)}"


def _findings(tx: Transaction, times: TimeRange) -> Iterator[str]:
    counts = sorted(findings.counts_within(tx, times), key=lambda each: -each.times)[:_FEW]
    if counts:
        listed = (
            kind_text(each.kind) + (f" of {named(each.tool)}" if each.tool else "") + f" ({each.times:,})"
            for each in counts
        )
        yield f"Most frequent findings: {', '.join(listed)}."
