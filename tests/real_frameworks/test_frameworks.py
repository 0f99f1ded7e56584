"""Real frameworks against a scripted model, and their spans into the real service."""

import os
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.models import MODEL, PRICES, ScriptedModel
from tests.support.programs import eventually, tool
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter

AGENT = Path(__file__).with_name("agent.py")


@pytest.mark.parametrize("content", ["on", "off"])
@pytest.mark.parametrize("framework", ["pydantic_ai", "agents_sdk", "langgraph"])
def test_tokens_equal_the_bill_and_an_alert_names_the_large_tool(tmp_path, framework, content):
    python = tool("frameworks/bin/python")
    config = {"prices": {MODEL: PRICES}, "api_token": "t0ken", "rules": [], "check_interval": 0.2}
    with (
        ScriptedModel() as model,
        Receiver() as slack,
        Turnmeter(
            tmp_path, "--session-budget", "0.02", config=config, env={"SLACK_WEBHOOK_URL": slack.url}
        ) as turnmeter,
    ):
        turnmeter.http.headers["Authorization"] = "Bearer t0ken"
        env = {
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{turnmeter.url}/v1/traces",
            "OTEL_EXPORTER_OTLP_TRACES_HEADERS": "Authorization=Bearer%20t0ken",
        }
        done = subprocess.run(
            [python, AGENT, framework, model.url, content],
            env=os.environ | env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        bill = model.bill
        assert bill["requests"] == 5
        eventually(lambda: turnmeter.get("summary")["requests"] >= 5)
        (session,) = turnmeter.get("sessions")["items"]
        assert {name: session[name] for name in bill} == bill | {
            "cost": f"{Decimal(bill['cost']).scaleb(-9).normalize():f}"
        }
        assert (session["id"], session["agent"], session["unmetered_turns"]) == ("conv-1", "support", 0)
        assert "cache_break" not in session["findings"]
        message = eventually(lambda: slack.accepted)[0].body.decode()
        assert "*Likely cause:* `search_docs`" in message
        assert not any(b"Zebrafish" in path.read_bytes() for path in tmp_path.iterdir())
