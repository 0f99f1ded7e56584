"""What one very long session or trace costs, and how long another sender waits meanwhile."""

import tempfile
import time
from pathlib import Path

from tests.benchmarks.pushes import counted
from tests.benchmarks.spans import send
from tests.benchmarks.stage import megabytes, show
from tests.support.facts import PRICES
from tests.support.programs import eventually
from tests.support.push import lines, record
from tests.support.service import Turnmeter
from tests.support.spans import chat, export, run_of, tool
from turnmeter.ledger.sql import chunks


def push_session(turnmeter, size, name):
    """Returns how many turns it sent."""
    begin, results = time.time() - size, [{"tool": "grep", "tokens": 30}]
    records = (
        record(
            f"r{n}",
            session=name,
            time=begin + n,
            usage={"prompt_tokens": 1000 + 45 * n},
            tool_results=results,
        )
        for n in range(size)
    )
    for some in chunks(records, 500):
        turnmeter.http.post("/api/v1/usage", content=lines(*some)).raise_for_status()
    return size


def send_trace(turnmeter, size, name):
    """Models and tools take turns, and only the root, which comes last, has the names."""
    begin = time.time() - size / 100
    root = run_of(begin, time.time(), "agent", {"session.id": name})
    spans = [
        tool(begin + n / 100, "grep", parent=root)
        if n % 2
        else chat(begin + n / 100, 1000 + 45 * n, session=None, parent=root)
        for n in range(size)
    ]
    send(turnmeter.url, [(0, export(some).SerializeToString()) for some in chunks([*spans, root], 512)])
    return (size + 1) // 2


def measure(folder, deliver, size):
    with Turnmeter(folder, config={"prices": PRICES}) as turnmeter:
        start = time.perf_counter()
        turns = deliver(turnmeter, size, "long")
        sent = time.perf_counter()
        turns += deliver(turnmeter, 1, "other")
        eventually(lambda: turnmeter.http.get("/api/v1/sessions?q=other").json()["items"], timeout=600)
        waited = time.perf_counter() - sent
        eventually(lambda: counted(folder) == turns, timeout=600)
        memory = megabytes(turnmeter.process, "VmHWM")
        show(
            f"{deliver.__name__} of {size:,}, in {memory:.0f} MB: derived; another waits",
            f"{time.perf_counter() - start:.1f} s; {waited:.1f} s",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for deliver in (push_session, send_trace):
            for size in (2000, 20_000):
                measure(Path(name) / f"{deliver.__name__}-{size}", deliver, size)
