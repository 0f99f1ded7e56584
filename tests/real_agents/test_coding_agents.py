import sys
import time

import pytest

from tests.support.coding_agents import AGENTS, provider, run_agent
from tests.support.ports import reserved_port
from tests.support.programs import eventually
from tests.support.service import Turnmeter

TOKENS = {"TURNMETER_API_TOKEN": "for-reading-0123456789", "TURNMETER_INGEST_TOKEN": "for-sending-0123456789"}
SENDER = TOKENS["TURNMETER_INGEST_TOKEN"]


@pytest.fixture
def turnmeter(tmp_path):
    address = f"127.0.0.1:{reserved_port()}"
    with Turnmeter(tmp_path / "turnmeter", "--otlp-grpc", address, env=TOKENS) as service:
        service.http.headers["Authorization"] = f"Bearer {TOKENS['TURNMETER_API_TOKEN']}"
        service.grpc_url = f"http://{address}"
        yield service


def over_grpc(text):
    text = text.replace("http/protobuf", "grpc").replace('"otlpProtocol": "http"', '"otlpProtocol": "grpc"')
    return text.replace("otlp-http", "otlp-grpc").replace("/v1/logs", "").replace('protocol = "binary"', "")


@pytest.mark.parametrize("protocol", ["http", "grpc"])
@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_that_is_set_up_as_documented_equals_its_bill(turnmeter, tmp_path, agent, protocol):
    with provider(tmp_path) as stub:
        url, change = (turnmeter.url, str) if protocol == "http" else (turnmeter.grpc_url, over_grpc)
        done = run_agent(agent, tmp_path, stub, url, SENDER, change=change)
    assert (done.returncode, stub.bill["requests"]) == (0, 4), done.stderr
    eventually(lambda: turnmeter.get("summary")["turns"] == 4, timeout=20)
    (listed,) = turnmeter.get("sessions")["items"]
    session = turnmeter.get(f"sessions/otlp/{listed['id']}")
    assert {name: session[name] for name in stub.bill} == stub.bill
    assert (session["agent"], session["customer"], session["estimated_cost"]) == (agent, "dev-1", "0")
    sizes = [[call["tokens"] for call in turn["tool_calls"]] for turn in session["timeline"]]
    assert [[5000 < size < 7500 for size in own] for own in sizes] == [[], [False], [True], [False]]
    turnmeter.stop()
    assert "WARNING" not in turnmeter.log
    assert not any(b"marmalade" in file.read_bytes().lower() for file in turnmeter.folder.iterdir())


def with_our_python(text):
    return text.replace('"python ', f'"{sys.executable} ')


@pytest.mark.parametrize("agent", AGENTS)
def test_the_documented_hook_stops_a_runaway_and_the_developers_next_session(tmp_path, agent):
    rule = {
        "name": "day",
        "kind": "spend",
        "per": "customer",
        "period": "day",
        "unit": "tokens",
        "limit": 5000,
    }
    with Turnmeter(
        tmp_path / "turnmeter", config={"rules": [rule | {"stop": True}]}, env=TOKENS
    ) as turnmeter:
        env = {"TURNMETER_URL": turnmeter.url, "TURNMETER_INGEST_TOKEN": SENDER, "USER": "dev-1"}

        def run(stub):
            return run_agent(
                agent, tmp_path, stub, turnmeter.url, SENDER, blocks=2, env=env, change=with_our_python
            )

        # The agents export on timers of their own, so the provider takes its time.
        with provider(
            tmp_path, files=["notes.txt", "large.txt"] * 10, before_reply=lambda: time.sleep(1)
        ) as stub:
            done = run(stub)
        assert agent == "codex" or 1 <= stub.bill["requests"] <= 9, done.stdout + done.stderr
        with provider(tmp_path) as stub:
            done = run(stub)
        assert not stub.bill, done.stdout + done.stderr
