"""The configuration was changed, and cannot be used."""

from collections.abc import Iterator

from turnmeter.alerts.rules.base import AlertDetails
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.rules.standing import HealthEvidence, StandingAlert
from turnmeter.ledger import properties
from turnmeter.model.alerts import BREACH, Alert, Subject, Verdict


class FailingReload(StandingAlert):
    kind = "failing_reload"
    consequence = "The earlier configuration is still running. A restart would fail."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        problem = properties.get(evidence.tx, properties.RELOAD_PROBLEM)
        verdict = self.verdict(
            Subject("configuration", "file"), "findings", int(bool(problem)), evidence.now, problem
        )
        verdict.level, verdict.clear = BREACH if problem else None, not problem
        yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        return "Turnmeter could not reload its configuration"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        details = super().details(alert, context)
        details.fix = "Mend the file. It is read again as soon as it changes." if alert.live else None
        return details

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        return "It has been loaded."
