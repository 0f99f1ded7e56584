"""A session's charts: tokens by turn, and spend against its budget."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from turnmeter.config.rules import SpendRule
from turnmeter.config.settings import Settings
from turnmeter.ledger.views import TurnDetail
from turnmeter.model.money import money_text
from turnmeter.model.turns import Session
from turnmeter.model.usage import Totals
from turnmeter.views import wording
from turnmeter.web.charts import TOKENS, Chart, Slot, lay_out


def budget_of(settings: Settings, session: Session) -> SpendRule | None:
    """The lowest limit on the whole session; one in money if there is a choice."""
    budgets = (rule for rule in settings.rules if isinstance(rule, SpendRule) and rule.caps(session))
    return min(budgets, key=lambda rule: (rule.unit != "money", rule.ceiling), default=None)


def _turn_slot(detail: TurnDetail) -> Slot:
    turn, totals = detail.turn, detail.turn.totals
    stack = {
        "cached": totals.cache_read_tokens,
        "uncached": totals.input_tokens - totals.cache_read_tokens,
        "output": totals.output_tokens,
    }
    flags = {"finding": detail.findings, "compaction": turn.compacted, "unmetered": turn.source is None}
    lines = [f"Turn {turn.number:,}"]
    lines += [f"{count:,} {name}" for name, count in stack.items()] if turn.source else ["Usage unknown"]
    lines += [f"≈{totals.replayed_tokens:,} replayed"] if totals.replayed_tokens else []
    lines += [wording.kind_text(finding.kind) for finding in detail.findings]
    lines += ["History compacted"] if turn.compacted else []
    marks = [mark for mark, present in flags.items() if present]
    return Slot(str(turn.number), "\n".join(lines), stack, totals.replayed_tokens, marks=marks)


def token_chart(turns: Sequence[TurnDetail]) -> Chart:
    return lay_out([_turn_slot(turn) for turn in turns], TOKENS)


def cumulative_chart(
    turns: Sequence[TurnDetail], before: Totals, budget: SpendRule | None, currency: str | None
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
