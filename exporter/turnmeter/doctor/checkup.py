"""Runs the checks, and hands over each topic as soon as it is known."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import NamedTuple

from turnmeter.alerts.destinations.base import Destination
from turnmeter.doctor.ledger import check_ledger
from turnmeter.doctor.parlant import check_server
from turnmeter.doctor.prices import check_catalog, check_estimates, check_prices
from turnmeter.doctor.setup import check_settings
from turnmeter.errors import UserError
from turnmeter.jobs import CheckResult
from turnmeter.settings import Settings
from turnmeter.telemetry import exporter


class Topic(NamedTuple):
    title: str
    results: list[CheckResult]
    yaml: str = ""  # To paste into the configuration.


async def examine(settings: Settings, path: Path | None, *, send_test: bool) -> AsyncIterator[Topic]:
    yield Topic("Configuration", check_settings(settings, path))
    ledger = await asyncio.to_thread(check_ledger, settings, time.time())
    visits = [
        asyncio.create_task(check_server(server, ledger.servers.get(server.name), time.time))
        for server in settings.servers
    ]
    sampled = []
    for server, visit in zip(settings.servers, visits, strict=True):
        results, uses = await visit
        sampled += uses
        yield Topic(f"Server {server.name} ({server.url})", results)
    yield Topic("Ledger", ledger.results)
    listed = check_catalog(settings, time.time())
    prices, yaml = (
        ([], "")
        if listed.status == "problem"
        else check_prices(settings, sampled, ledger.unpriced, time.time())
    )
    yield Topic("Prices", [listed, *prices, *check_estimates(ledger.estimates, settings.currency)], yaml)
    yield Topic("Telemetry", await exporter.check_receivers(send_test))
    tried = await asyncio.gather(*(_try(config, settings, send_test) for config in settings.destinations))
    nowhere = CheckResult(
        "warning", "Alerts go to the log only.", "Set SLACK_WEBHOOK_URL, or add `destinations`."
    )
    yield Topic("Destinations", [result for results in tried for result in results] or [nowhere])


async def _try(config: Destination, settings: Settings, send_test: bool) -> list[CheckResult]:
    try:
        async with aclosing(config.open(settings, time.time)) as sender:
            return await sender.check(send_test)
    except UserError as error:
        return [CheckResult("problem", str(error))]
