"""A finding was seen. One alert counts all of its kind for one tool, for a day."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from turnmeter.alerts.figures import who
from turnmeter.alerts.rules.base import AlertDetails, Evidence, MessageContext, Override, Rule
from turnmeter.config.values import Amount, as_list, not_empty, snake_case
from turnmeter.diagnosis.findings.kinds import FINDING_KINDS, KINDS_BY_NAME, explain
from turnmeter.model.alerts import BREACH, Alert, Lifecycle, Stamp, Subject, Verdict
from turnmeter.model.money import money_text, to_billionths
from turnmeter.model.sessions import Owner
from turnmeter.model.times import DAY, TimeRange
from turnmeter.model.turns import OVERSIZED_VARIABLE, Finding, LocatedFinding
from turnmeter.model.wording import named

_NAMES = tuple(kind.name for kind in FINDING_KINDS)
if TYPE_CHECKING:
    FindingName = str
else:
    FindingName = Annotated[Literal[_NAMES], BeforeValidator(snake_case)]


class FindingRule(Rule):
    kind: Literal["finding"] = "finding"
    findings: Annotated[tuple[FindingName, ...], BeforeValidator(as_list), AfterValidator(not_empty)] = _NAMES
    min_cost: Amount | None = None  # Of an hour's findings of one kind and tool. Urgent ones need none.
    overrides: tuple[Override[Amount], ...] = ()

    @property
    def per_session(self) -> bool:
        return False

    def basis(self, timezone: str) -> dict[str, Any]:
        return {"kind": self.kind}

    def subjects(self, evidence: Evidence) -> dict[Subject, float]:
        return {_subject(located): located.time for located in self._wanted(evidence)}

    def judge(self, subjects: Mapping[Subject, float], evidence: Evidence) -> Iterator[Verdict]:
        for located in self._wanted(evidence):
            subject = _subject(located)
            verdict = self.verdict(subject, "findings", 1, located.time)
            verdict.key = f"{located.finding.kind} {located.server} {subject.key}"
            verdict.level, verdict.adds, verdict.lifecycle = BREACH, True, Lifecycle(cumulative=True)
            verdict.period, cost = TimeRange(located.time, located.time + DAY), located.finding.cost or 0
            hourly = cost and evidence.finding_costs(located)  # What the first alert tells of.
            costs = {"finding_cost": cost, "cost": hourly, "told_cost": hourly}
            verdict.detail = {"finding": list(located.finding), **costs}
            yield verdict

    def _wanted(self, evidence: Evidence) -> Iterator[LocatedFinding]:
        for located in evidence.findings:
            owner = located.session.owner if located.session else Owner(agent="")
            if located.finding.kind in self.findings and self.match.covers(located.server, owner):
                subject = Subject("tool", stamp=Stamp(located.server, owner))
                least = self.setting_for(subject, self.min_cost)
                if not self.exempts(subject) and _matters(located, least, evidence):
                    yield located

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        times = f" ({alert.value:,} times)" if alert.value > 1 else ""
        return f"{who(alert.subject)} {KINDS_BY_NAME[_latest(alert).kind].headline}{times}"

    @classmethod
    def details(cls, alert: Alert, context: MessageContext) -> AlertDetails:
        subject = alert.subject
        where = f"on {named(subject.server or '')}"
        if subject.session:
            where = f"in session {named(subject.session)} of agent {named(subject.agent or '')}, {where}"
        profile = context.profile(subject.server).of_agent(subject.agent)
        cause, fix = explain(_latest(alert), profile, context.currency)
        lines = [f"Last seen {where}."]
        if alert.notification_count > 1:
            cost = money_text(alert.detail["cost"], context.currency)
            lines.append(f"Their cost has doubled since the last message, to about {cost}.")
        return AlertDetails(lines, cause=cause, fix=fix)

    @classmethod
    def inactive(cls, alert: Alert) -> str:
        return "It has not been seen for an hour."

    @classmethod
    def badness(cls, alert: Alert) -> tuple[float, ...]:
        finding = _latest(alert)
        return finding.cost or 0, finding.tokens or 0, alert.value


def _matters(located: LocatedFinding, min_cost: Decimal | None, evidence: Evidence) -> bool:
    finding = located.finding
    if not min_cost or KINDS_BY_NAME[finding.kind].is_urgent(finding, evidence.profile(located.server)):
        return True
    return bool(finding.cost) and evidence.finding_costs(located) >= to_billionths(min_cost)


def _latest(alert: Alert) -> Finding:
    return Finding(*alert.detail["finding"])


def _subject(located: LocatedFinding) -> Subject:
    finding, session = located.finding, located.session
    if finding.tool:
        per, name = "variable" if finding.kind == OVERSIZED_VARIABLE else "tool", finding.tool
    else:
        per, name = ("agent", session.owner.agent) if session else ("server", located.server)
    if session and located.session_pk:
        return Subject.of_session(located.session_pk, session, per, name)
    return Subject(per, name, server=located.server)
