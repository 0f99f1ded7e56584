"""What a message says beyond its title: the circumstances, the likely cause and the fix, read when sent."""

import json
from dataclasses import dataclass, field
from datetime import datetime

from turnmeter.alerts.budgets import times_of
from turnmeter.alerts.forecast import turns_left
from turnmeter.alerts.verdicts import since_restart, steps_needed
from turnmeter.alerts.wording import amount
from turnmeter.config.rules import Match, SpendRule
from turnmeter.config.settings import Settings
from turnmeter.diagnosis.advice import blame
from turnmeter.diagnosis.explanations import explain
from turnmeter.diagnosis.state import SessionState
from turnmeter.ledger import evidence
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.rows import SessionRow
from turnmeter.model.alerts import Alert, State
from turnmeter.model.findings import load_finding
from turnmeter.model.money import money_text
from turnmeter.model.turns import PUSH_SERVER
from turnmeter.model.wording import counted, named

_NO_BLAME = {
    "prompt_growth": (
        "No tool result that Turnmeter could measure accounts for the growth.",
        "Look for long messages or a growing variable, and compact the history sooner.",
    ),
    "prompt_size": (
        "No tool result stands out, so the history or the instructions are long.",
        "Compact or summarise the history, or start a new session.",
    ),
    "cached_ratio": (
        "Something early in the prompt changes between requests, or the model does not cache it.",
        "Keep the instructions and the tool list fixed, and put changing values last.",
    ),
}
_CONSEQUENCES = {
    "silent_server": "Until it answers, its spending is not seen and its budgets cannot fire.",
    "failing_export": "Spans wait in the ledger, and metrics catch up when it works again.",
    "failing_destination": "Its alerts are not getting through. They are all in the log and the API.",
}


@dataclass(slots=True)
class AlertDetails:
    lines: list[str] = field(default_factory=list)
    cause: str | None = None
    fix: str | None = None


def story_of(tx: Transaction, alert: Alert, settings: Settings, now: float) -> AlertDetails:
    if alert.kind == "spend":
        return _spend(tx, alert, settings, now)
    if alert.kind == "finding":
        return _finding(alert, settings)
    if alert.kind in _NO_BLAME:
        return _prompts(tx, alert, settings)
    if alert.kind == "unpriced_usage":
        return _unpriced(alert, settings) if alert.state is not State.RESOLVED else AlertDetails()
    problem = alert.detail.get("problem", "No poll has finished")
    cause = f"{problem[:1].upper()}{problem[1:].removesuffix('.')}."
    if not alert.live:
        return AlertDetails(cause=cause)
    return AlertDetails(
        [_CONSEQUENCES[alert.kind]], cause, "Run `turnmeter doctor`, which says what to change."
    )


def _spend(tx: Transaction, alert: Alert, settings: Settings, now: float) -> AlertDetails:
    story, currency, subject = AlertDetails(_figures(tx, alert, settings)), settings.currency, alert.subject
    rule = next((rule for rule in settings.rules if rule.name == alert.rule), None)
    match = rule.match if rule and subject.per != "session" else Match()
    times = times_of(alert.period, alert.window, now if alert.live else alert.fired_at)
    if evidence.has_gaps(tx, subject, match, times):
        story.lines.append("The figure is a lower bound: some turns were cut short or came without usage.")
    row: SessionRow | None
    if subject.session_pk:
        row = evidence.session_row(tx, subject.session_pk)
        turns, requests = counted(row.totals.turns, "turn"), counted(row.totals.requests, "request")
        story.cause = f"No tool stands out in its {turns} and {requests}."
        story.fix = "Look for a loop or an unusually long conversation, or raise the limit."
    elif row := evidence.most_expensive_session(tx, subject, match, times):
        cost = money_text(row.totals.known_cost, currency)
        expensive = f"{named(row.session.id)} of agent {named(row.session.agent)}"
        story.lines.append(f"Its most expensive session is {expensive} ({cost} in all).")
    if row and (found := blame(SessionState.load(row.trend), row.totals, currency)):
        story.cause, story.fix = found.cause, found.fix
    return story


