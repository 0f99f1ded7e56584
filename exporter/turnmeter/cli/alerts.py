"""The commands about alerts: `rules`, `silence` and `digest`."""

import json
import time
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from turnmeter.cli import common
from turnmeter.cli.common import ConfigOption, DatabaseOption, open_ledger, out
from turnmeter.errors import UserError
from turnmeter.model.times import iso
from turnmeter.model.wording import counted, local_time, printable

if TYPE_CHECKING:
    from turnmeter.alerts.backtest import BacktestResult
    from turnmeter.settings import Settings

rules_app = typer.Typer(help="Try rules on past usage.", no_args_is_help=True)
silence_app = typer.Typer(help="Hold back alerts for a while.", no_args_is_help=True)


Format = Literal["table", "json"]
Every = Literal["day", "week"]


@rules_app.command("test")
def try_rules(
    since: Annotated[str, typer.Option(metavar="WHEN", help="Where to start: 24h, 7d or 2026-12-01.")] = "7d",
    limit: Annotated[int, typer.Option(min=0, help="The most alerts to list in the table.")] = 20,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="JSON lists them all.")] = "table",
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Replay the ledger through the rules and list what would have fired. Nothing is sent or stored."""
    from turnmeter.alerts.backtest import backtest, messages_for
    from turnmeter.config.values import parse_since
    from turnmeter.ledger.turns import may_lack_turns

    settings, now = common.load_settings(config, database=database), time.time()
    with open_ledger(settings) as (ledger, settings), common.progress("Replaying") as show:
        start = parse_since(since, now, settings.zone)
        result = backtest(ledger, settings, start, now, lambda done: show(done, 1))
        with ledger.read() as tx:
            notes = [note for rule in settings.rules for note in rule.notes(tx, now)]
            is_thinned = may_lack_turns(tx, start)
    messages = messages_for(result, settings)
    if format == "json":
        found = _as_json(result, settings, start) | {"messages": messages, "notes": notes}
        print(json.dumps(found, indent=2))
    else:
        _print_tables(result, settings, start, limit)
        sent = ", ".join(f"{counted(count, 'message')} to {name}" for name, count in messages.items())
        out.print(f"\nThat would have been {sent}, not counting those that say an alert is over.")
        for note in notes:
            out.print(printable(note))
    if is_thinned:
        common.err.print("Turns older than `retention` are no longer in the ledger, and were not replayed.")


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
    from turnmeter.views.sheets import Listing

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


@silence_app.command()
def add(
    rule: Annotated[str | None, typer.Option(metavar="NAME", help="A rule, or a health alert.")] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="KIND:NAME", help="Like agent:support or session:main/abc123.")
    ] = None,
    duration: Annotated[
        str, typer.Option("--duration", "--for", metavar="TIME", help="Like 30m or 2d.")
    ] = "1h",
    comment: Annotated[str, typer.Option(help="Why, for whoever finds it.")] = "",
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Silence a rule, a subject, or one rule for one subject. Its alerts are still recorded and logged."""
    from turnmeter.alerts.silencing import add_silence

    with open_ledger(common.load_settings(config, database=database)) as (ledger, settings):
        silence = add_silence(
            ledger, rule, subject, duration=duration, comment=comment, now=time.time(), settings=settings
        )
    common.tell(f"Added silence {silence.id}, until {local_time(silence.expires_at, settings.zone)}.")


@silence_app.command("list")
def list_(config: ConfigOption = None, database: DatabaseOption = None) -> None:
    """List the silences that have not expired."""
    from turnmeter.ledger import silences
    from turnmeter.views.sheets import Listing

    settings = common.load_settings(config, database=database)
    with open_ledger(settings) as (ledger, settings), ledger.read() as tx:
        active = silences.active(tx, time.time())
    rows = []
    for silence in active:
        until = local_time(silence.expires_at, settings.zone)
        rows.append((silence.id, silence.rule or "any", silence.subject or "any", until, silence.comment))
    listing = Listing(rows, keys=("Id",), names=("Rule", "Subject", "Until", "Comment"))
    out.print(listing if rows else "Nothing is silenced.")


@silence_app.command()
def remove(
    silence_id: Annotated[str, typer.Argument(metavar="ID", help="From `turnmeter silence list`.")],
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """End a silence now. What it held back is sent if it is still firing."""
    from turnmeter.alerts.silencing import remove_silence

    with open_ledger(common.load_settings(config, database=database)) as (ledger, _):
        if not remove_silence(ledger, silence_id, time.time()):
            raise UserError(f"There is no active silence {silence_id!r}. See `turnmeter silence list`.")
    out.print(f"Removed silence {silence_id}.")


def digest(
    name: Annotated[str | None, typer.Argument(help="One of the configuration's `digests`.")] = None,
    every: Annotated[Every, typer.Option(case_sensitive=False, help="The period, without a name.")] = "day",
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Print the digest of yesterday, or of the last seven days. Nothing is sent."""
    from turnmeter.alerts.digests import Digest, DueDigest
    from turnmeter.views.digest import write_digest

    settings, now = common.load_settings(config, database=database), time.time()
    known = {each.name: each for each in settings.digests}
    if name is not None and name not in known:
        names = ", ".join(known) or "none"
        raise UserError(f"There is no digest named {name!r}. The configuration has: {names}.")
    wanted = known[name] if name else Digest(name="digest", every=every)
    with open_ledger(settings) as (ledger, settings), ledger.read() as tx:
        due = DueDigest(wanted, datetime.fromtimestamp(now, settings.zone).date())
        (notice,) = write_digest(settings, tx, due, now).notices
    out.print(printable(notice.title), style="bold")
    for line in notice.lines:
        out.print(f"- {printable(line)}")
