"""Starts the parts in order, reloads those that can be, and stops them in the reverse."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, suppress
from dataclasses import replace
from functools import partial

from turnmeter import __version__
from turnmeter.alerts.delivery import Alerting
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.jobs import Job, JobGroup
from turnmeter.ledger import rollups
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
from turnmeter.model.times import HOUR, MINUTE
from turnmeter.pipeline.reprice import Repricer
from turnmeter.pipeline.retention import Retention, remember
from turnmeter.pipeline.store import Store
from turnmeter.service import process
from turnmeter.service.listening import serving, url_of
from turnmeter.service.reload import Reloader, SettingsOrigin
from turnmeter.service.scheduling import Scheduler
from turnmeter.settings import Settings
from turnmeter.sources.kinds import SOURCES
from turnmeter.telemetry.exporter import Exporter
from turnmeter.views.digest import write_digest
from turnmeter.web.access import admit_sender
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(
    settings: Settings, listener: socket.socket, *, origin: SettingsOrigin | None = None, demo: bool = False
) -> AsyncIterator[Store]:
    """The whole service, for as long as the block lasts.

    With their `origin`, the settings can be reloaded.
    """
    async with AsyncExitStack() as parts:
        ledger = parts.enter_context(closing(Ledger(settings.database.get_secret_value())))
        ledger.check_file(create=True)
        leases = parts.enter_context(closing(Leases(ledger)))  # Before a migration could disturb another.
        # In a thread, so that a signal can stop a long upgrade.
        await asyncio.to_thread(ledger.prepare, settings.currency, settings.timezone)
        with ledger.write("timezone") as tx:
            settings = settings.or_timezone(rollups.calendar(tx).zone.key)
            rollups.set_timezone(tx, settings.timezone, time.time())
        remember(ledger, settings.retention, settings.longest_budget, time.time())
        store = Store(ledger, settings, time.time)
        of_sources = [job for source in SOURCES for job in source.jobs(store)]
        exporter = await parts.enter_async_context(aclosing(Exporter(ledger, settings, time.time)))
        rules = await parts.enter_async_context(aclosing(_Rules(ledger, settings, store)))
        jobs = [*of_sources, *rules.jobs, *exporter.jobs(), store.job(), process.TIDYING]
        app = create_app(Context(ledger, settings, time.time, store, demo, rules.problem))

        async def use(changed: Settings) -> None:
            await rules.replace(changed, scheduler)
            await asyncio.to_thread(remember, ledger, changed.retention, changed.longest_budget, time.time())
            app.state.context = replace(app.state.context, settings=changed)
            logging.getLogger("turnmeter").setLevel(changed.log_level.upper())

        if origin:
            jobs.append(Job("reload", 1, Reloader(origin, settings, ledger, use).reload_if_asked, lease=None))
        if not demo:
            _announce(settings, ledger, url_of(listener))
        scheduler = Scheduler(jobs, leases)
        parts.push_async_callback(_cancel, asyncio.create_task(scheduler.run()))
        process.after_start()
        # Ready should mean that log frames are heard. Another replica may have the server, so this is brief.
        with suppress(TimeoutError):
            ready = (job.ready.wait() for job in of_sources if isinstance(job, JobGroup) and job.ready)
            await asyncio.wait_for(asyncio.gather(*ready), 1)
        if address := settings.otlp.grpc_listen:
            from turnmeter.sources.otlp.over_grpc import serving_grpc  # It is large, and most do without it.

            await parts.enter_async_context(serving_grpc(store, partial(admit_sender, settings, address)))
            log.info("OTLP over gRPC is taken at %s.", address)
        await parts.enter_async_context(serving(app, listener))
        yield store


class _Rules:
    """The work that a reload starts anew: alerts, retention and repricing. Sources and exports go on."""

    def __init__(self, ledger: Ledger, settings: Settings, store: Store) -> None:
        self._ledger, self._store = ledger, store
        self._alerting = self._open(settings)
        self.jobs = self._jobs()

    async def replace(self, settings: Settings, scheduler: Scheduler) -> None:
        """Whatever can fail does so before anything has changed."""
        analyst, alerting = await asyncio.to_thread(Analyst, settings), self._open(settings)
        old, self._alerting = self._alerting, alerting
        async with aclosing(old):
            self._store.settings, self._store.analyst = settings, analyst
            outdated, self.jobs = self.jobs, self._jobs()
            await scheduler.replace(outdated, self.jobs)

    def problem(self) -> str | None:
        return self._alerting.checker.problem()

    async def aclose(self) -> None:
        await self._alerting.aclose()

    def _open(self, settings: Settings) -> Alerting:
        return Alerting(self._ledger, settings, time.time, partial(write_digest, settings))

    def _jobs(self) -> list[Job]:
        expire, fill_in = Retention(self._store).expire, Repricer(self._store).fill_in_prices
        return [*self._alerting.jobs(), Job("retention", MINUTE, expire), Job("prices", HOUR, fill_in)]


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def _announce(settings: Settings, ledger: Ledger, url: str) -> None:
    log.info("Turnmeter %s is at %s, with its ledger in %s.", __version__, url, ledger.name)
    log.info("%s", settings.rules_text)
    log.info("Send OpenTelemetry spans and logs to %s, or push usage to its /api/v1/usage.", url)
    if not settings.destinations:
        log.info("Alerts go to this log only. Set SLACK_WEBHOOK_URL to get them in Slack.")
    if settings.api_token is None and not settings.listen.is_loopback:
        log.warning(
            "Only health and /metrics are served: beyond loopback, the API and pages need `api_token`."
        )
