"""How long `/metrics` takes with many agents and tools: `python -m tests.benchmarks.metrics`."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.pushes import BATCH, traffic
from tests.benchmarks.stage import show
from tests.support.facts import PRICES
from tests.support.push import lines
from tests.support.service import Turnmeter
from turnmeter.ledger.sql import chunks

AGENTS = TOOLS = 50


def spread(records):
    """Every agent uses every tool, and each record brings one result."""
    for number, record in enumerate(records):
        results = [each | {"tool": f"tool_{number // AGENTS % TOOLS}"} for each in record["tool_results"]]
        yield record | {"agent": f"agent-{number % AGENTS}", "tool_results": results, "prompt": None}


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Turnmeter(Path(folder), config={"prices": PRICES}) as turnmeter,
    ):
        for batch in chunks(spread(traffic(5000)), BATCH):
            assert turnmeter.http.post("/api/v1/usage", content=lines(*batch)).json()["accepted"] == len(
                batch
            )
        time.sleep(5)  # Until the rules have seen it all.
        seconds = []
        for _ in range(31):
            start = time.perf_counter()
            page = turnmeter.metrics()
            seconds.append(time.perf_counter() - start)
    what = f"/metrics of {AGENTS} agents and {TOOLS} tools, {len(page.splitlines()):,} lines, median"
    show(what, f"{statistics.median(seconds) * 1000:.0f} ms", "under 100 ms")


if __name__ == "__main__":
    main()
