"""Starts the parts in order, and stops them in the reverse."""

import asyncio
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, closing, suppress
from functools import partial

from turnmeter import __version__
from turnmeter.alerts.jobs import Alerting
from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.booking.upkeep import Upkeep
from turnmeter.config.servers import Server
from turnmeter.config.settings import Settings
from turnmeter.jobs import Job, JobGroup
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
from turnmeter.service import memory
from turnmeter.service.listening import serving, url_of
from turnmeter.service.scheduling import Scheduler
from turnmeter.sources.parlant.api import ParlantApi, server_tls
from turnmeter.sources.parlant.follower import Follower
from turnmeter.sources.parlant.state import ServerState
from turnmeter.telemetry.exporter import Exporter
from turnmeter.web.app import create_app
from turnmeter.web.context import Context

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(
    settings: Settings, listener: socket.socket, *, demo: bool = False
) -> AsyncIterator[Ledger]:
    """The whole service, for as long as the block lasts."""
    for server in settings.servers:
        server_tls(server)  # A bad `ca_file` stops the start.
    async with AsyncExitStack() as parts:
        ledger = parts.enter_context(closing(Ledger(settings.database.get_secret_value())))
        ledger.check_file(create=True)
        leases = parts.enter_context(closing(Leases(ledger)))  # Before a migration could disturb another.
        ledger.prepare(settings.currency)
        bookkeeper = Bookkeeper(ledger, settings, time.time)
        exporter = await parts.enter_async_context(aclosing(Exporter(ledger, settings, time.time)))
        alerting = await parts.enter_async_context(aclosing(Alerting(ledger, settings, time.time)))
        listening = {server.name: asyncio.Event() for server in settings.servers}
        followers = [
            JobGroup(
                f"server:{server.name}",
                partial(_following, server, bookkeeper, settings, listening[server.name]),
            )
            for server in settings.servers
        ]
        jobs: list[Job | JobGroup] = [
            memory.TIDYING,
            *followers,
            *alerting.jobs(),
            *exporter.jobs(),
            *Upkeep(ledger, settings, time.time).jobs(),
        ]
        if not demo:
            _announce(settings, ledger, url_of(listener))
        parts.push_async_callback(_cancel, asyncio.create_task(Scheduler(jobs, leases).run()))
        app = create_app(Context(ledger, settings, time.time, bookkeeper, demo))
        memory.after_start()
        # Ready should mean that log frames are heard. Another replica may have the server, so this is brief.
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(event.wait() for event in listening.values())), 1)
        await parts.enter_async_context(serving(app, listener))
        yield ledger


@asynccontextmanager
async def _following(
    server: Server, bookkeeper: Bookkeeper, settings: Settings, listening: asyncio.Event
) -> AsyncIterator[list[Job]]:
    async with (
        aclosing(ParlantApi(server)) as api,
        aclosing(await Follower.resume(ServerState(api, bookkeeper, settings, time.time))) as follower,
    ):
        yield follower.jobs(listening)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def _announce(settings: Settings, ledger: Ledger, url: str) -> None:
    log.info("Turnmeter %s is at %s, with its ledger in %s.", __version__, url, ledger.name)
    log.info("Rules: %s.", ", ".join(rule.name for rule in settings.rules) or "none")
    if not settings.servers:
        log.info("No Parlant is configured (--parlant-url), so only pushed usage is counted.")
    if not settings.destinations:
        log.info("Alerts go to this log only. Set SLACK_WEBHOOK_URL to get them in Slack.")
    if settings.api_token is None and not settings.listen.is_loopback:
        log.warning(
            "Only health and /metrics are served: beyond loopback, the API and pages need `api_token`."
        )
