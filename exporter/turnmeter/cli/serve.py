"""The commands that run Turnmeter or set it up: `serve`, `demo`, `doctor` and `plugin`."""

import asyncio
import logging
import sys
from functools import partial
from importlib.resources import files
from typing import Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, ListenOption, ParlantUrlOption, out


def serve(
    config: ConfigOption = None,
    parlant_url: ParlantUrlOption = None,
    session_budget: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Alert when any one session has cost this much.")
    ] = None,
    stop: Annotated[
        bool, typer.Option("--stop", help="Also stop a session that reaches that budget.")
    ] = False,
    listen: ListenOption = None,
    otlp_grpc: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Also take OTLP over gRPC, usually on port 4317.")
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Run the service.

    No file is needed: SLACK_WEBHOOK_URL, PARLANT_ADMIN_API_KEY and the OTEL_* variables are picked up.
    """
    from turnmeter.service.logs import start_logging
    from turnmeter.service.process import run_until_signalled

    reload = asyncio.Event()

    async def main(stopping: asyncio.Event) -> None:
        # These take a while to import, and by now a signal means a clean stop.
        from turnmeter.service.listening import open_socket
        from turnmeter.service.reload import SettingsOrigin
        from turnmeter.service.wiring import running
        from turnmeter.settings import config_path, load_settings

        load = partial(
            load_settings,
            config,
            parlant_url=parlant_url,
            session_budget=session_budget,
            stop=stop,
            listen=listen,
            otlp_grpc=otlp_grpc,
            database=database,
        )
        settings = load()
        start_logging(settings.log_level)
        with open_socket(settings.listen) as listener:
            async with running(settings, listener, origin=SettingsOrigin(load, config_path(config), reload)):
                await stopping.wait()
        logging.getLogger(__name__).info("Stopped.")

    run_until_signalled(main, reload)


def demo(listen: ListenOption = None) -> None:
    """Run the service on simulated usage.

    The ledger is temporary, and nothing leaves this machine.
    """
    from turnmeter.service.logs import start_logging
    from turnmeter.service.process import run_until_signalled

    async def main(stop: asyncio.Event) -> None:
        from turnmeter.service.demo import run_demo

        await run_demo(listen, partial(out.print, soft_wrap=True), stop)

    start_logging("warning")
    run_until_signalled(main)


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

    from turnmeter.doctor.checkup import examine, print_checkup

    logging.getLogger("turnmeter").addHandler(logging.NullHandler())  # The checkup says it all.
    topics = examine(settings, config_path(config), send_test=send_test)
    if asyncio.run(print_checkup(topics, out)):
        raise typer.Exit(1)


def plugin() -> None:
    """Print the usage plug-in for Parlant 3.

    Save it beside the application as turnmeter_plugin.py, and set PARLANT_SDK_MODULE=turnmeter_plugin.
    """
    sys.stdout.buffer.write(files("turnmeter.plugins").joinpath("parlant3.py").read_bytes())
