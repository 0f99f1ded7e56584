"""`turnmeter rules`: tries a configuration's rules on the past."""

import json
import time
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, err, open_ledger, out
from turnmeter.clock import iso
from turnmeter.model.wording import counted, printable

if TYPE_CHECKING:
    from turnmeter.alerts.backtest import BacktestResult
    from turnmeter.settings import Settings

app = typer.Typer(help="Try rules on past usage.", no_args_is_help=True)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


@app.command("test")
def try_rules(
    since: Annotated[str, typer.Option(metavar="WHEN", help="Where to start: 24h, 7d or 2026-12-01.")] = "7d",
    limit: Annotated[int, typer.Option(min=0, help="The most alerts to list in the table.")] = 20,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON lists them all.")] = Format.TABLE,
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Replay the ledger through the rules and list what would have fired. Nothing is sent or stored."""
    from rich.progress import Progress

    from turnmeter.alerts.backtest import backtest, messages_for
    from turnmeter.config.values import parse_since
    from turnmeter.ledger.turns import may_lack_turns
    from turnmeter.settings import load_settings

    settings, now = load_settings(config, database=database), time.time()
    start = parse_since(since, now, settings.zone)
    with (
        open_ledger(settings) as ledger,
        Progress(console=err, transient=True, disable=not err.is_terminal) as bar,
    ):
        task = bar.add_task("Replaying", total=1)
        result = backtest(ledger, settings, start, now, lambda done: bar.update(task, completed=done))
        with ledger.read() as tx:
            notes = [note for rule in settings.rules for note in rule.notes(tx, now)]
            is_thinned = may_lack_turns(tx, start)
    messages = messages_for(result, settings)
    if format is Format.JSON:
        print(
            json.dumps(_as_json(result, settings, start) | {"messages": messages, "notes": notes}, indent=2)
        )
    else:
        _print_tables(result, settings, start, limit)
        sent = ", ".join(f"{counted(count, 'message')} to {name}" for name, count in messages.items())
        out.print(f"\nThat would have been {sent}, not counting those that say an alert is over.")
        for note in notes:
            out.print(printable(note))
    if is_thinned:
        err.print("Turns older than `retention` are no longer in the ledger, and were not replayed.")


def _counts(result: "BacktestResult", rule: str) -> tuple[int, int]:
    """How often the rule fired, and for how many subjects."""
    subjects = [str(alert.subject) for _, alert in result.firings if alert.rule == rule]
    return len(subjects), len(set(subjects))


def _as_json(result: "BacktestResult", settings: "Settings", start: float) -> dict[str, Any]:
    from turnmeter.alerts.figures import exact, unit_name
    from turnmeter.alerts.wording import title

    summaries = []
    for rule in settings.rules:
        unit = result.units.get(rule.name)
        spread = [exact(unit, value) for value in result.spread(rule.name)] if unit else [None] * 3
        values = rule.name, *_counts(result, rule.name), unit and unit_name(unit, settings.currency), *spread
        names = "rule", "fired", "subjects", "unit", "median", "p95", "worst"
        summaries.append(dict(zip(names, values, strict=True)))
    firings = [
        {
            "time": iso(when),
            "rule": alert.rule,
            "subject": str(alert.subject),
            "level": None if alert.level is None else format(alert.level, "f"),
            "value": exact(alert.unit, alert.value),
            "title": title(alert, settings.currency),
        }
        for when, alert in result.firings
    ]
    return {"since": iso(start), "turns": result.turns, "rules": summaries, "alerts": firings}


def _print_tables(result: "BacktestResult", settings: "Settings", start: float, limit: int) -> None:
    from turnmeter.alerts.figures import amount
    from turnmeter.alerts.wording import title
    from turnmeter.report.listing import Listing

    def local(seconds: float) -> str:
        return f"{datetime.fromtimestamp(seconds, settings.zone):%Y-%m-%d %H:%M}"

    turns = counted(result.turns, "turn")
    out.print(f"Replayed {turns} since {local(start)} {settings.timezone}. Nothing was sent.\n")
    rows = []
    for rule in settings.rules:
        spread = [amount(result.units[rule.name], v, settings.currency) for v in result.spread(rule.name)]
        counts = (f"{count:,}" for count in _counts(result, rule.name))
        rows.append((rule.name, *counts, *(spread or [""] * 3)))
    summary = Listing(rows, names=("Rule",), figures=("Fired", "Subjects", "Median", "95%", "Worst"))
    out.print(summary if rows else "There are no rules.")
    if shown := result.firings[max(len(result.firings) - limit, 0) :]:
        fired = ((local(when), alert.rule, title(alert, settings.currency)) for when, alert in shown)
        out.print("", Listing(fired, keys=("Time",), names=("Rule", "Alert")))
    if earlier := len(result.firings) - len(shown):
        out.print(f"\n{earlier:,} earlier not listed; raise --limit or use --format json.")
