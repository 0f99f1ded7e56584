"""The commands that change a ledger: `import`, `reprice` and `db`."""

import gzip
import io
import os
import sys
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnmeter.cli import common
from turnmeter.errors import Unreadable, UserError
from turnmeter.model.money import money_text
from turnmeter.model.wording import counted, printable

if TYPE_CHECKING:
    from turnmeter.pipeline.reprice import Difference
    from turnmeter.sources.push.entries import RecordText
    from turnmeter.sources.push.source import Intake

SHOWN_REJECTIONS = 100  # A file of another kind altogether must not flood the terminal.
_STDIN = Path("-")
FilesArgument = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="JSON or JSON Lines, plain or gzip. - is standard input."),
]
db_app = typer.Typer(help="Copy or back up the ledger.", no_args_is_help=True)


def import_usage(
    files: FilesArgument, config: common.ConfigOption = None, database: common.DatabaseOption = None
) -> None:
    """Store usage records from files. Safe to repeat, and to run beside the service."""
    from turnmeter.pipeline.retention import remember
    from turnmeter.pipeline.store import Store
    from turnmeter.sources.push.records import read_record
    from turnmeter.sources.push.source import Intake

    settings = common.load_settings(config, database=database)
    for path in files:  # Before a ledger is made for nothing.
        if path.is_dir():
            raise UserError(f"{path} is a folder; name its files.")
        if path != _STDIN and not path.exists():
            raise UserError(f"There is no file {path}.")
    counts: Counter[str] = Counter()
    with common.open_ledger(settings, create=True) as (ledger, settings):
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
    name = "standard input" if path == _STDIN else str(path)
    try:
        with common.progress(name) as show:
            for result in intake.take(_entries(path, show)):
                for rejection in result.rejected[: max(SHOWN_REJECTIONS - counts["rejected"], 0)]:
                    place = f"line {rejection.line} (record {rejection.position + 1})"
                    common.say(f"{name}: {place}: {rejection.error}")
                counts.update(accepted=result.accepted, duplicates=result.duplicates, undated=result.undated)
                counts["rejected"] += len(result.rejected)
    except Unreadable as error:
        counts["unreadable"] += 1
        common.say(f"{name}: {error}. The rest of the file was not read.")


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
        common.err.print(f"... and {counts['rejected'] - SHOWN_REJECTIONS:,} more.")
    common.tell(
        f"{ledger}: {counts['accepted']:,} accepted, {counts['duplicates']:,} already stored, "
        f"{counts['rejected']:,} rejected."
    )
    if counts["undated"]:
        common.say(f"No `time` was given for {counts['undated']:,} of them, which count as spent today.")


def reprice(
    since: Annotated[str, typer.Option(metavar="WHEN", help="Where to start: 24h, 7d or 2026-12-01.")],
    until: common.UntilOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
    config: common.ConfigOption = None,
    database: common.DatabaseOption = None,
) -> None:
    """Give stored charges today's prices. Safe to repeat, and to run beside the service."""
    from turnmeter.config.values import parse_range
    from turnmeter.ledger.turns import may_lack_turns
    from turnmeter.pipeline.reprice import Repricer
    from turnmeter.pipeline.store import Store
    from turnmeter.settings import config_path

    with common.open_ledger(common.load_settings(config, database=database)) as (ledger, settings):
        times = parse_range(since, until, time.time(), settings.zone)
        repricer = Repricer(Store(ledger, settings, time.time))
        differences = repricer.preview(times)
        is_configured = settings.prices or config_path(config)
        if any(each.own_prices for each in differences.values()) and not is_configured:
            raise UserError(
                "Some of these costs came from `prices`. Give the service's configuration with --config."
            )
        changed = {model: each for model, each in differences.items() if each.charges}
        count = counted(sum(each.charges for each in changed.values()), "charge")
        if changed:
            _print_table(changed, settings.currency)
        if not dry_run:
            repricer.reprice(times)
        outcome = f"{count} would change. Nothing was stored." if dry_run else f"Repriced {count}."
        common.out.print(outcome if changed else "No stored cost differs from today's prices.")
        for model, each in differences.items():
            if each.left:
                common.say(
                    f"{printable(model)} has no price now, so {counted(each.left, 'charge')} stayed the same."
                )
        with ledger.read() as tx:
            if may_lack_turns(tx, times.start):
                common.say("Retention has removed older charges, whose costs stay as they are.")


def _print_table(differences: "Mapping[str, Difference]", currency: str) -> None:
    from turnmeter.views.sheets import Listing

    rows = [(model, each.charges, each.before, each.after) for model, each in differences.items()]
    rows.sort(key=lambda row: -abs(row[3] - row[2]))
    if len(rows) > 1:
        _, counts, befores, afters = zip(*rows, strict=True)
        rows.append(("In all", sum(counts), sum(befores), sum(afters)))
    lines = []
    for model, count, before, after in rows:
        change = ("-" if after < before else "+") + money_text(abs(after - before), currency)
        amounts = money_text(before, currency), money_text(after, currency), change
        lines.append((model, f"{count:,}", *amounts))
    figures = ("Charges", "Before", "After", "Difference")
    common.out.print(Listing(lines, names=("Model",), figures=figures), "")


@db_app.command()
def copy(
    source: Annotated[str, typer.Argument(help="The ledger to read, like turnmeter.db.")],
    target: Annotated[
        str,
        typer.Argument(
            envvar="TURNMETER_DATABASE", help="An empty database, like postgresql://user@host/turnmeter."
        ),
    ],
) -> None:
    """Copy a ledger into an empty database, such as from SQLite to PostgreSQL. Stop the service first."""
    from turnmeter.ledger.copy import copy_ledger, find_ledger, require_idle
    from turnmeter.ledger.database import Ledger

    with closing(Ledger(source)) as unopened:
        currency = find_ledger(unopened)
        require_idle(unopened)  # Before opening, which may migrate it.
    with (
        closing(Ledger.open(source, currency, say=common.say)) as old,
        closing(Ledger.open(target, currency)) as new,
    ):
        copy_ledger(old, new, lambda table, rows: common.out.print(f"{rows:>12,}  {table}"))
        common.tell(f"Copied to {new.name}, and the counts agree. Now set `database` to it.")


@db_app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file to write.")],
    config: common.ConfigOption = None,
    database: common.DatabaseOption = None,
) -> None:
    """Back up a SQLite ledger, even while the service is running."""
    from turnmeter.ledger.copy import back_up, find_ledger
    from turnmeter.ledger.database import Ledger

    # Not opened, since that would migrate it: a backup is what one takes before an upgrade.
    with closing(
        Ledger(common.load_settings(config, database=database).database.get_secret_value())
    ) as ledger:
        if not ledger.is_sqlite:
            raise UserError("This ledger is in PostgreSQL: back it up with pg_dump.")
        find_ledger(ledger)
        back_up(ledger, file)
    common.tell(f"Backed up {ledger.name} to {file} ({file.stat().st_size:,} bytes).")
