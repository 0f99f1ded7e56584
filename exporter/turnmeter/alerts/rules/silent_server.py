"""A server that is polled has stopped answering."""

from collections.abc import Iterator

from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.rules.standing import HealthEvidence, StandingAlert, whole_minutes
from turnmeter.model.alerts import BREACH, Alert, Subject, Verdict


class SilentServer(StandingAlert):
    kind = "silent_server"
    consequence = "Until it answers, its spending is not seen and its budgets cannot fire."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        now = evidence.now
        for status in evidence.servers:
            row, grace = status.row, status.silent_after
            if grace is None:
                continue
            silence = now - (row.last_poll or evidence.started)
            subject = Subject("server", row.name, server=row.name)
            verdict = self.verdict(subject, "seconds", whole_minutes(silence), now, row.problem)
            verdict.limit = round(grace)
            verdict.clear = row.last_poll is not None and silence < grace
            if min(silence, now - (evidence.started if row.problem else evidence.awake)) >= grace:
                verdict.level = BREACH
            yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        return f"{who(alert.subject)} has not been read for {amount(alert.unit, alert.worst, currency)}"

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        return "It is being read again."

    @classmethod
    def severity(cls, alert: Alert) -> Severity:
        return "critical"
