import io
import json

from rich.console import Console

from tests.support.backends import OtlpSink
from tests.support.receivers import Answer, Receiver
from turnmeter.doctor.checkup import Topic, print_checkup
from turnmeter.jobs import CheckResult


def test_tests_are_sent_only_on_request(doctor, monkeypatch):
    with Receiver() as slack, OtlpSink() as sink:
        monkeypatch.setenv("SLACK_WEBHOOK_URL", f"{slack.url}/hunter2")
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url)
        assert doctor().exit_code == 0 and not slack.requests and not sink.spans
        assert doctor("--send-test").exit_code == 0
        assert len(slack.accepted) == len(sink.spans) == 1
        slack.default, sink.default = Answer(404, "no_service"), Answer(401)
        done = doctor("--send-test")
    assert "3 problems" in done.output and "hunter2" not in done.output and done.exit_code == 1


def test_a_destination_that_cannot_be_opened(doctor):
    destination = {"name": "a", "type": "webhook", "url": "127.0.0.1:1", "ca_file": "turnmeter.yaml"}
    done = doctor(config=json.dumps({"destinations": [destination]}))
    assert "PEM" in done.output and done.exit_code == 1


def test_doubtful_settings_are_warnings(doctor, monkeypatch):
    monkeypatch.setenv("TURNMETER_API_TOKN", "hunter2")
    done = doctor(config="listen: :9464\nrules: [{name: r, kind: finding, match: {server: mian}}]")
    for words in (
        "Rename it to TURNMETER_API_TOKEN",
        "the server mian",
        "only health",
        "No rule sets a budget",
    ):
        assert words in done.output
    assert "hunter2" not in done.output and done.exit_code == 0


async def test_a_terminal_gets_wrapped_text_and_nothing_from_outside_steers_it():
    yaml = "  " + "x " * 80 + "y"

    async def topics():
        yield Topic("T", [CheckResult("problem", "[red]\x1b[2J " + "word " * 30, "Mend it.")], yaml)

    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=60, markup=False)
    assert await print_checkup(topics(), console) == 1
    lines = console.file.getvalue().splitlines()
    assert lines[1].startswith("  problem  [red]\\x1b[2J word") and " " * 11 + "Fix: Mend it." in lines
    assert [line for line in lines if len(line) > 60] == [yaml]
