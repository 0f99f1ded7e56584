"""Times the pages, the API and /metrics over HTTP on a large ledger: `python -m tests.benchmarks.pages`."""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import closing

import httpx

from tests.benchmarks import big_ledger
from tests.support.facts import Keeper
from tests.support.web import serving
from turnmeter.alerts.checks import Checker
from turnmeter.alerts.settings import DEFAULT_RULES
from turnmeter.ledger.database import Ledger
from turnmeter.settings import Settings
from turnmeter.web.app import create_app
from turnmeter.web.context import Context

PAGE_MS, METRICS_MS = 300, 100
LONG = f"/sessions/{big_ledger.SERVER}/{big_ledger.LONG_SESSION}"
TARGETS = {
    **dict.fromkeys(("/", "/?range=90d", "/sessions", "/sessions?cursor=500000000_1", "/tools"), PAGE_MS),
    **dict.fromkeys((f"/sessions/{big_ledger.SERVER}/s0", LONG, f"{LONG}?from=1"), PAGE_MS),
    "/metrics": METRICS_MS,
    **dict.fromkeys(f"/api/v1{path}" for path in ("/summary", "/sessions", "/tools", LONG)),
}


def measure(client, path, rounds):
    """Milliseconds for each request."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        client.get(path).raise_for_status()
        times.append((time.perf_counter() - start) * 1000)
    return times


def run(ledger, turns, rounds):
    """Returns whether every target was met."""
    budget = {"name": "budget", "kind": "spend", "per": "session", "limit": "0.4"}
    settings = Settings.model_validate({"prices": big_ledger.PRICES, "rules": [*DEFAULT_RULES, budget]})
    big_ledger.fill(ledger, turns, settings=settings)
    Checker(ledger, settings, time.time).check()
    app = create_app(Context(ledger, settings, time.time, Keeper(ledger, settings, time.time)))
    met = True
    with serving(app) as url, httpx.Client(base_url=url, trust_env=False) as client:
        summary = client.get("/api/v1/summary").json()
        print(
            f"{summary['turns']:,} turns in {summary['sessions']:,} sessions; {rounds} requests each, in ms"
        )
        print(f"{'':<36}{'first':>8}{'median':>8}{'p95':>8}  target for p95")
        for path, target in TARGETS.items():
            first, *rest = measure(client, path, rounds + 1)
            p95 = statistics.quantiles(rest, n=20, method="inclusive")[-1]
            verdict = "" if target is None else f"  {target} {'met' if p95 < target else 'MISSED'}"
            met &= target is None or p95 < target
            print(f"{path:<36}{first:>8.0f}{statistics.median(rest):>8.0f}{p95:>8.0f}{verdict}")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--database", help="An empty database. The default is a temporary SQLite file.")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Ledger.open(options.database or f"{folder}/big.db", "USD")) as ledger,
    ):
        sys.exit(0 if run(ledger, options.turns, options.rounds) else 1)


if __name__ == "__main__":
    main()
