"""The real service, whose configuration changes while it runs."""

import json
import signal

import pytest

from tests.support.facts import PRICES
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter

CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": 1}


@pytest.fixture
def slack():
    with Receiver() as receiver:
        yield receiver


def config(slack, *rules, **more):
    destination = {
        "name": "ops",
        "type": "slack",
        "webhook_url": slack.url,
        "group_wait": 0,
        "group_interval": 0,
    }
    return {"prices": PRICES, "check_interval": "0.2s", "rules": rules, "destinations": [destination], **more}


def push(turnmeter, session, model="large"):
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    record = {"id": session, "session": session, "provider": "acme", "model": model, "usage": usage}
    turnmeter.http.post("/api/v1/usage", json=record).raise_for_status()


def titles(slack):
    return [request.json["text"] for request in slack.accepted]


def mount(folder, version, content):
    """As the kubelet does it: the file is a link through `..data`, and that link is replaced."""
    (folder / version).mkdir()
    (folder / version / "turnmeter.yaml").write_text(json.dumps(content))
    (folder / "..new").symlink_to(version)
    (folder / "..new").replace(folder / "..data")


def test_a_mounted_file_brings_new_rules_and_prices_and_repeats_no_alert(tmp_path, slack):
    mount(tmp_path, "..1", config(slack, CAP, standing_alerts={"unpriced_usage": False}))
    (tmp_path / "turnmeter.yaml").symlink_to("..data/turnmeter.yaml")
    with Turnmeter(tmp_path, "--config", "turnmeter.yaml") as turnmeter:
        push(turnmeter, "first")
        push(turnmeter, "second", "new")
        eventually(lambda: titles(slack))
        prices = PRICES | {"acme:new": {"input": 7, "output": 7}}
        total = {"name": "total", "kind": "spend", "per": "all", "period": "month", "limit": 8}
        mount(tmp_path, "..2", config(slack, CAP, total, prices=prices, timezone="Asia/Tokyo"))
        eventually(lambda: len(titles(slack)) >= 3)
        assert turnmeter.get("summary")["cost"] == "9"
    assert "need a restart: timezone." in turnmeter.log
    assert [sum(word in title for title in titles(slack)) for word in ("`first`", "`second`", "[total]")] == [
        1,
        1,
        1,
    ]


def test_a_bad_file_leaves_the_old_rules_running_and_says_so(tmp_path, slack):
    def failing():
        (line,) = (
            line for line in turnmeter.metrics().splitlines() if line.startswith("turnmeter_reload_failing")
        )
        return float(line.split()[-1])

    with Turnmeter(tmp_path, config=config(slack, CAP)) as turnmeter:
        assert failing() == 0
        (tmp_path / "turnmeter.yaml").write_text(json.dumps(config(slack, CAP | {"limt": 5})))
        eventually(lambda: titles(slack) and failing())
        assert "did you mean `limit`" in slack.accepted[0].body.decode()
        assert "the earlier one is still running" in turnmeter.log
        push(turnmeter, "meanwhile")
        eventually(lambda: "`meanwhile`" in titles(slack)[-1])
        (tmp_path / "turnmeter.yaml").write_text(json.dumps(config(slack, CAP)))
        eventually(lambda: "Resolved" in titles(slack)[-1] and not failing())
    assert len(titles(slack)) == 3


def test_sighup_reads_a_secret_again(tmp_path, slack):
    (tmp_path / "url").write_text(f"{slack.url}/old")
    settings = config(slack, CAP)
    settings["destinations"][0]["webhook_url"] = "${file:url}"
    with Turnmeter(tmp_path, config=settings) as turnmeter:
        (tmp_path / "url").write_text(f"{slack.url}/new")
        turnmeter.process.send_signal(signal.SIGHUP)
        eventually(lambda: "Reloaded the configuration" in turnmeter.log)
        push(turnmeter, "s")
        eventually(lambda: titles(slack))
    assert [request.path for request in slack.requests] == ["/new"]
