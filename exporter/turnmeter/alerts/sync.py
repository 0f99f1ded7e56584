"""Brings the stored alerts into line with a changed configuration."""

import json
import logging

from turnmeter.alerts.evidence import LedgerEvidence, known_by_id
from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.alerts.record import log_changes, record
from turnmeter.alerts.rules.base import Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.ledger import activity, alerts, deliveries, rules, sessions
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.rules import KnownRule
from turnmeter.ledger.sql import to_json
from turnmeter.model.alerts import IDLE_AFTER, Reason, State

log = logging.getLogger(__name__)

_BATCH = 1000
_LIMITS = ("limit", "tokens_per_turn", "below", "factor")


def _describe(rule: Rule, timezone: str) -> KnownRule:
    basis, fingerprint = (to_json(sorted(part(timezone).items())) for part in (rule.basis, rule.fingerprint))
    return KnownRule(basis=basis, fingerprint=fingerprint)


def _has_other_limits(old: KnownRule, new: KnownRule) -> bool:
    """Whether it has or had overrides, and measures what it did."""
    before, after = (dict(json.loads(rule.fingerprint)) for rule in (old, new))
    bases = [
        {name: value for name, value in json.loads(rule.basis) if name not in _LIMITS} for rule in (old, new)
    ]
    return old != new and "overrides" in before | after and bases[0] == bases[1]


class RuleSync:
    def __init__(self, ledger: Ledger, settings: AlertSettings) -> None:
        self._ledger, self._settings = ledger, settings
        self._rules = {rule.name: _describe(rule, settings.timezone) for rule in settings.rules}
        self._destinations = {destination.name for destination in settings.destinations}

    def is_done(self, tx: Transaction) -> bool:
        stored = rules.known_rules(tx), set(deliveries.health(tx))
        return stored == (self._rules, self._destinations)

    def step(self, now: float) -> None:
        """The rules are stored last, so that a crash only repeats a step."""
        with self._ledger.write(alerts.SCOPE) as tx:
            rules.advance_version(tx, rules.version(tx))
            cancelled = deliveries.set_destinations(tx, self._destinations)
            known = rules.known_rules(tx)
            bases = {name: rule.basis for name, rule in self._rules.items()}
            outdated = [name for name, rule in known.items() if bases.get(name) != rule.basis]
            # Where only limits differ, some alerts may stay. Those rules' alerts are all read at once.
            edited = [
                rule
                for rule in known_by_id(tx, self._settings.rules)
                if rule.name in known and _has_other_limits(known[rule.name], self._rules[rule.name])
            ]
            ending = alerts.live_of(tx, set(outdated) - {rule.name for rule in edited}, _BATCH)
            last = len(ending) < _BATCH
            alert_set = AlertSet(
                [*ending, *alerts.live_of(tx, [rule.name for rule in edited] if last else (), None)]
            )
            for alert in ending:
                alert_set.stop(alert, State.ENDED, Reason.RULE_CHANGED, now)
            for rule in edited:
                self._follow_limits(tx, rule, alert_set, now, has_new_limit=rule.name in outdated)
            record(tx, alert_set, self._settings, now)
            if last:
                rules.set_rules(tx, self._rules)
                if any(known.get(name) != rule for name, rule in self._rules.items()):
                    activity.enqueue_since(tx, now - IDLE_AFTER)
        for name, count in cancelled.items():
            log.warning("Destination %s was removed while %d deliveries were waiting for it", name, count)
        log_changes(self._ledger, alert_set, self._settings, now)

    def _follow_limits(
        self, tx: Transaction, rule: Rule, alert_set: AlertSet, now: float, *, has_new_limit: bool
    ) -> None:
        """An alert whose override has changed is judged again. It stays open if it is over its new limit."""
        own = [
            alert for alert in alert_set.live.values() if alert.rule == rule.name and alert.unit != "findings"
        ]
        known = sessions.spends(tx, {pk for alert in own if (pk := alert.subject.session_pk)})
        subjects = {}
        for alert in own:
            subject = alert.subject
            if subject.session_pk in known:
                subject = rule.stamped(subject, known[subject.session_pk].session)
            if rule.exempts(subject) or (has_new_limit and rule.override_for(subject) is None):
                alert_set.stop(alert, State.ENDED, Reason.RULE_CHANGED, now)
            elif rule.limit_for(subject) not in (None, alert.limit):
                subjects[subject] = alert.seen_at
        evidence = LedgerEvidence(tx, self._settings, now, activity=(), known=known)
        for verdict in rule.judge(subjects, evidence):
            if (judged := alert_set.live.get((rule.name, verdict.key))) and not verdict.breached:
                alert_set.stop(judged, State.ENDED, Reason.RULE_CHANGED, now)
            elif judged:
                alert_set.take_new_limit(judged, verdict, now)
