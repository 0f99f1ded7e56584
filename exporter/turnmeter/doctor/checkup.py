"""Runs the checks, and hands over each topic as soon as it is known."""

import asyncio
import os
import textwrap
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from turnmeter.alerts.destinations.base import Destination
from turnmeter.doctor.parlant import check_server
from turnmeter.doctor.prices import check_catalog, check_estimates, check_prices
from turnmeter.doctor.telemetry import check_receivers
from turnmeter.errors import UserError
from turnmeter.jobs import CheckResult, ok, problem, warning
from turnmeter.ledger.alerts import DestinationGauges, alert_gauges
from turnmeter.ledger.charges import Estimate, ModelUse, estimates_since, unpriced_use
from turnmeter.ledger.database import Ledger, LedgerUnavailable, Transaction
from turnmeter.ledger.exports import ExportHealth, export_health
from turnmeter.ledger.migrate import check
from turnmeter.ledger.servers import ServerRow
from turnmeter.ledger.turns import has_live_turn
from turnmeter.model.times import DAY
from turnmeter.model.wording import counted, duration, printable
from turnmeter.pipeline.problems import recent_problems
from turnmeter.settings import Settings, misspelt_variables
from turnmeter.sources.base import ServerStatus
from turnmeter.sources.kinds import SOURCES, grand_total, server_statuses
from turnmeter.sources.otlp.reader import UNREAD
from turnmeter.sources.parlant.source import plugin_advice, version_of
from turnmeter.sources.parlant.turns import UsageSource

# --- What an existing ledger knows to be missing. It is never created, migrated or locked

_BRIEF_GAP = 5  # Seconds. Every start takes a moment to subscribe.


@dataclass(frozen=True, slots=True)
class LedgerCheck:
    results: list[CheckResult]
    servers: dict[str, ServerRow] = field(default_factory=dict)
    unpriced: list[ModelUse] = field(default_factory=list)
    estimates: list[Estimate] = field(default_factory=list)


def check_ledger(settings: Settings, now: float) -> LedgerCheck:
    try:
        with closing(Ledger(settings.database.get_secret_value())) as ledger:
            ledger.check_file(create=True)
            if ledger.is_sqlite and not Path(ledger.name).exists():
                return LedgerCheck([_no_file(Path(ledger.name).absolute())])
            with ledger.read() as tx:
                return _read(tx, ledger.name, settings, now)
    except LedgerUnavailable as error:
        return LedgerCheck([problem(str(error), "Check `database`, and that this user may use it.")])
    except UserError as error:
        return LedgerCheck([problem(str(error))])


def _no_file(path: Path) -> CheckResult:
    if os.access(path.parent, os.W_OK):
        return ok(f"There is none at {path} yet; `turnmeter serve` creates it.")
    text = f"There is none at {path}, and this user may not create it."
    return warning(text, "Name another place with --database or `database`.")


def _read(tx: Transaction, name: str, settings: Settings, now: float) -> LedgerCheck:
    if not check(tx, name, settings.currency):
        return LedgerCheck([ok(f"{name} is empty or of an older format; `turnmeter serve` prepares it.")])
    statuses = server_statuses(tx, settings, now)
    turns, sessions = grand_total(statuses).turns, sum(status.row.sessions for status in statuses)
    results = [ok(f"{name} holds {counted(turns, 'turn')} of {counted(sessions, 'session')}.")]
    for status in statuses:
        results += _no_usage(tx, status)
        found = [*_health(status, now), *_gaps(status)]
        results += [warning(f"{status.row.name}: {text}", fix) for text, fix in found]
    results += _of_senders(tx, statuses, now)
    results += [warning(text, fix) for text, fix in _undelivered(tx, now)]
    results += (warning(printable(note)) for rule in settings.rules for note in rule.notes(tx, now))
    rows = {status.row.name: status.row for status in statuses}
    return LedgerCheck(results, rows, unpriced_use(tx), estimates_since(tx, now - 30 * DAY))


def _no_usage(tx: Transaction, status: ServerStatus) -> Iterator[CheckResult]:
    """Only the ledger can show that an adapter logs no usage. History never has any."""
    row, configured = status.row, status.healthy is not None
    blind = configured and row.usage_source == UsageSource.LOGS and not row.totals.input_tokens
    if blind and has_live_turn(tx, row.name):
        causes = "Its adapter logs none, like Ollama's and Bedrock's, or the log stream was not connected."
        yield problem(f"{row.name}: no turn has any usage. {causes}", plugin_advice(version_of(row)))


def _health(status: ServerStatus, now: float) -> Iterator[tuple[str, str]]:
    row = status.row
    if status.problem and row.last_poll is not None:
        text = f"the service last read it {duration(now - row.last_poll)} ago. {status.problem}"
        yield text, "Start `turnmeter serve` if it is not running; otherwise see its log."
    elif row.reading_history:
        yield "its existing sessions are still being read, so totals are too low.", "Let the service finish."


