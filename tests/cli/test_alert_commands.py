import json
import time

import pytest
from typer.testing import CliRunner

from tests.support import facts
from tests.support.facts import Keeper
from tests.support.receivers import Receiver
from turnmeter.cli import alerts
from turnmeter.errors import UserError
from turnmeter.ledger.schema import metadata


@pytest.fixture
def slack():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def run(tmp_path, sqlite_ledger, sqlite_url, slack, monkeypatch):
    monkeypatch.setenv("SLACK_WEBHOOK_URL", slack.url)
    config = tmp_path / "turnmeter.yaml"
    config.write_text(
        "rules: [{name: cap, kind: spend, per: session, limit: 2}, {name: tools, kind: finding}]"
    )
    now = time.time()
    costs = {"cheap": (1, 60), "[red]\x1b[2J": (3, 3600), "last-month": (9, 30 * 86400)}
    sessions = [
        facts.session(id, facts.turn(now - ago, facts.reading(cost=cost)))
        for id, (cost, ago) in costs.items()
    ]
    Keeper(sqlite_ledger, facts.settings(), time.time).book("main", sessions)

    def run(app, *arguments):
        where = ["--config", str(config), "--database", sqlite_url]
        return CliRunner().invoke(app, [*arguments, *where], catch_exceptions=False).stdout

    return run


def contents(ledger):
    with ledger.read() as tx:
        return {name: tx.execute(table.select()).all() for name, table in metadata.tables.items()}


def test_rules_test_lists_what_would_have_fired_and_touches_nothing(run, sqlite_ledger, slack):
    before = contents(sqlite_ledger)
    text = " ".join(run(alerts.rules_app, "--since", "7d").split())
    assert "Replayed 2 turns" in text
    assert "cap 1 1 $1.00 $3.00 $3.00 tools 0 0" in text
    assert r"Session `[red]\x1b[2J` of agent `support` has spent $3.00" in text
    assert "1 earlier not listed" in run(alerts.rules_app, "--since", "60d", "--limit", "1")
    assert (contents(sqlite_ledger), slack.requests) == (before, [])


def test_rules_test_as_json(run):
    found = json.loads(run(alerts.rules_app, "--since", "60d", "--format", "JSON"))
    assert [alert["value"] for alert in found["alerts"]] == ["9", "3"]
    assert [list(rule.values()) for rule in found["rules"]] == [
        ["cap", 2, 2, "USD", "3", "9", "9"],
        ["tools", 0, 0, None, None, None, None],
    ]


def test_silences(run):
    assert "Nothing is silenced" in run(alerts.silence_app, "list")
    added = run(alerts.silence_app, "add", "--rule", "cap", "--for", "2h", "--comment", "[b]load test")
    silence_id = added.split()[2].rstrip(",")
    assert f"{silence_id} cap any" in " ".join(run(alerts.silence_app, "list").split())
    assert "[b]load test" in run(alerts.silence_app, "list")
    assert "Removed" in run(alerts.silence_app, "remove", silence_id)
    with pytest.raises(UserError, match="no active silence"):
        run(alerts.silence_app, "remove", silence_id)


@pytest.mark.parametrize("duration", ["soon", "0m", "30"])
def test_a_silence_needs_a_duration_with_its_unit(run, duration):
    with pytest.raises(UserError, match="duration: "):
        run(alerts.silence_app, "add", "--rule", "cap", "--for", duration)
