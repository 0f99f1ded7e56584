"""`turnmeter doctor`."""

import asyncio
import logging
from typing import Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, ParlantUrlOption, out


def doctor(
    config: ConfigOption = None,
    parlant_url: ParlantUrlOption = None,
    database: DatabaseOption = None,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send a test to each destination and OTLP receiver.")
    ] = False,
) -> None:
    """Check the set-up, and say how to fix each problem.

    It changes no ledger and can run beside the service. The exit status is 1 if there is a problem;
    warnings leave it at 0.
    """
    from turnmeter.settings import config_path, load_settings

    settings = load_settings(config, parlant_url=parlant_url, database=database)

    from turnmeter.doctor.checkup import examine
    from turnmeter.doctor.printing import print_checkup

    logging.getLogger("turnmeter").addHandler(logging.NullHandler())  # The checkup says it all.
    topics = examine(settings, config_path(config), send_test=send_test)
    if asyncio.run(print_checkup(topics, out)):
        raise typer.Exit(1)
