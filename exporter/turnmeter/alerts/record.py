"""Stores what a check did to its alerts, together with the deliveries that this owes, and logs it."""

import logging

from turnmeter.alerts.lifecycle import AlertSet
from turnmeter.alerts.message import WORST_FEW
from turnmeter.alerts.notices import worst_first
from turnmeter.alerts.stories import story_of
from turnmeter.alerts.wording import ending, title
from turnmeter.config.settings import Settings
from turnmeter.ledger import alerts, deliveries
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.model.alerts import Alert

log = logging.getLogger("turnmeter.alerts")


def recipients(alert: Alert, settings: Settings) -> list[str]:
    to = next((rule.to for rule in settings.rules if rule.name == alert.rule), settings.standing_alerts.to)
    return [
        destination.name
        for destination in settings.destinations
        if (destination.type != "parlant" if to is None else destination.name in to)
        and str(alert.subject) != f"destination:{destination.name}"
    ]


def record(tx: Transaction, alert_set: AlertSet, settings: Settings, now: float) -> None:
    alerts.save(tx, alert_set.changed.values())
    owed = [(a.id, name, a.rule) for a in alert_set.fired.values() for name in recipients(a, settings)]
    deliveries.owe(tx, owed, now)
    deliveries.unsilence(tx, now, alert_set.woken)
    deliveries.owe_ends(tx, alert_set.stopped, now)


def log_changes(ledger: Ledger, alert_set: AlertSet, settings: Settings, now: float) -> None:
    for alert in alert_set.stopped.values():
        words = title(alert, settings.currency), ending(alert, settings.currency)
        log.info("Alert %s is now %s: %s. %s", alert.rule, alert.state, *words)
    for rank, alert in enumerate(worst_first(alert_set.fired.values())):
        advice = ""
        # Finding a shared budget's cause reads all its sessions, which a check must not wait for.
        if rank < WORST_FEW and (alert.kind != "spend" or alert.subject.session_pk):
            with ledger.read() as tx:
                story = story_of(tx, alert, settings, now)
            advice = "".join(f" {text}" for text in (story.cause, story.fix) if text)
        log.warning("Alert %s: %s.%s", alert.rule, title(alert, settings.currency), advice)
