"""A session, or an agent's day, costs far more than that agent's sessions lately did."""

from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from statistics import fmean
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from turnmeter.alerts.figures import who
from turnmeter.alerts.rules import base
from turnmeter.config.values import Amount, lower_case
from turnmeter.ledger import sessions
from turnmeter.ledger.database import Transaction
from turnmeter.model.alerts import BREACH, Alert, Lifecycle, Subject, Verdict
from turnmeter.model.money import money_text, to_billionths
from turnmeter.model.sessions import OUTSIDE_AGENT
from turnmeter.model.times import DAY, MINUTE, TimeRange, period_of
from turnmeter.model.wording import named

HISTORY = 7 * DAY
LEAST_SESSIONS = 30
_LEAST_TODAY = 5
_OUTLIER = 3  # In a mean, no session counts for more than this many times the 95th percentile.

Factor = Annotated[
    Decimal, Field(gt=1, le=10**6), BeforeValidator(lambda value: str(value).lower().strip(" x"))
]


class AnomalyRule(base.Rule):
    kind: Literal["anomaly"] = "anomaly"
    per: Annotated[Literal["session", "agent"], BeforeValidator(lower_case)] = "session"
    factor: Factor | None = None  # The default is 3 for a session, and 1.5 for an agent.
    min_cost: Amount = Decimal("0.25")  # The least that is spent above the usual.
    overrides: tuple[base.Override[Factor], ...] = ()

    @property
    def per_session(self) -> bool:
        return self.per == "session"

    @property
    def turns_needed(self) -> int:
        return 0

    def subjects(self, evidence: base.Evidence) -> dict[Subject, float]:
        active = super().subjects(evidence)
        if self.per_session:
            return active
        latest = {each.agent_id: (each, time) for each, time in active.items()}
        return {
            Subject.of_agent(each.agent or "", key)._replace(stamp=each.stamp): time
            for key, (each, time) in latest.items()
        }

    def judge(self, subjects: Mapping[Subject, float], evidence: base.Evidence) -> Iterator[Verdict]:
        return self._sessions(subjects, evidence) if self.per_session else self._agents(subjects, evidence)

    def notes(self, tx: Transaction, now: float) -> Iterator[str]:
        for server, owner, count in sessions.agents_with_few(tx, now - HISTORY, LEAST_SESSIONS):
            owners = self.match.model_copy(update={"label": (), "customer": (), "release": ()})
            if owner.agent_id != OUTSIDE_AGENT and owners.covers(server, owner):
                yield (
                    f"The rule {named(self.name)} lacks history for agent {named(owner.agent)}: it needs "
                    f"{LEAST_SESSIONS} earlier sessions with a cost in 7 days, and has {count}."
                )

    def _sessions(self, subjects: Mapping[Subject, float], evidence: base.Evidence) -> Iterator[Verdict]:
        minute, least = evidence.now // MINUTE * MINUTE, to_billionths(self.min_cost)
        recent = TimeRange(minute - HISTORY, minute + 2 * MINUTE)
        usual: dict[str, int] = {}
        for subject, spent in evidence.spent(base.Measure("session"), subjects).items():
            agent = subject.agent_id or ""
            costs = evidence.session_costs(agent, recent) if spent.cost >= least else {}
            if len(costs) - (subject.session_pk in costs) >= LEAST_SESSIONS:
                usual[agent] = usual.get(agent) or _percentile(costs.values())
                verdict = self._verdict(subject, spent.cost, usual[agent], Decimal(3), subjects[subject])
                if spent.cost >= max(verdict.limit or 0, usual[agent] + least):
                    verdict.level = BREACH
                verdict.lifecycle = Lifecycle(cumulative=True)
                yield verdict

    def _agents(self, subjects: Mapping[Subject, float], evidence: base.Evidence) -> Iterator[Verdict]:
        day = period_of("day", evidence.now, evidence.zone)
        for subject, seen in subjects.items():
            earlier, today = (
                evidence.session_costs(subject.agent_id or "", times).values()
                for times in (TimeRange(day.start - HISTORY, day.start), day)
            )
            if len(earlier) < LEAST_SESSIONS or len(today) < _LEAST_TODAY:
                continue
            # One runaway neither raises what is usual nor makes the day unusual.
            most = _OUTLIER * _percentile(earlier)
            usual, typical = (round(fmean(min(cost, most) for cost in costs)) for costs in (earlier, today))
            verdict = self._verdict(subject, round(fmean(today)), usual, Decimal("1.5"), seen)
            limit, excess = verdict.limit or 0, sum(today) - usual * len(today)
            widespread = sum(cost > usual for cost in today) >= _LEAST_TODAY - 2
            if typical >= limit and widespread and excess >= to_billionths(self.min_cost):
                verdict.level = BREACH
            verdict.clear = typical < limit * base.MARGIN
            verdict.detail = {**verdict.detail, "sessions": len(today), "period": "day"}
            verdict.period, verdict.key = day, f"{day.start:.0f} {subject.key}"
            verdict.lifecycle = Lifecycle(cumulative=True, when_idle=None)
            yield verdict

    def _verdict(self, subject: Subject, value: int, usual: int, default: Decimal, seen: float) -> Verdict:
        verdict = self.verdict(subject, "money", value, seen)
        verdict.limit = max(int(usual * self.setting_for(subject, self.factor or default)), 1)
        verdict.limit_moves, verdict.detail = True, {"usual": usual}
        return verdict

    @classmethod
    def title(cls, alert: Alert, currency: str) -> str:
        cost, usual = (money_text(value, currency) for value in (alert.value, alert.detail["usual"]))
        spent = f"{who(alert.subject)} has spent {cost}"
        if alert.subject.per == "session":
            return f"{spent}, while 95% of that agent's sessions stay within {usual}"
        return f"{spent} a session today, against {usual} in the 7 days before"

    @classmethod
    def details(cls, alert: Alert, context: base.MessageContext) -> base.AlertDetails:
        return context.explain_spend(alert, base.AlertDetails())


def _percentile(costs: Collection[int]) -> int:
    """The 95th, rounded down, so that among few sessions it is neither an earlier runaway nor this one."""
    return sorted(costs)[(len(costs) - 1) * 95 // 100]
