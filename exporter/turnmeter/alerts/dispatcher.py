"""The one retry loop. A delivery is recorded only after it is accepted: a rare repeat beats a lost alert."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from turnmeter.alerts.delivery import Outbox, Parcel
from turnmeter.alerts.message import Sender
from turnmeter.clock import Clock
from turnmeter.errors import Rejected, TryLater

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, name: str, sender: Sender, outbox: Outbox, clock: Clock) -> None:
        self.name, self.sender = name, sender
        self._outbox, self._clock = outbox, clock
        self._unrecorded: Callable[[], None] | None = None

    async def deliver(self) -> None:
        """Sends everything that is due."""
        while True:
            # While the ledger cannot be written, as on a full disk, a message would be sent over and over.
            if self._unrecorded:
                await asyncio.to_thread(self._unrecorded)
                self._unrecorded = None
            parcel = await asyncio.to_thread(self._outbox.take)
            if parcel is None:
                return
            self._unrecorded = await self._attempt(parcel)

    async def _attempt(self, parcel: Parcel) -> Callable[[], None]:
        """Returns what records the outcome."""
        message, health = parcel.message, parcel.health
        try:
            memos = await self.sender.send(message)
        except Rejected as error:
            count = len(message.notices)
            log.error(
                "Destination %s refused %d of the alerts of %s: %s", self.name, count, message.rule, error
            )
            return partial(self._outbox.refused, parcel, str(error), self._clock())
        except Exception as error:
            # Only our own errors are quoted, since a library's can hold a URL that is a secret.
            known = (
                error if isinstance(error, TryLater) else TryLater(f"sending failed ({type(error).__name__})")
            )
            if str(known) != health.problem:
                log.warning("Destination %s is failing: %s. Its alerts wait in the ledger.", self.name, known)
            return partial(self._outbox.postponed, parcel, str(known), known.retry_after, self._clock())
        if health.failures:
            log.info("Destination %s works again", self.name)
        return partial(self._outbox.sent, parcel, memos, self._clock())
