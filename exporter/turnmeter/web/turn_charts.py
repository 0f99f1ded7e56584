"""A session's charts: tokens by turn, and spend against its budget."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.alerts import Subject
from turnmeter.model.money import money_text
from turnmeter.model.usage import Totals
from turnmeter.settings import Settings
from turnmeter.views import wording
from turnmeter.views.timeline import TimelineTurn
from turnmeter.web.charts import TOKENS, Chart, Slot, lay_out


class Budget(NamedTuple):
    name: str
    unit: str
    ceiling: int


def budget_of(settings: Settings, row: SessionRow) -> Budget | None:
    """The lowest limit on the whole session; one in money if there is a choice."""
    subject = Subject.of_session(row.pk, row.session)
    budgets = (
        Budget(rule.name, rule.measure.unit, limit)
        for rule in settings.rules
        if rule.measure and rule.caps(row.session) and (limit := rule.limit_for(subject))
    )
    return min(budgets, key=lambda budget: (budget.unit != "money", budget.ceiling), default=None)


def _turn_slot(detail: TimelineTurn) -> Slot:
    turn, totals = detail.turn, detail.turn.totals
    stack = {
        "cached": totals.cache_read_tokens,
        "uncached": totals.input_tokens - totals.cache_read_tokens,
        "output": totals.output_tokens,
    }
    flags = {"finding": detail.findings, "compaction": turn.compacted, "unmetered": turn.unmetered}
    lines = [f"Turn {turn.number:,}"]
    lines += [f"{count:,} {name}" for name, count in stack.items()] if turn.source else ["Usage unknown"]
    lines += [f"≈{totals.replayed_tokens:,} replayed"] if totals.replayed_tokens else []
    lines += [wording.kind_text(finding.kind) for finding in detail.findings]
    lines += ["History compacted"] if turn.compacted else []
    marks = [mark for mark, present in flags.items() if present]
    return Slot(str(turn.number), "\n".join(lines), stack, totals.replayed_tokens, marks=marks)


def token_chart(turns: Sequence[TimelineTurn]) -> Chart:
    return lay_out([_turn_slot(turn) for turn in turns], TOKENS)


def cumulative_chart(
    turns: Sequence[TimelineTurn], before: Totals, budget: Budget | None, currency: str | None
) -> Chart:
    """In tokens if `currency` is None. `before` is what earlier turns used, retired ones included."""
    text = partial(money_text, currency=currency) if currency else wording.compact
    running = accumulate((detail.turn.totals for detail in turns), Totals.plus, initial=before)
    _, *sums = (t.cost if currency else t.input_tokens + t.output_tokens for t in running)
    slots = [
        Slot(str(turn.number), f"{text(total)} after turn {turn.number:,}", point=total)
        for (turn, _, _), total in zip(turns, sums, strict=True)
    ]
    limit = (f"Budget {text(budget.ceiling)}", budget.ceiling) if budget else None
    return lay_out(slots, currency or TOKENS, limit)
