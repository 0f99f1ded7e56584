"""Brings the stored alerts into line with a changed configuration."""

import logging

from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.alerts.record import log_changes, record
from turnmeter.alerts.rules.base import Rule
from turnmeter.alerts.settings import AlertSettings
from turnmeter.ledger import activity, alerts, deliveries, label_filters, rules
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.rules import KnownRule
from turnmeter.ledger.sql import to_json
from turnmeter.model.alerts import IDLE_AFTER, Reason, State

log = logging.getLogger(__name__)

_BATCH = 1000


def _describe(rule: Rule, timezone: str) -> KnownRule:
    basis, fingerprint = (to_json(sorted(part(timezone).items())) for part in (rule.basis, rule.fingerprint))
    return KnownRule(basis=basis, fingerprint=fingerprint)


class RuleSync:
    def __init__(self, ledger: Ledger, settings: AlertSettings) -> None:
        self._ledger, self._settings = ledger, settings
        self._rules = {rule.name: _describe(rule, settings.timezone) for rule in settings.rules}
        self._destinations = {destination.name for destination in settings.destinations}
        measures = filter(None, (rule.measure for rule in settings.rules))
        self._labels = [each.match.label for each in measures if each.match.label and each.per != "session"]

    def is_done(self, tx: Transaction) -> bool:
        stored = rules.known_rules(tx), set(deliveries.health(tx))
        return stored == (self._rules, self._destinations) and self._has_filters(tx)

    def _has_filters(self, tx: Transaction) -> bool:
        return label_filters.readiness(tx) == dict.fromkeys(map(label_filters.filter_id, self._labels), True)

    def step(self, now: float) -> None:
        """The rules are stored last, so that a crash only repeats a step."""
        with self._ledger.read() as tx:
            has_filters = self._has_filters(tx)
        if not has_filters:
            label_filters.keep_only(self._ledger, self._labels)
        with self._ledger.write(alerts.SCOPE) as tx:
            rules.advance_version(tx, rules.version(tx))
            cancelled = deliveries.set_destinations(tx, self._destinations)
            known = rules.known_rules(tx)
            bases = {name: rule.basis for name, rule in self._rules.items()}
            outdated = [name for name, rule in known.items() if bases.get(name) != rule.basis]
            alert_set = AlertSet(alerts.live_of(tx, outdated, _BATCH))
            for alert in list(alert_set.live.values()):
                alert_set.stop(alert, State.ENDED, Reason.RULE_CHANGED, now)
            record(tx, alert_set, self._settings, now)
            if len(alert_set.changed) < _BATCH:
                rules.set_rules(tx, self._rules)
                if any(known.get(name) != rule for name, rule in self._rules.items()):
                    activity.enqueue_since(tx, now - IDLE_AFTER)
        for name, count in cancelled.items():
            log.warning("Destination %s was removed while %d deliveries were waiting for it", name, count)
        log_changes(self._ledger, alert_set, self._settings, now)
