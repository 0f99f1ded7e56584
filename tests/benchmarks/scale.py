"""Whether a large ledger is slower or needs more memory than one of a tenth of its size. Needs Linux."""

import argparse
import asyncio
import json
import logging
import random
import statistics
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace

from tests.benchmarks import big_ledger
from tests.benchmarks.stage import megabytes, staged, until
from tests.benchmarks.steady_state import PROBES_A_SECOND, probe_rules, traffic
from tests.support.facts import Keeper
from turnmeter.alerts.backtest import backtest
from turnmeter.alerts.checks import Checker
from turnmeter.model.times import DAY, HOUR
from turnmeter.service import process
from turnmeter.settings import Settings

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
ACTIVE, ROUNDS = 100, 50
STEP = 10  # Seconds between a session's turns, so that the sessions outlast the five-minute window.


def milliseconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - start) * 1000


def spread(figures, places=0):
    """The median, with the 95th percentile in brackets."""
    p95 = statistics.quantiles(figures, n=20, method="inclusive")[-1]
    return f"{statistics.median(figures):.{places}f} ({p95:.{places}f})"


def show_row(what, figures):
    print(f"{what:<48}" + "".join(f"{figure:>16}" for figure in figures), flush=True)


def time_bookings_and_checks(ledgers, now):
    """The ledgers take turns in each round, so that a slow spell of the machine falls on both."""
    destination = {"name": "ops", "type": "webhook", "url": "127.0.0.1:9"}  # Owed, but no dispatcher runs.
    settings = Settings.model_validate(
        {"prices": big_ledger.PRICES, "rules": RULES, "destinations": [destination]}
    )
    keepers = [Keeper(ledger, settings, lambda: now) for ledger in ledgers]
    checkers = [Checker(ledger, settings, lambda: now) for ledger in ledgers]
    for checker in checkers * 3:  # Takes in the rules and the queue that filling left.
        checker.check()
    rng, bookings, checks = random.Random(2), defaultdict(list), defaultdict(list)
    sessions = [big_ledger.session(f"active-{n}", ROUNDS, now + STEP, STEP, rng) for n in range(ACTIVE)]
    for number in range(ROUNDS):
        now += STEP
        updates = [replace(each, turns=each.turns[number : number + 1]) for each in sessions]
        for keeper, checker in zip(keepers, checkers, strict=True):
            bookings[keeper].append(milliseconds(keeper.book, big_ledger.SERVER, updates))
            checks[checker].append(milliseconds(checker.check))
    show_row(f"Booking a turn of each of {ACTIVE} sessions, ms", map(spread, bookings.values()))
    show_row(f"The check of {len(RULES)} rules that follows, ms", map(spread, checks.values()))
    weeks = (milliseconds(backtest, each, settings, now - 7 * DAY, now, lambda _: None) for each in ledgers)
    show_row("rules test --since 7d, s", (f"{week / 1000:.1f}" for week in weeks))


async def serve(ledger, seconds):
    """The real command on that ledger, beside the simulation. Only the probes' alerts go to Slack."""
    async with staged() as stage:
        played = stage.play_history(1000, 1)
        probes = probe_rules(seconds * PROBES_A_SECOND)
        config = {
            "database": ledger.url.render_as_string(hide_password=False),
            "prices": big_ledger.PRICES,
            "rules": [*(rule | {"to": []} for rule in RULES), *probes],
        }
        (stage.folder / "scale.yaml").write_text(json.dumps(config))
        async with stage.turnmeter("--config", stage.folder / "scale.yaml") as service:
            await until(lambda: stage.turn_spans >= len(played))
            waits = await traffic(stage, played, [rule["name"] for rule in probes])
            resident, peak = (megabytes(service.process, field) for field in ("VmRSS", "VmHWM"))
    return spread(waits, 1), f"{resident:.0f} ({peak:.0f})"


def main(turns, seconds, postgres):
    logging.disable(logging.WARNING)
    process.after_start()  # As the service does.
    sizes, start = (turns // 10, turns), time.time() - HOUR
    with ExitStack() as parts:
        ledgers = [parts.enter_context(big_ledger.empty_ledger(on_postgres=postgres)) for _ in sizes]
        for ledger, size in zip(ledgers, sizes, strict=True):
            big_ledger.fill(ledger, size, start)
        show_row(f"Turns in {'PostgreSQL' if postgres else 'SQLite'}", (f"{size:,}" for size in sizes))
        time_bookings_and_checks(ledgers, start)
        waits, sizes = zip(*(asyncio.run(serve(ledger, seconds)) for ledger in ledgers), strict=True)
        show_row("From a saved record to Slack, s", waits)
        show_row("The service's resident memory (peak), MB", sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=int, default=30, help="of live traffic")
    parser.add_argument("--postgres", action="store_true", help="Instead of SQLite.")
    main(**vars(parser.parse_args()))
