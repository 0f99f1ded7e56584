"""A ledger of every released format opens whole, and work goes on where it stopped."""

import json
from contextlib import aclosing, closing

import pytest
from sqlalchemy import text

from tests.conftest import FakeClock
from tests.support.backends import OtlpSink, span_usage
from tests.support.facts import reading, session, turn
from tests.support.samples import as_then, restore
from tests.support.spans import Tracing
from tests.support.watching import Watching
from tests.support.web import Site
from tests.surface.sample_ledger import PUSHED, SETTINGS, parlant_in_mid_turn, retired_session
from turnmeter.alerts.checks import Checker
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.migrate import FORMATS
from turnmeter.telemetry.exporter import Exporter


@pytest.fixture(params=FORMATS)
def site(request, database_url, clock):
    expected = restore(request.param, database_url)
    clock.now = expected["time"]
    with closing(Ledger.open(database_url, "USD")) as ledger:
        site = Site(ledger, clock, **SETTINGS)
        site.expected = expected["routes"]
        yield site


def test_the_api_gives_what_it_gave(site):
    for route, then in site.expected.items():
        assert as_then(site.get(f"/api/v1/{route}"), then) == as_then(then, then), route


def test_nothing_is_booked_or_alerted_again(site, clock):
    site.book(retired_session(clock()), server="east")
    assert site.client.post("/api/v1/usage", json=PUSHED).json()["duplicates"] == 1
    site.book(session("runaway", turn(clock(), reading(24_000, requests=4), id="next")), server="east")
    Checker(site.ledger, site.settings, clock).check()

    before, after = site.expected["summary"], site.get("/api/v1/summary")
    assert (after["turns"], after["replayed_tokens"]) == (
        before["turns"] + 1,
        before["replayed_tokens"] + 4 * 3400,
    )
    (alert,) = site.get("/api/v1/alerts")["items"]
    assert alert["id"] == site.expected["alerts"]["items"][0]["id"]


async def test_a_turn_that_was_under_way_is_finished(site, clock):
    parlant = parlant_in_mid_turn(FakeClock())
    parlant.end("open", "unfinished")
    rig = await Watching(site.ledger, clock, parlant).start()
    await rig.wait(10)
    assert (rig.totals.turns, rig.totals.input_tokens, rig.tools["built-in:docs"].calls) == (1, 700, 1)


async def test_the_spans_that_were_owed_are_sent(site, clock, monkeypatch):
    with OtlpSink() as sink:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", sink.url)
        async with aclosing(Exporter(site.ledger, site.settings, clock)) as exporter:
            for job in exporter.jobs():
                await job.run()
        retired = 500
        assert span_usage(sink.spans)["input_tokens"] == site.expected["summary"]["input_tokens"] - retired


def test_a_span_that_was_waiting_keeps_its_prompt(database_url, clock):
    clock.now = restore("0003", database_url)["time"]
    prompt = [None, 3, "ab", "cd", ["1f", "2e", "3d"], [["search", 3000, 2]], 2, [], []]
    request = [[4000, 40, 0, 0, None, None], "acme", "large", "", "", False, False, False, [], prompt]
    facts = [["web", "researcher", "ada", "", "", ""], 1, [""] * 6, "shop", "", request]
    row = {"facts": json.dumps(facts), "now": clock()}
    with closing(Ledger(database_url)) as old, old.write_alone() as tx:
        columns = (
            'trace, span, parent, start, "end", role, instrument, input_tokens, facts, received, due, expires'
        )
        values = "'aa', 'bb', '', :now, :now, 'request', 1, 4000, :facts, :now, :now, :now"
        tx.execute(text(f"INSERT INTO received_spans ({columns}) VALUES ({values})"), row)
    with closing(Ledger.open(database_url, "USD")) as ledger:
        site = Tracing(ledger, clock, **SETTINGS)
        site.wait()
        assert site.tools()["search"] == (1, 3000)
