"""The commands that print figures: `report`, `reconcile` and `statement`."""

import json
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING, Annotated, Literal
from zoneinfo import ZoneInfo

import typer
from rich.console import Group

from turnmeter.cli import common
from turnmeter.errors import UserError
from turnmeter.model.money import money_text, to_billionths, to_cents
from turnmeter.model.queries import KEYS, SpendQuery
from turnmeter.model.times import TimeRange
from turnmeter.model.wording import counted, printable

if TYPE_CHECKING:
    from turnmeter.ledger.database import Ledger
    from turnmeter.report import SessionReport
    from turnmeter.settings import Settings
    from turnmeter.views.sheets import Sheet


Format = Literal["table", "json", "csv"]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")]
SinceOption = Annotated[
    str | None,
    typer.Option("--since", metavar="WHEN", help="Count only turns since then: 24h, 7d or 2026-12-01."),
]
ByOption = Annotated[str | None, typer.Option("--by", metavar="KEYS", help=f"Any of {', '.join(KEYS)}.")]
_ROWS = "The most rows to list: 20, or all in CSV and with --by."
LimitOption = Annotated[int | None, typer.Option(min=1, max=1_000_000, metavar="N", help=_ROWS)]
_USUAL_LIMIT = 20


def report(
    config: common.ConfigOption = None,
    parlant_url: common.ParlantUrlOption = None,
    database: common.DatabaseOption = None,
    form: FormatOption = "table",
    by: ByOption = None,
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="Count only that month.")] = None,
    since: SinceOption = None,
    until: common.UntilOption = None,
    limit: LimitOption = None,
) -> None:
    """List the most expensive sessions and tools, or split spend with --by.

    The figures come from the ledger or, with --parlant-url, from one read of a server.
    """
    from turnmeter.config.values import parse_month, parse_range
    from turnmeter.report import SessionReport, split_report
    from turnmeter.views.spend import parse_keys

    if parlant_url is not None and database is not None:
        raise UserError("--parlant-url reads a server and --database reads a ledger. Give one or the other.")
    settings = common.load_settings(config, parlant_url=parlant_url, database=database)
    if month and (since or until):
        raise UserError("Give --month, or else --since and --until.")
    now, keys = time.time(), parse_keys(by or "", "--by")

    def times(zone: ZoneInfo) -> TimeRange:
        return parse_range(since, until, now, zone) if month is None else parse_month(month, now, zone)

    times(settings.zone)  # A mistake is told before a long read of the server.
    with (common.open_ledger if parlant_url is None else _read_server)(settings) as (ledger, settings):
        query = SpendQuery(keys, times(settings.zone))
        if by is None:
            _catch_up(ledger, settings)
        with ExitStack() as reading:
            tx = reading.enter_context(ledger.read())
            found = (
                SessionReport(tx, query.times, settings, limit or (None if form == "csv" else _USUAL_LIMIT))
                if by is None
                else split_report(tx, query, settings, limit)
            )
            show(found, form, reading.close)


def show(found: "Sheet | SessionReport", form: Format, when_read: Callable[[], None] = lambda: None) -> None:
    """It goes through a file, so that a slow reader does not keep the ledger's transaction open."""
    with TemporaryFile("w+", encoding="utf-8", newline="") as file:
        if form == "csv":
            found.write_csv(file)
        elif form == "json":
            file.write(json.dumps(found.as_json(), indent=2) + "\n")
        else:
            common.out.print(Group(*found.as_table()))
        when_read()
        file.seek(0)
        sys.stdout.buffer.writelines(line.encode() for line in file)
        sys.stdout.flush()
    for note in found.notes:
        common.err.print(printable(note), style="yellow")


def _catch_up(ledger: "Ledger", settings: "Settings") -> None:
    """A service that is running is left to derive, since this command may not have its thresholds."""
    from turnmeter.ledger.leases import in_use
    from turnmeter.ledger.sessions import changed
    from turnmeter.pipeline.store import LONGEST_BACKLOG, Store

    def waiting() -> set[int]:
        with ledger.read() as tx:
            return {each.pk for each in changed(tx)}

    left, deadline = waiting(), time.monotonic() + LONGEST_BACKLOG / 3
    if left and not in_use(ledger):
        Store(ledger, settings, time.time).catch_up()
    while (left := left & waiting()) and time.monotonic() < deadline:
        time.sleep(0.1)
    if left:
        common.err.print(
            f"The tools and findings of {counted(len(left), 'session')} are not up to date.", style="yellow"
        )


