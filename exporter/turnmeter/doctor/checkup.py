"""Runs the checks, and hands over each topic as soon as it is known."""

import asyncio
import textwrap
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from turnmeter.alerts.destinations.base import Destination
from turnmeter.doctor.ledger import check_ledger
from turnmeter.doctor.parlant import check_server
from turnmeter.doctor.prices import check_catalog, check_estimates, check_prices
from turnmeter.errors import UserError
from turnmeter.jobs import CheckResult
from turnmeter.model.wording import counted, printable
from turnmeter.settings import Settings, misspelt_variables
from turnmeter.sources.kinds import SOURCES
from turnmeter.telemetry import exporter

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}
_MARGIN = 11


def check_settings(settings: Settings, path: Path | None) -> list[CheckResult]:
    origin = f"{path} is valid." if path else "No file is named (--config), so defaults and variables apply."
    results = [
        CheckResult(
            "warning" if "are off" in settings.rules_text else "ok", f"{origin} {settings.rules_text}"
        )
    ]
    for name, meant in misspelt_variables().items():
        results.append(CheckResult("warning", f"The variable {name} is not read.", f"Rename it to {meant}."))
    servers = {name for source in SOURCES for name in source.servers(settings)}
    for rule in settings.rules:
        for name in sorted({*rule.match.server} - servers):
            text = f"The rule {rule.name} matches the server {name}, which is not configured."
            results.append(CheckResult("warning", text, f"Choose from: {', '.join(sorted(servers))}."))
    if not any(rule.measure for rule in settings.rules):
        fix = "Add a `spend` rule, unless `turnmeter serve` is given --session-budget."
        results.append(CheckResult("warning", "No rule sets a budget.", fix))
    if settings.api_token is None and not settings.listen.is_loopback:
        text = f"On {settings.listen} only health and /metrics are served: no pages, API, spans or pushes."
        results.append(CheckResult("warning", text, "Set TURNMETER_API_TOKEN."))
    return results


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


async def print_checkup(topics: AsyncIterator[Topic], console: Console) -> int:
    """Returns the number of problems."""
    counts: Counter[str] = Counter()
    async for topic in topics:
        console.print(printable(topic.title), style="bold", soft_wrap=True)
        for result in topic.results:
            counts[result.status] += 1
            _print_result(result, console)
        if topic.yaml:  # From the first column and never wrapped, so that it can be pasted.
            console.print(f"\n{topic.yaml}", soft_wrap=True)
        console.print()
    problems, warnings = counts["problem"], counts["warning"]
    verdict = (
        f"{counted(problems, 'problem') if problems else 'No problems'}, {counted(warnings, 'warning')}."
    )
    console.print(verdict, style=_STYLES["problem" if problems else "ok"])
    return problems


def _print_result(result: CheckResult, console: Console) -> None:
    paragraphs = [*result.text.split("\n"), *([f"Fix: {result.fix}"] if result.fix else [])]
    margin = Text(f"  {result.status}".ljust(_MARGIN), _STYLES[result.status])
    for paragraph in paragraphs:
        for line in _wrap(printable(paragraph), console):
            console.print(Text.assemble(margin, line), soft_wrap=True)
            margin = Text(" " * _MARGIN)


def _wrap(text: str, console: Console) -> list[str]:
    """Never inside a URL or a path, and not at all in a file or a pipe, which someone may search."""
    if not console.is_terminal:
        return [text]
    return textwrap.wrap(
        text,
        max(min(console.width, 120) - _MARGIN, 30),
        subsequent_indent="  " if text.startswith("- ") else "",
        break_long_words=False,
        break_on_hyphens=False,
    )
