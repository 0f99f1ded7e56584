"""What the commands share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

if TYPE_CHECKING:
    from turnmeter.config.settings import Settings
    from turnmeter.ledger.database import Ledger

# Names come from outside, so nothing in them may be read as markup.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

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
ListenOption = Annotated[
    str | None,
    typer.Option("--listen", metavar="HOST:PORT", help="Where to serve. The default is 127.0.0.1:9464."),
]


@contextmanager
def open_ledger(settings: "Settings", create: bool = False) -> Iterator["Ledger"]:
    from turnmeter.ledger.database import Ledger

    with closing(
        Ledger.open(settings.database.get_secret_value(), settings.currency, create=create)
    ) as ledger:
        yield ledger
