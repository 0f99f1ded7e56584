"""How fast live traffic is pushed, beside an earlier release and beside a loop that only stores it."""

import argparse
import json
import random
import sqlite3
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import product
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.benchmarks.stage import RELEASE, check_out, megabytes, show
from tests.support.facts import PRICES
from tests.support.push import lines
from tests.support.service import Turnmeter
from tests.support.spans import chat, export
from turnmeter.ledger.sql import chunks

SESSIONS, ROUNDS, BATCH, SENDERS = 400, 25, 500, 16


def session_records(number, rng):
    """As the client sends them. Each round adds a result of one of twelve tools, and one in ten is large."""
    results, size, cached = [], 2000, 0
    for step in range(ROUNDS):
        messages = [f"{number:08x}{each:08x}" for each in range(2 * step + 2)]
        yield {
            "id": f"chatcmpl-{rng.getrandbits(96):024x}",
            "session": f"live-{number}",
            "agent": f"agent-{number % 5}",
            "customer": f"customer-{number % 300}",
            "provider": "acme",
            "model": "large",
            "usage": {
                "prompt_tokens": size,
                "completion_tokens": 40,
                "prompt_tokens_details": {"cached_tokens": cached},
            },
            "tool_results": results[-1:],
            "prompt": {
                "request_bytes": 4 * size,
                "message_count": len(messages),
                "system": "a" * 16,
                "tools": "b" * 16,
                "messages": messages,
                "results": list(results),
            },
        }
        tokens = rng.randrange(2000, 4000) if rng.random() < 0.1 else rng.randrange(20, 500)
        tool = f"tool_{number % 5}_{min(int(rng.expovariate(0.7)), 11)}"
        results.append({"tool": tool, "tokens": tokens, "message": len(messages) + 1})
        cached, size = size, size + tokens + 55


def traffic(count):
    """Each of 400 sessions has its next round in turn."""
    rng, records = random.Random(1), []
    for first in range(0, -(-count // ROUNDS), SESSIONS):
        for step in zip(*(session_records(first + number, rng) for number in range(SESSIONS)), strict=True):
            records += step
    return records[:count]


def floor_rate(folder, records):
    """Decodes the same calls as spans, and stores one indexed row for each, durably."""
    spans = (
        chat(
            time.time(),
            each["usage"]["prompt_tokens"],
            session=each["session"],
            more={"gen_ai.response.id": each["id"]},
        )
        for each in records
    )
    bodies = [export(batch).SerializeToString() for batch in chunks(spans, BATCH)]
    folder.mkdir()
    with closing(sqlite3.connect(folder / "floor.db")) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            "CREATE TABLE calls (id PRIMARY KEY, session, time, attributes);"
            "CREATE INDEX own ON calls (session, time)"
        )
        start = time.perf_counter()
        for body in bodies:
            rows = []
            for span in ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans:
                own = {each.key: each.value.string_value or each.value.int_value for each in span.attributes}
                rows.append(
                    (span.span_id, own["gen_ai.conversation.id"], span.end_time_unix_nano, json.dumps(own))
                )
            with database:
                database.executemany("INSERT INTO calls VALUES (?, ?, ?, ?)", rows)
        return len(records) / (time.perf_counter() - start)


def service_rates(folder, records, env, batch, senders):
    """Records a second acknowledged and fully derived, and the peak of memory in MB.

    The service has the default rules and a budget. A record is derived once a counter has it.
    """
    bodies = [lines(*some) for some in chunks(records, batch)]
    with (
        Turnmeter(folder, "--session-budget", "5", config={"prices": PRICES}, env=env) as turnmeter,
        ThreadPoolExecutor(senders) as pool,
    ):
        start = time.perf_counter()
        replies = list(pool.map(lambda body: turnmeter.http.post("/api/v1/usage", content=body), bodies))
        acknowledged = time.perf_counter() - start
        assert sum(reply.json()["accepted"] for reply in replies) == len(records)
        while counted(folder) < len(records):
            time.sleep(0.05)
        derived = time.perf_counter() - start
        return len(records) / acknowledged, len(records) / derived, megabytes(turnmeter.process, "VmHWM")


def counted(folder):
    """It reads the ledger, since a scrape would take time from what is measured."""
    with closing(sqlite3.connect(folder / "turnmeter.db")) as ledger:
        return ledger.execute(
            "SELECT total(value) FROM metric_totals WHERE metric = 'turnmeter.turns'"
        ).fetchone()[0]


def main(records, runs, against):
    live = traffic(records)
    plain = [{key: each[key] for key in each if key not in ("tool_results", "prompt")} for each in live]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        versions = {against: check_out(against, folder), "this version": {}}
        floor = statistics.median(floor_rate(folder / f"floor-{run}", live) for run in range(runs))
        show("The floor, records a second", f"{floor:,.0f}")
        for kind, sent, batch, senders in (
            ("with tool results", live, BATCH, 1),
            ("plain", plain, BATCH, 1),
            ("single", live[: records // 10], 1, SENDERS),
        ):
            measured = {version: [] for version in versions}
            for run, (version, env) in product(range(runs), versions.items()):
                measured[version].append(
                    service_rates(folder / f"{version}-{kind}-{run}", sent, env, batch, senders)
                )
            print(f"{len(sent):,} records, {kind}, {batch} in a request, {senders} at a time")
            medians = [
                [statistics.median(column) for column in zip(*own, strict=True)] for own in measured.values()
            ]
            for version, (acknowledged, derived, peak) in zip(versions, medians, strict=True):
                show(
                    f"  {version}: acknowledged; derived",
                    f"{acknowledged:,.0f}; {derived:,.0f} in {peak:.0f} MB",
                )
            theirs, ours = medians
            show("  Over that release", f"{ours[0] / theirs[0]:.2f}; {ours[1] / theirs[1]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--against", default=RELEASE, help="A git revision. The default is version 0.2.0.")
    main(**vars(parser.parse_args()))
