"""Measures a spend rule's subjects in the ledger."""

from collections.abc import Collection, Iterable, Mapping

from turnmeter.alerts.verdicts import shared_subject, subject_of
from turnmeter.config.rules import SpendRule
from turnmeter.ledger import evidence
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.evidence import Spender, Times
from turnmeter.ledger.spend import quarter_hour_of
from turnmeter.model.alerts import IDLE_AFTER, Subject
from turnmeter.model.evidence import Used
from turnmeter.model.times import TimeRange


def times_of(period: TimeRange | None, window: float | None, now: float) -> Times:
    return Times(*period) if period else Times(now - window) if window else Times()


def _subjects(rule: SpendRule, group: Iterable[Spender]) -> dict[Subject, float]:
    covered = sorted((s for s in group if rule.match.covers_session(s.session)), key=lambda s: s.last_time)
    return {subject: s.last_time for s in covered if (subject := subject_of(rule, s.pk, s.session))}


def spent_from(
    tx: Transaction, rule: SpendRule, group: Iterable[Spender], now: float
) -> dict[Subject, float]:
    """The subjects that these sessions spend from, each with the time at which it last did."""
    if rule.per != "model":
        return _subjects(rule, group)
    times = [spender.last_time for spender in group if rule.match.covers_session(spender.session)]
    last_hour = Times(quarter_hour_of(now - IDLE_AFTER))
    return dict.fromkeys(measure_all(tx, rule, last_hour, {}), max(times)) if times else {}


def measure(
    tx: Transaction,
    rule: SpendRule,
    subjects: Collection[Subject],
    times: Times,
    known: Mapping[int, Spender],
) -> dict[Subject, Used]:
    """`known` holds the sessions among the subjects."""
    if not subjects:
        return {}
    if rule.per == "session":
        group = {subject: known[subject.session_pk or 0] for subject in subjects}
        by_session = evidence.used_by_sessions(tx, group.values(), times)
        return {subject: by_session[spender.pk] for subject, spender in group.items()}
    if rule.per == "customer":
        by_name = evidence.used_by_customers(tx, [subject.name for subject in subjects], times, rule.match)
    else:
        by_name = evidence.used_by_all(tx, rule.per, times, rule.match)
    return {subject: by_name.get(subject.name, Used()) for subject in subjects}


def measure_all(
    tx: Transaction, rule: SpendRule, times: Times, group: Mapping[int, Spender]
) -> dict[Subject, Used]:
    """Every agent, model or server. Sessions and customers are too many, so only those of `group`."""
    if rule.per in ("session", "customer"):
        return measure(tx, rule, _subjects(rule, group.values()), times, group)
    shared = evidence.used_by_all(tx, rule.per, times, rule.match)
    return {shared_subject(rule, name): used for name, used in shared.items()}
