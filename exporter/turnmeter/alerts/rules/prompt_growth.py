"""A session's prompt grows by too much a turn."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.forecast import since_restart
from turnmeter.alerts.rules.base import MARGIN, AlertDetails, Evidence, Rule, Turns
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.config.values import Count
from turnmeter.model.alerts import BREACH, Alert, Subject, Verdict
from turnmeter.model.turns import TurnStats
from turnmeter.model.wording import counted, named


class PromptGrowthRule(Rule):
    kind: Literal["prompt_growth"] = "prompt_growth"
    tokens_per_turn: Count = 1000
    turns: Turns = 3

    @property
    def turns_needed(self) -> int:
        return 3 * self.turns + 5  # This leaves room for turns that do not count.

    def limit_for(self, subject: Subject) -> int:
        return self.tokens_per_turn

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, turns in evidence.recent_turns(subjects).items():
            run, restarted = since_restart(turns)
            verdict, limit = self.verdict(subject, "tokens", 0, subjects[subject]), self.limit_for(subject)
            if len(run) > self.turns:
                first, last = run[-1 - self.turns].prompt_tokens or 0, run[-1].prompt_tokens or 0
                verdict.value = (last - first) // self.turns
                verdict.level = BREACH if verdict.value >= limit else None
                verdict.clear = verdict.value < limit * MARGIN
                if not verdict.clear:
                    verdict.detail = {
                        "first": first,
                        "last": last,
                        "turns": self.turns,
                        "model": run[-1].main_model,
                        "jump": _single_jump(run[-1 - self.turns :]),
                    }
                yield verdict
            elif restarted:
                verdict.clear = True
                yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        if jump := alert.detail.get("jump"):
            return f"{who(alert.subject)} had its prompt jump once, by {amount(alert.unit, jump, currency)}"
        growth = amount(alert.unit, alert.worst, currency)
        return f"{who(alert.subject)} had its prompt grow by {growth} a turn; the limit is {alert.limit:,}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        detail = alert.detail
        span = f"from {detail['first']:,} to {detail['last']:,} tokens in {counted(detail['turns'], 'turn')}"
        details = AlertDetails(
            lines=[f"Each request to {named(detail['model'])} went {span}."],
            cause="No tool result that Turnmeter could measure accounts for the growth.",
            fix="Look for long messages or a growing variable, and compact the history sooner.",
        )
        return context.session_details(alert, details, kinds=["tool"])

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        return "The growth has stopped."


def _single_jump(run: Sequence[TurnStats]) -> int:
    """The one step that makes up nearly all of a rise over several turns, or else 0."""
    steps = [(later.prompt_tokens or 0) - (earlier.prompt_tokens or 0) for earlier, later in pairwise(run)]
    return max(steps) if len(steps) > 1 and max(steps) * 5 >= sum(steps) * 4 else 0
