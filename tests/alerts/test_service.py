"""The alerts in the running service."""

from tests.support.facts import PRICES
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter, run


def test_the_commands_work_beside_a_running_service(tmp_path):
    def states():
        return [d["state"] for alert in turnmeter.get("alerts")["items"] for d in alert["deliveries"]]

    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    record = {"id": "r1", "session": "run-7", "provider": "acme", "model": "large", "usage": usage}
    with Receiver() as slack:
        options = {"config": {"prices": PRICES, "rules": []}, "env": {"SLACK_WEBHOOK_URL": slack.url}}
        with Turnmeter(tmp_path, "--session-budget", "2", **options) as turnmeter:
            eventually(lambda: 'rule="session-budget"' in turnmeter.metrics())
            added = run("silence", "add", "--rule", "session-budget", cwd=tmp_path)
            assert added.returncode == 0, added.stderr
            turnmeter.http.post("/api/v1/usage", json=record).raise_for_status()
            eventually(lambda: states() == ["silenced"])
            assert "Replayed 1 turn " in run("rules", "test", cwd=tmp_path).stdout
            assert slack.requests == []
            run("silence", "remove", turnmeter.get("silences")["items"][0]["id"], cwd=tmp_path)
            eventually(lambda: states() == ["sent"])
        (request,) = slack.requests
    assert "`run-7`" in request.json["text"]
    assert "has spent $2.00" in turnmeter.log
