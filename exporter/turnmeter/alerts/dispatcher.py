"""The one retry loop. A delivery is recorded only after it is accepted: a rare repeat beats a lost alert."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial

from turnmeter.alerts.customer_names import CustomerNames
from turnmeter.alerts.delivery import Attempt, DeliveryQueue
from turnmeter.alerts.destinations.base import Sender
from turnmeter.clock import Clock
from turnmeter.errors import Rejected, TryLater

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self,
        name: str,
        sender: Sender,
        queue: DeliveryQueue,
        clock: Clock,
        names: CustomerNames | None = None,
    ) -> None:
        self.name, self.sender = name, sender
        self._queue, self._clock, self._names = queue, clock, names
        self._unrecorded: Callable[[], None] | None = None

    async def deliver(self) -> None:
        """Sends everything that is due."""
        while True:
            # While the ledger cannot be written, as on a full disk, a message would be sent over and over.
            if self._unrecorded:
                await asyncio.to_thread(self._unrecorded)
                self._unrecorded = None
            attempt = await asyncio.to_thread(self._queue.take)
            if attempt is None:
                return
            self._unrecorded = await self._attempt(attempt)

    async def _attempt(self, attempt: Attempt) -> Callable[[], None]:
        """Returns what records the outcome."""
        message, health = attempt.message, attempt.health
        try:
            refs = await self.sender.send(await self._names.put_in(message) if self._names else message)
        except Rejected as error:
            count = len(message.notices)
            log.error(
                "Destination %s refused %d of the alerts of %s: %s", self.name, count, message.rule, error
            )
            return partial(self._queue.refused, attempt, str(error), self._clock())
        except Exception as error:
            # Only our own errors are quoted, since a library's can hold a URL that is a secret.
            known = (
                error if isinstance(error, TryLater) else TryLater(f"sending failed ({type(error).__name__})")
            )
            if str(known) != health.problem:
                log.warning("Destination %s is failing: %s. Its alerts wait in the ledger.", self.name, known)
            return partial(self._queue.postponed, attempt, str(known), known.retry_after, self._clock())
        if health.failures:
            log.info("Destination %s works again", self.name)
        return partial(self._queue.sent, attempt, refs, self._clock())
