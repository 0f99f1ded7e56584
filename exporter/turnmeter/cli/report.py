"""`turnmeter report`: the most expensive sessions and tools, or spend by any keys."""

import json
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Group

from turnmeter.cli import common
from turnmeter.errors import UserError
from turnmeter.model.times import KEYS, SpendQuery
from turnmeter.model.wording import counted, printable

if TYPE_CHECKING:
    from turnmeter.ledger.database import Ledger
    from turnmeter.report import SessionReport, Sheet
    from turnmeter.settings import Settings


Format = Literal["table", "json", "csv"]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")]
SinceOption = Annotated[
    str | None,
    typer.Option("--since", metavar="WHEN", help="Count only turns since then: 24h, 7d or 2026-12-01."),
]
ByOption = Annotated[
    str | None,
    typer.Option(
        "--by",
        metavar="KEYS",
        help="Any of " + ", ".join(KEYS) + ".",
    ),
]
LimitOption = Annotated[
    int | None,
    typer.Option(
        "--limit",
        min=1,
        max=1_000_000,
        metavar="N",
        help="The most rows to list: 20, or all in CSV and with --by.",
    ),
]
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
    from turnmeter.settings import load_settings
    from turnmeter.views.spend import parse_keys

    if parlant_url is not None and database is not None:
        raise UserError("--parlant-url reads a server and --database reads a ledger. Give one or the other.")
    settings = load_settings(config, parlant_url=parlant_url, database=database)
    if month and (since or until):
        raise UserError("Give --month, or else --since and --until.")
    now, zone = time.time(), settings.zone
    times = parse_range(since, until, now, zone) if month is None else parse_month(month, now, zone)
    query = SpendQuery(parse_keys(by or "", "--by"), times)
    with common.open_ledger(settings) if parlant_url is None else _read_server(settings) as ledger:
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

    def waiting() -> set[tuple[int, str]]:
        with ledger.read() as tx:
            return set(changed(tx, ()))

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
def _read_server(settings: "Settings") -> Iterator["Ledger"]:
    """A temporary ledger that holds what the server has now."""
    import asyncio

    from turnmeter.ledger.database import Ledger
    from turnmeter.sources.parlant.follower import read_once

    with ExitStack() as stack:
        # Left to itself, SIGTERM would end the process before the folder is removed.
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        folder = stack.enter_context(TemporaryDirectory(prefix="turnmeter-"))
        ledger = stack.enter_context(
            closing(Ledger.open(f"{folder}/report.db", settings.currency, settings.timezone))
        )
        with common.progress("Reading sessions") as show:
            asyncio.run(read_once(ledger, settings, settings.servers[0], show))
        yield ledger
