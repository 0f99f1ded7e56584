"""Every kind of destination."""

from turnmeter.alerts.destinations.alertmanager import AlertmanagerDestination
from turnmeter.alerts.destinations.base import Destination
from turnmeter.alerts.destinations.pagerduty import PagerDutyDestination
from turnmeter.alerts.destinations.parlant import ParlantDestination
from turnmeter.alerts.destinations.slack import SlackDestination
from turnmeter.alerts.destinations.webhook import WebhookDestination

DESTINATION_KINDS: tuple[type[Destination], ...] = (
    SlackDestination,
    WebhookDestination,
    PagerDutyDestination,
    AlertmanagerDestination,
    ParlantDestination,
)
