"""Stores what a check did to its alerts, together with the deliveries that follow, and logs it."""

import logging

from turnmeter.alerts.destinations.base import WORST_FEW
from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.alerts.rules.context import MessageContext
from turnmeter.alerts.settings import AlertSettings
from turnmeter.alerts.wording import details, ending, title, worst_first
from turnmeter.ledger import alerts, deliveries
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.model.alerts import Alert

log = logging.getLogger("turnmeter.alerts")


def recipients(alert: Alert, settings: AlertSettings) -> list[str]:
    to = next((rule.to for rule in settings.rules if rule.name == alert.rule), settings.standing_alerts.to)
    return [
        destination.name
        for destination in settings.destinations
        if (not destination.acts_on_sessions if to is None else destination.name in to)
        and str(alert.subject) != f"destination:{destination.name}"
    ]


def record(tx: Transaction, alert_set: AlertSet, settings: AlertSettings, now: float) -> None:
    alerts.save(tx, alert_set.changed.values())
    pending = [(a.id, name, a.rule) for a in alert_set.fired.values() for name in recipients(a, settings)]
    deliveries.enqueue(tx, pending, now)
    deliveries.unsilence(tx, now, alert_set.woken)
    deliveries.owe_ends(tx, alert_set.stopped, now)


def log_changes(ledger: Ledger, alert_set: AlertSet, settings: AlertSettings, now: float) -> None:
    for alert in alert_set.stopped.values():
        words = title(alert, settings.currency), ending(alert, settings.currency)
        log.info("Alert %s is now %s: %s. %s", alert.rule, alert.state, *words)
    for rank, alert in enumerate(worst_first(alert_set.fired.values())):
        advice = ""
        # Finding a shared budget's cause reads all its sessions, which a check must not wait for.
        if rank < WORST_FEW and (
            alert.subject.session_pk or not (alert.window or alert.lifecycle.cumulative)
        ):
            with ledger.read() as tx:
                told = details(alert, MessageContext(tx, settings, settings.rules, now))
            advice = "".join(f" {text}" for text in (told.cause, told.fix) if text)
        log.warning("Alert %s: %s.%s", alert.rule, title(alert, settings.currency), advice)
