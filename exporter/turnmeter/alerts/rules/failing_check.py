"""The check of the rules keeps failing, so no rule can fire."""

from collections.abc import Iterator

from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import amount
from turnmeter.alerts.rules.base import AlertDetails
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.rules.standing import HealthEvidence, StandingAlert
from turnmeter.model.alerts import Alert, Subject, Verdict


class FailingCheck(StandingAlert):
    kind = "failing_check"
    consequence = "No rule can fire. Usage is still booked, and it is judged once the check works again."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        failure = evidence.check_failure
        since, problem = (failure.since, failure.problem) if failure else (None, None)
        yield self.failing(Subject("check", "rules"), since, problem, evidence)

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        return f"Turnmeter has been unable to check its rules for {amount(alert.unit, alert.worst, currency)}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        details = super().details(alert, context)
        details.fix = "Turnmeter's log has the place of the fault." if alert.live else None
        return details

    @classmethod
    def severity(cls, alert: Alert) -> Severity:
        return "critical"
