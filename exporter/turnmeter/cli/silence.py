"""`turnmeter silence`: works on the ledger directly, which is safe beside a running service."""

import time
from typing import Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, open_ledger, out
from turnmeter.errors import UserError
from turnmeter.model.wording import local_time

app = typer.Typer(help="Hold back alerts for a while.", no_args_is_help=True)


@app.command()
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
    from turnmeter.config.values import parse_duration
    from turnmeter.settings import load_settings

    try:
        seconds = parse_duration(duration)
    except ValueError as error:
        raise UserError(f"duration: {error}") from None
    settings = load_settings(config, database=database)
    rules = [configured.name for configured in settings.rules]
    with open_ledger(settings) as ledger:
        silence = add_silence(
            ledger, rule, subject, seconds=seconds, comment=comment, now=time.time(), configured=rules
        )
    out.print(
        f"Added silence {silence.id}, until {local_time(silence.expires_at, settings.zone)}.", soft_wrap=True
    )


@app.command("list")
def list_(config: ConfigOption = None, database: DatabaseOption = None) -> None:
    """List the silences that have not expired."""
    from turnmeter.ledger import silences
    from turnmeter.report.listing import Listing
    from turnmeter.settings import load_settings

    settings = load_settings(config, database=database)
    with open_ledger(settings) as ledger, ledger.read() as tx:
        active = silences.active(tx, time.time())
    rows = []
    for silence in active:
        until = local_time(silence.expires_at, settings.zone)
        rows.append((silence.id, silence.rule or "any", silence.subject or "any", until, silence.comment))
    listing = Listing(rows, keys=("Id",), names=("Rule", "Subject", "Until", "Comment"))
    out.print(listing if rows else "Nothing is silenced.")


@app.command()
def remove(
    silence_id: Annotated[str, typer.Argument(metavar="ID", help="From `turnmeter silence list`.")],
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """End a silence now. What it held back is sent if it is still firing."""
    from turnmeter.alerts.silencing import remove_silence
    from turnmeter.settings import load_settings

    with open_ledger(load_settings(config, database=database)) as ledger:
        if not remove_silence(ledger, silence_id, time.time()):
            raise UserError(f"There is no active silence {silence_id!r}. See `turnmeter silence list`.")
    out.print(f"Removed silence {silence_id}.")
