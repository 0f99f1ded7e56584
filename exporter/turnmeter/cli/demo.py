"""`turnmeter demo`."""

import asyncio
from functools import partial

from turnmeter.cli.common import ListenOption, out


def demo(listen: ListenOption = None) -> None:
    """Run the service against a simulated Parlant.

    The ledger is temporary, and nothing leaves this machine.
    """
    from turnmeter.service.logs import start_logging
    from turnmeter.service.process import run_until_signalled

    async def main(stop: asyncio.Event) -> None:
        from turnmeter.service.demo import run_demo

        await run_demo(listen, partial(out.print, soft_wrap=True), stop)

    start_logging("warning")
    run_until_signalled(main)
