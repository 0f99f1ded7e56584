"""A budget goes by who was stamped on each charge, whatever its session is said to be later."""

import asyncio
import itertools
import uuid

import pytest
from sqlalchemy import event, update

from tests.support.facts import reading, result, session, turn
from tests.support.timeline import says
from tests.support.web import Site
from turnmeter.alerts.backtest import backtest
from turnmeter.alerts.checks import Checker
from turnmeter.ledger.schema import alerts
from turnmeter.model.times import DAY, HOUR
from turnmeter.pipeline.reprice import Repricer
from turnmeter.telemetry.snapshot import scrape

PER_AGENT = {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": 5}
PER_CUSTOMER = {"name": "customer", "kind": "spend", "per": "customer", "limit": 1}
VIP = {"name": "vip", "kind": "spend", "per": "all", "period": "day", "limit": 1, "match": {"label": "vip"}}
NEW_PRICE = {"acme:new": {"input": 10}}
QUIET = {"standing_alerts": {"unpriced_usage": False}}


def spent(t, name, cost, **who):
    return session(name, turn(t.clock(), reading(cost=cost)), **who)


def fired_in_a_backtest(t):
    result = backtest(t.ledger, t.settings, t.clock() - DAY, t.clock() + 1, lambda done: None)
    return [str(alert.subject) for _, alert in result.firings]


@pytest.mark.parametrize("batches", [1, 2])
def test_the_agent_that_spent_alerts_and_not_the_one_that_came_after(t, batches):
    t.configure(PER_AGENT)
    updates = [spent(t, "s", 50, agent="planner"), spent(t, "s", "0.01", agent="writer")]
    for batch in [updates] if batches == 1 else [[each] for each in updates]:
        t.keeper.book("push", batch)
    messages = t.run()
    says(messages, "Agent `planner` has spent $50.00", "`s` of agent `planner`")
    assert "writer" not in messages[0]
    assert fired_in_a_backtest(t) == ["agent:planner"]


@pytest.mark.parametrize("span", [{}, {"period": "month"}, {"window": "5m"}, {"window": "3d"}], ids=str)
def test_a_customer_pays_for_what_was_spent_in_their_name(t, span):
    t.configure(PER_CUSTOMER | span)
    t.keeper.book("push", [spent(t, "s", "0.90", customer="ada"), spent(t, "s", "0.12", customer="bob")])
    assert t.run() == []
    says(t.spend("other", "0.90", customer="ada"), "Customer `ada`", "$1.80")
    assert fired_in_a_backtest(t) == ["customer:ada"]


@pytest.mark.parametrize("match", [{}, {"agent": "Support"}, {"agent": "Helpdesk"}, {"agent": "a1"}], ids=str)
def test_renaming_an_agent_neither_resets_its_budget_nor_repeats_its_alert(t, match):
    t.configure(PER_AGENT | {"limit": 1, "match": match})
    assert t.spend("s1", "0.80", agent="Support", agent_id="a1") == []
    t.clock.advance(1)
    says(t.spend("s2", "0.80", agent="Helpdesk", agent_id="a1"), "Agent `Helpdesk` has spent $1.60")
    t.clock.advance(1)
    assert t.spend("s3", "0.80", agent="Care", agent_id="a1") == []
    assert [str(listed.alert.subject) for listed in t.listed()] == ["agent:Care"]


def test_two_agents_of_one_name_have_a_budget_each(t):
    t.configure(PER_AGENT)
    assert (
        t.spend("s1", 3, agent="Support", agent_id="a1")
        == t.spend("s2", 3, agent="Support", agent_id="a2")
        == []
    )


def test_a_session_s_budget_for_one_agent_counts_that_agent_alone(t):
    cap = {"kind": "spend", "per": "session", "limit": 5}
    t.configure(*(cap | {"name": agent, "match": {"agent": agent}} for agent in ("planner", "writer")))
    t.keeper.book("push", [spent(t, "s", 50, agent="planner"), spent(t, "s", "0.01", agent="writer")])
    says(t.run(), "Session `s` of agent `planner` has spent $50.00")
    for agent in ("writer", "planner", "writer"):
        assert t.spend("s", "0.01", agent=agent, server="push") == []
    assert [(each.alert.state, each.alert.subject.agent) for each in t.listed()] == [("firing", "planner")]


def test_a_label_that_comes_later_does_not_claim_what_is_priced_later(t):
    t.configure(VIP, **QUIET)
    t.turn("s", reading(1_000_000, model="acme:new"))
    t.keeper.book("main", [session("s", labels=("vip",))])
    t.configure(VIP, prices=NEW_PRICE, **QUIET)
    asyncio.run(Repricer(t.keeper).fill_in_prices())
    assert t.run() == []
    messages = t.spend("s", 1)
    says(messages, "has come to $1.00")
    assert "leaves out" not in messages[0]


@pytest.mark.parametrize("per", ["all", "agent", "model", "customer"])
def test_a_new_label_budget_counts_each_earlier_charge_once(t, per):
    for labels in (("vip", "eu"), ("eu",), ("other",), ()):
        t.spend("s", "0.40", labels=labels, customer="ada")
    t.configure(VIP | {"per": per, "match": {"label": ["vip", "eu"]}})
    assert t.run() == []
    says(t.spend("s", "0.40", labels=("vip",)), "$1.20")


def test_a_price_that_comes_later_reaches_the_replays(t):
    kept = (result("dump", 50_000, t.clock()),)
    turns = [
        turn(
            t.clock() - 30 + n,
            reading(52_000 if n else 2000, model="acme:new"),
            tool_events=kept if n == 1 else (),
        )
        for n in range(22)
    ]
    t.keeper.book("push", [session("s", *turns)])
    t.book("other", reading(9000), turn={"tool_events": (result("small", 10, t.clock()),)})
    t.book("other", reading(9000))
    site = Site(t.ledger, t.clock, prices=NEW_PRICE)
    assert site.get("/api/v1/sessions/push/s")["replay_cost"] is None

    asyncio.run(Repricer(site.keeper).fill_in_prices())
    shown, (worst, _) = site.get("/api/v1/sessions/push/s"), site.get("/api/v1/tools")["items"]
    assert (shown["replay_cost"], worst["tool"], worst["replay_cost"]) == ("10", "dump", "10")
    assert worst["unpriced_replayed_tokens"] == 0 and "about $10.50" in shown["blame"]["cause"]


def steps_of_a_check_and_a_scrape(t):
    """SQLite counts the steps of its own machine, which is a measure of work that does not depend on time."""
    steps = itertools.count()

    def count(connection, *_):
        connection.set_progress_handler(lambda: next(steps) < 0, 100)

    t.run()
    event.listen(t.ledger.engine, "checkout", count)
    t.spend("one-more", "0.01", customer="big", labels=("vip",))
    scrape(t.ledger, t.settings, t.clock())
    event.remove(t.ledger.engine, "checkout", count)
    t.ledger.engine.dispose()
    return next(steps)


@pytest.mark.parametrize("of_labels", [False, True])
def test_the_work_grows_with_neither_sessions_nor_labels_that_no_budget_matches_on(quick, of_labels):
    """A budget on labels reads one row for each set of labels and day."""
    rules = (PER_CUSTOMER, VIP, PER_CUSTOMER | VIP | {"name": "both", "per": "customer"})
    quick.configure(*(rule | {"limit": 10**6} for rule in rules[: 3 if of_labels else 1]))
    work = []
    for first, count in ((0, 30), (30, 3000)):
        names = (f"s{number}" for number in range(first, first + count))
        quick.keeper.book(
            "main",
            [
                spent(quick, name, "0.01", customer="big", labels=("vip", "eu" if of_labels else name))
                for name in names
            ],
        )
        quick.clock.advance(HOUR / 2)
        work.append(steps_of_a_check_and_a_scrape(quick))
    assert work[1] < 1.3 * work[0]


def test_an_alert_that_cannot_be_put_into_words_holds_up_no_other_and_says_so(t, caplog):
    t.configure(PER_AGENT, PER_CUSTOMER)
    t.book("s", reading(cost=6), customer="ada")
    Checker(t.ledger, t.settings, t.clock).check()
    with t.ledger.write("test") as tx:
        tx.execute(update(alerts).where(alerts.c.rule == "customer").values(kind=f"newer-{uuid.uuid4()}"))
    plain, whole = sorted(t.run(), key=lambda message: "Agent `support` has spent $6.00" in message)
    says([plain], "Customer `ada` has an alert of the rule `customer`", "could not put this alert into words")
    says([whole], "Agent `support` has spent $6.00")
    assert caplog.text.count("cannot be put into words") == 1
    assert len(Site(t.ledger, t.clock).get("/api/v1/alerts")["items"]) == 2
