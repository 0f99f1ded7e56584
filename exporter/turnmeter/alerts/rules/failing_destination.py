"""A destination is not taking its alerts."""

from collections.abc import Iterator

from turnmeter.alerts.rules.standing import HealthEvidence, StandingAlert
from turnmeter.ledger import deliveries
from turnmeter.model.alerts import Subject, Verdict


class FailingDestination(StandingAlert):
    kind = "failing_destination"
    consequence = "Its alerts are not getting through. They are all in the log and the API."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        for health in deliveries.health(evidence.tx).values():
            yield self.failing(
                Subject("destination", health.name), health.failing_since, health.problem, evidence
            )
