"""How full each budget is."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from turnmeter.alerts.evidence import as_if_spending, known_by_id, shared_subjects, sums
from turnmeter.alerts.forecast import projected
from turnmeter.alerts.rules.base import Measure, Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.clock import DAY
from turnmeter.ledger import sessions, spend
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.spend import subjects_with_gaps
from turnmeter.ledger.sql import chunks
from turnmeter.model.alerts import Subject
from turnmeter.model.times import TimeRange
from turnmeter.model.usage import UNKNOWN, Spend

RECENT = 7 * DAY  # A budget for a whole session is listed for this long after its last turn.
_CHUNK = 200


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


def fullest_budgets(
    tx: Transaction, rules: Iterable[Rule], settings: AlertSettings, now: float, limit: int
) -> list[Budget]:
    """`lower_bound` knows only of unpriced usage until `with_gaps` has been asked."""
    found: list[Budget] = []
    for rule in known_by_id(tx, rules):
        if (measure := rule.measure) is None:
            continue
        for most, spent in _subjects(tx, rule, measure, settings, now):
            # Those still to come have spent `most` at most, so against the lowest limit none may be as full.
            if len(found) == limit and (found[-1].used or 0) * rule.lowest_limit >= most and found[-1].limit:
                break
            found = _fullest_first([*found, *_budgets(rule, measure, spent(), settings, now)])[:limit]
    return found


def _subjects(
    tx: Transaction, rule: Rule, measure: Measure, settings: AlertSettings, now: float
) -> Iterator[tuple[float, Callable[[], Mapping[Subject, Spend]]]]:
    """In chunks, the largest spenders first.

    Each has the most that one of it has spent, and a way to load it.
    """
    times = measure.times(now, settings.zone)

    def of_sessions(pks: list[int]) -> Mapping[Subject, Spend]:
        evidence = as_if_spending(tx, settings, now, sessions.spends(tx, pks))
        return evidence.spent(measure, rule.subjects(evidence))

    def of_customers(names: list[str]) -> Mapping[Subject, Spend]:
        latest = sessions.latest_of_customers(tx, names) if rule.overrides else {}
        return {
            rule.stamped(subject, latest[subject.name]) if subject.name in latest else subject: spent
            for subject, spent in shared(sums(tx, measure, times, customers=names)).items()
        }

    def of_others() -> Mapping[Subject, Spend]:
        recent = sessions.spends_since(tx, times.start, 5 * _CHUNK) if rule.overrides else {}
        active = rule.subjects(as_if_spending(tx, settings, now, dict(reversed(recent.items()))))
        stamped = {each.key: each for each in active}
        return {
            stamped.get(each.key, each): spent for each, spent in shared(sums(tx, measure, times)).items()
        }

    def shared(by_key: Mapping[int | str, Spend]) -> dict[Subject, Spend]:
        return dict(zip(shared_subjects(tx, measure.per, by_key), by_key.values(), strict=True))

    if measure.per == "session":
        for ranked in chunks(sessions.by_amount(tx, times.start or now - RECENT, measure.unit), _CHUNK):
            yield ranked[0][1], partial(of_sessions, [pk for pk, _ in ranked])
    elif measure.per == "customer":
        for named in chunks(spend.customers_by_amount(tx, times, measure.match, measure.unit), _CHUNK):
            yield named[0][1], partial(of_customers, [name for name, _ in named])
    else:
        yield math.inf, of_others


def budgets_of_session(
    tx: Transaction, row: SessionRow, models: Collection[str], settings: AlertSettings, now: float
) -> list[Budget]:
    """Every budget that the session's next turn would count in. `models` are those that it has used."""
    evidence, found = as_if_spending(tx, settings, now, sessions.spends(tx, [row.pk]), models), list[Budget]()
    for rule in known_by_id(tx, settings.rules):
        if measure := rule.measure:
            subjects = [each for each in rule.subjects(evidence) if each != Subject("model", UNKNOWN)]
            spent = dict.fromkeys(subjects, Spend()) | evidence.spent(measure, subjects)
            found += _budgets(rule, measure, spent, settings, now)
    return with_gaps(tx, _fullest_first(found), settings, now)


def with_gaps(tx: Transaction, budgets: list[Budget], settings: AlertSettings, now: float) -> list[Budget]:
    """Marks those that leave out usage which nobody saw."""
    short = {
        measure: subjects_with_gaps(
            tx,
            [each.subject for each in budgets if each.measure == measure],
            measure.match,
            measure.times(now, settings.zone),
        )
        for measure in {each.measure for each in budgets}
    }
    return [
        each._replace(lower_bound=each.lower_bound or each.subject in short[each.measure]) for each in budgets
    ]


def _budgets(
    rule: Rule, measure: Measure, spent: Mapping[Subject, Spend], settings: AlertSettings, now: float
) -> Iterator[Budget]:
    period = measure.times(now, settings.zone) if measure.period else None
    for subject, own in spent.items():
        limit = None if rule.exempts(subject) else rule.limit_for(subject)
        value = own.amount(measure.unit)
        yield Budget(
            rule=rule.name,
            measure=measure,
            subject=subject,
            spend=own,
            limit=limit,
            forecast=projected(value, own.requests, 0, period, now) if period else None,
            period=period,
            lower_bound=measure.unit == "money" and own.unpriced_tokens > 0,
        )


def _fullest_first(budgets: list[Budget]) -> list[Budget]:
    return sorted(
        budgets, key=lambda each: (each.limit is None, -(each.used or 0), each.rule, each.subject.key)
    )
