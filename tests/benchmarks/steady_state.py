"""A large server: the time from a record to Slack, during the first read and after, and what polls cost."""

import argparse
import asyncio
import gc
import statistics
import time

from tests.benchmarks.stage import AGENTS, show, staged, until
from tests.support.parlant4.turns import Tool, play

RATE = 100  # Turns a second.
PROBES_A_SECOND = 2


def probe_rules(count):
    """A rule for each probe, since later alerts of one rule wait for its `group_interval` by design."""
    rule = {"kind": "spend", "per": "session", "limit": 500}
    return [rule | {"name": f"probe-{n:04}", "match": {"label": f"probe-{n:04}"}} for n in range(count)]


async def traffic(stage, active, probes):
    """Returns how long each probe took from its record to its message."""
    simulation, saved, began = stage.simulation, {}, time.perf_counter()
    every = RATE // PROBES_A_SECOND
    for number in range(len(probes) * every):
        await asyncio.sleep(max(began + number / RATE - time.perf_counter(), 0))
        if number % every:
            play(simulation, simulation.random.choice(active), *[Tool("lookup", 90)][: number % 5 == 0])
        else:
            name = probes[number // every]
            play(
                simulation,
                simulation.open_session(AGENTS[0], labels=(name,)),
                Tool("expensive", charge="600"),
            )
            saved[name] = time.time()

    def arrivals():
        return {name: at for at, text in reversed(stage.slack) for name in saved if name in text}

    await until(lambda: len(arrivals()) == len(saved), every=0.5)
    return [at - saved[name] for name, at in arrivals().items()]


def show_latency(when, seconds):
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    show(f"Record to Slack {when}, median", f"{statistics.median(seconds):.1f} s")
    show(f"Record to Slack {when}, 95th percentile of {len(seconds)}", f"{p95:.1f} s", "under 7 s")


async def polls(stage, count):
    await until(
        lambda start=stage.parlant.requests["sessions"]: stage.parlant.requests["sessions"] >= start + count
    )


async def count_requests(stage, played):
    await asyncio.sleep(15)  # The feed looks at the last changes again for a while.
    await polls(stage, 1)
    await asyncio.sleep(1)  # Between two polls.
    stage.parlant.requests.clear()
    await asyncio.sleep(20)
    show("Requests for each idle poll, of 2 s", f"{stage.parlant.requests.total() / 10:.1f}", "1")
    stage.parlant.requests.clear()
    for session in played[:50]:
        play(stage.simulation, session)
    await polls(stage, 8)
    more = stage.parlant.requests.total() - stage.parlant.requests["sessions"]
    show("Further requests for each changed session", f"{more / 50:.1f}", "at most 2")


async def main(sessions, seconds):
    async with staged() as stage:
        played = stage.play_history(sessions, 1)
        gc.freeze()
        rules = probe_rules(2 * seconds * PROBES_A_SECOND)
        names, half = [rule["name"] for rule in rules], len(rules) // 2
        (stage.folder / "probes.yaml").write_text(f"rules: {rules}")
        async with stage.turnmeter(
            "--config", stage.folder / "probes.yaml", "--session-budget", "1000"
        ) as service:

            async def reading_history():
                return (await asyncio.to_thread(service.get, "summary"))["sessions"] < len(
                    stage.simulation.sessions
                )

            began = time.perf_counter()
            await until(lambda: stage.turn_spans)
            during = await traffic(stage, played[-1000:], names[:half])
            assert await reading_history(), "the first read ended before the probes did: use more --sessions"
            show_latency("during the first read", during)
            while await reading_history():
                await asyncio.sleep(1)
            show(f"First read of {sessions:,} sessions", f"{time.perf_counter() - began:.0f} s")
            show_latency("afterwards", await traffic(stage, played[-1000:], names[half:]))
            await count_requests(stage, played)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=30, help="of traffic, for each figure")
    asyncio.run(main(**vars(parser.parse_args())))
