"""The OTLP receiver is not taking spans or metrics."""

from collections.abc import Iterator

from turnmeter.alerts.rules.standing import HealthEvidence, StandingAlert
from turnmeter.ledger.exports import export_health
from turnmeter.model.alerts import Subject, Verdict


class FailingExport(StandingAlert):
    kind = "failing_export"
    consequence = "Spans wait in the ledger, and metrics catch up when it works again."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        for export in export_health(evidence.tx):
            yield self.failing(
                Subject("export", export.signal), export.failing_since, export.problem, evidence
            )
