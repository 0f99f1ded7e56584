"""The brake and 200 spend rules on a large ledger: `python -m tests.benchmarks.budgets`."""

import argparse
import statistics
import time

import httpx

from tests.benchmarks import big_ledger
from tests.benchmarks.pages import RULES, measure
from tests.benchmarks.stage import show
from tests.support.facts import Keeper
from tests.support.push import lines, record
from tests.support.web import serving
from turnmeter.alerts.checks import Checker
from turnmeter.service import process
from turnmeter.settings import Settings
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context


def many_rules():
    """A quarter each: for every session, one customer's sessions, one agent, and every customer."""
    for number in range(50):
        own = {"kind": "spend", "limit": 100 + number}
        yield own | {"name": f"session-{number}", "per": "session"}
        yield own | {"name": f"own-{number}", "per": "session", "match": {"customer": f"c-s1-{number}"}}
        yield own | {
            "name": f"agent-{number}",
            "per": "agent",
            "period": "month",
            "match": {"agent": f"agent-{number}"},
        }
        yield own | {"name": f"customer-{number}", "per": "customer", "period": "day"}


def site(ledger, rules):
    settings = Settings.model_validate({"prices": big_ledger.PRICES, "rules": rules})
    checker = Checker(ledger, settings, time.time)
    checker.check()
    return checker, serving(
        create_app(Context(ledger, settings, time.time, Keeper(ledger, settings, time.time)))
    )


def main(turns):
    with big_ledger.empty_ledger(on_postgres=False) as ledger:
        big_ledger.fill(ledger, turns)
        process.after_start()
        with (
            site(ledger, [each | {"stop": True} for each in RULES])[1] as url,
            httpx.Client(base_url=url) as client,
        ):
            for session in ("s0", big_ledger.LONG_SESSION, "unknown"):
                times = measure(client, f"/api/v1/allowance?session={session}&peek=1", 300)
                show(
                    f"An allowance of three rules for {session}, p95",
                    f"{statistics.quantiles(times, n=20)[-1]:.1f} ms",
                    "10",
                )
        checker, served = site(ledger, list(many_rules()))
        with served as url, httpx.Client(base_url=url, timeout=60) as client:
            show(
                "/budgets with 200 rules",
                f"{statistics.median(measure(client, '/budgets', 5)):.0f} ms",
                "1,000",
            )
            quick = [record(f"r{n}", session=f"quick-{n % 400}", customer=f"q{n % 300}") for n in range(4000)]
            runaway = record(session="runaway", usage={"prompt_tokens": 1, "cost": 100})
            client.post("/api/v1/usage", content=lines(*quick, runaway)).raise_for_status()
            start = time.perf_counter()
            checker.check()
            took = time.perf_counter() - start
            assert client.get("/api/v1/alerts", params={"subject": "session:push/runaway"}).json()["items"]
            show("The check after 4,000 turns, which starts within 2 s", f"{took:.1f} s", "3")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    main(**vars(parser.parse_args()))
