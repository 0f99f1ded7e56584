"""Real processes end in every way that they do, and each finished request must have been sent."""

import signal
import subprocess
import sys

import pytest

from tests.support.ports import bound_socket, reserved_port

PRELUDE = """
import asyncio, hashlib, multiprocessing, os, signal, sys, threading, time, openai
from turnmeter.client import Meter, pipeline

pipeline.LINGER = 600  # Nothing is sent by the passing of time alone.
pipeline.HAND_OVER = float(sys.argv[3])

def connect():
    meter = Meter(sys.argv[1], exit_timeout=float(sys.argv[3]))
    return meter.attach(openai.OpenAI(base_url=sys.argv[2], api_key="k"))

def work(count=8):
    for _ in range(count):
        client.responses.create(model="m", input="Hello")

def in_thread(function):
    thread = threading.Thread(target=function)
    thread.start()
    thread.join()

def terminate():
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(600)

def die(number, frame):
    print("handled", flush=True)
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
"""
KILLED = -signal.SIGTERM
POOL = """
client = connect()
if __name__ == "__main__":
    with multiprocessing.get_context(%r).Pool(2) as pool:
        pool.map(work, [2] * 4)
"""
ENDINGS = {
    "SIGTERM": ("client = connect(); work(); terminate()", KILLED, ""),
    "os._exit in a fork": (
        "client = connect()\nif os.fork() == 0:\n work(); os._exit(3)\nprint(os.wait()[1] >> 8)",
        0,
        "3\n",
    ),
    "a forked pool": (POOL % "fork", 0, ""),
    "a spawned pool": (POOL % "spawn", 0, ""),
    "a pool whose worker is stuck in native code": (
        """
client = connect()
def stuck():
    work()
    os.write(writer, b".")
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
reader, writer = os.pipe()
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(stuck)
    os.read(reader, 1)
    time.sleep(0.1)
""",
        0,
        "",
    ),
    "an earlier handler": (
        "signal.signal(signal.SIGTERM, die); client = connect(); work(); terminate()",
        KILLED,
        "handled\n",
    ),
    "a later handler": (
        "client = connect(); signal.signal(signal.SIGTERM, die); work(); terminate()",
        KILLED,
        "handled\n",
    ),
    "a later handler, and requests in a thread": (
        "client = connect(); signal.signal(signal.SIGTERM, die); in_thread(work); terminate()",
        KILLED,
        "handled\n",
    ),
    "a handler that calls the one before it, and goes on": (
        """
client = connect()
earlier = signal.signal(signal.SIGTERM, lambda *given: (earlier(*given), print("handled")))
work(4); signal.raise_signal(signal.SIGTERM); work(4)
""",
        0,
        "handled\n",
    ),
    "a server that drains, and then raises the signal again": (
        """
signal.signal(signal.SIGTERM, lambda *_: None)
client = connect()
work(4); signal.raise_signal(signal.SIGTERM); work(4); die(signal.SIGTERM, None)
""",
        KILLED,
        "handled\n",
    ),
    "asyncio's handler": (
        """
async def main():
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    work(); signal.raise_signal(signal.SIGTERM)
    await stop.wait()
    print("handled")
client = connect(); asyncio.run(main())
""",
        0,
        "handled\n",
    ),
    "an ignored signal": (
        "signal.signal(signal.SIGTERM, signal.SIG_IGN); client = connect(); work(4)\n"
        "signal.raise_signal(signal.SIGTERM); work(4)",
        0,
        "",
    ),
}


@pytest.fixture
def run(tmp_path, model):
    def run(code, url, patience):
        (script := tmp_path / "agent.py").write_text(PRELUDE + code)
        command = [sys.executable, "-W", "ignore", script, url, model.url, str(patience)]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    return run


@pytest.mark.parametrize("ending", ENDINGS)
def test_no_finished_request_is_lost(run, sink, ending):
    code, status, output = ENDINGS[ending]
    result = run(code, sink.url, patience=60)
    assert (result.returncode, result.stdout, result.stderr) == (status, output, "")
    assert len({record["id"] for record in sink.records}) == 8


@pytest.mark.parametrize("ending", ["SIGTERM", "os._exit in a fork"])
@pytest.mark.parametrize("turnmeter", ["away", "hanging"])
def test_the_process_ends_all_the_same_and_says_what_is_lost(run, ending, turnmeter):
    code, status, _ = ENDINGS[ending]
    with bound_socket() as hanging:
        hanging.listen()
        port = hanging.getsockname()[1] if turnmeter == "hanging" else reserved_port()
        result = run(code, f"http://127.0.0.1:{port}", patience=0.1)
    assert result.returncode == status
    assert "Turnmeter did not get the usage of 8 request(s)." in result.stderr
