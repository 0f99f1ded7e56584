"""`turnmeter import`: books usage records from files, as history."""

import gzip
import io
import os
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, err, open_ledger, out
from turnmeter.errors import Unreadable, UserError

if TYPE_CHECKING:
    from turnmeter.sources.push.entries import RecordText
    from turnmeter.sources.push.intake import Intake

SHOWN_REJECTIONS = 100  # A file of another kind altogether must not flood the terminal.
_STDIN = Path("-")

FilesArgument = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="JSON or JSON Lines, plain or gzip. - is standard input."),
]


def import_usage(files: FilesArgument, config: ConfigOption = None, database: DatabaseOption = None) -> None:
    """Book usage records from files. Safe to repeat, and to run beside the service."""
    from turnmeter.pipeline.retention import remember
    from turnmeter.pipeline.store import Store
    from turnmeter.settings import load_settings
    from turnmeter.sources.push.intake import Intake
    from turnmeter.sources.push.records import read_record

    settings = load_settings(config, database=database)
    for path in files:  # Before a ledger is made for nothing.
        if path != _STDIN and (path.is_dir() or not path.exists()):
            raise UserError(
                f"{path} is a folder; name its files." if path.is_dir() else f"There is no file {path}."
            )
    counts: Counter[str] = Counter()
    with open_ledger(settings, create=True) as ledger:
        remember(ledger, stated=None, at_least=settings.retention or 0, now=time.time())
        store = Store(ledger, settings, time.time)
        try:
            for path in files:
                _import_file(Intake(store, read=partial(read_record, imported=True)), path, counts)
            store.catch_up()
        finally:
            _summarise(counts, ledger.name)
    if counts["rejected"] or counts["unreadable"]:
        raise typer.Exit(1)


def _import_file(intake: "Intake", path: Path, counts: Counter[str]) -> None:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    name = "standard input" if path == _STDIN else str(path)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    try:
        with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as progress:
            task = progress.add_task(name, total=None)
            entries = _entries(path, lambda done, size: progress.update(task, completed=done, total=size))
            for result in intake.take(entries):
                for rejection in result.rejected[: max(SHOWN_REJECTIONS - counts["rejected"], 0)]:
                    place = f"line {rejection.line} (record {rejection.position + 1})"
                    err.print(f"{name}: {place}: {rejection.error}", soft_wrap=True)
                counts.update(accepted=result.accepted, duplicates=result.duplicates, undated=result.undated)
                counts["rejected"] += len(result.rejected)
    except Unreadable as error:
        counts["unreadable"] += 1
        err.print(f"{name}: {error}. The rest of the file was not read.", soft_wrap=True)


def _entries(path: Path, show: Callable[[int, int], None]) -> Iterator["RecordText"]:
    from turnmeter.sources.push.entries import read_entries

    try:
        with open(sys.stdin.fileno() if path == _STDIN else path, "rb", closefd=path != _STDIN) as file:
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            stream: io.BufferedReader[Any] = file
            if file.peek(2).startswith(b"\x1f\x8b"):
                stream = io.BufferedReader(gzip.GzipFile(fileobj=file))
            for entry in read_entries(stream):
                if size and entry.position % 100 == 0:
                    show(file.tell(), size)
                yield entry
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Unreadable("the gzip data is damaged or cut short") from None
    except OSError as error:
        raise Unreadable(error.strerror) from None


def _summarise(counts: Counter[str], ledger: str) -> None:
    if counts["rejected"] > SHOWN_REJECTIONS:
        err.print(f"... and {counts['rejected'] - SHOWN_REJECTIONS:,} more.")
    out.print(
        f"{ledger}: {counts['accepted']:,} accepted, {counts['duplicates']:,} already booked, "
        f"{counts['rejected']:,} rejected.",
        soft_wrap=True,
    )
    if counts["undated"]:
        err.print(f"No `time` was given for {counts['undated']:,} of them, which count as spent today.")
