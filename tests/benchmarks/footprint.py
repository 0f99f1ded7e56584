"""Memory, scrape time, start time and ledger size, as one process takes in ever more turns. Needs Linux."""

import argparse
import asyncio
import gc
import statistics
import time

from tests.benchmarks.stage import megabytes, show, staged, until

WAVE = 200  # Sessions of 25 turns. Each wave is deleted from the simulation once it has been read.


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


async def take_in(stage, turns):
    unread = []
    while stage.simulation.bill["turns"] < turns:
        played = stage.simulation.bill["turns"]
        wave = []
        for _ in range(WAVE):
            wave.append(stage.play_session(25))
            await asyncio.sleep(0)
        await until(lambda played=played: stage.turn_spans >= played)
        for session in unread:
            stage.simulation.delete_session(session)
        unread = wave
    await until(lambda: stage.turn_spans >= stage.simulation.bill["turns"])


async def main(turns):
    gc.set_threshold(100_000)
    async with staged() as stage:
        stage.play_session(25)
        async with stage.turnmeter("--session-budget", "2") as service:
            for mark in (turns // 10, turns // 2, turns):
                await take_in(stage, mark)
                resident, peak = (megabytes(service.process, field) for field in ("VmRSS", "VmHWM"))
                show(
                    f"{mark:,} turns: resident (peak)",
                    f"{resident:.0f} ({peak:.0f}) MB",
                    "under 250 MB, and flat",
                )
                scrapes = [await asyncio.to_thread(timed, service.metrics) for _ in range(21)]
                show(
                    f"{mark:,} turns: /metrics, median",
                    f"{statistics.median(scrapes) * 1000:.0f} ms",
                    "under 100 ms",
                )
            summary = await asyncio.to_thread(service.get, "summary")
            assert summary["input_tokens"] == stage.simulation.bill["input_tokens"]
            await asyncio.to_thread(service.stop)
            size = sum(path.stat().st_size for path in service.folder.glob("turnmeter.db*"))
            show(f"{turns:,} turns: ledger size for each turn", f"{size / summary['turns']:.0f} bytes")
            show(
                f"{turns:,} turns: start, until ready",
                f"{await asyncio.to_thread(timed, service.start):.1f} s",
                "under 5 s",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    asyncio.run(main(**vars(parser.parse_args())))
