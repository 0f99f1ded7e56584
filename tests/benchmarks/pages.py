"""Times the pages, the API and /metrics over HTTP on a large ledger: `python -m tests.benchmarks.pages`."""

import argparse
import statistics
import sys
import time
import tracemalloc

import httpx

from tests.benchmarks import big_ledger
from tests.support.facts import Keeper
from tests.support.web import serving
from turnmeter.alerts.checks import Checker
from turnmeter.alerts.settings import DEFAULT_RULES
from turnmeter.service import process
from turnmeter.settings import Settings
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

PAGE_MS, METRICS_MS, CAUSES_MS = 300, 100, 1000
LONG = f"/sessions/{big_ledger.SERVER}/{big_ledger.LONG_SESSION}"
TOOL = f"/tools/{big_ledger.SERVER}/{big_ledger.TOOLS[0]}"
PAGES = (
    *("/", "/?range=90d", "/tools", TOOL, "/budgets", "/budgets?rule=customer", "/alerts"),
    *(f"/sessions/{big_ledger.SERVER}/s0", LONG, f"{LONG}?from=1"),
    *(f"/spend?by={by}{days}" for by in ("agent", "customer", "release") for days in ("", "&since=90d")),
    *(
        f"/sessions?{asked}"
        for asked in ("", "cursor=300000000_1", "q=nobody", "label=none", "sort=last_time")
    ),
    *(
        f"/sessions?{asked}"
        for asked in ("agent=agent-1&since=7d", "customer=c-s1-9", "model=small", "model=gone")
    ),
)
ROUTES = (
    *("/summary", "/sessions", "/tools", TOOL, "/budgets", "/alerts", LONG),
    *(f"/spend?by={by}" for by in ("day,agent,model", "customer", "release", "customer,model&since=30d")),
)
TARGETS = {"/metrics": METRICS_MS} | dict.fromkeys((*PAGES, *(f"/api/v1{path}" for path in ROUTES)), PAGE_MS)
# Each of these pages gives the causes of a month.
SLICES = ("", "&agent=agent-1", "&customer=c-s1-9", "&model=small")
TARGETS |= {f"/spend?since=30d{each}": CAUSES_MS for each in SLICES}
RULES = [
    {"name": "session", "kind": "spend", "per": "session", "limit": "0.4"},
    {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": 50},
    {"name": "customer", "kind": "spend", "per": "customer", "period": "month", "limit": 1},
]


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
    settings = Settings.model_validate({"prices": big_ledger.PRICES, "rules": [*DEFAULT_RULES, *RULES]})
    big_ledger.fill(ledger, turns, settings=settings)
    Checker(ledger, settings, time.time).check()
    app = create_app(Context(ledger, settings, time.time, Keeper(ledger, settings, time.time)))
    met = True
    with serving(app) as url, httpx.Client(base_url=url, trust_env=False) as client:
        summary = client.get("/api/v1/summary").json()
        print(
            f"{summary['turns']:,} turns in {summary['sessions']:,} sessions; {rounds} requests each, in ms"
        )
        print(f"{'':<48}{'first':>8}{'median':>8}{'p95':>8}  target for p95")
        for path, target in TARGETS.items():
            first, *rest = measure(client, path, rounds + 1)
            p95 = statistics.quantiles(rest, n=20, method="inclusive")[-1]
            verdict = f"  {target} {'met' if p95 < target else 'MISSED'}"
            met &= p95 < target
            print(f"{path:<48}{first:>8.0f}{statistics.median(rest):>8.0f}{p95:>8.0f}{verdict}")
        tracemalloc.start()
        with client.stream("GET", "/api/v1/spend?by=customer,model&format=csv", timeout=300) as reply:
            rows = sum(1 for _ in reply.iter_lines()) - 1
        print(
            f"A CSV of {rows:,} rows took "
            f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB of Python's memory at most"
        )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--postgres", action="store_true", help="Instead of SQLite.")
    options = parser.parse_args()
    process.after_start()  # As the service does.
    with big_ledger.empty_ledger(on_postgres=options.postgres) as ledger:
        sys.exit(0 if run(ledger, options.turns, options.rounds) else 1)


if __name__ == "__main__":
    main()
