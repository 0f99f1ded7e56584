"""A line of plain text for a chat room's incoming webhook."""

from typing import Literal

from turnmeter.alerts.destinations.base import (
    ExternalRefs,
    HttpDestination,
    HttpSender,
    Message,
    Sender,
    Traits,
    encode,
)
from turnmeter.config.settings import CoreSettings
from turnmeter.config.values import SecretUrl
from turnmeter.model.times import Clock


class ChatDestination(HttpDestination):
    type: Literal["chat"]
    url: SecretUrl

    def open(self, settings: CoreSettings, clock: Clock) -> Sender:
        return Chat(self, clock)


class Chat(HttpSender):
    traits = Traits()
    advice = "Check that `url` is the room's webhook."

    def __init__(self, config: ChatDestination, clock: Clock) -> None:
        super().__init__(config, clock)
        self._url = config.url

    async def send(self, message: Message) -> ExternalRefs:
        (notice,) = message.notices
        text = " ".join(filter(None, [f"{notice.state}: {notice.title}.", notice.cause, notice.fix]))
        await self._request(self._url.get_secret_value(), encode({"text": text}))
        return {}
