"""How often the right tool is named in simulated sessions, and how long pricing and analysis take."""

import argparse
import dataclasses
import time

from tests.support import planted
from tests.support.turns import START
from turnmeter.diagnosis.state import SessionState
from turnmeter.model.usage import Reading, Usage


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

    watched = [planted.guilty_session(seed).watched for seed in range(min(sessions, 300))]
    pricer, analyst = watched[0].pricer, watched[0].analyst
    reading = Reading("openai", "gpt-5.5", Usage(8, 40_000, 30_000, output_tokens=500))
    pricer.charge(reading, START)
    turns = [
        (state, dataclasses.replace(change, findings=[], replays=[]))
        for session, state in ((session, SessionState()) for session in watched)
        for change in session.changes
    ]
    charging = microseconds(lambda one: pricer.charge(one, START), [reading] * 20_000)
    observing = microseconds(lambda turn: analyst.observe(*turn), turns)
    print(f"pricing a reading            {charging:.1f} µs (target: about 5)")
    print(f"analysing a turn             {observing:.1f} µs (target: about 30)")


if __name__ == "__main__":
    main()
