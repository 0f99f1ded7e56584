"""The `turnmeter` command. Each subcommand imports what it needs when it runs, so that help is quick."""

import io
import sys
from typing import Annotated

import typer

from turnmeter import __version__
from turnmeter.cli import db, demo, digest, doctor, imports, plugin, report, reprice, rules, serve, silence
from turnmeter.cli.common import err, out
from turnmeter.cli.environment import forget_foreign_variables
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
    demo.demo,
    doctor.doctor,
    report.report,
    digest.digest,
    reprice.reprice,
    plugin.plugin,
):
    app.command()(command)
app.command("import")(imports.import_usage)
app.add_typer(rules.app, name="rules")
app.add_typer(silence.app, name="silence")
app.add_typer(db.app, name="db")


def _show_version(wanted: bool) -> None:
    if wanted:
        out.print(f"turnmeter {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Token, cost and budget monitoring for AI agents that names the tool to blame."""


def main() -> None:
    forget_foreign_variables()
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not end a command in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except UserError as error:
        for line in f"Error: {error}".split("\n"):
            err.print(printable(line), soft_wrap=True)
        sys.exit(1)
