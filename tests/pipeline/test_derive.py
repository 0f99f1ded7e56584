"""What is derived does not depend on when, and holds up nobody."""

import asyncio
import json
from contextlib import closing, contextmanager, nullcontext

import pytest
from sqlalchemy import event
from typer.testing import CliRunner

from tests.support.backends import samples
from tests.support.facts import PRICES, expire, settings
from tests.support.push import lines
from tests.support.rollups import recomputed, stored_rollups
from tests.support.web import Site
from turnmeter.cli import app
from turnmeter.diagnosis.diagnose import Analyst
from turnmeter.ledger.leases import Leases
from turnmeter.model.times import DAY
from turnmeter.pipeline import derive
from turnmeter.pipeline.store import LONGEST_BACKLOG, Store


def loop(rounds, end, session="s", output=100, **more):
    """A round a second. Each but the first brings a large result."""
    return [
        {
            "id": f"r{number}",
            "session": session,
            "time": end - rounds + number,
            "provider": "acme",
            "model": "large",
            "usage": {"prompt_tokens": 1000 + 5115 * number, "completion_tokens": output},
            "tool_results": [{"tool": "grep", "tokens": 5000}] if number else [],
            **more,
        }
        for number in range(rounds)
    ]


@pytest.fixture
def site(ledger, clock):
    site = Site(ledger, clock)
    site.push = lambda records: site.client.post("/api/v1/usage", json=records)
    return site


@pytest.fixture
def lazy(site, monkeypatch):
    """Nothing is derived until somebody asks."""
    monkeypatch.setattr(type(site.keeper), "save", Store.save)
    return site


def total(site, metric, **labels):
    return sum(value for _, value in samples(site.get("/metrics"), f"turnmeter_{metric}", **labels))


def explained(site, session):
    detail = site.get(f"/api/v1/sessions/push/{session}")
    turns = [(turn["id"], turn["number"], turn["replays"], turn["findings"]) for turn in detail["timeline"]]
    return detail["breakdown"], detail["causes"], detail["findings"], turns


def test_an_import_with_the_newest_first_blames_the_tool(site, database_url, clock, tmp_path):
    site.push(loop(20, clock(), "ordered"))
    (tmp_path / "log").write_text(lines(*loop(20, clock())[::-1]))
    (tmp_path / "config").write_text(json.dumps({"prices": PRICES, "database": database_url}))
    CliRunner().invoke(
        app, ["import", f"{tmp_path}/log", "--config", f"{tmp_path}/config"], catch_exceptions=False
    )
    assert site.get("/api/v1/tools")["items"][0]["calls"] == 2 * 19
    assert explained(site, "s") == explained(site, "ordered")
    cause = explained(site, "s")[1][0]
    assert cause["tool"] == "grep" and cause["share"] > 0.9


def test_corrected_records_have_the_breakdown_of_right_ones_and_count_once(site, clock):
    for early, final in zip(loop(12, clock(), output=1, lower_bound=True), loop(12, clock()), strict=True):
        site.push(early), site.push(final)
    breakdown, _, findings, _ = explained(site, "s")
    assert (breakdown["replies"]["tokens"], findings) == (6600, {"oversized_result": 11, "replay_growth": 1})
    assert (total(site, "findings_total"), total(site, "tokens_total", kind="output")) == (12, 1200)


def test_a_finding_that_late_turns_move_is_counted_once(site, clock):
    for record in loop(8, clock())[::-1]:
        site.push(record)
    assert (
        total(site, "findings_total", kind="replay_growth") == explained(site, "s")[2]["replay_growth"] == 1
    )


def test_a_finding_that_is_withdrawn_and_comes_back_is_counted_once(site, clock):
    records = loop(4, clock())
    site.push(records[:3])
    cut = records[2] | {"usage": records[2]["usage"] | {"completion_tokens": 101}, "lower_bound": True}
    for record, found in ((cut, None), (records[3], 1)):
        site.push(record)
        assert explained(site, "s")[2].get("replay_growth") == found
        assert total(site, "findings_total", kind="replay_growth") == 1


def test_spend_counts_at_once_and_another_process_derives_the_rest_once(lazy, ledger, clock):
    lazy.push(loop(5, clock()))
    clock.advance(7)
    assert (
        lazy.get("/api/v1/spend?by=model")["items"][0]["requests"],
        total(lazy, "backlog_age_seconds"),
    ) == (5, 7)
    assert (lazy.get("/api/v1/tools")["items"], total(lazy, "turns_total")) == ([], 0)
    for _ in range(2):
        asyncio.run(Store(ledger, settings(), clock).job().run())
    assert (total(lazy, "turns_total"), total(lazy, "backlog_age_seconds")) == (5, 0)


def test_reading_a_session_derives_it_first(lazy, clock):
    lazy.push(loop(5, clock()))
    assert explained(lazy, "s")[2]["oversized_result"] == 4


