"""The health alerts. They are about Turnmeter's own sight and reach, and need no rule."""

import json
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from turnmeter.alerts.destinations.base import Severity
from turnmeter.alerts.figures import amount, who
from turnmeter.alerts.rules.base import AlertDetails, AlertWords, MessageContext
from turnmeter.ledger import deliveries, properties
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.exports import export_health
from turnmeter.ledger.spend import Dimension, spend_by
from turnmeter.model.alerts import BREACH, IDLE_AFTER, WATCHED, Alert, Reason, State, Subject, Unit, Verdict
from turnmeter.model.times import DAY, MINUTE, TimeRange, quarter_hour_of
from turnmeter.model.usage import model_key
from turnmeter.model.wording import named
from turnmeter.sources.base import ServerStatus

GRACE = MINUTE  # Anything may fail for this long, as it does during a restart.
_BY_MODEL: tuple[Dimension, ...] = ("server", "provider", "model")


class CheckFailure(NamedTuple):
    since: float  # The first of the checks that have failed in a row.
    latest: float
    problem: str


class HealthEvidence(NamedTuple):
    """Time in which Turnmeter was not running is held against nobody."""

    tx: Transaction
    servers: Sequence[ServerStatus]
    live: Collection[Alert]  # The health alerts that have not ended.
    now: float
    started: float  # When this process first checked.
    awake: float  # Since when it has been checking without a gap.
    check_failure: CheckFailure | None = None


class HealthAlert(AlertWords):
    kind: str  # It is also the name of the alert's rule and of its setting.
    heading = "{who} has been failing for {amount}"
    consequence = ""
    fix = "Run `turnmeter doctor`, which says what to change."
    recovery = "It is working again."
    urgency: Severity = "warning"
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
        return cls.heading.format(who=who(alert.subject), amount=amount(alert.unit, alert.worst, currency))

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        problem = alert.detail.get("problem", "No poll has finished")
        cause = f"{problem[:1].upper()}{problem[1:].removesuffix('.')}."
        if not alert.live:
            return AlertDetails(cause=cause)
        return AlertDetails([cls.consequence], cause, cls.fix)

    @classmethod
    def cleared(cls, alert: Alert, currency: str) -> str:
        return cls.recovery

    @classmethod
    def severity(cls, alert: Alert) -> Severity:
        return cls.urgency


def whole_minutes(seconds: float) -> int:
    """Figures move by the minute, so that an alert that goes on firing is not written by every check."""
    return int(seconds // MINUTE) * MINUTE


class SilentServer(HealthAlert):
    """A server that is polled has stopped answering."""

    kind = "silent_server"
    heading = "{who} has not been read for {amount}"
    consequence = "Until it answers, its spending is not seen and its budgets cannot fire."
    recovery = "It is being read again."
    urgency = "critical"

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


class UnpricedUsage(HealthAlert):
    """A model that is in use has no price. The alert's figure covers a day."""

    kind = "unpriced_usage"
    recovery = "Its usage is priced now."
    when_unjudged = Reason.INACTIVE

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        tx, now = evidence.tx, evidence.now
        recent = spend_by(tx, _BY_MODEL, TimeRange(quarter_hour_of(now - IDLE_AFTER)))
        in_use = {key for key, spent in recent.items() if spent.unpriced_tokens}
        if not (in_use or any(alert.kind == self.kind for alert in evidence.live)):
            return
        for key, spent in spend_by(tx, _BY_MODEL, TimeRange(quarter_hour_of(now - DAY))).items():
            server, provider, model = key
            subject = Subject("model", model_key(provider, model), server=server)
            verdict = self.verdict(subject, "tokens", spent.unpriced_tokens, now)
            verdict.level = BREACH if key in in_use else None
            verdict.clear = not spent.unpriced_tokens
            yield verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        tokens = amount(alert.unit, alert.worst, currency)
        return f"{who(alert.subject)} on {named(alert.subject.server or '')} used {tokens} with no price"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        if alert.state is State.RESOLVED:
            return AlertDetails()
        settings, model = context.settings, json.dumps(alert.subject.name, ensure_ascii=False)
        entry = named(f"{model}: {{input: 2, cache_read: 0.2, output: 10}}")
        fix = f"Add it under `prices`, in {settings.currency} per million tokens, like {entry}."
        if settings.currency != "USD" and "USD" not in settings.exchange_rates:
            fix += " The built-in prices are in USD, and apply once `exchange_rates` has a rate for it."
        return AlertDetails(
            lines=["Costs and money budgets leave these tokens out. A new price fills them in."],
            cause="Neither its source, `prices` nor the built-in list gives a price for it.",
            fix=fix,
        )

    @classmethod
    def inactive(cls, alert: Alert) -> str:
        return "The model has not been used for a day."


class FailingExport(HealthAlert):
    kind = "failing_export"
    consequence = "Spans wait in the ledger, and metrics catch up when it works again."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        for each in export_health(evidence.tx):
            yield self.failing(Subject("export", each.signal), each.failing_since, each.problem, evidence)


class FailingDestination(HealthAlert):
    kind = "failing_destination"
    consequence = "Its alerts are not getting through. They are all in the log and the API."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        for each in deliveries.health(evidence.tx).values():
            yield self.failing(Subject("destination", each.name), each.failing_since, each.problem, evidence)


class FailingCheck(HealthAlert):
    kind = "failing_check"
    heading = "Turnmeter has been unable to check its rules for {amount}"
    consequence = "No rule can fire. Usage is still stored, and it is judged once the check works again."
    fix = "Turnmeter's log has the place of the fault."
    urgency = "critical"

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        failure = evidence.check_failure
        since, problem = (failure.since, failure.problem) if failure else (None, None)
        yield self.failing(Subject("check", "rules"), since, problem, evidence)


class FailingReload(HealthAlert):
    kind = "failing_reload"
    heading = "Turnmeter could not reload its configuration"
    consequence = "The earlier configuration is still running. A restart would fail."
    fix = "Mend the file. It is read again as soon as it changes."
    recovery = "It has been loaded."

    def judge(self, evidence: HealthEvidence) -> Iterator[Verdict]:
        problem = properties.get(evidence.tx, properties.RELOAD_PROBLEM)
        subject = Subject("configuration", "file")
        verdict = self.verdict(subject, "findings", int(bool(problem)), evidence.now, problem)
        verdict.level, verdict.clear = BREACH if problem else None, not problem
        yield verdict


HEALTH_ALERTS = (
    SilentServer(),
    UnpricedUsage(),
    FailingExport(),
    FailingDestination(),
    FailingCheck(),
    FailingReload(),
)
