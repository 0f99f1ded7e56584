import csv
import io
import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from tests.support.facts import expire, reading, session, turn
from tests.support.web import Site, runaway
from turnmeter.cli.report import report
from turnmeter.config.values import parse_since
from turnmeter.errors import UserError
from turnmeter.model.times import DAY, HOUR, iso

NEW_YORK = ZoneInfo("America/New_York")
app = typer.Typer()
app.command()(report)


@pytest.fixture
def site(ledger):
    return Site(ledger, time.time)


@pytest.fixture
def quick(sqlite_ledger):
    return Site(sqlite_ledger, time.time)


def run(site, *flags):
    database = site.ledger.url.render_as_string(hide_password=False)
    return CliRunner().invoke(app, ["--database", database, *flags], catch_exceptions=False)


def as_json(site, *flags):
    return json.loads(run(site, "--format", "json", *flags).stdout)


def test_json_has_the_figures_of_the_api(site):
    site.book(runaway("expensive", time.time()), session("cheap", turn(time.time(), reading())))
    document, summary = as_json(site), site.get("/api/v1/summary")
    assert document["sessions"] == site.get("/api/v1/sessions")["items"]
    assert document["tools"] == site.get("/api/v1/tools")["items"]
    assert document["summary"] | {"servers": summary["servers"]} == summary
    limited = as_json(site, "--limit", "1")
    assert ([item["id"] for item in limited["sessions"]], limited["summary"]) == (
        ["expensive"],
        document["summary"],
    )
    assert as_json(site, "--since", "1h") | {"since": None} == document


def test_since_restricts_every_sum(site):
    now = time.time()
    site.book(
        session("old", turn(now - 3 * DAY, reading(cost="50"))),
        session("mixed", turn(now - 3 * DAY, reading(cost="9")), turn(now - HOUR, reading(cost="1"))),
        session("new", turn(now - HOUR, reading(cost="2"))),
        runaway("tool", now),
    )
    day = as_json(site, "--since", "1d")
    assert [(item["id"], item["cost"]) for item in day["sessions"][:2]] == [("new", "2"), ("mixed", "1")]
    assert (day["summary"]["sessions"], day["summary"]["turns"]) == (3, 12)
    last_two = as_json(site, "--since", iso(now - 90))
    (tool,) = last_two["tools"]
    assert (tool["calls"], tool["replayed_tokens"], tool["findings"]) == (0, 2 * 4 * 3400, {})
    assert last_two["summary"]["findings"] == last_two["sessions"][0]["findings"] == {}
    assert last_two["summary"]["replay_cost"] == tool["replay_cost"]


def test_since_counts_what_retention_has_removed(site):
    now = time.time()
    for name, days in (("s", 300), ("s", 100), ("s", 10), ("gone", 120), ("s", 1)):
        then = now - days * DAY
        Site(site.ledger, lambda then=then: then).book(session(name, turn(then, reading(cost="1"))))
    expire(site.ledger, time.time, 90 * DAY)
    since = time.strftime("%Y-%m-%d", time.gmtime(now - 200 * DAY))
    found = as_json(site, "--since", since)
    assert [(each["id"], each["cost"]) for each in found["sessions"]] == [("s", "3"), ("gone", "1")]
    assert "$4.00" in run(site, "--since", since).stdout and "Retention" in found["notes"][0]
    assert as_json(site, "--since", "5d")["notes"] == as_json(site)["notes"] == []


@pytest.mark.parametrize(
    ("text", "since"),
    [
        ("24h", "2026-11-30T10:00Z"),
        ("30m", "2026-12-01T09:30Z"),
        (" 7 Days ", "2026-11-24T10:00Z"),
        ("2026-11-01", "2026-11-01T04:00Z"),
        ("2026-11-02 09:30", "2026-11-02T14:30Z"),
        ("2026-11-02t09:30:00z", "2026-11-02T09:30Z"),
        ("2026-11-02T09:30+02:00", "2026-11-02T07:30Z"),
        ("999y", "1970-01-01T00:00Z"),
    ],
)
def test_since_as_people_type_it(clock, text, since):
    assert parse_since(text, clock(), NEW_YORK) == datetime.fromisoformat(since).timestamp()


@pytest.mark.parametrize(
    "text", ["", "7", "20261101", "01/11/2026", "2026-13-01", "soon", "-1d", "2027-01-01"]
)
def test_an_unclear_since_is_refused(clock, text):
    with pytest.raises(UserError, match="--since"):
        parse_since(text, clock(), NEW_YORK)


@given(st.text() | st.text("0123456789-:+.TZdhe ") | st.dates().map(str))
def test_since_is_a_past_time_or_a_clear_error(text):
    try:
        assert 0 <= parse_since(text, 2e9, NEW_YORK) <= 2e9
    except UserError as error:
        assert str(error).startswith("--since")


def test_the_table_names_the_tool_and_the_fix(quick):
    quick.book(
        runaway("expensive", time.time()), session("new", turn(time.time(), reading(model="acme:new")))
    )
    result = run(quick)
    assert result.stdout.startswith("2 sessions and 11 turns: ≥$")
    assert all(
        words in result.stdout for words in ("What to change in local:fetch_report", "lifespan", "unpriced")
    )
    assert "turnmeter doctor" in result.stderr
    assert run(quick, "--since", "1h").stdout.startswith("2 sessions and 11 turns since ")


def test_a_stock_parlant_3_is_said_to_have_no_usage(quick):
    quick.book(session("s", turn(time.time())))
    quick.set_status(kind="parlant3")
    result = run(quick)
    assert result.stdout.startswith("1 session and 1 turn: unmetered")
    assert "stock Parlant 3, which stores no usage" in result.stderr


def test_an_empty_ledger_gives_an_empty_report(quick):
    assert run(quick).stdout == "0 sessions and 0 turns\n"
    assert len(run(quick, "--format", "CSV").stdout.splitlines()) == 1


def test_names_cannot_act_on_a_terminal(quick):
    quick.book(runaway("[red]x\x1b[2J", time.time(), tool="[/]:smile:\x9b\u202e", agent="a\rb"))
    for form in ("table", "csv", "json"):
        assert not {"\x1b", "\x9b", "\u202e"} & set(run(quick, "--format", form).stdout)
    table = run(quick).stdout
    assert "[red]x\\x1b[2J" in table and "[/]:smile:\\x9b\\u202e" in table


def test_csv_holds_no_formula(quick):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", '"=1', "\uff1d1", "a\n=1"]
    quick.book(*(runaway(name, time.time(), name, 4, agent=name, labels=(name,)) for name in names))
    quick.book(session('plain, "名"', turn(time.time(), reading(model="acme:new"))))
    text = run(quick, "--format", "csv").stdout
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@\uff1d"))]
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["type"] for row in rows] == ["session"] * 11 + ["tool"] * 10
    assert (rows[10]["id"], rows[10]["cost"], rows[10]["unpriced_tokens"]) == ('plain, "名"', "", "1000")
    assert rows[0]["cost"] == as_json(quick)["sessions"][0]["cost"]


def test_a_missing_ledger_is_not_made(tmp_path):
    result = CliRunner().invoke(app, ["--database", str(tmp_path / "none.db")])
    assert "There is no ledger" in str(result.exception)
    assert list(tmp_path.iterdir()) == []


def test_a_server_and_a_ledger_cannot_both_be_read(quick):
    with pytest.raises(UserError, match="one or the other"):
        run(quick, "--parlant-url", "http://127.0.0.1:1")
