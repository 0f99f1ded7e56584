"""`turnmeter serve` beside stock Parlant 3, with Datadog's test agent, Prometheus and a fake Slack."""

import contextlib
import json
from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tests.support.backends import datadog_agent, prometheus, promtool, span_usage, total
from tests.support.parlant3.checks import assert_equals_bill, assert_lower_bound, billed, closed
from tests.support.parlant3.server import SECRET, Parlant
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter

pytestmark = pytest.mark.timeout(600)

PRICE = {"input": "2", "cache_read": "0.2", "output": "10"}
CONFIG = {"rules": [], "prices": {"openai:gpt-4.1": PRICE, "openai:gpt-4o-2024-08-06": PRICE}}
SCRIPTS = ["", "@get_balance", "@fetch_report", "!reject", "@search_docs", "@dump_all", "@charge_card", ""]
FINDINGS = {
    ("oversized_result", "built-in:fetch_report"): 1,
    ("oversized_result", "built-in:search_docs"): 1,
    ("payload_cap", "built-in:dump_all"): 1,
    ("tool_error", "built-in:charge_card"): 1,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One long conversation that goes over its budget, and a short one with a cancelled turn."""
    folder = tmp_path_factory.mktemp("main-job")
    with contextlib.ExitStack() as stack:
        parlant, slack, datadog = map(
            stack.enter_context, [Parlant(folder), Receiver(), datadog_agent(folder)]
        )
        flags = ["--parlant-url", parlant.url, "--session-budget", "0.10"]
        env = {
            "SLACK_WEBHOOK_URL": f"{slack.url}/hook",
            "OTEL_EXPORTER_OTLP_ENDPOINT": datadog.url,
            "OTEL_METRIC_EXPORT_INTERVAL": "2000",
        }
        turnmeter = stack.enter_context(Turnmeter(folder / "turnmeter", *flags, config=CONFIG, env=env))
        scraper = stack.enter_context(prometheus(folder, turnmeter.address))
        turnmeter.wait_for_logs()

        long, short = parlant.session(), parlant.session()
        turns = [parlant.say(long, script) for script in SCRIPTS]
        cancelled, following = parlant.interrupt(short)
        turns.append(following)
        for turn in [*turns, cancelled]:
            closed(turnmeter, turn)
        yield SimpleNamespace(
            parlant=parlant,
            slack=slack,
            datadog=datadog,
            turnmeter=turnmeter,
            prometheus=scraper,
            long=long,
            turns=turns,
            cancelled=cancelled,
        )


def test_tokens_and_cost_equal_the_bill_for_every_uncancelled_turn(run):
    assert_equals_bill(run.turnmeter, run.parlant, run.turns, "logs")
    bill = billed(run.parlant, [turn for turn in run.turns if turn.session == run.long])
    read = bill["cache_read_tokens"]
    cost = (bill["input_tokens"] - read) * 2 + read * Decimal("0.2") + bill["output_tokens"] * 10
    assert read > 0
    assert Decimal(run.turnmeter.get(f"sessions/main/{run.long}")["cost"]) == cost / 10**6


def test_a_cancelled_turn_is_a_lower_bound(run):
    assert_lower_bound(run.turnmeter, run.parlant, run.cancelled)
    summary = run.turnmeter.get("summary")
    assert (summary["sessions"], summary["turns"], summary["lower_bound_turns"]) == (2, len(run.turns) + 1, 1)


def test_each_call_and_finding_is_counted_once(run):
    tools = {item["tool"]: item for item in run.turnmeter.get("tools")["items"]}
    assert [item["calls"] for item in tools.values()] == [1] * 5
    assert 3300 < tools["built-in:fetch_report"]["max_tokens"] < 3500
    found = {(kind, tool): count for tool, item in tools.items() for kind, count in item["findings"].items()}
    assert found.pop(("replay_growth", "built-in:fetch_report"), 1) == 1
    assert found == FINDINGS


def test_one_slack_message_names_the_session_and_the_tool(run):
    eventually(lambda: run.slack.accepted)
    (alert,) = run.turnmeter.get("alerts")["items"]
    (message,) = run.slack.requests
    assert alert["rule"] == "session-budget"
    for word in ("session-budget", run.long, "fetch_report"):
        assert word in message.body.decode()


def test_datadog_has_each_turns_usage_in_parlants_own_trace(run):
    def check():
        spans = run.datadog.spans
        for turn in run.turns:
            own = [span for span in spans if span.trace_id == turn.trace]
            usage, bill = span_usage(own), billed(run.parlant, [turn])
            assert (usage["input_tokens"], usage["output_tokens"]) == (
                bill["input_tokens"],
                bill["output_tokens"],
            )
            assert {span.attributes["gen_ai.conversation.id"] for span in own} == {turn.session}
        names = Counter(name.partition(" ")[0] for name, _ in {(span.name, span.id) for span in spans})
        assert (names["invoke_agent"], names["execute_tool"]) == (len(run.turns) + 1, 5)
        return True

    eventually(check, every=1)


def test_datadog_and_prometheus_have_the_same_totals(run):
    def exported(kind):
        points = sorted(run.datadog.points, key=lambda point: point.time)  # The agent lists the newest first.
        return total(points, "turnmeter.tokens", kind=kind)

    bill = billed(run.parlant, run.turns)
    partial = closed(run.turnmeter, run.cancelled)
    for kind in ("output", "cache_read"):
        wanted = bill[f"{kind}_tokens"] + partial[f"{kind}_tokens"]
        query = f'sum(turnmeter_tokens_total{{kind="{kind}"}})'
        eventually(lambda q=query, wanted=wanted: run.prometheus.value(q) == wanted)
        eventually(lambda kind=kind, wanted=wanted: exported(kind) == wanted, every=1)
    for (kind, tool), count in FINDINGS.items():
        query = f'turnmeter_findings_total{{kind="{kind}", tool="{tool}"}}'
        eventually(lambda q=query, count=count: run.prometheus.value(q) == count)
    promtool("check", "metrics", input=run.turnmeter.metrics())


def test_what_was_said_is_found_nowhere(run):
    assert SECRET in json.dumps(run.parlant.events(run.long))
    eventually(lambda: run.slack.accepted and run.datadog.spans and run.datadog.points)
    files = list(run.turnmeter.folder.iterdir())
    assert any(file.suffix == ".db" for file in files)
    places = {
        **{file.name: file.read_bytes() for file in files},
        "spans": repr(run.datadog.spans).encode(),
        "points": repr(run.datadog.points).encode(),
        "/metrics": run.turnmeter.metrics().encode(),
        "slack": b"".join(request.body for request in run.slack.requests),
        "api": json.dumps(run.turnmeter.get(f"sessions/main/{run.long}")).encode(),
    }
    assert [place for place, content in places.items() if SECRET.encode() in content] == []
