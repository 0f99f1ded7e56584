"""A ledger that the first release wrote while it served, opened by this version on each database."""

import asyncio
import json
import subprocess
import sys
from contextlib import aclosing, closing

import pytest
from sqlalchemy import func, select

from tests.support import facts
from tests.support.backends import OtlpSink, span_usage
from tests.support.programs import ROOT
from tests.support.rollups import recomputed, stored_rollups
from tests.support.samples import as_then, restore
from tests.support.service import run
from tests.support.timeline import says, timeline
from tests.support.web import Site
from tests.surface.served_ledger import SETTINGS, ada, counters, destinations, record
from turnmeter.config.match import Match
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.leases import Leases
from turnmeter.ledger.schema import SPEND_BY_SESSION, metadata
from turnmeter.ledger.spend import spend_by
from turnmeter.model.times import ALL_TIME, DAY
from turnmeter.pipeline.reprice import Repricer
from turnmeter.telemetry.exporter import Exporter

SAMPLE = "0001-served"


@pytest.fixture
def then(database_url, clock):
    then = restore(SAMPLE, database_url)
    clock.now = then["time"]
    return then


@pytest.fixture
def t(then, database_url, clock):
    with (
        closing(Ledger.open(database_url, "USD", SETTINGS["timezone"])) as ledger,
        timeline(ledger, clock) as t,
    ):
        t.given = SETTINGS | {
            "servers": [{"url": "http://parlant"}],
            "destinations": destinations(t.slack, t.hook),
        }
        t.configure(**t.given)
        t.site = Site(ledger, clock, **t.given)
        yield t


def push(t, *records):
    return t.site.client.post("/api/v1/usage", json=records).raise_for_status().json()


def test_the_sample_has_what_an_upgrade_could_lose():
    routes = json.loads((ROOT / f"tests/surface/ledgers/{SAMPLE}.json").read_text())["routes"]
    alerts = routes["alerts"]["items"]
    assert {alert["rule"] for alert in alerts} == {
        "unpriced_usage",
        *(rule["name"] for rule in SETTINGS["rules"]),
    }
    assert {each["state"] for alert in alerts for each in alert["deliveries"]} == {"sent", "silenced"}
    assert routes["silences"]["items"] and routes["sessions/push/mixed"]["retired_turns"]


def test_totals_and_counters_are_the_same(t, then):
    for route, said in then["routes"].items():
        assert as_then(t.site.get(f"/api/v1/{route}"), said) == as_then(said, said), route
    assert counters(t.site.get("/metrics")) == then["counters"]


def test_old_records_are_duplicates_even_after_retention(t, then):
    assert push(t, *then["records"]) == {"accepted": 0, "duplicates": len(then["records"]), "rejected": []}


def test_no_alert_is_sent_again_though_every_subject_spends_more(t, then):
    before = {listed.alert.id for listed in t.listed()}
    assert t.run() == []
    push(t, ada("p2", "mixed", 1000), record("q2", "hushed", 1000))
    t.book(then["parlant_session"], facts.reading(), agent="Renamed", agent_id="a1")
    assert t.run(20) == t.events() == []
    assert {listed.alert.id for listed in t.listed()} == before


def test_a_budget_goes_on_from_what_was_spent_before_retention_took_it(t):
    push(t, ada("p2", "mixed", 750_000))
    says(t.run(), "Customer `ada` has spent $7.50")


def test_old_charges_take_their_session_s_identity(t):
    (turn,) = t.site.get("/api/v1/sessions/push/mixed")["timeline"]
    stamp = {name: turn["charges"][0][name] for name in ("agent", "customer", "labels", "request_id")}
    assert stamp == {"agent": "coder", "customer": "ada", "labels": ["eu", "vip"], "request_id": "p1"}


