"""Timelines of the health alerts."""

import asyncio

import pytest
import yaml
from starlette.testclient import TestClient

from tests.support.facts import reading
from tests.support.receivers import Answer
from tests.support.timeline import says
from turnmeter.alerts.checks import Checker
from turnmeter.alerts.rules.spend import SpendRule
from turnmeter.ledger import exports, servers
from turnmeter.model.times import DAY, HOUR, MINUTE
from turnmeter.pipeline.reprice import Repricer
from turnmeter.web.app import create_app
from turnmeter.web.lookups import Context

MAIN = {"name": "main", "url": "http://127.0.0.1:8800"}
CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": 1}


def test_a_server_that_is_silent_for_a_minute(t):
    t.configure(servers=[MAIN])
    t.poll()
    t.poll(problem="the connection was refused")
    says(t.run(60), "Server `main` has not been read for 1 minute", "The connection was refused.")
    assert t.wait(HOUR) == t.run(70) == []
    t.poll()
    says(t.run(), "Resolved: Server `main`: it is being read again")


def test_a_lasting_problem_of_a_server_that_answers_leaves_no_alert_stuck(quick):
    quick.configure(CAP | {"window": "10s"}, servers=[MAIN])
    quick.poll()
    says(quick.spend("s1", 1))
    quick.poll(problem="it answered 502")
    says(quick.run(60), "has not been read")
    with quick.ledger.write("test") as tx:
        servers.set_status(tx, "main", last_poll=quick.clock(), problem="One session cannot be read.")
    quick.run()
    assert quick.states() == ["resolved", "resolved"]


def test_a_short_outage_and_a_server_that_is_not_configured_raise_nothing(quick):
    quick.configure(servers=[MAIN])
    quick.poll("gone")
    quick.poll()
    assert quick.run(50) == quick.run(120, each=quick.poll) == []


def test_a_server_that_never_answered(quick):
    quick.configure(servers=[MAIN])
    says(quick.run(60), "No poll has finished")


def test_time_in_which_turnmeter_did_not_run_is_not_silence(quick):
    quick.configure(servers=[MAIN])
    quick.poll()
    assert quick.wait(DAY) == []
    checker = Checker(quick.ledger, quick.settings, quick.clock)
    checker.check()
    quick.clock.advance(HOUR)  # The machine was asleep.
    checker.check()
    assert quick.states() == []


def test_a_slow_poll_interval_is_not_silence(quick):
    quick.configure(servers=[MAIN | {"poll_interval": "1m"}])
    quick.poll()
    assert quick.run(170) == []


def test_removing_a_server_or_the_switch_ends_its_alert(quick):
    for after in ({}, {"servers": [MAIN], "standing_alerts": {"silent_server": False}}):
        quick.configure(servers=[MAIN])
        says(quick.run(60))
        quick.configure(**after)
        says(quick.run(70), "changed or removed")
    assert quick.states() == ["ended", "ended"]


def test_an_unknown_model_is_not_free(t):
    t.configure(CAP)
    message = t.turn("s1", reading(1_000_000, model="acme:new"))
    says(message, "Model `acme:new` on `main` used 1,000,000 tokens with no price", '"acme:new": {input:')
    assert t.wait(2 * HOUR) == t.turn("s2", reading(model="acme:new")) == []
    fix = yaml.safe_load(message[0].split("like `")[1].split("`")[0])
    t.configure(CAP, prices=fix)
    asyncio.run(Repricer(t.keeper).fill_in_prices())
    says(t.run(), "Resolved", "priced now")
    says(t.turn("s1", reading(model="acme:new")), "has spent $2.00")


def test_unpriced_history_is_silent_and_a_model_out_of_use_ends(t):
    assert t.turn("old", reading(model="acme:old"), ago=2 * HOUR) == []
    says(t.turn("s1", reading(model="acme:new")), "`acme:new`")
    says(t.wait(DAY + 15 * MINUTE), "not been used for a day")


def test_a_failing_export(t):
    def attempt(problem):
        with t.ledger.write("test") as tx:
            exports.count(tx, "traces")
            exports.note_attempt(tx, "traces", t.clock(), problem)

    attempt("it answered 503")
    assert t.run(50) == []
    says(t.run(60), "Export `traces` has been failing for 1 minute", "It answered 503.")
    attempt(None)
    says(t.run(), "Resolved")


def test_a_failing_destination_is_told_to_the_others(t):
    t.configure(CAP, hook=True)
    t.hook.default = Answer(503)
    says(t.spend("s1", 1), "`cap`")
    says(t.run(60), "Destination `hook` has been failing for 1 minute", "503")
    t.hook.default = Answer()
    says(t.run(120, every=60), "Resolved")
    assert [request.json["data"]["rule"] for request in t.hook.accepted] == ["cap"]


def test_standing_alerts_take_to(quick):
    quick.configure(hook=True, standing_alerts={"to": "hook"})
    assert quick.turn("s1", reading(model="acme:new")) == []
    assert quick.events() == ["firing"]


def test_a_check_that_keeps_failing_tells_someone_and_makes_the_service_unready(t, monkeypatch):
    t.configure({"name": "cap", "kind": "spend", "per": "session", "limit": 1})
    t.book("s", reading(cost=2))
    checker = Checker(t.ledger, t.settings, t.clock)
    app = create_app(Context(t.ledger, t.settings, t.clock, t.keeper, problem=checker.problem))

    def readiness():
        return TestClient(app, base_url="http://127.0.0.1").get("/readyz")

    with monkeypatch.context() as broken:
        broken.setattr(SpendRule, "judge", lambda *_: 1 / 0)
        for _ in range(7):
            assert readiness().status_code == 200
            t.clock.advance(10)
            with pytest.raises(ZeroDivisionError):
                checker.check()
        assert readiness().status_code == 503
        assert "Each check ends in ZeroDivisionError" in readiness().text
        broken.setattr(Checker, "check", lambda _: None)  # Only the deliveries are to run.
        says(t.run(), "Turnmeter has been unable to check its rules for 1 minute", "No rule can fire.")

    checker.check()
    assert readiness().status_code == 200
    messages = "".join(t.run())
    assert "has spent $2.00" in messages
    assert "it is working again" in messages