def test_past_the_longest_backlog_a_sender_is_asked_to_try_again(lazy, clock):
    first, second = loop(2, clock())
    lazy.push(first)
    clock.advance(LONGEST_BACKLOG + 1)
    refused = lazy.push(second)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
    lazy.keeper.catch_up()
    assert lazy.push(second).json()["accepted"] == 1


@pytest.fixture
def diagnosed(monkeypatch):
    """The id of each turn as it is diagnosed. One that is called `poison` fails."""
    ids, diagnose = [], Analyst.diagnose

    def watched(analyst, state, turn):
        ids.append(turn.id)
        assert turn.id != "poison"
        return diagnose(analyst, state, turn)

    monkeypatch.setattr(Analyst, "diagnose", watched)
    return ids


def test_a_long_session_is_derived_in_steps_between_others_and_each_turn_once(
    lazy, clock, diagnosed, monkeypatch
):
    monkeypatch.setattr(derive, "TURNS_AT_ONCE", 40)
    records = loop(300, clock())
    lazy.push(records[:-3] + records[-2:])
    clock.advance(1)
    lazy.push(records[0] | {"session": "other", "id": "other"})
    clock.advance(30)
    asyncio.run(Store(lazy.ledger, settings(), clock).job().run())
    assert (diagnosed.index("other"), len(diagnosed)) == (40, 300)
    lazy.push(records[-3])
    lazy.keeper.catch_up()
    assert len(diagnosed) < 330 and stored_rollups(lazy.ledger) == recomputed(lazy.ledger)


def test_a_new_turn_and_a_correction_take_no_more_work_in_a_long_session(sqlite_ledger, clock):
    site, work = Site(sqlite_ledger, clock), []
    for name, rounds in (("short", 60), ("long", 1510)):
        *earlier, last = loop(rounds, clock(), name)
        site.client.post("/api/v1/usage", json=earlier)
        with sqlite_steps(sqlite_ledger) as steps:
            for record in (last, last | {"usage": last["usage"] | {"completion_tokens": 200}}):
                assert site.client.post("/api/v1/usage", json=record).json()["accepted"] == 1
        work.append(len(steps))
    assert work[1] < 1.3 * work[0]


@contextmanager
def sqlite_steps(ledger):
    """A list that grows with the instructions that SQLite runs."""
    steps = []

    def count(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 100)

    event.listen(ledger.engine, "checkout", count)
    yield steps
    event.remove(ledger.engine, "checkout", count)
    ledger.engine.dispose()


def test_a_session_that_cannot_be_derived_holds_up_no_other(lazy, clock, diagnosed, caplog):
    lazy.push([loop(1, clock(), "bad")[0] | {"id": "poison"}, *loop(3, clock())])
    lazy.keeper.catch_up()
    clock.advance(LONGEST_BACKLOG + 1)
    assert (total(lazy, "turns_total"), lazy.get("/api/v1/summary")["turns"]) == (3, 4)
    assert lazy.push(loop(1, clock(), "next")).status_code == 200 and "cannot be explained" in caplog.text


def test_after_retention_a_session_goes_on_from_its_floor(site, ledger, clock):
    records = loop(40, clock())
    site.push(records[1:30])
    clock.advance(10 * DAY)
    site.push(records[30:34] + records[35:])
    site.push([each | {"session": "whole"} for each in records[1:]])
    expire(ledger, clock, 5 * DAY)
    site.push(records[34])
    thinned, whole = explained(site, "s"), explained(site, "whole")
    assert (thinned[:3], thinned[3]) == (whole[:3], whole[3][29:])
    assert site.push(records[0]).json()["accepted"] == 1
    assert site.get("/api/v1/sessions/push/s")["requests"] == 40


def test_a_budget_that_is_added_after_retention_counts_what_has_gone(site, ledger, clock):
    for day in range(4):
        paid = {"id": str(day), "usage": {"prompt_tokens": 1, "cost": 1}, "release": "v1", "labels": ["vip"]}
        site.push(loop(1, clock())[0] | paid)
        clock.advance(3 * DAY)
    expire(ledger, clock, 4 * DAY)
    matches = {"release": "v1"}, {"label": "vip"}, {"not": {"label": "trial"}}
    monthly = {"kind": "spend", "per": "all", "period": "month", "limit": 3}
    later = Site(
        ledger, clock, rules=[monthly | {"name": f"b{n}", "match": each} for n, each in enumerate(matches)]
    )
    assert [each["spent"] for each in later.get("/api/v1/budgets")["items"]] == ["4"] * 3


@pytest.mark.parametrize("is_served", [False, True])
def test_a_report_derives_unless_a_service_will(lazy, database_url, clock, monkeypatch, is_served):
    monkeypatch.setattr("turnmeter.pipeline.store.LONGEST_BACKLOG", 0)
    lazy.push(loop(5, clock()))
    with closing(Leases(lazy.ledger)) if is_served else nullcontext() as leases:
        assert not leases or leases.claim(["derive"])
        done = CliRunner().invoke(app, ["report", "--database", database_url], catch_exceptions=False)
    assert ("grep" in done.stdout, "not up to date" in done.stderr) == (not is_served, is_served)
