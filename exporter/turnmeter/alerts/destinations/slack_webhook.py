"""Slack, through an incoming webhook."""

from pydantic import SecretStr

from turnmeter.alerts.destinations.http import HttpSender, encode, error_code
from turnmeter.alerts.destinations.slack_blocks import render
from turnmeter.alerts.message import ExternalRefs, Message, Traits
from turnmeter.clock import Clock
from turnmeter.config.destinations import SlackDestination
from turnmeter.errors import TryLater
from turnmeter.outbound import Reply


class SlackWebhook(HttpSender):
    traits = Traits(summarises=True)
    advice = "Check `webhook_url` against Incoming Webhooks in your Slack app, and that its channel exists."

    def __init__(self, config: SlackDestination, url: SecretStr, clock: Clock) -> None:
        super().__init__(config, clock)
        self._url = url

    async def send(self, message: Message) -> ExternalRefs:
        reply = await self._request(self._url.get_secret_value(), encode(render(message)))
        if reply.content.lstrip().startswith(b"<"):
            raise TryLater("it answered with a web page, so the message did not reach Slack")
        return {}

    def _error_detail(self, reply: Reply) -> str:
        return error_code(reply.content.decode(errors="replace").strip())