def _gaps(status: ServerStatus) -> Iterator[tuple[str, str]]:
    """These are sums since the ledger began, so no fix clears them and none is a problem."""
    row = status.row
    totals, from_logs = row.totals, row.usage_source == UsageSource.LOGS
    if row.log_disconnected_seconds >= _BRIEF_GAP:
        gap, lost = duration(row.log_disconnected_seconds), "usage" if from_logs else "size warnings"
        yield (
            f"{gap} without the log stream; {lost} of that time may be missing.",
            status.fix_for_unmetered
            if from_logs
            else "Keep the service running and connected. Usage is not affected.",
        )
    if totals.unmetered_turns:
        yield f"{counted(totals.unmetered_turns, 'turn')} without usage.", status.fix_for_unmetered
    if totals.lower_bound_turns:
        requests = totals.unmetered_requests
        detail = f", with {counted(requests, 'unmetered request')}" if requests else ""
        yield (
            f"{counted(totals.lower_bound_turns, 'lower-bound turn')}{detail}: the bill can be higher.",
            "Leave room in budgets. A request that is cancelled or cut off is billed, but reports no usage.",
        )
    if row.skipped_records:
        yield f"{counted(row.skipped_records, 'record')} skipped as malformed.", status.fix_for_skipped
    if row.unattributed_tokens:
        tokens = counted(row.unattributed_tokens, "token")
        yield (
            f"{tokens} on the log stream had no session, so no total has them.",
            "Sessions that are soon deleted cause some. If it grows with traffic, check the key's access.",
        )


def _of_senders(tx: Transaction, statuses: list[ServerStatus], now: float) -> Iterator[CheckResult]:
    """A request whose span had no counts is metered after all if its log comes later."""
    lacks_counts = any(each.row.profile.is_traced and each.row.totals.unmetered_turns for each in statuses)
    for text, (times, last) in recent_problems(tx, now).items():
        told = f"{text} That was seen {counted(times, 'time')}, last {duration(now - last)} ago."
        if not text.startswith(UNREAD):
            yield warning(told)
        elif lacks_counts:
            yield warning(told, "Have it send `gen_ai.usage.input_tokens` and `output_tokens`.")


def _undelivered(tx: Transaction, now: float) -> Iterator[tuple[str, str]]:
    outlets: list[tuple[str, ExportHealth | DestinationGauges]] = [
        *((f"OTLP {health.signal}", health) for health in export_health(tx)),
        *((f"Destination {name}", health) for name, health in alert_gauges(tx).destinations.items()),
    ]
    for name, health in outlets:
        if health.failing_since is not None:
            text = f"{name} has been failing for {duration(now - health.failing_since)}: {health.problem}"
            yield text, "Mend it, and check with --send-test. What is unsent waits in the ledger."
        if health.refused or health.expired:
            text = f"{name}: {health.refused:,} refused for good and {health.expired:,} expired so far."
            yield text, "The service's log has the reasons."


# --- The checkup

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}
_MARGIN = 11


def check_settings(settings: Settings, path: Path | None) -> list[CheckResult]:
    origin = f"{path} is valid." if path else "No file is named (--config), so defaults and variables apply."
    results = [(warning if "are off" in settings.rules_text else ok)(f"{origin} {settings.rules_text}")]
    for name, meant in misspelt_variables().items():
        results.append(warning(f"The variable {name} is not read.", f"Rename it to {meant}."))
    servers = {name for source in SOURCES for name in source.servers(settings)}
    for rule in settings.rules:
        for name in sorted({*rule.match.server} - servers):
            text = f"The rule {rule.name} matches the server {name}, which is not configured."
            results.append(warning(text, f"Choose from: {', '.join(sorted(servers))}."))
    if not any(rule.measure for rule in settings.rules):
        fix = "Add a `spend` rule, unless `turnmeter serve` is given --session-budget."
        results.append(warning("No rule sets a budget.", fix))
    if settings.api_token is None and not settings.listen.is_loopback:
        text = f"On {settings.listen} only health and /metrics are served: no pages, API, spans or pushes."
        results.append(warning(text, "Set TURNMETER_API_TOKEN."))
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
    prices, yaml = list[CheckResult](), ""
    if listed.status != "problem":
        prices, yaml = check_prices(settings, sampled, ledger.unpriced, time.time())
    yield Topic("Prices", [listed, *prices, *check_estimates(ledger.estimates, settings.currency)], yaml)
    yield Topic("Telemetry", await check_receivers(send_test))
    tried = await asyncio.gather(*(_try(config, settings, send_test) for config in settings.destinations))
    nowhere = warning("Alerts go to the log only.", "Set SLACK_WEBHOOK_URL, or add `destinations`.")
    yield Topic("Destinations", [result for results in tried for result in results] or [nowhere])


async def _try(config: Destination, settings: Settings, send_test: bool) -> list[CheckResult]:
    try:
        async with aclosing(config.open(settings, time.time)) as sender:
            return await sender.check(send_test)
    except UserError as error:
        return [problem(str(error))]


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
    verdict = counted(problems, "problem") if problems else "No problems"
    console.print(
        f"{verdict}, {counted(warnings, 'warning')}.", style=_STYLES["problem" if problems else "ok"]
    )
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
