"""Sends the same spans to this version and to the latest release: `python -m tests.benchmarks.spans`."""

import argparse
import os
import random
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.benchmarks.pushes import counted
from tests.benchmarks.stage import RELEASE, check_out, megabytes, show
from tests.support.facts import PRICES
from tests.support.parlant4.turns import prose
from tests.support.ports import reserved_port
from tests.support.programs import ROOT, TOOLS, eventually, running
from tests.support.service import Turnmeter
from tests.support.spans import PROTOBUF, chat, export, messages, run_of, tool
from turnmeter.ledger.sql import chunks

SESSIONS, ROUNDS, BATCH = 400, 4, 512  # A run is a trace of four requests and three tool calls.


def traffic(runs, *, has_content):
    """Each session has that many runs, and all sessions go on at once. One result in ten is large."""
    rng, spans, begin = random.Random(1), [], time.time() - 20 * runs - 60
    for number in range(SESSIONS):
        results, size, read, name = [], 1500, 0, {"gen_ai.agent.name": f"agent-{number % 5}"}
        for start in (begin + 20 * run + rng.random() * 5 for run in range(runs)):
            root = run_of(start, start + 3 * ROUNDS, name["gen_ai.agent.name"], {"user.id": f"c{number}"})
            for step in range(ROUNDS):
                content = messages(f"Question {number}", *results) if has_content else {}
                spans.append(
                    chat(
                        start + 3 * step,
                        size,
                        read=read,
                        session=f"s{number}",
                        more=name | content,
                        parent=root,
                    )
                )
                read, size = size, size + 40
                if step < ROUNDS - 1:
                    tokens = rng.randrange(2000, 4000) if rng.random() < 0.1 else rng.randrange(20, 300)
                    results.append((f"tool_{rng.randrange(12)}", f"{rng.random()} {prose(tokens)}"))
                    spans.append(tool(start + 3 * step + 1.5, results[-1][0], name, parent=root))
                    size += tokens + 20
            spans.append(root)
    spans.sort(key=lambda span: span.end)
    return [(len(batch), export(batch).SerializeToString()) for batch in chunks(spans, BATCH)]


def send(url, bodies, headers=PROTOBUF):
    with httpx.Client(timeout=600, trust_env=False) as client:
        for _, body in bodies:
            while (
                reply := client.post(f"{url}/v1/traces", content=body, headers=headers)
            ).status_code == 503:
                time.sleep(1)
            reply.raise_for_status()


def turnmeter_rate(folder, bodies, requests, env):
    """Spans a second until all are stored, counted in budgets and derived, and the peak of memory in MB."""
    with Turnmeter(folder, "--session-budget", "5", config={"prices": PRICES}, env=env) as turnmeter:
        start = time.perf_counter()
        send(turnmeter.url, bodies)
        times = [time.perf_counter() - start]
        for done in (lambda: turnmeter.get("summary")["requests"], lambda: counted(folder)):
            eventually(lambda done=done: done() == requests, timeout=600)
            times.append(time.perf_counter() - start)
        memory = megabytes(turnmeter.process, "VmHWM")
    return [sum(count for count, _ in bodies) / each for each in times], memory


@contextmanager
def mlflow(folder):
    subprocess.run([ROOT / ".ci/tools", "mlflow"], check=True)
    port = reserved_port()
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
    env = os.environ | quiet | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    command = [TOOLS / "mlflow/bin/mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    with running(
        [*command, "--backend-store-uri", f"sqlite:///{folder}/mlflow.db"],
        folder / "mlflow.log",
        env=env,
        cwd=folder,
    ):
        eventually(
            lambda: httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success, timeout=180
        )
        yield f"http://127.0.0.1:{port}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=8, help="For each session.")
    parser.add_argument("--mlflow", action="store_true", help="Also install MLflow and send them to it.")
    arguments = parser.parse_args()
    runs = arguments.runs
    with tempfile.TemporaryDirectory() as name:
        folder, plain = Path(name), traffic(runs, has_content=False)
        spans = sum(count for count, _ in plain)
        if arguments.mlflow:
            with mlflow(folder) as url:
                start = time.perf_counter()
                send(url, plain, PROTOBUF | {"x-mlflow-experiment-id": "0"})
                show(
                    "MLflow, spans without content, each second",
                    f"{spans / (time.perf_counter() - start):,.0f}",
                )
        versions = {RELEASE: check_out(RELEASE, folder), "this version": {}}
        for content, bodies in (("off", plain), ("on", traffic(runs, has_content=True))):
            print(f"{spans:,} spans with content {content}: stored; counted in budgets; derived")
            for version, env in versions.items():
                rates, memory = turnmeter_rate(
                    folder / f"{version}-{content}", bodies, SESSIONS * runs * ROUNDS, env
                )
                show(f"  {version}, in {memory:.0f} MB", "; ".join(f"{rate:,.0f}" for rate in rates))


if __name__ == "__main__":
    main()
