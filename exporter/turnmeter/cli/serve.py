"""`turnmeter serve`."""

import asyncio
import logging
from functools import partial
from typing import Annotated

import typer

from turnmeter.cli.common import ConfigOption, DatabaseOption, ListenOption, ParlantUrlOption


def serve(
    config: ConfigOption = None,
    parlant_url: ParlantUrlOption = None,
    session_budget: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="Alert when any one session has cost this much.")
    ] = None,
    listen: ListenOption = None,
    database: DatabaseOption = None,
) -> None:
    """Run the service.

    No file is needed: SLACK_WEBHOOK_URL, PARLANT_ADMIN_API_KEY and the OTEL_* variables are picked up.
    """
    from turnmeter.service.logs import start_logging
    from turnmeter.service.process import run_until_signalled

    reload = asyncio.Event()

    async def main(stop: asyncio.Event) -> None:
        # These take a while to import, and by now a signal means a clean stop.
        from turnmeter.service.listening import open_socket
        from turnmeter.service.reloading import SettingsOrigin
        from turnmeter.service.wiring import running
        from turnmeter.settings import config_path, load_settings

        load = partial(
            load_settings,
            config,
            parlant_url=parlant_url,
            session_budget=session_budget,
            listen=listen,
            database=database,
        )
        settings = load()
        start_logging(settings.log_level)
        with open_socket(settings.listen) as listener:
            async with running(settings, listener, origin=SettingsOrigin(load, config_path(config), reload)):
                await stop.wait()
        logging.getLogger(__name__).info("Stopped.")

    run_until_signalled(main, reload)
