"""Puts the names of Parlant's customers in messages.

They are asked for when one is sent, and never stored.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from turnmeter.alerts.destinations.base import WORST_FEW, Message, Notice
from turnmeter.config.servers import Server
from turnmeter.model.wording import named
from turnmeter.sources.parlant.api import ParlantApi, SourceError

_PATIENCE = 3  # Seconds. An alert goes out with the id alone rather than wait.


class CustomerNames:
    def __init__(self, servers: Sequence[Server]) -> None:
        self._apis = [ParlantApi(server) for server in servers]

    async def put_in(self, message: Message) -> Message:
        notices = list(message.notices)
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                for place, notice in enumerate(notices[:WORST_FEW]):
                    notices[place] = await self._with_name(notice) if notice.per == "customer" else notice
        return replace(message, notices=tuple(notices))

    async def _with_name(self, notice: Notice) -> Notice:
        customer = notice.subject.removeprefix("customer:")
        for api in self._apis:
            with suppress(SourceError):
                if name := await api.customer_name(customer):
                    return replace(
                        notice,
                        title=notice.title.replace(named(customer), f"{named(name)} ({named(customer)})", 1),
                    )
        return notice

    async def aclose(self) -> None:
        for api in self._apis:
            await api.aclose()
