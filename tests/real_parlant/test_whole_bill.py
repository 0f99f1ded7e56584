"""A larger application on real Parlant 3 with the plug-in: all that it spends is seen, and named."""

from collections import Counter

import pytest

from tests.support.parlant3.checks import closed, server
from tests.support.parlant3.server import SECRET, Parlant
from tests.support.programs import eventually
from tests.support.service import Turnmeter

pytestmark = pytest.mark.timeout(600)

CHAT, EMBEDDER = {"input": 2, "cache_read": 0.5, "output": 8}, {"input": 0.13, "cache_read": 0, "output": 0}


def prices_of(model):
    return EMBEDDER if "embedding" in model else CHAT


def cost_of(model, used):
    prices, cached = prices_of(model), used["cache_read_tokens"]
    inputs = (used["input_tokens"] - cached) * prices["input"] + cached * prices["cache_read"]
    return (inputs + used["output_tokens"] * prices["output"]) / 10**6


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    with Parlant(folder, plugin=True, WITH_SHOP="1") as parlant:
        models = ("gpt-4.1", "gpt-4.1-mini", "gpt-4.1-nano", "gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-mini")
        config = {
            "servers": [server(parlant)],
            "prices": {model: prices_of(model) for model in (*models, "text-embedding-3-large")},
            "rules": [
                {"name": "cap", "kind": "spend", "per": "session", "limit": 0.05},
                {"name": "all", "kind": "spend", "per": "all", "window": "1d", "limit": 100},
            ],
        }
        with Turnmeter(folder / "turnmeter", config=config) as turnmeter:
            turnmeter.wait_for_logs()
            sessions = {
                name: parlant.session("shop", customer_id=name) for name in ("guest", "regular", "reader")
            }
            turns = [
                parlant.say(each, script) for script in ("", "@refund", "") for each in sessions.values()
            ]
            turns += parlant.interrupt(sessions["guest"])
            for turn in turns:
                closed(turnmeter, turn)
            yield parlant, turnmeter, sessions


def charges(turnmeter):
    for session in turnmeter.get("sessions")["items"]:
        for turn in turnmeter.get(f"sessions/main/{session['id']}")["timeline"]:
            yield from turn["charges"]


def test_the_total_is_within_a_hundredth_of_the_whole_bill(run):
    parlant, turnmeter, _ = run
    bill, summary = parlant.model.whole_bill(), turnmeter.get("summary")
    cost = sum(cost_of(*item) for item in bill.items())
    print(f"billed {cost:.6f}, booked {summary['cost']}, of which {summary['estimated_cost']} is estimated")
    assert float(summary["cost"]) == pytest.approx(cost, rel=0.01)
    assert summary["input_tokens"] == pytest.approx(sum(bill.values(), Counter())["input_tokens"], rel=0.01)
    assert float(summary["estimated_cost"]) > 0
    assert (summary["unpriced_tokens"], summary["servers"][0]["unattributed_tokens"]) == (0, 0)


def test_start_up_work_and_embeddings_are_exact(run):
    parlant, turnmeter, _ = run
    outside, embedded = Counter(), 0
    for charge in charges(turnmeter):
        if "embedding" in charge["model"]:
            embedded += charge["input_tokens"]
        elif charge["agent"] == "outside-sessions":
            outside[charge["model"]] += charge["input_tokens"]
    assert outside == {model: used["input_tokens"] for model, used in parlant.model.bill(0).items()} != {}
    assert embedded == parlant.model.whole_bill()["text-embedding-3-large"]["input_tokens"] > 0


def test_a_large_variable_and_a_retriever_are_named_as_the_cause(run):
    parlant, turnmeter, sessions = run
    shown = {name: turnmeter.get(f"sessions/main/{session}") for name, session in sessions.items()}
    assert shown["guest"]["blame"] is None or shown["guest"]["blame"]["kind"] == "cache"
    assert "The variable `order_history` adds about" in shown["regular"]["blame"]["cause"]
    assert "The retriever `built-in:handbook` adds about" in shown["reader"]["blame"]["cause"]
    assert (
        shown["regular"]["findings"]["oversized_variable"]
        == shown["reader"]["findings"]["oversized_result"]
        == 3
    )
    (call,) = shown["reader"]["timeline"][0]["tool_calls"]
    assert call["tokens"] == pytest.approx(5400, rel=0.15)
    eventually(lambda: "The variable `order_history`" in turnmeter.log)
    assert SECRET not in str(parlant.read(sessions["regular"])["metadata"])