def test_the_roll_ups_are_what_booking_would_have_made(t, then):
    """The sample's retired turns are 100 days old. They count too, and only the roll-ups still have them."""
    recent = then["time"] - 2 * DAY
    unfilled = {"tool_sessions": {}}  # It begins with the upgrade.
    assert stored_rollups(t.ledger, since=recent) == recomputed(t.ledger) | unfilled
    whole = then["routes"]["summary"]["input_tokens"]
    with t.ledger.read() as tx:
        assert spend_by(tx, [], ALL_TIME)[()].input_tokens == whole
        assert tx.scalar(select(func.sum(SPEND_BY_SESSION.table.c.input_tokens))) == whole
        assert spend_by(tx, ["customer"], ALL_TIME)["ada",].input_tokens == 3_000_000
        assert spend_by(tx, [], ALL_TIME, Match(label="vip", customer="ada"))[()].input_tokens == 3_000_000


def test_a_later_price_reaches_old_charges_and_their_replays(t):
    t.configure(**t.given | {"prices": {"acme:new": {"input": 10}}})
    asyncio.run(Repricer(t.keeper).fill_in_prices())
    t.keeper.catch_up()
    assert (
        stored_rollups(t.ledger, since=t.clock() - 2 * DAY)["shares_by_agent"]
        == recomputed(t.ledger)["shares_by_agent"]
    )
    session = t.site.get("/api/v1/sessions/push/new")
    assert (session["cost"], session["replayed_tokens"], session["replay_cost"]) == ("1.58", 100_000, "1")


async def test_the_spans_that_were_owed_are_delivered(t, then, monkeypatch):
    with OtlpSink() as sink:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", sink.url + "/v1/traces")
        async with aclosing(Exporter(t.ledger, t.settings, t.clock)) as exporter:
            for job in exporter.jobs():
                await job.run()
    too_old = 2_000_000
    assert span_usage(sink.spans)["input_tokens"] == then["routes"]["summary"]["input_tokens"] - too_old


KILLED_AT_EACH_STATEMENT = """
import itertools, os, signal, sys
import alembic.command, psycopg, sqlalchemy
from turnmeter.ledger.database import Ledger

for doomed in itertools.count(0, int(sys.argv[2])):
    if not os.fork():
        ledger, statements = Ledger(sys.argv[1]), itertools.count()
        die = lambda *_: next(statements) == doomed and os.kill(os.getpid(), signal.SIGKILL)
        sqlalchemy.event.listen(ledger.engine, "after_cursor_execute", die)
        ledger.prepare("USD", "Asia/Kathmandu")
        os._exit(0)
    if (status := os.waitstatus_to_exitcode(os.wait()[1])) != -signal.SIGKILL:
        print(doomed)
        sys.exit(status)
"""


def test_an_upgrade_that_is_killed_again_and_again_ends_as_one_that_was_not(then, database_url, tmp_path):
    command = sys.executable, "-c", KILLED_AT_EACH_STATEMENT, database_url, "7"
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and int(done.stdout) > 100, done.stderr
    restore(SAMPLE, f"{tmp_path}/calm.db")
    with (
        closing(Ledger.open(database_url, "USD")) as killed,
        closing(Ledger.open(f"{tmp_path}/calm.db", "USD", SETTINGS["timezone"])) as calm,
    ):
        assert contents(killed) == contents(calm)


def contents(ledger):
    with ledger.read() as tx:
        return {name: sorted(map(repr, tx.execute(select(table)))) for name, table in metadata.tables.items()}


def test_a_command_shows_the_progress_and_spares_a_ledger_that_is_being_served(sqlite_url):
    restore(SAMPLE, sqlite_url)
    with closing(Ledger(sqlite_url)) as ledger, closing(Leases(ledger)):
        refused = run("report", "--database", sqlite_url)
    assert refused.returncode == 1 and "older Turnmeter is running" in refused.stderr
    done = run("report", "--database", sqlite_url)
    assert done.returncode == 0 and "Step 2 of 6: stamping the charges." in done.stderr
