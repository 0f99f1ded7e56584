"""What a standing alert provides. These are about Turnmeter's own sight and reach, and need no rule."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.rules.base import AlertDetails, AlertWords
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.clock import MINUTE
from turnmeter.ledger.database import Transaction
from turnmeter.model.alerts import BREACH, WATCHED, Alert, Reason, Subject, Unit, Verdict
from turnmeter.sources.base import ServerStatus

GRACE = MINUTE  # Anything may fail for this long, as it does during a restart.


class CheckFailure(NamedTuple):
    since: float  # The first of the checks that have failed in a row.
    latest: float
    problem: str


class HealthEvidence(NamedTuple):
    """Time in which Turnmeter was not running is held against nobody."""

    tx: Transaction
    servers: Sequence[ServerStatus]
    live: Collection[Alert]  # The standing alerts that have not ended.
    now: float
    started: float  # When this process first checked.
    awake: float  # Since when it has been checking without a gap.
    check_failure: CheckFailure | None = None


class StandingAlert(AlertWords):
    kind: str  # It is also the name of the alert's rule and of its setting.
    consequence = ""
    when_unjudged = Reason.RULE_CHANGED  # Why an alert ends if its subject gets no verdict.

    @abstractmethod
    def judge(self, evidence: HealthEvidence) -> Iterable[Verdict]:
        """One verdict for each subject that there is."""

    def verdict(
        self, subject: Subject, unit: Unit, value: int, now: float, problem: str | None = None
    ) -> Verdict:
        return Verdict(
            rule=self.kind,
            kind=self.kind,
            subject=subject,
            key=f"{subject.server or ''} {subject.key}",
            unit=unit,
            value=value,
            limit=None,
            seen=whole_minutes(now),
            lifecycle=WATCHED,
            detail={"problem": problem} if problem else {},
        )

    def failing(
        self, subject: Subject, since: float | None, problem: str | None, evidence: HealthEvidence
    ) -> Verdict:
        now = evidence.now
        verdict = self.verdict(subject, "seconds", whole_minutes(now - (since or now)), now, problem)
        verdict.limit, verdict.clear = GRACE, since is None
        if since is not None and now - max(since, evidence.started) >= GRACE:
            verdict.level = BREACH
        return verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        return f"{who(alert.subject)} has been failing for {amount(alert.unit, alert.worst, currency)}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        problem = alert.detail.get("problem", "No poll has finished")
        cause = f"{problem[:1].upper()}{problem[1:].removesuffix('.')}."
        if not alert.live:
            return AlertDetails(cause=cause)
        return AlertDetails([cls.consequence], cause, "Run `turnmeter doctor`, which says what to change.")

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        return "It is working again."


def whole_minutes(seconds: float) -> int:
    """Figures move by the minute, so that an alert that goes on firing is not written by every check."""
    return int(seconds // MINUTE) * MINUTE
