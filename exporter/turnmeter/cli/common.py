"""What the commands share."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from turnmeter.errors import UserError

if TYPE_CHECKING:
    from turnmeter.ledger.database import Ledger
    from turnmeter.settings import Settings

_UNWRAPPED = 10_000


def _console(*, stderr: bool) -> Console:
    # Names come from outside, so nothing in them may be read as markup.
    console = Console(markup=False, emoji=False, highlight=False, stderr=stderr)
    # Someone may search a file or a pipe, so nothing is wrapped there. COLUMNS=0 would hide everything.
    console.width = (console.width or 80) if console.is_terminal else _UNWRAPPED
    return console


out, err = _console(stderr=False), _console(stderr=True)

ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", "-c", metavar="FILE", help="The YAML configuration. Or set TURNMETER_CONFIG."),
]
DatabaseOption = Annotated[
    str | None,
    typer.Option("--database", metavar="URL", help="The ledger. The default is sqlite:///turnmeter.db."),
]
ParlantUrlOption = Annotated[
    str | None,
    typer.Option("--parlant-url", metavar="URL", help="Parlant's address. PARLANT_ADMIN_API_KEY is its key."),
]
UntilOption = Annotated[
    str | None,
    typer.Option("--until", metavar="WHEN", help="The first moment to leave out, like 2026-12-01."),
]
ListenOption = Annotated[
    str | None,
    typer.Option("--listen", metavar="HOST:PORT", help="Where to serve. The default is 127.0.0.1:9464."),
]


def load_settings(config: Path | None, **flags: Any) -> "Settings":
    from turnmeter import settings

    return settings.load_settings(config, **flags)


@contextmanager
def open_ledger(settings: "Settings", create: bool = False) -> Iterator[tuple["Ledger", "Settings"]]:
    """The ledger, and the settings with its time zone if they state none."""
    from turnmeter.ledger.database import Ledger
    from turnmeter.ledger.leases import in_use
    from turnmeter.ledger.migrate import is_outdated
    from turnmeter.ledger.rollups import calendar

    with closing(Ledger(settings.database.get_secret_value())) as ledger:
        ledger.check_file(create=create)
        with ledger.read() as tx:
            outdated = is_outdated(tx, ledger.name, settings.currency)
        if outdated and in_use(ledger):  # The upgrade would break the service that is running.
            raise UserError(f"An older Turnmeter is running on {ledger.name}. Upgrade the service first.")
        ledger.prepare(settings.currency, settings.timezone, say)
        with ledger.read() as tx:
            settings = settings.or_timezone(calendar(tx).zone.key)
        yield ledger, settings


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, float | None], None]]:
    """A bar, in a terminal. What it yields takes how much is done, and of how much if that is known."""
    from rich.progress import Progress, TextColumn

    _, *columns = Progress.get_default_columns()
    name = TextColumn("{task.description}", markup=False)
    with Progress(name, *columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def say(text: str) -> None:
    err.print(text, soft_wrap=True)


def tell(text: str) -> None:
    """As `say`, on standard output."""
    out.print(text, soft_wrap=True)
