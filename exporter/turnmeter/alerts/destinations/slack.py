"""Slack, through an incoming webhook or a bot token."""

import json
from typing import Any, ClassVar, Literal, Self

from pydantic import SecretStr, model_validator

from turnmeter.alerts.destinations.base import ExternalRefs, Message, Notice, Sender, ShortText, Traits
from turnmeter.alerts.destinations.http import HttpDestination, HttpSender, encode, error_code
from turnmeter.alerts.destinations.slack_blocks import render
from turnmeter.alerts.destinations.text import fingerprint
from turnmeter.clock import MINUTE, Clock
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import BaseUrl, Delay, Secret, SecretUrl
from turnmeter.errors import Rejected, TryLater
from turnmeter.outbound import retry_after

# Any other error passes, or ends when someone mends the token or the channel.
_OF_THE_MESSAGE = ("invalid_blocks", "invalid_blocks_format", "invalid_attachments", "invalid_arguments",
                   "msg_too_long", "msg_blocks_too_long", "too_many_attachments", "no_text")  # fmt: skip
_NO_THREAD = ("thread_not_found", "cannot_reply_to_message", "restricted_action_thread_locked",
              "restricted_action_non_threadable_channel")  # fmt: skip


class _NoThread(Rejected):
    """The message that began the thread takes no replies."""


class SlackDestination(HttpDestination):
    type: Literal["slack"]
    group_wait: Delay = 2
    group_interval: Delay = MINUTE
    webhook_url: SecretUrl | None = None
    token: Secret | None = None
    channel: ShortText | None = None
    api_url: BaseUrl = "https://slack.com/api"

    takes_digests: ClassVar[bool] = True

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.webhook_url is None) == (self.token is None):
            raise ValueError("needs either `webhook_url`, or `token` and `channel`")
        if self.token and not self.channel:
            raise ValueError('`token` needs `channel`, an id or a name in quotes: "#alerts"')
        if self.webhook_url and self.channel:
            raise ValueError("a webhook's channel is set in Slack: leave out `channel`, or use `token`")
        return self

    @property
    def summary_traits(self) -> Traits:
        return SlackWebhook.traits if self.webhook_url else SlackBot.traits

    def open(self, settings: CoreSettings, clock: Clock) -> Sender:
        return SlackWebhook(self, self.webhook_url, clock) if self.webhook_url else SlackBot(self, clock)


class SlackWebhook(HttpSender):
    traits = Traits(summarises=True)
    advice = "Check `webhook_url` against Incoming Webhooks in your Slack app, and that its channel exists."

    def __init__(self, config: SlackDestination, url: SecretStr, clock: Clock) -> None:
        super().__init__(config, clock)
        self._url = url

    async def send(self, message: Message) -> ExternalRefs:
        await self._request(self._url.get_secret_value(), encode(render(message)))
        return {}


class SlackBot(HttpSender):
    """News of an alert goes into the thread of the message that first told of it, or of its session."""

    traits = Traits(summarises=True, has_threads=True)
    advice = (
        "Check that `token` is a bot token with the chat:write scope, and invite the bot to `channel`. "
        "A token for a whole organisation needs the channel's id, and not its name."
    )

    def __init__(self, config: SlackDestination, clock: Clock) -> None:
        token = config.token.get_secret_value() if config.token else ""
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json; charset=utf-8"}
        super().__init__(config, clock, headers)
        self._config = config
        self._channel = fingerprint(config.channel or "")[:8]  # A thread is no use once `channel` changes.

    async def send(self, message: Message) -> ExternalRefs:
        payload = {"channel": self._config.channel, **render(message)}
        threads = {self._thread(notice) for notice in message.notices}
        if len(threads) == 1 and (thread := threads.pop()):
            # A limit that is now passed must not hide in the thread of its early warning.
            loud = any(notice.state != "resolved" and notice.escalates for notice in message.notices)
            try:
                await self._call("chat.postMessage", payload | {"thread_ts": thread, "reply_broadcast": loud})
                return {}
            except _NoThread:
                pass
        posted = (await self._call("chat.postMessage", payload)).get("ts")
        if not isinstance(posted, str):
            return {}
        return {notice.key: f"{self._channel} {posted[:32]}" for notice in message.notices}

    def _thread(self, notice: Notice) -> str | None:
        channel, _, thread = (notice.external_ref or "").partition(" ")
        return thread if channel == self._channel else None

    async def _check(self) -> str:
        await self._call("auth.test", {})
        return "Slack accepts the token; --send-test tries the channel too"

    async def _call(self, method: str, payload: dict[str, Any]) -> dict[str, Any]:
        reply = await self._request(f"{self._config.api_url}/{method}", encode(payload))
        try:
            answer = json.loads(reply.content)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict) or "ok" not in answer:
            raise TryLater("its answer is not that of Slack's API")
        if answer["ok"] is True:
            return answer
        code = error_code(answer.get("error"))
        reason = f"Slack answered {code or 'with an error'}"
        if code in (*_OF_THE_MESSAGE, *_NO_THREAD):
            raise _NoThread(reason) if code in _NO_THREAD else Rejected(reason)
        raise TryLater(reason, retry_after(reply, self._clock()))
