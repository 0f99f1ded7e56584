"""`turnmeter report`: the most expensive sessions and tools."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from enum import StrEnum
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, ParlantUrlOption, err, open_ledger, out
from turnmeter.errors import UserError

if TYPE_CHECKING:
    from turnmeter.ledger.database import Ledger
    from turnmeter.settings import Settings


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")]
SinceOption = Annotated[
    str | None,
    typer.Option("--since", metavar="WHEN", help="Count only turns since then: 24h, 7d or 2026-12-01."),
]
LimitOption = Annotated[
    int,
    typer.Option("--limit", min=1, max=1_000_000, metavar="N", help="The most sessions, and tools, to list."),
]


def report(
    config: ConfigOption = None,
    parlant_url: ParlantUrlOption = None,
    database: DatabaseOption = None,
    form: FormatOption = Format.TABLE,
    since: SinceOption = None,
    limit: LimitOption = 20,
) -> None:
    """List the most expensive sessions and tools.

    They come from the ledger or, with --parlant-url, from one read of a server.
    """
    from turnmeter.config.values import parse_since
    from turnmeter.report import contents, formats, terminal
    from turnmeter.settings import load_settings

    if parlant_url is not None and database is not None:
        raise UserError("--parlant-url reads a server and --database reads a ledger. Give one or the other.")
    settings = load_settings(config, parlant_url=parlant_url, database=database)
    start = None if since is None else parse_since(since, time.time(), settings.zone)
    with open_ledger(settings) if parlant_url is None else _read_server(settings) as ledger:
        found = contents.gather(ledger, settings, start, limit)
    if form is Format.TABLE:
        for part in terminal.as_table(found, settings):
            out.print(part)
    else:
        text = (formats.as_json if form is Format.JSON else formats.as_csv)(found, settings)
        sys.stdout.buffer.write(text.encode())
        sys.stdout.flush()
    for note in found.notes:
        err.print(note, style="yellow")


@contextmanager
def _read_server(settings: "Settings") -> Iterator["Ledger"]:
    """A temporary ledger that holds what the server has now."""
    import asyncio

    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from turnmeter.ledger.database import Ledger
    from turnmeter.sources.parlant.once import read_once

    with ExitStack() as stack:
        # Left to itself, SIGTERM would end the process before the folder is removed.
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        folder = stack.enter_context(TemporaryDirectory(prefix="turnmeter-"))
        ledger = stack.enter_context(
            closing(Ledger.open(f"{folder}/report.db", settings.currency, settings.timezone))
        )
        columns = ("Reading sessions", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
            task = progress.add_task("", total=None)

            def show(done: int, total: int | None) -> None:
                progress.update(task, completed=done, total=total)

            asyncio.run(read_once(ledger, settings, settings.servers[0], show))
        yield ledger
