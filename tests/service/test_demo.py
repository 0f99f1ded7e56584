import re
import signal

import pytest

from tests.support.backends import OtlpSink, scraped
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter


@pytest.fixture
def scratch(tmp_path):
    """The demo's home and temporary folder."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    return folder


def assert_nothing_is_left(demo, scratch):
    assert "Traceback" not in demo.log and " ERROR " not in demo.log, demo.log
    assert [path.name for path in (*scratch.iterdir(), *demo.folder.iterdir())] == ["turnmeter.log"]


def test_the_demo_shows_spend_and_an_alert_and_reaches_nothing_real(tmp_path, scratch):
    with OtlpSink() as otlp, Receiver() as slack:
        env = {"TMPDIR": str(scratch), "HOME": str(scratch), "TURNMETER_DATABASE": "real.db"}
        env |= {"SLACK_WEBHOOK_URL": slack.url, "OTEL_EXPORTER_OTLP_ENDPOINT": otlp.url}
        with Turnmeter(tmp_path / "demo", command="demo", env=env) as demo:
            eventually(lambda: re.search(r"Simulated spend: \$\d", demo.log) and "session-cap" in demo.log)
            assert "SIMULATED" in demo.log and demo.url in demo.log
            eventually(lambda: {"oversized_result", "payload_cap"} <= demo.get("summary")["findings"].keys())
            assert scraped(demo.metrics(), "turnmeter_cost_total") > 0
            assert "simulat" in demo.http.get("/").text.lower()
            assert list(scratch.iterdir())
            assert demo.stop() == 0
        assert not (otlp.requests or slack.requests)
    assert_nothing_is_left(demo, scratch)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_ctrl_c_or_a_closed_terminal_while_the_demo_starts_leaves_nothing(tmp_path, scratch, number):
    def heed_signals():  # Even if the tests run under nohup.
        signal.signal(number, signal.SIG_DFL)

    demo = Turnmeter(tmp_path / "demo", command="demo", env={"TMPDIR": str(scratch)}, preexec_fn=heed_signals)
    process = demo.start(wait=False).process
    try:
        eventually(lambda: "SIMULATED" in demo.log, every=0.01)
        process.send_signal(number)
        assert process.wait(60) == 0
    finally:
        demo.kill()
    assert_nothing_is_left(demo, scratch)
