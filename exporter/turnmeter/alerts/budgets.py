"""Chooses the budgets to show, and those that stop a request. `SpendRule.budgets` says how full each is."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from turnmeter.alerts.evidence import LedgerEvidence, as_if_spending, known_by_id, shared_subjects, sums
from turnmeter.alerts.rules.base import Measure, Rule
from turnmeter.alerts.rules.spend import Budget, SpendRule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.ledger import sessions, spend, turns
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.session_search import search
from turnmeter.ledger.sessions import SessionRow
from turnmeter.ledger.sql import chunks
from turnmeter.model.alerts import Subject
from turnmeter.model.queries import SessionQuery
from turnmeter.model.sessions import Activity, Owner, Session
from turnmeter.model.times import DAY, MINUTE
from turnmeter.model.usage import UNKNOWN

RECENT = 7 * DAY  # A budget for a whole session is listed for this long after its last turn.
_GAUGED_FOR, _MOST_GAUGED = 15 * MINUTE, 2000
_CHUNK = 50
_Ranked = Sequence[tuple[Any, float]]


class Budgets:
    """As of one moment. Rules that sum the same charges share their reads."""

    def __init__(self, tx: Transaction, settings: AlertSettings, now: float) -> None:
        self._tx, self._settings, self._now = tx, settings, now
        self._evidence = as_if_spending(tx, settings, now, {})
        self._ranked, self._of_sessions = cache(self._rank), cache(self._read_sessions)

    def fullest(self, rules: Iterable[Rule], limit: int, text: str = "") -> list[Budget]:
        """Those whose subjects have the text. Only `with_gaps` knows of usage that nobody saw."""
        found: list[Budget] = []
        for rule in self._spend_rules(rules):
            keys = self._ranked(rule.measure._replace(match=rule.match))
            for ranked in chunks(self._named(rule, keys, text) if text else keys, _CHUNK):
                # Those still to come have spent this at most, so against the lowest limit none is as full.
                if len(found) == limit and (found[-1].used or 0) * rule.lowest_limit >= ranked[0][1]:
                    break
                more = self._of_keys(rule, tuple(key for key, _ in ranked))
                found = _fullest_first([*found, *more])[:limit]
        return found

    def largest_shares(self) -> dict[str, float | None]:
        """Of each rule's budget, if it has one. Sessions and customers count while they are active."""
        recent = sessions.spends_since(self._tx, self._now - _GAUGED_FOR, _MOST_GAUGED)
        active = as_if_spending(self._tx, self._settings, self._now, dict(reversed(recent.items())))
        shares: dict[str, float | None] = dict.fromkeys(rule.name for rule in self._settings.rules)
        for rule in self._spend_rules(self._settings.rules):
            is_many = rule.per in ("session", "customer")
            found = rule.budgets(active.subjects_of(rule), active) if is_many else self.fullest([rule], 1)
            shares[rule.name] = max((each.used or 0 for each in found), default=0)
        return shares

    def of_session(self, row: SessionRow, models: Collection[str]) -> list[Budget]:
        """Every budget that the session's next turn would count in. `models` are those that it has used."""
        known = sessions.spends(self._tx, [row.pk])
        evidence = as_if_spending(self._tx, self._settings, self._now, known, models)
        found = [
            budget
            for rule in self._spend_rules(self._settings.rules)
            for budget in rule.budgets(rule.subjects(evidence), evidence)
            if budget.subject != Subject("model", UNKNOWN)
        ]
        return self.with_gaps(_fullest_first(found))

    def of_request(
        self, server: str, session: str, row: SessionRow | None, model: str, names: Mapping[str, Any]
    ) -> list[Budget]:
        """The budgets of `stop` rules that a request would count in. One that stops it for longest is first.

        `names` has those fields of an Owner that were given. The others are the stored session's.
        """
        owner = (row.session.owner if row else Owner(agent=""))._replace(**names)
        if "agent" in names and not (row and names["agent"] == row.session.owner.agent):
            ids = spend.agent_ids(self._tx, [owner.agent])
            owner = owner._replace(agent_id=min(ids, key=owner.agent.__eq__))
        pk, asker = row.pk if row else 0, Session(row.session.server if row else server, session, owner)
        rules = [rule for rule in self._spend_rules(self._settings.rules) if rule.stop]
        models = self._models(rules, pk, model)
        news = Activity(pk, asker, owner=owner, models=models or (UNKNOWN,), time=self._now)
        evidence = LedgerEvidence(self._tx, self._settings, self._now, activity=[news], known={})
        # The request is about to become the latest usage, so what is known of it chooses the override.
        known = [name for name in Owner._fields if session or name.removesuffix("_id") in names]
        stated = {name: getattr(owner, name) for name in known}
        found = [
            each for rule in rules for each in rule.budgets(evidence.subjects_of(rule), evidence, stated)
        ]
        return sorted(
            (each for each in _fullest_first(found) if each.limit),
            key=lambda each: -(each.period.end if each.period else math.inf) if each.is_spent else 0,
        )

    def with_gaps(self, budgets: Sequence[Budget]) -> list[Budget]:
        """Marks those that leave out usage which nobody saw."""
        short = set[tuple[Measure, Subject]]()
        for measure in {each.measure for each in budgets}:
            subjects = {each.subject for each in budgets if each.measure == measure}
            times = measure.times(self._now, self._settings.zone)
            short |= {
                (measure, each) for each in spend.subjects_with_gaps(self._tx, subjects, measure.match, times)
            }
        return [b._replace(lower_bound=True) if (b.measure, b.subject) in short else b for b in budgets]

    def _spend_rules(self, rules: Iterable[Rule]) -> list[SpendRule]:
        return known_by_id(self._tx, (rule for rule in rules if isinstance(rule, SpendRule)))

    def _named(self, rule: SpendRule, ranked: _Ranked, text: str) -> _Ranked:
        if rule.per_session:
            wanted: set[object] = {row.pk for _, row in search(self._tx, SessionQuery(text), 1000)}
        else:
            subjects = shared_subjects(self._tx, rule.per, [key for key, _ in ranked])
            wanted = {each.identity for each in subjects if text.casefold() in each.name.casefold()}
        return [each for each in ranked if each[0] in wanted]

    def _rank(self, measure: Measure) -> _Ranked:
        """The `sum_key` of each subject with the most that it can have spent, the largest first."""
        times = measure.times(self._now, self._settings.zone)
        if measure.per == "session":
            handed_over = self._handed_over if measure.match.agent else ()
            since = times.start or self._now - RECENT
            return spend.sessions_by_amount(self._tx, since, measure.match, measure.unit, handed_over)
        if measure.per == "customer":
            return spend.customers_by_amount(self._tx, times, measure.match, measure.unit)
        return [(key, math.inf) for key in sums(self._tx, measure, times)]

    @cached_property
    def _handed_over(self) -> list[int]:
        return spend.sessions_of_several_agents(self._tx)

    def _read_sessions(self, pks: tuple[int, ...]) -> LedgerEvidence:
        return as_if_spending(self._tx, self._settings, self._now, sessions.spends(self._tx, pks))

    def _of_keys(self, rule: SpendRule, keys: tuple[Any, ...]) -> Iterator[Budget]:
        evidence = self._of_sessions(keys) if rule.per_session else self._evidence
        subjects = (
            evidence.subjects_of(rule) if rule.per_session else shared_subjects(self._tx, rule.per, keys)
        )
        return (each for each in rule.budgets(subjects, evidence) if any(each.spend))

    def _models(self, rules: Sequence[SpendRule], pk: int, model: str) -> tuple[str, ...]:
        """A request may name its model without the provider, or without the date that its reply adds."""
        measures = {rule.measure for rule in rules if rule.per == "model"}
        if measures and not model:
            latest = turns.latest_stats(self._tx, [pk], 1)[pk]
            return tuple(each.main_model for each in latest if each.main_model)
        used = {str(key) for measure in measures for key, _ in self._ranked(measure)}
        return tuple(key for key in used if f":{key}".endswith(f":{model}") or f":{model}-20" in f":{key}")


def _fullest_first(budgets: Iterable[Budget]) -> list[Budget]:
    return sorted(
        budgets, key=lambda each: (each.limit is None, -(each.used or 0), each.rule, each.subject.key)
    )
