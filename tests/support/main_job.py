"""What any installation must do: read a Parlant, export its spans and metrics, and name the tool in Slack."""

from contextlib import contextmanager

from tests.support.backends import OtlpSink, span_usage
from tests.support.parlant4.turns import Tool
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter
from tests.support.simulated import Simulated


@contextmanager
def main_job(folder):
    """Gives the service once it has done all that."""
    with Simulated() as parlant, OtlpSink() as sink, Receiver() as slack:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": sink.url, "SLACK_WEBHOOK_URL": slack.url}
        with Turnmeter(
            folder, "--parlant-url", parlant.url, "--session-budget", "0.05", env=env
        ) as turnmeter:
            session = parlant.open_session()
            parlant.play(session, Tool("fetch_report", 3400, "session"))
            for _ in range(8):
                parlant.play(session)
            tokens = parlant.bill["input_tokens"]
            eventually(lambda: span_usage(sink.spans)["input_tokens"] == tokens)
            assert turnmeter.get("summary")["input_tokens"] == tokens
            eventually(
                lambda: any(
                    b"budget" in each.body and b"fetch_report" in each.body for each in slack.accepted
                )
            )
            assert "turnmeter_cost_total{" in turnmeter.metrics()
            assert (
                "style.css" in turnmeter.http.get("/").text
                and turnmeter.http.get("/static/style.css").is_success
            )
            yield turnmeter
