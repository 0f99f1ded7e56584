"""Starts the parts in order, reloads those that can be, and stops them in the reverse."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from turnmeter import __version__
from turnmeter.alerts.delivery import Alerting
from turnmeter.config.files import read_file
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.errors import UserError
from turnmeter.jobs import Job, JobGroup
from turnmeter.ledger import properties, rollups
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
from turnmeter.model.wording import printable
from turnmeter.pipeline.reprice import Repricer
from turnmeter.pipeline.retention import Retention, remember
from turnmeter.pipeline.store import Store
from turnmeter.service import process
from turnmeter.service.listening import serving, url_of
from turnmeter.service.scheduling import Scheduler
from turnmeter.settings import Settings
from turnmeter.sources.kinds import SOURCES
from turnmeter.telemetry.exporter import Exporter
from turnmeter.views.digest import write_digest
from turnmeter.web.access import admit_sender
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

# --- Reloading the configuration on SIGHUP, and when its file changes

log = logging.getLogger(__name__)

NEED_RESTART = (
    "listen", "public_url", "api_token", "protect_metrics", "database", "currency", "timezone", "servers",
    "ingest_token", "otlp",
)  # fmt: skip


class SettingsOrigin(NamedTuple):
    """Where the settings come from."""

    load: Callable[[], Settings]
    path: Path | None
    asked: asyncio.Event  # SIGHUP sets it.


class Reloader:
    def __init__(
        self,
        origin: SettingsOrigin,
        settings: Settings,
        ledger: Ledger,
        use: Callable[[Settings], Awaitable[None]],
    ) -> None:
        """`use` raises UserError, and changes nothing, if the settings cannot be used."""
        self._origin, self._settings, self._ledger, self._use = origin, settings, ledger, use
        self._loaded = self._seen = self._versions()
        self._unstored: str | None = ""  # A start has loaded the file, so an earlier problem is over.

    def job(self) -> Job:
        return Job("reload", 1, self.reload_if_asked, lease=None)

    async def reload_if_asked(self) -> None:
        """A change counts once the file has been the same twice, since an editor may write it in pieces."""
        before, self._seen = self._seen, self._versions()
        if self._origin.asked.is_set() or self._loaded != self._seen == before:
            self._origin.asked.clear()
            self._loaded = self._seen
            self._unstored = await self._reload()
        if self._unstored is not None:
            store = partial(properties.put, name=properties.RELOAD_PROBLEM, value=self._unstored)
            await self._ledger.write_in_thread("reload", store)
            self._unstored = None

    async def _reload(self) -> str:
        """Returns the problem, or nothing."""
        try:
            path = self._origin.path
            if path and not await asyncio.to_thread(read_file, path):  # An editor or a full disk can do that.
                raise UserError(f"{path} is empty. To run on the defaults, start Turnmeter again.")
            read = await asyncio.to_thread(self._origin.load)
            waiting = {name: getattr(self._settings, name) for name in NEED_RESTART}
            if read.currency != self._settings.currency:  # Its limits and prices would be misread.
                raise UserError("currency: cannot change, since the ledger is kept in one.")
            await self._use(settings := read.model_copy(update=waiting))
        except UserError as error:
            problem = printable(" ".join(str(error).split()))[:2000]
            log.error("The configuration was not reloaded, and the earlier one is still running. %s", problem)
            return problem
        self._settings = settings
        self._loaded = (self._loaded[0], *self._versions()[1:])  # It may name another catalog now.
        log.info("Reloaded the configuration. %s", settings.rules_text)
        if changed := [name for name, value in waiting.items() if getattr(read, name) != value]:
            log.warning("These settings have changed, and need a restart: %s.", ", ".join(changed))
        return ""

    def _versions(self) -> tuple[object, ...]:
        """A mounted ConfigMap changes by a new link, which `stat` follows."""
        return tuple(_version(path) for path in (self._origin.path, self._settings.price_catalog))


def _version(path: Path | None) -> object:
    try:
        status = path.expanduser().stat() if path else None
    except (OSError, RuntimeError):
        return "unreadable"
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)


# --- The parts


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
            jobs.append(Reloader(origin, settings, ledger, use).job())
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
        return [*self._alerting.jobs(), Retention(self._store).job(), Repricer(self._store).job()]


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
