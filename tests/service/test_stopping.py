import signal
import socket
import sqlite3
from contextlib import closing

from tests.support import simulated
from tests.support.backends import OtlpSink, span_usage
from tests.support.faults.checks import complaints, server, status_of, wait_for_bill
from tests.support.programs import eventually
from tests.support.receivers import HANG, Answer, Receiver
from tests.support.service import Turnmeter, run
from turnmeter.model.times import HOUR


def assert_stops_cleanly(turnmeter):
    assert turnmeter.stop() == 0, turnmeter.log
    assert turnmeter.log.endswith(" Stopped.\n") and complaints(turnmeter) == [], turnmeter.log


def test_a_first_read_that_is_stopped_and_then_killed_goes_on_to_the_exact_total(tmp_path, parlant):
    for hours in reversed(range(250)):
        parlant.skew = -hours * HOUR
        parlant.play(parlant.open_session())
    turnmeter = Turnmeter(tmp_path, config={"servers": [server(parlant)]})

    def start_and_read(reads):
        parlant.delay = 0.02
        turnmeter.start(wait=False)
        eventually(lambda: parlant.app.requests["events"] >= reads, every=0.01)
        parlant.delay = 0.5
        assert turnmeter.get("summary")["turns"] < 250

    try:
        start_and_read(60)
        assert_stops_cleanly(turnmeter)
        start_and_read(150)
    finally:
        turnmeter.kill()
    parlant.delay = 0
    with turnmeter:
        wait_for_bill(turnmeter, parlant.bill)
        eventually(lambda: not status_of(turnmeter)["reading_history"])
    assert parlant.app.requests["events"] < 350  # It did not begin again.


def test_it_stops_while_everything_hangs_and_sends_what_it_owes_at_the_next_start(tmp_path, parlant):
    with OtlpSink(HANG) as otlp, Receiver(HANG) as slack:
        env = {
            "SLACK_WEBHOOK_URL": slack.url,
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{otlp.url}/v1/traces",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "60000",
        }
        arguments = "--parlant-url", parlant.url, "--session-budget", "0.001"
        with Turnmeter(tmp_path, *arguments, env=env) as turnmeter:
            parlant.play(parlant.open_session())
            eventually(lambda: otlp.requests)
            parlant.fault = simulated.HANG
            eventually(lambda: slack.requests and parlant.faulted)
            assert turnmeter.stop() == 0
            assert turnmeter.log.endswith(" Stopped.\n") and "Traceback" not in turnmeter.log

            otlp.default, slack.default = Answer(body=b""), Answer()
            turnmeter.start()
            eventually(lambda: slack.accepted and otlp.accepted)
        assert span_usage(otlp.spans)["input_tokens"] == parlant.bill["input_tokens"]


def test_it_stops_while_the_ledger_is_locked(tmp_path, parlant):
    with Turnmeter(tmp_path, config={"servers": [server(parlant)]}) as turnmeter:
        turnmeter.wait_for_logs()
        with closing(sqlite3.connect(tmp_path / "turnmeter.db", timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            parlant.play(parlant.open_session())
            assert turnmeter.stop() == 0
        assert "Traceback" not in turnmeter.log
        wait_for_bill(turnmeter.start(), parlant.bill)


def test_it_stops_while_a_push_is_half_sent(tmp_path):
    head = "POST /api/v1/usage HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    with Turnmeter(tmp_path) as turnmeter, socket.create_connection(turnmeter.address.split(":")) as client:
        client.sendall(f"{head}Content-Length: 99\r\nExpect: 100-continue\r\n\r\n".encode())
        assert b"100 Continue" in client.recv(99)
        assert turnmeter.stop() == 0
        assert b" 200 " not in client.recv(99)
    assert turnmeter.log.endswith(" Stopped.\n") and len(complaints(turnmeter)) <= 1, turnmeter.log


def test_a_second_process_is_refused_and_ctrl_c_stops_the_first(tmp_path):
    with Turnmeter(tmp_path / "first") as first:
        same_port = run("serve", "--listen", first.address, cwd=tmp_path)
        same_file = run("serve", "--listen", Turnmeter(tmp_path).address, cwd=first.folder)
        first.process.send_signal(signal.SIGINT)
        first.process.wait(60)
        assert_stops_cleanly(first)
    for refused, cause in ((same_port, "the port is in use"), (same_file, "Another Turnmeter is using")):
        assert refused.returncode == 1 and cause in refused.stderr and refused.stderr.count("\n") == 1
    assert not (tmp_path / "turnmeter.db").exists()
