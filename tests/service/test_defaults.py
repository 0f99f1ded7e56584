"""The installed command loses and exposes nothing under its default settings."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg
import pytest

from tests.support.facts import PRICES
from tests.support.programs import eventually
from tests.support.receivers import Receiver
from tests.support.samples import restore
from tests.support.service import Turnmeter, run
from turnmeter.model.times import DAY

DOLLAR = {"prompt_tokens": 500_000, "completion_tokens": 0}


def daily(count):
    return [
        {
            "id": str(day),
            "session": "s",
            "model": "acme:large",
            "usage": DOLLAR,
            "time": time.time() - day * DAY,
        }
        for day in range(count, 0, -1)
    ]


def import_daily(folder, count, *arguments, **env):
    (folder / "usage.json").write_text(json.dumps(daily(count)))
    assert run("import", "usage.json", *arguments, cwd=folder, env=env).returncode == 0


def age_the_ledger(folder, by="time"):
    """As if each turn had been stored at the time `by`."""
    with closing(sqlite3.connect(folder / "turnmeter.db")) as ledger, ledger:
        ledger.execute(f"UPDATE turns SET stored_at = {by}")


def serve_briefly(folder, **env):
    """Returns how many turns are left once retention has run, which a stop waits for."""
    with Turnmeter(folder, env=env):
        pass
    with closing(sqlite3.connect(folder / "turnmeter.db")) as ledger:
        return ledger.execute("SELECT count(*) FROM turns").fetchone()[0]


def test_only_a_stated_retention_shortens_the_remembered_one(tmp_path):
    import_daily(tmp_path, 300, TURNMETER_RETENTION="2y")
    age_the_ledger(tmp_path)
    assert serve_briefly(tmp_path) == 300
    assert serve_briefly(tmp_path, TURNMETER_RETENTION="90d") == 89
    assert "shortened to 90 days, so 211 older turns will now be" in (tmp_path / "turnmeter.log").read_text()


def test_only_a_stated_timezone_replaces_the_remembered_one(tmp_path):
    tokyo = {"TURNMETER_TIMEZONE": "Asia/Tokyo", "TURNMETER_RETENTION": "30d"}
    import_daily(tmp_path, 100, **tokyo)
    age_the_ledger(tmp_path)
    assert serve_briefly(tmp_path, **tokyo) == 29
    today = datetime.now(ZoneInfo("Asia/Tokyo")).date()
    days = {"by": "customer", "since": today - timedelta(days=60), "until": today - timedelta(days=50)}
    for env in ({}, tokyo):
        with Turnmeter(tmp_path, env=env) as turnmeter:
            assert [item["requests"] for item in turnmeter.get("spend", **days)["items"]] == [10]
    flags = [f"--{name}={value}" for name, value in days.items()]
    report = run("report", "--format=json", *flags, cwd=tmp_path)
    assert [item["requests"] for item in json.loads(report.stdout)["items"]] == [10], report.stderr
    with Turnmeter(tmp_path, env={"TURNMETER_TIMEZONE": "UTC"}) as turnmeter:
        assert "(UTC)" in turnmeter.http.get("/").text


def test_a_released_ledger_keeps_everything_until_it_is_told_otherwise(tmp_path):
    restore("0003", str(tmp_path / "turnmeter.db"))
    stored = serve_briefly(tmp_path)
    age_the_ledger(tmp_path, by=1)
    assert serve_briefly(tmp_path) == stored > 10
    assert "keeps every turn until you set `retention`" in (tmp_path / "turnmeter.log").read_text()


def test_imported_history_stays_to_be_priced(tmp_path):
    import_daily(tmp_path, 180)
    assert serve_briefly(tmp_path) == 180
    with Turnmeter(tmp_path, config={"prices": PRICES}) as turnmeter:
        eventually(lambda: turnmeter.get("summary")["cost"] == "180")
        assert len(turnmeter.get("sessions/push/s")["timeline"]) == 180


@pytest.mark.parametrize("content", ["", "# Nothing is left.\n"])
def test_a_reload_of_an_empty_file_is_refused(tmp_path, content):
    cap = {"name": "cap", "kind": "spend", "per": "session", "limit": 5}
    with Turnmeter(tmp_path, config={"prices": PRICES, "rules": [cap]}) as turnmeter:
        (tmp_path / "turnmeter.yaml").write_text(content)
        eventually(lambda: "turnmeter.yaml is empty" in turnmeter.log)
        turnmeter.http.post("/api/v1/usage", json=daily(1)).raise_for_status()
        assert [each["rule"] for each in turnmeter.get("budgets")["items"]] == ["cap"]


def test_a_month_is_not_taken_for_a_minute(tmp_path):
    import_daily(tmp_path, 1)
    refused = run("report", "--since", "1M", "--format", "csv", cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "`M` could be minutes or months" in refused.stderr


@pytest.mark.parametrize("typed", ["a?b.db", "a%41.db", "sqlite:///a?b%41#.db"])
def test_a_database_is_named_as_typed(tmp_path, typed):
    import_daily(tmp_path, 1, "--database", typed)
    assert {path.name for path in tmp_path.iterdir()} == {"usage.json", typed.removeprefix("sqlite:///")}


def test_two_ledgers_in_one_postgresql_database_both_alert(tmp_path, postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CREATE SCHEMA second")

    def serve(schema, hook):
        config = {
            "database": f"{url}?options=-csearch_path={schema}",
            "prices": PRICES,
            "destinations": [{"name": "hook", "type": "webhook", "url": hook.url}],
        }
        return Turnmeter(tmp_path / schema, "--session-budget", "1", config=config)

    with Receiver() as hook, serve("public", hook) as first, serve("second", hook) as second:
        for each in (first, second):
            each.http.post("/api/v1/usage", json=daily(2)).raise_for_status()
        eventually(lambda: len(first.get("alerts")["items"]) == len(second.get("alerts")["items"]) == 1)
        eventually(lambda: len(hook.accepted) == 2)


def test_a_postgresql_database_without_an_encoding_works(tmp_path, postgres):
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as database:
        database.execute("CREATE DATABASE plain ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
    with Turnmeter(tmp_path, "--database", postgres.url("plain")) as turnmeter:
        named = daily(1)[0] | {"customer": "Ärzte", "labels": ["größe"]}
        turnmeter.http.post("/api/v1/usage", json=named).raise_for_status()
        (found,) = turnmeter.get("sessions", label="größe")["items"]
    assert found["customer"] == "Ärzte"
