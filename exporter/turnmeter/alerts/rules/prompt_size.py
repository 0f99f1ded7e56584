"""A session's prompt is too large."""

from collections.abc import Iterator, Mapping
from typing import Literal

from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.rules.base import MARGIN, AlertDetails, Evidence, Rule
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.rules.overrides import Override
from turnmeter.config.values import Count
from turnmeter.model.alerts import BREACH, Alert, Subject, Verdict
from turnmeter.model.wording import named


class PromptSizeRule(Rule):
    kind: Literal["prompt_size"] = "prompt_size"
    limit: Count
    overrides: tuple[Override[Count], ...] = ()

    def limit_for(self, subject: Subject) -> int:
        return self.setting_for(subject, self.limit)

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, turns in evidence.recent_turns(subjects).items():
            limit = self.limit_for(subject)
            # A turn that was cut short can show that the prompt is large, but not that it is small.
            if telling := [turn for turn in turns if turn.counts or (turn.prompt_tokens or 0) >= limit]:
                size = telling[-1].prompt_tokens or 0
                verdict = self.verdict(subject, "tokens", size, subjects[subject])
                verdict.level = BREACH if size >= limit else None
                verdict.clear = size < limit * MARGIN
                verdict.detail = {"model": telling[-1].main_model}
                yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        size = amount(alert.unit, alert.worst, currency)
        return f"{who(alert.subject)} sent a prompt of {size}; the limit is {alert.limit:,}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        details = AlertDetails(
            lines=[f"That is the mean of one turn's requests to {named(alert.detail['model'])}."],
            cause="No tool result stands out, so the history or the instructions are long.",
            fix="Compact or summarise the history, or start a new session.",
        )
        return context.session_details(alert, details, kinds=["tool", "context", "instructions"])
