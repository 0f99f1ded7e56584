"""Runs the checks, and hands each destination its messages."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from turnmeter.alerts.checks import Checker
from turnmeter.alerts.delivery import Attempt, DeliveryQueue
from turnmeter.alerts.destinations.base import WORST_FEW, Message, Notice, Sender
from turnmeter.alerts.digests import WriteDigest
from turnmeter.alerts.settings import AlertSettings
from turnmeter.clock import Clock
from turnmeter.config.settings import Server
from turnmeter.errors import Rejected, TryLater
from turnmeter.jobs import Job
from turnmeter.ledger.database import Ledger
from turnmeter.model.wording import named
from turnmeter.sources.parlant.api import ParlantApi, SourceError

_PATIENCE = 3  # Seconds. An alert goes out with the id alone rather than wait.
log = logging.getLogger(__name__)
_DELIVERY_INTERVAL = 0.25
_GAUGE_INTERVAL = 10


# Puts the names of Parlant's customers in messages.
# They are asked for when one is sent, and never stored.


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


class Alerting:
    def __init__(
        self, ledger: Ledger, settings: AlertSettings, clock: Clock, write_digest: WriteDigest | None = None
    ) -> None:
        self._check_interval = settings.check_interval
        self._checker = Checker(ledger, settings, clock)
        self._names = CustomerNames(settings.servers) if settings.customer_names else None
        self._dispatchers = []
        for config in settings.destinations:
            sender = config.open(settings, clock)
            queue = DeliveryQueue(ledger, settings, config, sender.traits, clock, write_digest)
            self._dispatchers.append(Dispatcher(config.name, sender, queue, clock, self._names))

    def jobs(self) -> list[Job]:
        """Each destination has its own, so that one which hangs holds up no other."""
        return [
            Job("checks", self._check_interval, partial(asyncio.to_thread, self._checker.check)),
            Job(
                "budget-use",
                _GAUGE_INTERVAL,
                partial(asyncio.to_thread, self._checker.gauge_budgets),
                "checks",
            ),
            *(Job(f"destination:{c.name}", _DELIVERY_INTERVAL, c.deliver) for c in self._dispatchers),
        ]

    def problem(self) -> str | None:
        return self._checker.problem()

    async def aclose(self) -> None:
        for dispatcher in self._dispatchers:
            await dispatcher.sender.aclose()
        if self._names:
            await self._names.aclose()
