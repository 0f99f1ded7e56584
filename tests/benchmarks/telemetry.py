"""What recording a turn, draining its spans and scraping a large ledger cost."""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import time

from tests.benchmarks import big_ledger
from tests.support.backends import OtlpSink
from tests.support.facts import Keeper
from turnmeter.ledger import span_outbox
from turnmeter.ledger.database import Ledger, server_scope
from turnmeter.telemetry.exporter import Exporter
from turnmeter.telemetry.recorder import Recorder
from turnmeter.telemetry.scrape import scrape

BATCH_SESSIONS = 20  # Of 25 turns, as in a first read.


def time_scrape(ledger, settings):
    seconds = []
    for _ in range(9):
        started = time.perf_counter()
        page = scrape(ledger, settings, time.time())
        seconds.append(time.perf_counter() - started)
    lines = len(page.splitlines())
    print(f"/metrics, {lines:,} lines     {statistics.median(seconds) * 1000:.0f} ms (target: under 100)")


def time_recording(ledger, settings, batches):
    keeper, recorder = Keeper(ledger, settings, time.time), Recorder(settings)
    rng, seconds, turns = random.Random(2), 0, 0
    for batch in range(batches):
        names = [f"live-{batch}-{number}" for number in range(BATCH_SESSIONS)]
        updates = [big_ledger.session(name, 25, time.time() - 600, 20, rng) for name in names]
        with ledger.write(server_scope(big_ledger.SERVER)) as tx:
            booking = keeper.book_in(tx, big_ledger.SERVER, updates)
            started = time.process_time()
            recorder.record(tx, booking)
            seconds += time.process_time() - started
        turns += len(booking.turns)
    print(f"recording a two-model turn {seconds / turns * 1e6:.0f} µs (target: under 80)")
    return turns


async def time_drain(ledger, settings, turns):
    exporter = Exporter(ledger, settings, time.time)
    started = time.perf_counter()
    await exporter.jobs()[0].run()
    seconds = time.perf_counter() - started
    with ledger.read() as tx:
        assert span_outbox.backlog(tx)[0] == 0
    await exporter.aclose()
    print(f"draining the outbox        {turns / seconds:,.0f} turns a second (target: over 3,000)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000, help="in the ledger that is scraped")
    parser.add_argument("--batches", type=int, default=40, help="of 500 turns, to record and drain")
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, OtlpSink() as sink:
        ledger = Ledger.open(f"{folder}/ledger.db", "USD")
        settings = big_ledger.fill(ledger, options.turns)
        time_scrape(ledger, settings)
        os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = f"{sink.url}/v1/traces"
        asyncio.run(time_drain(ledger, settings, time_recording(ledger, settings, options.batches)))
        ledger.close()


if __name__ == "__main__":
    main()