@contextmanager
def _read_server(settings: "Settings") -> Iterator[tuple["Ledger", "Settings"]]:
    """A temporary ledger that holds what the server has now."""
    import asyncio

    from turnmeter.ledger.database import Ledger
    from turnmeter.sources.parlant.follower import read_once

    with ExitStack() as stack:
        # Left to itself, SIGTERM would end the process before the folder is removed.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, before)
        folder = stack.enter_context(TemporaryDirectory(prefix="turnmeter-"))
        ledger = Ledger.open(f"{folder}/report.db", settings.currency, settings.timezone)
        stack.callback(ledger.close)
        with common.progress("Reading sessions") as show:
            asyncio.run(read_once(ledger, settings, settings.servers[0], show))
        yield ledger, settings


# --- Month end

OVER_TOLERANCE = 3  # Any other failure is 1, and a wrong flag 2.
MonthOption = Annotated[str, typer.Option(metavar="YYYY-MM", help="Like 2026-11, or `last`, or `this`.")]


def reconcile(
    provider: Annotated[Literal["openai", "anthropic"], typer.Option(case_sensitive=False)],
    month: MonthOption = "last",
    file: Annotated[list[Path] | None, typer.Option(metavar="CSV", help="A cost or usage file.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ID", help="A key, project or workspace.")] = None,
    by: Annotated[Literal["model", "day"], typer.Option(help="How to list it.")] = "model",
    tolerance: Annotated[str | None, typer.Option(metavar="2%", help="Fail if the gap is larger.")] = None,
    form: FormatOption = "table",
    config: common.ConfigOption = None,
    database: common.DatabaseOption = None,
) -> None:
    """Explain the gap between a provider's bill and the ledger, for a month in UTC.

    Without --file, the bill is read with OPENAI_ADMIN_KEY or ANTHROPIC_ADMIN_KEY.
    """
    import asyncio

    from turnmeter.billing import files, lines, providers
    from turnmeter.billing.reconcile import Reconciliation
    from turnmeter.config import values

    settings, now = common.load_settings(config, database=database), time.time()
    times = values.parse_month(month, now, ZoneInfo("UTC"))
    allowed = None if tolerance is None else values.parse_flag("--tolerance", tolerance, values.Tolerance)
    with common.open_ledger(settings) as (ledger, settings):
        first_day = datetime.fromtimestamp(times.start, UTC).date()
        reports = [files.read_file(path, provider, first_day) for path in file or ()]
        if file and sorted(map(lines.has_costs, reports)) not in ([True], [False, True]):
            raise UserError("--file: give one file of costs and, if you like, one of usage.")
        reports = reports or asyncio.run(providers.fetch(provider, times, by_owner=bool(only)))
        with ledger.read() as tx:
            found = Reconciliation(tx, settings, provider, times, lines.lines_of(reports, only or ()))
    show(found.sheet(by_day=by == "day", now=now), form)
    gap = abs(found.total["billed"] - found.total["metered"])
    if allowed is not None and gap * 100 > allowed * found.total["billed"]:
        common.say(f"The gap of {money_text(gap, settings.currency)} is over {allowed}% of the bill.")
        raise typer.Exit(OVER_TOLERANCE)


def statement(
    month: MonthOption = "last",
    by: Annotated[Literal["customer", "agent", "label"], typer.Option(help="Whom to bill.")] = "customer",
    total: Annotated[str | None, typer.Option(metavar="AMOUNT", help="What the invoice came to.")] = None,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Bill only labels that start like this.")] = "",
    form: FormatOption = "table",
    config: common.ConfigOption = None,
    database: common.DatabaseOption = None,
) -> None:
    """Split a month's spend for finance, in whole cents that add up."""
    from turnmeter.billing.statement import statement
    from turnmeter.config import values

    settings, cents = common.load_settings(config, database=database), None
    if total is not None:
        if total[:1] in ("", ".", ","):  # What a shell leaves of $2, $2.50 and $1,944.76.
            raise UserError("--total: write it like 1944.76. A shell swallows `$1` unless it is in '...'.")
        cents = to_cents(to_billionths(values.parse_flag("--total", total, values.Amount, settings.currency)))
    with common.open_ledger(settings) as (ledger, settings), ledger.read() as tx:
        query = SpendQuery((by,), values.parse_month(month, time.time(), settings.zone), label_prefix=prefix)
        found = statement(tx, query, settings.zone, settings.currency, cents)
    show(found, form)
