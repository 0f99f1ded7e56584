"""Parlant 3 with the plug-in."""

import pytest

from tests.support.backends import OtlpSink
from tests.support.parlant3.checks import assert_equals_bill, assert_lower_bound, billed, closed, server
from tests.support.parlant3.server import PLUGIN, Parlant
from tests.support.programs import eventually
from tests.support.service import Turnmeter, run

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module", params=["openai", "ollama"])
def parlant(request, tmp_path_factory):
    """Ollama's adapter logs no usage, and with Parlant's own metrics on, no frame names a model."""
    with OtlpSink() as sink:
        metrics = {
            "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": f"{sink.url}/v1/metrics",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        }
        folder = tmp_path_factory.mktemp(request.param)
        with Parlant(folder, adapter=request.param, plugin=True, store="local", **metrics) as parlant:
            assert "OpenTelemetry metrics is enabled" in parlant.log.read_text()
            assert "Turnmeter's plug-in records usage" in parlant.log.read_text()
            yield parlant


def test_the_command_prints_the_file_that_these_tests_install():
    assert run("plugin").stdout == PLUGIN.read_text()


def test_tokens_equal_the_bill_though_turnmeter_is_stopped_for_part_of_the_run(parlant, tmp_path):
    with Turnmeter(tmp_path, config={"servers": [server(parlant)]}) as turnmeter:
        turnmeter.wait_for_logs()
        first, streamed = parlant.session(), parlant.session("streamer")
        turns = [parlant.say(first, "@get_balance"), parlant.say(first, "!reject"), parlant.say(streamed)]
        closed(turnmeter, turns[0])

        turns.append(parlant.say(first, "@fetch_report"))
        assert turnmeter.stop() == 0
        unseen = parlant.session()
        turns += [parlant.say(first), parlant.say(streamed), parlant.say(unseen, "!reject")]
        turnmeter.start().wait_for_logs()

        cancelled, following = parlant.interrupt(first)
        turns.append(following)
        assert_equals_bill(turnmeter, parlant, turns, "metadata")

        sessions = [turnmeter.get(f"sessions/main/{session}") for session in (first, streamed, unseen)]
        partial = closed(turnmeter, cancelled)
        assert partial["lower_bound"]
        assert any(charge["estimated"] for charge in partial["charges"])
        # Parlant's tokenizer for Ollama adds 15% to its count.
        assert partial["input_tokens"] == pytest.approx(billed(parlant, [cancelled])["input_tokens"], rel=0.2)
        assert sum(session["turns"] for session in sessions) == len(turns) + 1
        assert (
            sum(session["input_tokens"] for session in sessions)
            == billed(parlant, turns)["input_tokens"] + partial["input_tokens"]
        )


def test_usage_is_saved_when_parlant_is_stopped_in_the_middle_of_a_turn(parlant, tmp_path):
    session = parlant.session()
    whole, cut = parlant.say(session, "@get_balance"), parlant.begin(session, "!stall")
    eventually(parlant.model.stalled.is_set)
    parlant.stop()
    parlant.model.release()
    parlant.start()

    with Turnmeter(tmp_path, config={"servers": [server(parlant)]}) as turnmeter:
        after = parlant.say(session)
        assert_equals_bill(turnmeter, parlant, [whole, after], "metadata")
        assert_lower_bound(turnmeter, parlant, cut)
        assert closed(turnmeter, cut)["unmetered_requests"] > 0
