"""What the client adds to a request, and how fast pushed records are stored.

python -m tests.benchmarks.loops [--records N] [--requests N] [--database URL]
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from pathlib import Path

import httpx2

from tests.support.loops import ChatLoop, report
from tests.support.models import MODEL, PRICES
from tests.support.push import USAGE, lines, record
from tests.support.receivers import Answer, Receiver
from tests.support.service import Turnmeter
from turnmeter.client import Meter

MESSAGES = 100
BATCH = 500
ROUNDS = 25  # In each session.
SESSIONS_AT_ONCE = 400


def history():
    """A system message, a question, and 49 calls with results of about 500 tokens."""
    request = ChatLoop().request()
    for number in range((MESSAGES - 2) // 2):
        call = {"id": f"c{number}", "type": "function", "function": {"name": "read_file", "arguments": "{}"}}
        request["messages"].append({"role": "assistant", "tool_calls": [call]})
        request["messages"].append({"role": "tool", "tool_call_id": f"c{number}", "content": report(number)})
    return request


def instant_client():
    """Answers at once and in this process, so that the difference is not lost in the noise of a network."""
    reply = json.dumps({"model": MODEL, "choices": [], "usage": USAGE}).encode()
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=iter([reply])))
    return ChatLoop.client("http://127.0.0.1", http_client=httpx2.Client(transport=transport))


def client_overhead(requests):
    request = history()
    waits, work = {False: [], True: []}, {False: [], True: []}
    with Receiver(Answer(body={"rejected": []})) as sink, Meter(sink.url) as meter:
        clients = {False: instant_client(), True: meter.attach(instant_client())}
        for number in range(requests):
            request["messages"][-1]["content"] = report(MESSAGES + number)
            for metered, client in clients.items():
                started, used = time.perf_counter(), time.process_time()
                client.chat.completions.create(**request)
                waits[metered].append(time.perf_counter() - started)
                time.sleep(0.01)  # Stands for the tool's run, during which the background thread works.
                work[metered].append(time.process_time() - used)
        assert meter.flush(60)
        assert sum(len(taken.body.splitlines()) for taken in sink.accepted) == requests
    wait, cpu = (
        (statistics.median(each[True]) - statistics.median(each[False])) * 1000 for each in (waits, work)
    )
    print(
        f"A request of {len(request['messages'])} messages, {len(json.dumps(request)) // 1000} KB (medians)"
    )
    print(f"  added to the call           {wait:8.2f} ms   target: under 2")
    print(f"  processor time, all threads {cpu:8.2f} ms")


def plain_record(number):
    return record(number, session=f"plain-{number // ROUNDS}", agent="coder")


def client_record(number):
    """As the client sends it, in a well-ordered loop."""
    round = number % ROUNDS
    results = [{"tool": "read_file", "tokens": 500, "message": 2 * n + 3} for n in range(round)]
    size = 2000 + 550 * round
    return plain_record(number) | {
        "session": f"client-{number // ROUNDS}",
        "usage": {"prompt_tokens": size, "completion_tokens": 40, "cached_tokens": size - 550},
        "tool_results": results[-1:],
        "prompt": {
            "request_bytes": 4 * size,
            "message_count": 2 * round + 2,
            "system": "a" * 16,
            "tools": "b" * 16,
            "messages": [f"{n:016x}" for n in range(2 * round + 2)],
            "results": results,
        },
    }


def interleaved_record(number):
    """The same records as live traffic brings them: each of 400 sessions has its next round in turn."""
    wave, place = divmod(number, SESSIONS_AT_ONCE * ROUNDS)
    round, session = divmod(place, SESSIONS_AT_ONCE)
    session += wave * SESSIONS_AT_ONCE
    return client_record(session * ROUNDS + round) | {"session": f"live-{session}"}


def endpoint_rate(http, records):
    print(f"{records:,} records in batches of {BATCH}, from one sender")
    run = os.urandom(4).hex()
    kinds = {
        "usage alone": plain_record,
        "with the client's evidence": client_record,
        "the same, interleaved": interleaved_record,
    }
    for label, make in kinds.items():
        made = [each | {"session": f"{run}-{each['session']}"} for each in map(make, range(records))]
        bodies = [lines(*made[start : start + BATCH]) for start in range(0, records, BATCH)]
        started = time.perf_counter()
        accepted = sum(http.post("/api/v1/usage", content=body).json()["accepted"] for body in bodies)
        rate = records / (time.perf_counter() - started)
        assert accepted == records
        print(f"  {label:27} {rate:8,.0f} a second   target: 2,000")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--database", help="A scratch ledger. The default is a temporary SQLite file.")
    options = parser.parse_args()
    client_overhead(options.requests)
    config = {"prices": {MODEL: PRICES}, "database": options.database or "ledger.db"}
    with tempfile.TemporaryDirectory() as folder, Turnmeter(Path(folder), config=config) as turnmeter:
        endpoint_rate(turnmeter.http, options.records)


if __name__ == "__main__":
    main()
