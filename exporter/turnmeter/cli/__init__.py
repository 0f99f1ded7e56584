"""The `turnmeter` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import errno
import io
import os
import sys
from typing import Annotated

import typer

from turnmeter import __version__
from turnmeter.cli import alerts, ledger, report, serve
from turnmeter.cli.common import err, out
from turnmeter.errors import UserError
from turnmeter.model.wording import printable

app = typer.Typer(
    name="turnmeter",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # They show local variables, which hold secrets.
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    serve.serve,
    serve.demo,
    serve.doctor,
    report.report,
    report.reconcile,
    report.statement,
    alerts.digest,
    ledger.reprice,
    serve.plugin,
):
    app.command()(command)
app.command("import")(ledger.import_usage)
app.add_typer(alerts.rules_app, name="rules")
app.add_typer(alerts.silence_app, name="silence")
app.add_typer(ledger.db_app, name="db")


def _show_version(wanted: bool) -> None:
    if wanted:
        out.print(f"turnmeter {__version__}")
        raise typer.Exit


def _flush(_result: object, **_options: object) -> None:
    """Short output is written only now. At the exit, a closed pipe or a full disk would print a traceback."""
    print(end="", flush=True)


@app.callback(result_callback=_flush)
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Token, cost and budget monitoring for AI agents that names the tool to blame."""


def main() -> None:
    # FastAPI would obey these, which are meant for the agent, and fail if they name a package that we lack.
    foreign = ("OTEL_PYTHON_", "OTEL_PROPAGATORS", "FASTAPI_OTEL_")
    for name in [each for each in os.environ if each.startswith(foreign)]:
        del os.environ[name]
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not end a command in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        sys.stdout = io.StringIO()  # Or Python would try to write the rest again as it exits.
        err.print(f"Error: The output is incomplete: {error.strerror}.", soft_wrap=True)
        sys.exit(1)
    except UserError as error:
        for line in f"Error: {error}".split("\n"):
            err.print(printable(line), soft_wrap=True)
        sys.exit(1)
