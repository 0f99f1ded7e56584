"""A session's charts: tokens by turn, and spend against its budget."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate

from turnmeter.model.money import money_text
from turnmeter.model.usage import Totals
from turnmeter.views import wording
from turnmeter.views.budgets import Budget
from turnmeter.views.timeline import TimelineTurn
from turnmeter.web.pages.charts import TOKENS, Chart, Slot, lay_out


def cap_among(budgets: Iterable[Budget]) -> Budget | None:
    """The lowest limit on the whole session; one in money if there is a choice."""
    caps = (
        each
        for each in budgets
        if each.limit and each.measure.per == "session" and not (each.measure.period or each.measure.window)
    )
    return min(caps, key=lambda each: (each.measure.unit != "money", each.limit), default=None)


def _turn_slot(detail: TimelineTurn) -> Slot:
    turn, totals = detail.turn, detail.turn.totals
    stack = {
        "cached": totals.cache_read_tokens,
        "uncached": totals.input_tokens - totals.cache_read_tokens,
        "output": totals.output_tokens,
    }
    flags = {"finding": detail.findings, "compaction": turn.compacted, "unmetered": turn.unmetered}
    lines = [f"Turn {turn.position:,}"]
    lines += [f"{count:,} {name}" for name, count in stack.items()] if turn.source else ["Usage unknown"]
    lines += [f"≈{totals.replayed_tokens:,} replayed"] if totals.replayed_tokens else []
    lines += [wording.kind_text(finding.kind) for finding in detail.findings]
    lines += ["History compacted"] if turn.compacted else []
    marks = [mark for mark, present in flags.items() if present]
    return Slot(str(turn.position), "\n".join(lines), stack, totals.replayed_tokens, marks=marks)


def token_chart(turns: Sequence[TimelineTurn]) -> Chart:
    return lay_out([_turn_slot(turn) for turn in turns], TOKENS)


def cumulative_chart(
    turns: Sequence[TimelineTurn], before: Totals, budget: Budget | None, currency: str | None
) -> Chart:
    """In tokens if `currency` is None. `before` is what earlier turns used, retired ones included."""
    text = partial(money_text, currency=currency) if currency else wording.compact
    running = accumulate((detail.turn.totals for detail in turns), Totals.plus, initial=before)
    _, *sums = (t.cost if currency else t.tokens for t in running)
    slots = [
        Slot(str(turn.position), f"{text(total)} after turn {turn.position:,}", point=total)
        for (turn, _, _), total in zip(turns, sums, strict=True)
    ]
    limit = (f"Budget {text(budget.limit)}", budget.limit) if budget and budget.limit else None
    return lay_out(slots, currency or TOKENS, limit)
