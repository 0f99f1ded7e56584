"""How long a check takes in a large ledger: `python -m tests.benchmarks.checks`."""

import argparse
import logging
import random
import statistics
import time
from dataclasses import replace

from tests.benchmarks import big_ledger
from tests.support.facts import Keeper
from turnmeter.alerts.backtest import backtest
from turnmeter.alerts.checks import Checker
from turnmeter.clock import DAY
from turnmeter.ledger.alerts import alert_gauges
from turnmeter.service import memory
from turnmeter.settings import Settings

TARGET_MS = 100
RULES = [
    {"name": "session-cap", "kind": "spend", "per": "session", "limit": "0.50", "levels": [80, 100]},
    {"name": "burn", "kind": "spend", "per": "session", "window": "5m", "limit": "0.50"},
    {"name": "customer", "kind": "spend", "per": "customer", "period": "month", "limit": 20},
    {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": 50, "forecast": True},
    {"name": "hourly", "kind": "spend", "per": "all", "window": "1h", "limit": 500},
    {"name": "growth", "kind": "prompt_growth", "tokens_per_turn": 1000, "turns": 3},
    {"name": "big-prompt", "kind": "prompt_size", "limit": 150_000},
    {"name": "cold-cache", "kind": "cached_ratio", "below": 0.5, "turns": 3},
    {"name": "tools", "kind": "finding"},
]
STEP = 10  # Seconds between a session's turns, so that the sessions outlast the five-minute window.


def timed(work):
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def measure(ledger, turns, active, rounds):
    destination = {"name": "ops", "type": "webhook", "url": "127.0.0.1:9"}  # Owed, but no dispatcher runs.
    settings = Settings.model_validate(
        {"prices": big_ledger.PRICES, "rules": RULES, "destinations": [destination]}
    )
    now, rng = time.time(), random.Random(2)
    big_ledger.fill(ledger, turns, now)
    keeper, checker = Keeper(ledger, settings, lambda: now), Checker(ledger, settings, lambda: now)
    for _ in range(3):  # Takes in the rules and the queue that filling left.
        checker.check()
    sessions = [big_ledger.session(f"active-{n}", rounds, now + STEP, STEP, rng) for n in range(active)]
    busy = []
    for number in range(rounds):
        now += STEP
        keeper.book(big_ledger.SERVER, [replace(s, turns=s.turns[number : number + 1]) for s in sessions])
        busy.append(timed(checker.check))
    with ledger.read() as tx:
        firing = sum(alert_gauges(tx).firing.values())
    print(f"{turns:,} turns stored, {active} sessions changed before each check, {len(RULES)} rules")
    median, p95 = statistics.median(busy), statistics.quantiles(busy, n=20)[-1]
    print(f"check: median {median:.0f} ms, 95th percentile {p95:.0f} ms (target {TARGET_MS} ms)")
    idle = statistics.median(timed(checker.check) for _ in range(10))
    print(f"check with no change and {firing} alerts firing: {idle:.0f} ms")
    print(f"budget gauges: {timed(checker.gauge_budgets):.0f} ms")
    week = timed(lambda: backtest(ledger, settings, now - 7 * DAY, now, lambda _: None))
    print(f"rules test --since 7d: {week / 1000:.1f} s")


def main():
    parser = argparse.ArgumentParser(description="Times the scheduled check.")
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--active", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--postgres", action="store_true", help="Instead of SQLite.")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    memory.after_start()  # As the service does.
    with big_ledger.empty_ledger(on_postgres=options.postgres) as ledger:
        measure(ledger, options.turns, options.active, options.rounds)


if __name__ == "__main__":
    main()
