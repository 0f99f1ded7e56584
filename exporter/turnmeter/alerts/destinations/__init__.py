"""One sender for each type of destination. A sender makes one attempt; the retry loop is elsewhere."""

from turnmeter.alerts.destinations.alertmanager import Alertmanager
from turnmeter.alerts.destinations.pagerduty import PagerDuty
from turnmeter.alerts.destinations.parlant import ParlantAction
from turnmeter.alerts.destinations.slack_bot import SlackBot
from turnmeter.alerts.destinations.slack_webhook import SlackWebhook
from turnmeter.alerts.destinations.webhook import Webhook
from turnmeter.alerts.message import Sender
from turnmeter.clock import Clock
from turnmeter.config.destinations import Destination
from turnmeter.config.settings import Settings


def open_sender(config: Destination, settings: Settings, clock: Clock) -> Sender:
    """Contacts nobody. Raises `UserError` for a `ca_file` that holds no certificate."""
    match config.type:
        case "slack" if config.webhook_url:
            return SlackWebhook(config, config.webhook_url, clock)
        case "slack":
            return SlackBot(config, clock)
        case "webhook":
            return Webhook(config, clock)
        case "pagerduty":
            return PagerDuty(config, clock)
        case "alertmanager":
            return Alertmanager(config, clock)
        case "parlant":
            return ParlantAction(config, settings.servers)
