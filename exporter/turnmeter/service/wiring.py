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
from turnmeter.jobs import Job
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
from turnmeter.service import memory
from turnmeter.service.listening import serving, url_of
from turnmeter.service.scheduling import Scheduler
from turnmeter.sources.parlant.api import ParlantApi, tls_context
from turnmeter.sources.parlant.follower import Follower
from turnmeter.sources.parlant.state import ServerState
from turnmeter.sources.tokenizer import TokenCounter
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
        tls_context(server)  # A bad `ca_file` stops the start.
    async with AsyncExitStack() as parts:
        ledger = parts.enter_context(closing(Ledger(settings.database.get_secret_value())))
        ledger.check_file(create=True)
        leases = parts.enter_context(closing(Leases(ledger)))  # Before a migration could disturb another.
        ledger.prepare(settings.currency)
        bookkeeper, counter = Bookkeeper(ledger, settings, time.time), TokenCounter()
        exporter = await parts.enter_async_context(aclosing(Exporter(ledger, settings, time.time)))
        alerting = await parts.enter_async_context(aclosing(Alerting(ledger, settings, time.time)))
        listening = {server.name: asyncio.Event() for server in settings.servers}
        followers = [
            Job(
                f"server:{server.name}",
                1,
                partial(_watch, server, bookkeeper, settings, counter, listening[server.name]),
                endless=True,
            )
            for server in settings.servers
        ]
        jobs = [*followers, *alerting.jobs(), *exporter.jobs(), *Upkeep(ledger, settings, time.time).jobs()]
        if not demo:
            _announce(settings, ledger, url_of(listener), counter)
        parts.push_async_callback(_cancel, asyncio.create_task(Scheduler(jobs, leases).run()))
        app = create_app(Context(ledger, settings, time.time, bookkeeper, demo))
        memory.after_start()
        parts.push_async_callback(_cancel, asyncio.create_task(memory.keep_tidy()))
        # Ready should mean that log frames are heard. Another replica may have the server, so this is brief.
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(event.wait() for event in listening.values())), 1)
        await parts.enter_async_context(serving(app, listener))
        yield ledger


async def _watch(
    server: Server,
    bookkeeper: Bookkeeper,
    settings: Settings,
    counter: TokenCounter,
    listening: asyncio.Event,
) -> None:
    async with aclosing(ParlantApi(server)) as api:
        follower = await Follower.resume(ServerState(api, bookkeeper, settings, counter, time.time))
        await follower.run(listening)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


def _announce(settings: Settings, ledger: Ledger, url: str, counter: TokenCounter) -> None:
    log.info("Turnmeter %s is at %s, with its ledger in %s.", __version__, url, ledger.name)
    log.info("Rules: %s.", ", ".join(rule.name for rule in settings.rules) or "none")
    if not settings.servers:
        log.info("No Parlant is configured (--parlant-url), so only pushed usage is counted.")
    elif not counter.exact:
        log.info(
            "Sizes of tool results are estimates. For tiktoken's, run `turnmeter doctor --fetch-encoding`."
        )
    if not settings.destinations:
        log.info("Alerts go to this log only. Set SLACK_WEBHOOK_URL to get them in Slack.")
    if settings.api_token is None and not settings.listen.is_loopback:
        log.warning(
            "Only health and /metrics are served: beyond loopback, the API and pages need `api_token`."
        )
