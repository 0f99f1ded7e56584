"""`turnmeter reprice`: corrects stored costs after a price was wrong."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, UntilOption, open_ledger, out, say
from turnmeter.errors import UserError
from turnmeter.model.money import money_text
from turnmeter.model.wording import counted, printable

if TYPE_CHECKING:
    from turnmeter.pipeline.reprice import Difference


def reprice(
    since: Annotated[str, typer.Option(metavar="WHEN", help="Where to start: 24h, 7d or 2026-12-01.")],
    until: UntilOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the difference.")] = False,
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Give stored charges today's prices. Safe to repeat, and to run beside the service."""
    from turnmeter.config.values import parse_range
    from turnmeter.ledger.turns import may_lack_turns
    from turnmeter.pipeline.reprice import Repricer
    from turnmeter.pipeline.store import Store
    from turnmeter.settings import config_path, load_settings

    settings = load_settings(config, database=database)
    times = parse_range(since, until, time.time(), settings.zone)
    with open_ledger(settings) as ledger:
        repricer = Repricer(Store(ledger, settings, time.time))
        differences = repricer.preview(times)
        if any(each.own_prices for each in differences.values()) and not (
            settings.prices or config_path(config)
        ):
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
        out.print(outcome if changed else "No stored cost differs from today's prices.")
        for model, each in differences.items():
            if each.left:
                say(
                    f"{printable(model)} has no price now, so {counted(each.left, 'charge')} stayed the same."
                )
        with ledger.read() as tx:
            if may_lack_turns(tx, times.start):
                say("Retention has removed older charges, whose costs stay as they are.")


def _print_table(differences: "Mapping[str, Difference]", currency: str) -> None:
    from turnmeter.report.listing import Listing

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
    out.print(Listing(lines, names=("Model",), figures=("Charges", "Before", "After", "Difference")), "")
