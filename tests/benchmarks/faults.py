"""The long fault run, and how soon a replica takes over. A seed that fails keeps its logs and its ledger."""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from tests.support.faults.audit import audit, totals_of
from tests.support.faults.run import play_faults
from tests.support.faults.scene import Scene
from tests.support.postgres import Postgres
from tests.support.programs import eventually


def run_seed(seed, rounds, postgres):
    """The faults that were played; None if the audit failed."""
    folder, began = Path(tempfile.mkdtemp(prefix=f"turnmeter-faults-{seed}-")), time.monotonic()
    try:
        with Scene(folder, seed, postgres=postgres, servers=2 if postgres else 1) as scene:
            played = play_faults(scene, rounds)
            audit(scene)
    except Exception as error:  # One seed must not end the others.
        print(f"seed {seed}: WRONG. {repr(error)[-1000:]}\n  See {folder}")
        return None
    shutil.rmtree(folder)
    print(
        f"seed {seed}: exact. {scene.bill['turns']:,} turns, {len(scene.over_budget)} alerts, "
        f"{played.total()} faults, {time.monotonic() - began:.0f} s"
    )
    return played


def time_takeover(postgres, name, number):
    """From the signal until the other replica has booked a turn that was played after it."""
    with tempfile.TemporaryDirectory() as folder, Scene(Path(folder), postgres=postgres) as scene:
        ((server, parlant),) = scene.parlants.items()
        active = eventually(lambda: scene.holder(f"server:{server}"))
        (other,) = set(scene.replicas) - {active}
        active.process.send_signal(number)
        began = time.monotonic()
        time.sleep(0.5)  # Until a replica that stops cleanly has ceased to read.
        parlant.play(parlant.open_session())
        eventually(lambda: totals_of(other.get("summary")) == parlant.bill)
        print(f"takeover after {name:8} {time.monotonic() - began:4.1f} s (target: under 15)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds to run")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--rounds", type=int, default=1, help="how often a seed plays each fault")
    parser.add_argument("--postgres", action="store_true", help="two replicas, and their takeover times")
    parser.add_argument("--at-once", type=int, default=1, help="how many seeds to run side by side")
    options = parser.parse_args()
    if options.postgres and options.at_once > 1:
        parser.error("the seeds share one PostgreSQL, so they cannot run side by side")
    sys.stdout.reconfigure(line_buffering=True)
    with Postgres() if options.postgres else nullcontext() as postgres:
        if postgres:
            for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP):
                time_takeover(postgres, number.name, number)
        seeds = range(options.first, options.first + options.seeds)
        with ProcessPoolExecutor(options.at_once) as processes:
            results = list(processes.map(partial(run_seed, rounds=options.rounds, postgres=postgres), seeds))
    exact = [played for played in results if played]
    print(f"{len(exact)} of {len(results)} seeds exact (target: all)")
    print(", ".join(f"{name} {count}" for name, count in sorted(sum(exact, Counter()).items())))
    sys.exit(len(exact) < len(results))


if __name__ == "__main__":
    main()
