"""Brings the stored alerts into line with a changed configuration."""

import logging

from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.alerts.record import log_changes, record
from turnmeter.config.rules import Rule, SpendRule
from turnmeter.config.settings import Settings
from turnmeter.ledger import alerts, checks, deliveries
from turnmeter.ledger.bulk import to_json
from turnmeter.ledger.checks import KnownRule
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.model.alerts import IDLE_AFTER, Reason, State

log = logging.getLogger(__name__)

_BATCH = 1000


def _describe(rule: Rule, timezone: str) -> KnownRule:
    """Only what differs from its default is in it, so a setting added in a later version changes nothing."""
    whole = rule.model_dump(mode="json", exclude={"name", "to"}, exclude_defaults=True) | {"kind": rule.kind}
    incidental = {"levels", "forecast", "findings", "match"}
    if isinstance(rule, SpendRule):
        whole |= {"limit": rule.ceiling, **({"timezone": timezone} if rule.period else {})}
        if rule.per != "session":  # Then `match` decides what is summed.
            incidental.remove("match")
    basis = {name: value for name, value in whole.items() if name not in incidental}
    return KnownRule(to_json(sorted(basis.items())), to_json(sorted(whole.items())))


class RuleSync:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger, self._settings = ledger, settings
        self._rules = {rule.name: _describe(rule, settings.timezone) for rule in settings.rules}
        self._destinations = {destination.name for destination in settings.destinations}

    def is_done(self, tx: Transaction) -> bool:
        return checks.known_rules(tx) == self._rules and deliveries.health(tx).keys() == self._destinations

    def step(self, now: float) -> None:
        """One short transaction. The rules are stored last, so that a crash only repeats a step."""
        with self._ledger.write(alerts.SCOPE) as tx:
            checks.advance_version(tx, checks.version(tx))
            cancelled = deliveries.set_destinations(tx, self._destinations)
            known = checks.known_rules(tx)
            bases = {name: rule.basis for name, rule in self._rules.items()}
            outdated = [name for name, rule in known.items() if bases.get(name) != rule.basis]
            alert_set = AlertSet(alerts.live_of(tx, outdated, _BATCH))
            for alert in list(alert_set.live.values()):
                alert_set.stop(alert, State.ENDED, Reason.RULE_CHANGED, now)
            record(tx, alert_set, self._settings, now)
            if len(alert_set.changed) < _BATCH:
                checks.set_rules(tx, self._rules)
                if any(known.get(name) != rule for name, rule in self._rules.items()):
                    checks.queue_active(tx, now - IDLE_AFTER)
        for name, count in cancelled.items():
            log.warning("Destination %s was removed while %d deliveries were waiting for it", name, count)
        log_changes(self._ledger, alert_set, self._settings, now)
