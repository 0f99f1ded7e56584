"""The commands of month end: `reconcile` and `statement`."""

import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import typer

from turnmeter.cli import common
from turnmeter.cli.report import FormatOption, show
from turnmeter.errors import UserError
from turnmeter.model.money import money_text, to_billionths, to_cents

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
    from turnmeter.settings import load_settings

    settings, now = load_settings(config, database=database), time.time()
    times = values.parse_month(month, now, ZoneInfo("UTC"))
    allowed = None if tolerance is None else values.parse_flag("--tolerance", tolerance, values.Tolerance)
    with common.open_ledger(settings) as ledger:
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
    from turnmeter.ledger.rollups import calendar
    from turnmeter.model.times import SpendQuery
    from turnmeter.settings import load_settings

    settings, cents = load_settings(config, database=database), None
    if total is not None:
        if total[:1] in ("", ".", ","):  # What a shell leaves of $2, $2.50 and $1,944.76.
            raise UserError("--total: write it like 1944.76. A shell swallows `$1` unless it is in '...'.")
        cents = to_cents(to_billionths(values.parse_flag("--total", total, values.Amount, settings.currency)))
    with common.open_ledger(settings) as ledger, ledger.read() as tx:
        zone = settings.zone if "timezone" in settings.model_fields_set else calendar(tx).zone
        query = SpendQuery((by,), values.parse_month(month, time.time(), zone), label_prefix=prefix)
        found = statement(tx, query, zone, settings.currency, cents)
    show(found, form)
