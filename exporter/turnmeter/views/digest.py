"""What a digest says. Names stand between backticks."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta

from turnmeter.alerts.destinations.base import DIGEST, Message, Notice
from turnmeter.alerts.digests import DueDigest
from turnmeter.alerts.figures import who
from turnmeter.alerts.notices import link_to
from turnmeter.alerts.settings import AlertSettings
from turnmeter.clock import DAY
from turnmeter.config.match import EVERYTHING
from turnmeter.ledger import findings, spend, tools
from turnmeter.ledger.database import Transaction
from turnmeter.model.alerts import Subject
from turnmeter.model.money import decimal_text
from turnmeter.model.times import TimeRange
from turnmeter.model.usage import Spend
from turnmeter.model.wording import counted, named, percent
from turnmeter.views.bills import agent_bills, together
from turnmeter.views.budgets import all_budgets, with_gaps
from turnmeter.views.tools import ToolNow, change_text, tool_now
from turnmeter.views.wording import budget_mark, budget_text, kind_text, spend_text

_FEW = 3
_TOOLS = 30


def write_digest(settings: AlertSettings, tx: Transaction, due: DueDigest, now: float) -> Message:
    currency, days = settings.currency, timedelta(days=due.digest.days)
    before, start, end = (
        datetime.combine(day, time(), settings.zone).timestamp()
        for day in (due.day - 2 * days, due.day - days, due.day)
    )
    times = TimeRange(start, end)
    agents = agent_bills(tx, times)
    whole, earlier = together(agents).spend, spend.spend_by(tx, (), TimeRange(before, start)).get((), Spend())
    short = spend.has_gaps(tx, Subject("all"), EVERYTHING, times)
    customers = [(name, sums) for (name,), sums in spend.spend_by(tx, ("customer",), times).items()]
    used = [tool_now(tx, stats, settings, now) for stats in tools.by_waste(tx, _TOOLS)]
    lines = (
        *_largest("agents", [(bill.agent, bill.spend) for bill in agents], currency),
        *_largest("customers", customers, currency),
        *_budgets(tx, settings, now),
        *_savings(used, times, currency),
        *_findings(tx, times),
    )
    cost = spend_text(whole, currency, has_gaps=short) if any(whole) else "nothing"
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
        link=link_to(Subject("all"), settings, page=""),
        value=decimal_text(whole.cost),
        unit=currency,
        started=start,
        resolved=end,
    )
    return Message(due.digest.name, (notice,))


def _dates(first: date, last: date) -> str:
    return f"on {last:%A}, {last}" if first == last else f"from {first} to {last}"


def _against(whole: Spend, earlier: Spend, period: str, currency: str) -> str:
    if not earlier.cost:
        return ""
    change = whole.cost / earlier.cost - 1
    how = (
        "as much as"
        if abs(change) < 0.01
        else f"{percent(abs(change))} {'more' if change > 0 else 'less'} than"
    )
    return f", {how} the {spend_text(earlier, currency)} of the {period} before"


def _largest(what: str, spenders: Iterable[tuple[str, Spend]], currency: str) -> Iterator[str]:
    if ranked := sorted(spenders, key=lambda each: (-each[1].cost, -each[1].tokens, each[0]))[:_FEW]:
        yield (
            f"Top {what}: "
            f"{', '.join(f'{named(name)} {spend_text(sums, currency)}' for name, sums in ranked)}."
        )


def _budgets(tx: Transaction, settings: AlertSettings, now: float) -> Iterator[str]:
    """A session's budget is over and done with by the time that a digest is read."""
    at_risk = [
        each for each in all_budgets(tx, settings, now) if each.is_at_risk and each.measure.per != "session"
    ]
    for budget in with_gaps(tx, at_risk[:_FEW], settings, now):
        limit, forecast = (
            budget_text(budget, each, settings.currency) for each in (budget.limit, budget.forecast)
        )
        pace = f", and is on pace for {forecast}" if budget.forecast else ""
        used = budget_mark(budget) + percent(budget.used or 0)
        yield f"Budget {named(budget.rule)}: {who(budget.subject)} is at {used} of {limit}{pace}."
    if len(at_risk) > _FEW:
        yield f"{counted(len(at_risk) - _FEW, 'more budget')} at risk."


def _savings(used: list[ToolNow], times: TimeRange, currency: str) -> Iterator[str]:
    offers = [
        (advice.saved_cost, tool.stats.tool, advice.text)
        for tool in used
        for advice in tool.advice
        if advice.saved_cost
    ]
    if offers:
        _, name, text = max(offers)
        yield f"The largest saving on offer is in {named(name)}. {text}"
    # A change is known only once it has lasted, so the period before counts as well.
    since = 2 * times.start - times.end - 2 * DAY
    fixes = [
        (tool.stats.tool, tool.change)
        for tool in used
        if tool.change and tool.change.is_fix and tool.change.time >= since
    ]
    for name, change in fixes[:_FEW]:
        yield f"A fix of {named(name)} worked. {change_text(change, currency)}"


def _findings(tx: Transaction, times: TimeRange) -> Iterator[str]:
    counts = sorted(findings.counts_since(tx, times.start, times.end), key=lambda each: -each.times)[:_FEW]
    if counts:
        listed = (
            kind_text(each.kind) + (f" of {named(each.tool)}" if each.tool else "") + f" ({each.times:,})"
            for each in counts
        )
        yield f"Most frequent findings: {', '.join(listed)}."
