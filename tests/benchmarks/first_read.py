"""A first read, from starting the process until the last span is accepted, beside the baseline."""

import argparse
import asyncio
import gc
import statistics
import sys
import time

from tests.benchmarks.stage import RELEASE, check_out, show, staged, until


async def baseline(stage, turns):
    command = "-m", "tests.benchmarks.baseline", stage.parlant_url, stage.receiver_url
    process = await asyncio.create_subprocess_exec(sys.executable, *command)
    await until(lambda: stage.turn_spans >= turns)
    finished = time.perf_counter()
    await process.wait()
    return finished


async def release(stage, turns):
    return await turnmeter(stage, turns, check_out(RELEASE, stage.folder))


async def turnmeter(stage, turns, env=None):
    async with stage.turnmeter(name=f"run-{time.time_ns()}", wait=False, env=env) as service:
        await until(lambda: stage.turn_spans >= turns)
        finished = time.perf_counter()
        summary = await asyncio.to_thread(service.get, "summary")
    assert (summary["turns"], summary["input_tokens"]) == (turns, stage.simulation.bill["input_tokens"])
    return finished


async def main(sessions, runs):
    async with staged() as stage:
        stage.play_history(sessions, 25)
        gc.freeze()
        turns, rates = sessions * 25, {baseline: [], release: [], turnmeter: []}
        for _ in range(runs):
            for contender, results in rates.items():
                stage.turn_spans = stage.spans = 0
                stage.parlant.requests.clear()
                began = time.perf_counter()
                results.append(turns / (await contender(stage, turns) - began))
                requests = stage.parlant.requests.total()
                what = f"{contender.__name__}: {turns:,} turns, {stage.spans:,} spans, {requests:,} requests"
                show(what, f"{results[-1]:,.0f} turns/s")
    show(
        "Against the latest release",
        f"{statistics.median(rates[turnmeter]) / statistics.median(rates[release]):.2f} x",
    )
    ratio = statistics.median(rates[turnmeter]) / statistics.median(rates[baseline])
    show("First read against the baseline, medians", f"{ratio:.2f} x", "at least 1, aiming for 2")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    asyncio.run(main(**vars(parser.parse_args())))
