"""What the plug-in and Turnmeter add to a turn of real Parlant 3: `python -m tests.benchmarks.overhead`.

Two servers hold the same conversations in turn, so that a change in the machine's load meets both. A turn
is timed from the customer's message to the end of the last request after the reply.
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.parlant3.server import Parlant
from tests.support.programs import eventually
from tests.support.service import Turnmeter
from turnmeter.model.sessions import OUTSIDE_AGENT

TARGET_PERCENT = 3
CONVERSATION = ["", "@get_balance", "@fetch_report", "", "@search_docs", ""]


def timed_turn(parlant, session, script):
    start = time.perf_counter()
    parlant.post(session, script)
    parlant.finish(session)
    return time.perf_counter() - start


def measure(plain, watched, conversations):
    """Pairs of times for the same turn, without and with. Each server goes first in every other pair."""
    pairs = []
    for round_ in range(conversations):
        sessions = {parlant: parlant.session() for parlant in (plain, watched)}
        for step, script in enumerate(CONVERSATION):
            order = (plain, watched) if (round_ + step) % 2 else (watched, plain)
            times = {parlant: timed_turn(parlant, sessions[parlant], script) for parlant in order}
            pairs.append((times[plain], times[watched]))
    return pairs


def conversation_turns(turnmeter):
    """The plug-in also records Parlant's start-up work, in sessions of its own."""
    return sum(
        each["turns"] for each in turnmeter.get("sessions")["items"] if each["agent_id"] != OUTSIDE_AGENT
    )


def report(pairs, latency):
    base = statistics.mean(plain for plain, _ in pairs)
    added = [watched - plain for plain, watched in pairs]
    mean, margin = statistics.mean(added), 2 * statistics.stdev(added) / len(added) ** 0.5
    percent, noise = 100 * mean / base, 100 * margin / base
    verdict = (
        "met"
        if percent + noise < TARGET_PERCENT
        else "missed"
        if percent - noise >= TARGET_PERCENT
        else "too noisy to tell"
    )
    print(
        f"{len(pairs)} pairs of turns, {latency * 1000:.0f} ms for each model request, {os.cpu_count()} cores"
    )
    print(f"Turn without:  {base * 1000:.0f} ms")
    print(f"Added:         {mean * 1000:+.1f} ms ± {margin * 1000:.1f} (two standard errors)")
    print(f"Rise:          {percent:+.2f}% ± {noise:.2f}   target: under {TARGET_PERCENT}%   {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conversations", type=int, default=8, help=f"of {len(CONVERSATION)} turns each")
    parser.add_argument("--latency", type=float, default=0.3, help="seconds for each model request")
    parser.add_argument("--store", choices=["transient", "local"], default="transient")
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:

        def folder():
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        plain, watched = (
            stack.enter_context(
                Parlant(folder(), plugin=plugin, latency=options.latency, store=options.store)
            )
            for plugin in (False, True)
        )
        turnmeter = stack.enter_context(Turnmeter(folder(), "--parlant-url", watched.url))
        turnmeter.wait_for_logs()
        measure(plain, watched, 1)  # Warms up both.
        pairs = measure(plain, watched, options.conversations)
        # The figure means nothing unless Turnmeter was at work.
        eventually(lambda: conversation_turns(turnmeter) == len(pairs) + len(CONVERSATION))
        assert turnmeter.get("summary")["servers"][0]["usage_source"] == "metadata"
    report(pairs, options.latency)


if __name__ == "__main__":
    main()
