"""The alerts' scheduled work."""

import asyncio
from functools import partial

from turnmeter.alerts.checks import Checker
from turnmeter.alerts.customer_names import CustomerNames
from turnmeter.alerts.delivery import DeliveryQueue
from turnmeter.alerts.digests import WriteDigest
from turnmeter.alerts.dispatcher import Dispatcher
from turnmeter.alerts.settings import AlertSettings
from turnmeter.clock import Clock
from turnmeter.jobs import Job
from turnmeter.ledger.database import Ledger

_DELIVERY_INTERVAL = 0.25
_GAUGE_INTERVAL = 10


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
