"""Too little of a session's input comes from the prompt cache."""

from collections.abc import Iterator, Mapping
from typing import Literal

from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.forecast import of_main_thread
from turnmeter.alerts.rules.base import MARGIN, AlertDetails, Evidence, Rule, Turns
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.rules.overrides import Override
from turnmeter.config.values import Ratio
from turnmeter.model.alerts import BREACH, Alert, Subject, Verdict
from turnmeter.model.money import BILLION
from turnmeter.model.wording import counted, named


class CachedRatioRule(Rule):
    kind: Literal["cached_ratio"] = "cached_ratio"
    below: Ratio
    turns: Turns = 3
    overrides: tuple[Override[Ratio], ...] = ()

    @property
    def turns_needed(self) -> int:
        return 3 * self.turns + 5  # This leaves room for turns that do not count.

    def limit_for(self, subject: Subject) -> int:
        return round(self.setting_for(subject, self.below) * BILLION)

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, turns in evidence.recent_turns(subjects).items():
            run, limit = (
                [turn for turn in of_main_thread(turns) if turn.counts][-self.turns :],
                self.limit_for(subject),
            )
            if len(run) < self.turns:
                continue
            value = (
                sum(turn.cache_read_tokens for turn in run)
                * BILLION
                // sum(turn.input_tokens for turn in run)
            )
            verdict = self.verdict(subject, "ratio", value, subjects[subject])
            # Every turn must be cold, since a session's first always is and would drag a mean down.
            if all(turn.cache_read_tokens * BILLION < limit * turn.input_tokens for turn in run):
                verdict.level = BREACH
            # The margin is on the uncached share.
            verdict.clear = BILLION - value <= (BILLION - limit) * MARGIN
            verdict.detail = {"turns": self.turns, "model": run[-1].main_model}
            yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        worst, least = (amount(alert.unit, value, currency) for value in (alert.worst, alert.limit or 0))
        return f"{who(alert.subject)} read {worst} of its input from the cache, below {least}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        turns, model = counted(alert.detail["turns"], "turn"), named(alert.detail["model"])
        details = AlertDetails(
            lines=[f"That is over {turns} in a row with {model}."],
            cause="Something early in the prompt changes between requests, or the model does not cache it.",
            fix="Keep the instructions and the tool list fixed, and put changing values last.",
        )
        # Only a break in the cache can be the cause, however much else has cost.
        return context.session_details(alert, details, kinds=["cache"])

    @classmethod
    def badness(cls, alert: Alert) -> tuple[float, ...]:
        return (-alert.worst / (alert.limit or 1),)
