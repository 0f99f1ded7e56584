"""`turnmeter db`: looks after the ledger as a whole."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, out, say
from turnmeter.errors import UserError

app = typer.Typer(help="Copy or back up the ledger.", no_args_is_help=True)


@app.command()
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
        closing(Ledger.open(source, currency, say=say)) as old,
        closing(Ledger.open(target, currency)) as new,
    ):
        copy_ledger(old, new, lambda table, rows: out.print(f"{rows:>12,}  {table}"))
        out.print(f"Copied to {new.name}, and the counts agree. Now set `database` to it.", soft_wrap=True)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A new file to write.")],
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Back up a SQLite ledger, even while the service is running."""
    from turnmeter.ledger.copy import back_up, find_ledger
    from turnmeter.ledger.database import Ledger
    from turnmeter.settings import load_settings

    # Not opened, since that would migrate it: a backup is what one takes before an upgrade.
    with closing(Ledger(load_settings(config, database=database).database.get_secret_value())) as ledger:
        if not ledger.is_sqlite:
            raise UserError("This ledger is in PostgreSQL: back it up with pg_dump.")
        find_ledger(ledger)
        back_up(ledger, file)
    out.print(f"Backed up {ledger.name} to {file} ({file.stat().st_size:,} bytes).", soft_wrap=True)
