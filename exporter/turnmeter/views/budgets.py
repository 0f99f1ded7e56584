"""How full each budget is."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from turnmeter.alerts.evidence import LedgerEvidence, known_by_id, shared_subjects, sums
from turnmeter.alerts.forecast import projected
from turnmeter.alerts.rules.base import Measure, Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.clock import DAY
from turnmeter.ledger import servers, sessions, spend
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.model.alerts import Subject
from turnmeter.model.sessions import Activity, SessionSpend
from turnmeter.model.times import TimeRange
from turnmeter.model.usage import UNKNOWN, Spend

MOST_SESSIONS = 2000  # The latest, of the last day.


class Budget(NamedTuple):
    """One rule's limit for one subject."""

    rule: str
    measure: Measure
    subject: Subject
    spend: Spend
    limit: int | None  # None if the subject is exempt.
    forecast: int | None  # What the period will end at.
    period: TimeRange | None
    lower_bound: bool = False

    @property
    def spent(self) -> int:
        return self.spend.amount(self.measure.unit)

    @property
    def used(self) -> float | None:
        return self.spent / self.limit if self.limit else None

    @property
    def is_at_risk(self) -> bool:
        return self.limit is not None and (
            self.spent * 5 >= self.limit * 4 or (self.forecast or 0) > self.limit
        )


def all_budgets(tx: Transaction, settings: AlertSettings, now: float) -> list[Budget]:
    """Fullest first. `lower_bound` knows only of unpriced usage until `with_gaps` has been asked."""
    recent = dict(reversed(sessions.spends_since(tx, now - DAY, MOST_SESSIONS).items()))
    evidence, found = _evidence(tx, settings, now, recent, ()), list[Budget]()
    for rule in known_by_id(tx, settings.rules):
        if (measure := rule.measure) is None:
            continue
        active = rule.subjects(evidence)
        if rule.per_session:
            spent = evidence.spent(measure, active)
        else:
            by_key, stamped = (
                sums(tx, measure, measure.times(now, settings.zone)),
                {each.key: each for each in active},
            )
            subjects = (stamped.get(each.key, each) for each in shared_subjects(tx, measure.per, by_key))
            spent = dict(zip(subjects, by_key.values(), strict=True))
        found += _budgets(rule, measure, spent, evidence)
    return _fullest_first(found)


def budgets_of_session(
    tx: Transaction, row: SessionRow, models: Collection[str], settings: AlertSettings, now: float
) -> list[Budget]:
    """Every budget that the session's next turn would count in. `models` are those that it has used."""
    evidence, found = _evidence(tx, settings, now, sessions.spends(tx, [row.pk]), models), list[Budget]()
    for rule in known_by_id(tx, settings.rules):
        if measure := rule.measure:
            subjects = [each for each in rule.subjects(evidence) if each != Subject("model", UNKNOWN)]
            spent = dict.fromkeys(subjects, Spend()) | evidence.spent(measure, subjects)
            found += _budgets(rule, measure, spent, evidence)
    return with_gaps(tx, _fullest_first(found), settings, now)


def with_gaps(tx: Transaction, budgets: list[Budget], settings: AlertSettings, now: float) -> list[Budget]:
    """Marks those that leave out usage which nobody saw. It can take a query for each."""
    if not any(row.totals.has_gaps for row in servers.all_servers(tx).values()):
        return budgets
    return [
        each._replace(
            lower_bound=each.lower_bound
            or spend.has_gaps(tx, each.subject, each.measure.match, each.measure.times(now, settings.zone))
        )
        for each in budgets
    ]


def _evidence(
    tx: Transaction,
    settings: AlertSettings,
    now: float,
    known: Mapping[int, SessionSpend],
    models: Collection[str],
) -> LedgerEvidence:
    """As if each of the sessions had just spent."""
    news = [
        Activity(pk, each.session, spender=each.session.spender, models=tuple(models) or (UNKNOWN,), time=now)
        for pk, each in known.items()
    ]
    return LedgerEvidence(tx, settings, now, activity=news, known=known)


def _budgets(
    rule: Rule, measure: Measure, spent: Mapping[Subject, Spend], evidence: LedgerEvidence
) -> Iterator[Budget]:
    period = measure.times(evidence.now, evidence.zone) if measure.period else None
    for subject, own in spent.items():
        limit = None if rule.exempts(subject) else rule.limit_for(subject)
        value = own.amount(measure.unit)
        yield Budget(
            rule=rule.name,
            measure=measure,
            subject=subject,
            spend=own,
            limit=limit,
            forecast=projected(value, own.requests, 0, period, evidence.now) if period else None,
            period=period,
            lower_bound=measure.unit == "money" and own.unpriced_tokens > 0,
        )


def _fullest_first(budgets: list[Budget]) -> list[Budget]:
    return sorted(
        budgets, key=lambda each: (each.limit is None, -(each.used or 0), each.rule, each.subject.key)
    )