def _figures(tx: Transaction, alert: Alert, settings: Settings) -> list[str]:
    lines = []
    if alert.live and alert.value != alert.worst:
        lines.append(f"It is now at {amount(alert.unit, alert.value, settings.currency)}.")
    if alert.live and alert.cumulative and (pk := alert.subject.session_pk):
        lines += _outlook(tx, pk, alert.unit, (alert.limit or 0) - alert.value, "the budget")
    if alert.live and alert.period:
        lines += _period(alert, alert.period.end, settings)
    if unpriced := alert.detail.get("unpriced_tokens"):
        lines.append(f"The figure leaves out {counted(unpriced, 'token')} with no price.")
    return lines


def _period(alert: Alert, end: float, settings: Settings) -> list[str]:
    reset = f"The budget starts again at {datetime.fromtimestamp(end, settings.zone):%Y-%m-%d %H:%M %Z}."
    if alert.level is None:
        return [f"So far it is at {amount(alert.unit, alert.value, settings.currency)}.", reset]
    if "projected" in alert.detail:
        total = amount(alert.unit, alert.detail["projected"], settings.currency)
        return [f"At this pace the {alert.detail['period']} ends at {total}.", reset]
    return [reset]


def _outlook(tx: Transaction, pk: int, unit: str, remaining: int, budget: str) -> list[str]:
    run, _ = since_restart(evidence.latest_steps(tx, [pk], steps_needed(()))[pk])
    amounts = [step.input_tokens + step.output_tokens if unit == "tokens" else step.cost for step in run]
    left = turns_left(amounts, remaining)
    return [f"At its present growth it reaches {budget} in about {counted(left, 'turn')}."] if left else []


def _prompts(tx: Transaction, alert: Alert, settings: Settings) -> AlertDetails:
    row, detail = evidence.session_row(tx, alert.subject.session_pk or 0), alert.detail
    story, model = AlertDetails([], *_NO_BLAME[alert.kind]), named(detail["model"])
    if alert.kind == "prompt_growth":
        span = f"from {detail['first']:,} to {detail['last']:,} tokens in {counted(detail['turns'], 'turn')}"
        story.lines.append(f"Each request to {model} went {span}.")
    elif alert.kind == "prompt_size":
        story.lines.append(f"That is the mean of one turn's requests to {model}.")
    else:
        story.lines.append(f"That is over {counted(detail['turns'], 'turn')} in a row with {model}.")
    for rule in settings.rules if alert.live else ():
        if isinstance(rule, SpendRule) and rule.caps(row.session):
            used = evidence.spenders(tx, [row.pk])[row.pk].used.of(rule.unit)
            story.lines += _outlook(
                tx, row.pk, rule.unit, rule.ceiling - used, f"the budget {named(rule.name)}"
            )
    found = blame(SessionState.load(row.trend), row.totals, settings.currency)
    if found and not (alert.kind == "cached_ratio" and found.tool):  # A kept result does not cool the cache.
        story.cause, story.fix = found.cause, found.fix
    return story


def _finding(alert: Alert, settings: Settings) -> AlertDetails:
    subject = alert.subject
    where = f"on {named(subject.server or '')}"
    if subject.session:
        where = f"in session {named(subject.session)} of agent {named(subject.agent or '')}, {where}"
    return AlertDetails(
        [f"Last seen {where}."], *explain(load_finding(alert.detail["finding"]), settings.currency)
    )


def _unpriced(alert: Alert, settings: Settings) -> AlertDetails:
    model = alert.subject.name
    entry = named(f"{json.dumps(model, ensure_ascii=False)}: {{input: 2, cache_read: 0.2, output: 10}}")
    fix = f"Add it under `prices`, in {settings.currency} per million tokens, like {entry}, and restart."
    if settings.currency != "USD" and "USD" not in settings.exchange_rates:
        fix += " The built-in prices are in USD, and apply once `exchange_rates` has a rate for it."
    source = "the pushed records" if alert.subject.server == PUSH_SERVER else "the server"
    return AlertDetails(
        ["Costs and money budgets leave these tokens out. A new price fills them in."],
        f"Neither {source}, `prices` nor the built-in list gives a price for it.",
        fix,
    )
