"""`turnmeter digest`: prints what a digest says."""

import time
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, open_ledger, out
from turnmeter.errors import UserError
from turnmeter.model.wording import printable


class Every(StrEnum):
    DAY = "day"
    WEEK = "week"


def digest(
    name: Annotated[str | None, typer.Argument(help="One of the configuration's `digests`.")] = None,
    every: Annotated[
        Every, typer.Option(case_sensitive=False, help="The period, without a name.")
    ] = Every.DAY,
    config: ConfigOption = None,
    database: DatabaseOption = None,
) -> None:
    """Print the digest of yesterday, or of the last seven days. Nothing is sent."""
    from turnmeter.alerts.digests import Digest, DueDigest
    from turnmeter.settings import load_settings
    from turnmeter.views.digest import write_digest

    settings, now = load_settings(config, database=database), time.time()
    known = {each.name: each for each in settings.digests}
    if name is not None and name not in known:
        raise UserError(
            f"There is no digest named {name!r}. The configuration has: {', '.join(known) or 'none'}."
        )
    wanted = known[name] if name else Digest(name="digest", every=every.value)
    with open_ledger(settings) as ledger, ledger.read() as tx:
        due = DueDigest(wanted, datetime.fromtimestamp(now, settings.zone).date())
        (notice,) = write_digest(settings, tx, due, now).notices
    out.print(printable(notice.title), style="bold")
    for line in notice.lines:
        out.print(f"- {printable(line)}")
