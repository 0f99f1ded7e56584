"""One turn of a session cost too much."""

from collections.abc import Iterator, Mapping
from typing import Literal

from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.rules.base import MARGIN, AlertDetails, Evidence, MessageContext, Rule
from turnmeter.config.values import Amount
from turnmeter.model.alerts import BREACH, Alert, Subject, Verdict
from turnmeter.model.money import to_billionths


class TurnCostRule(Rule):
    kind: Literal["turn_cost"] = "turn_cost"
    limit: Amount

    def limit_for(self, subject: Subject) -> int:
        return to_billionths(self.limit)

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for subject, turns in evidence.recent_turns(subjects).items():
            if turns:
                cost, limit = turns[-1].cost, self.limit_for(subject)
                verdict = self.verdict(subject, "money", cost, subjects[subject])
                verdict.level = BREACH if cost >= limit else None
                verdict.clear = cost < limit * MARGIN
                yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        return f"{who(alert.subject)} spent {amount(alert.unit, alert.worst, currency)} on one turn"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        return context.session_details(alert, AlertDetails(fix="Shorten the history, or the reply."))
