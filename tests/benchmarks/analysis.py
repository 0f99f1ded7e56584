"""How often the right tool is named in simulated sessions, and how long pricing and analysis take."""

import argparse
import time

from tests.support import planted
from tests.support.turns import START, Watched, kept, prompt_of
from tests.support.turns import reading as made
from turnmeter.model.turns import ToolResult
from turnmeter.model.usage import ModelUsage, Usage


def microseconds(work, items):
    started = time.process_time()
    for item in items:
        work(item)
    return (time.process_time() - started) / len(items) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sessions", type=int, default=1000, help="with a planted cause, and as many without"
    )
    sessions = parser.parse_args().sessions
    score = planted.score(sessions)
    print(f"right tool ranked first      {score['ranked_first']} of {sessions} (target: 95% or more)")
    print(f"right tool in a finding      {score['named']} of {sessions}")
    print(f"innocent, with a finding     {score['accused']} of {sessions} (target: 2% or fewer)")
    print(
        f"error in replayed tokens     median {score['median_error']:.1%}, worst {score['worst_error']:.1%}"
    )

    pricer, usage = (
        Watched().pricer,
        ModelUsage("openai", "gpt-5.5", Usage(8, 40_000, 30_000, output_tokens=500)),
    )
    pricer.charge(usage, START)
    charging = microseconds(lambda one: pricer.charge(one, START), [usage] * 20_000)
    print(f"pricing a request            {charging:.1f} µs (target: about 5)")
    long_loop()


def long_loop():
    """The state goes through JSON at each round, as it does when each is pushed alone."""
    session, results = Watched("push"), []
    for done in range(1, 10_001):
        if done % 1000 == 1:
            started = time.process_time()
        results = [*results[-99:], ToolResult(f"tool_{done % 12}", 100 + done % 7 * 300, done)]
        prompt = prompt_of(
            system="s", tools="t", messages=tuple(map(str, range(min(done, 600)))), results=tuple(results)
        )
        session.turn(
            made(5000 + 900 * done, cached=900 * done),
            calls=[kept(results[-1].tool, results[-1].tokens)],
            prompt=prompt,
        )
        if done in (1000, 10_000):
            took = (time.process_time() - started) * 1000
            print(
                f"a loop at round {done:<6,}       {took:.0f} µs a round, "
                f"{len(session.stored):,} bytes of state"
            )


if __name__ == "__main__":
    main()
