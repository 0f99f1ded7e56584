"""Timelines of spend rules. The clock starts on Tuesday 2026-12-01 at 10:00 UTC."""

from datetime import UTC, datetime

import pytest

from tests.support.facts import reading
from tests.support.timeline import says
from tests.support.web import runaway
from turnmeter.alerts import checks
from turnmeter.ledger import alerts
from turnmeter.model.times import DAY, HOUR, MINUTE

CAP = {"name": "cap", "kind": "spend", "per": "session", "limit": "2.00", "levels": [50, 80, 100]}
DAILY = {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": 10, "levels": [50]}
BURN = {"name": "burn", "kind": "spend", "per": "session", "window": "5m", "limit": "0.50"}
MAIN = {"name": "main", "url": "http://127.0.0.1:8800"}


def test_each_level_of_a_session_budget_fires_once(t):
    t.configure(CAP)
    assert t.spend("s1", "0.99") == []
    says(t.spend("s1", "0.01"), "Session `s1` of agent `support` has spent $1.00, 50% of its $2.00", "`cap`")
    assert t.spend("s1", "0.10") == []
    says(t.spend("s1", "1.00"), "$2.10, 105%")  # A jump across levels sends only the highest.
    assert t.spend("s1", "5.00") == []
    says(t.spend("s2", "2.00"), "`s2`")
    assert t.states() == ["firing", "firing"]


def test_reaching_a_limit_is_exact(t):
    t.configure(CAP | {"limit": "0.80", "levels": [100]})
    assert t.spend("s1", "0.10") == []
    says(t.spend("s1", "0.70"), "$0.80, 100%")


def test_a_budget_in_tokens(t):
    t.configure(CAP | {"unit": "tokens", "limit": "150k", "levels": [100]})
    assert t.turn("s1", reading(149_000, 999)) == []
    says(t.turn("s1", reading(0, 1)), "150,000 tokens, 100% of its 150,000-token budget")


def test_what_was_sent_is_not_kept_in_memory(t):
    t.configure(DAILY)
    says(t.spend("s1", 6), "Agent `support` has spent $6.00, 60% of its $10.00 daily budget")
    assert t.spend("s1", 1) == []
    assert t.wait(DAY) == []  # The rollover is silent.
    says(t.spend("s2", 6), "$6.00")
    t.configure(DAILY | {"limit": 20})
    assert t.wait(1) == []
    says(t.spend("s2", 5), "$11.00, 55% of its $20.00")
    assert t.states() == ["ended", "ended", "firing"]


def test_a_changed_limit_fires_again_without_new_spending(t):
    t.configure(CAP, hook=True)
    says(t.spend("s1", 5), "$2.00 budget")
    t.configure(CAP | {"limit": 4}, hook=True)
    says(t.wait(1), "$4.00 budget")
    assert sorted(t.events()) == ["firing", "firing", "resolved"]


@pytest.mark.parametrize(
    "change", [{"limit": "$2"}, {"to": ["ops"]}, {"levels": [90]}, {"match": {"agent": ["support", "sales"]}}]
)
def test_other_changes_repeat_nothing(quick, change):
    quick.configure(CAP)
    says(quick.spend("s1", 5))
    quick.configure(CAP | change)
    assert quick.wait(1) == quick.spend("s1", 1) == []
    assert quick.states() == ["firing"]


@pytest.mark.parametrize("rule", [CAP, DAILY, BURN])
@pytest.mark.parametrize("remove", [True, False])
def test_no_alert_is_left_by_a_rule_that_is_gone_or_matches_no_more(quick, rule, remove):
    quick.configure(rule, hook=True)
    says(quick.spend("s1", 6))
    quick.configure(*[] if remove else [rule | {"match": {"agent": "sales"}}], hook=True)
    assert len(quick.wait(1)) == (rule is BURN)
    assert quick.states() == ["ended"]
    assert quick.events() == ["firing", "resolved"]


def test_a_new_rule_sees_active_sessions_only(t):
    t.spend("idle", 9, ago=2 * HOUR)
    t.spend("active", 9, ago=MINUTE)
    t.configure(CAP)
    says(t.run(), "`active`")
    says(t.spend("idle", "0.01"), "`idle`", "$9.01")


def test_an_idle_session_leaves_the_firing_list_and_is_remembered(t):
    t.configure(CAP, hook=True)
    says(t.spend("s1", "1.60"), "80%")
    assert t.wait(HOUR) == []
    assert (t.states(), t.events()) == (["idle"], ["firing", "resolved"])
    with t.ledger.write(alerts.SCOPE) as tx:
        assert alerts.due(tx, t.clock() + 999 * DAY) == []
        assert alerts.prune(tx, t.clock() + 999 * DAY, 100) == 0
    assert t.spend("s1", "0.10") == []
    assert t.states() == ["firing"]
    says(t.spend("s1", "0.30"), "100%")
    assert t.events() == ["firing"]


def test_retention_takes_only_what_is_over(t):
    t.configure(DAILY | {"per": "session"}, DAILY | {"name": "monthly", "period": "month"})
    assert len(t.spend("s1", 6)) == 2
    t.wait(2 * HOUR)
    t.wait(DAY)
    with t.ledger.write(alerts.SCOPE) as tx:
        assert alerts.prune(tx, t.clock(), 100) == 0
        assert alerts.prune(tx, t.clock() + 1, 100) == 1
    assert t.deliveries() == ["sent"]
    assert t.spend("s1", 1) == []


@pytest.mark.parametrize(
    ("per", "subjects"),
    [
        ("session", set()),
        ("customer", {"customer:ada"}),
        ("agent", {"agent:support"}),
        ("model", {"model:acme:large"}),
        ("server", {"server:main"}),
        ("all", {"all"}),
    ],
)
@pytest.mark.parametrize("span", [{"period": "week"}, {"window": "2h"}])
def test_every_per(t, per, subjects, span):
    t.configure({"name": "r", "kind": "spend", "per": per, "limit": 10, **span})
    t.book("s1", reading(cost=50), ago=2 * DAY, customer="ada")  # Sunday.
    t.book("s1", reading(cost=6), ago=HOUR + 7)
    t.book("s2", reading(cost=4), customer="ada")
    t.book("s3", reading(cost=3, model="acme:small"), agent="sales", server="push")
    assert len(t.run()) == len(subjects)
    found = {str(listed.alert.subject): listed.alert.value for listed in t.listed()}
    assert found == dict.fromkeys(subjects, (13 if per == "all" else 10) * 10**9)


def test_a_customer_budget_with_no_period_is_for_life(t):
    t.configure({"name": "trial", "kind": "spend", "per": "customer", "limit": 5})
    t.book("s1", reading(cost=4), ago=400 * DAY, customer="ada")
    assert t.spend("anonymous", 9) == []
    says(t.spend("s2", 1, customer="ada"), "Customer `ada` has spent $5.00", "most expensive session is `s1`")


@pytest.mark.parametrize("match", [{"server": "eu"}, {"agent": "Sales"}, {"agent": "a7"}, {"label": "vïp"}])
@pytest.mark.parametrize("per", ["session", "customer", "all"])
def test_match(t, match, per):
    t.configure({"name": "r", "kind": "spend", "per": per, "window": "5m", "limit": 1, "match": match})
    assert t.spend("other", 9, customer="ada", labels=("trial",)) == []
    theirs = {"server": "eu", "agent": "Sales", "agent_id": "a7", "labels": ("new", "vïp"), "customer": "ada"}
    says(t.spend("theirs", 1, **theirs), "$1.00 in 5 minutes", "`theirs`")


def test_to_chooses_destinations(quick, caplog):
    quick.configure(CAP | {"to": "hook"}, CAP | {"name": "logged", "to": []}, hook=True)
    assert quick.spend("s1", 2) == []
    assert [request.json["data"]["rule"] for request in quick.hook.accepted] == ["cap"]
    assert "Alert logged: Session `s1` of agent `support` has spent $2.00" in caplog.text


def test_the_day_that_new_york_leaves_summer_time_has_25_hours(t):
    t.configure(DAILY | {"levels": [100]}, timezone="America/New_York")
    t.clock.now = datetime(2026, 11, 1, 3, 59, 59, tzinfo=UTC).timestamp()
    assert t.spend("s1", 9) == []
    t.clock.advance(1)
    assert t.spend("s1", 6) == []
    t.clock.advance(25 * HOUR - 1)
    says(t.spend("s1", 4), "$10.00", "starts again at 2026-11-02 00:00 EST")
    t.clock.advance(1)
    assert t.spend("s1", 9) == []
    assert t.states() == ["ended"]


def test_a_window_resolves_with_a_margin_and_then_fires_again(t):
    t.configure(BURN)
    assert t.spend("s1", "0.09") == t.wait(MINUTE) == t.spend("s1", "0.01") == t.wait(MINUTE) == []
    says(t.spend("s1", "0.40"), "spent $0.50 in 5 minutes, 100% of its $0.50 limit")
    assert t.wait(4 * MINUTE + 1) == []  # At 0.40 it is not yet below 80%.
    assert t.spend("s1", "0.10") == []
    says(t.wait(MINUTE), "Resolved", "it is now at $0.10 in 5 minutes")
    says(t.spend("s1", "0.40"), "$0.50 in 5 minutes")
    assert t.states() == ["resolved", "firing"]


@pytest.mark.parametrize("per", ["session", "agent"])
def test_missing_data_resolves_nothing(t, per):
    t.configure(BURN | {"per": per}, CAP, servers=[MAIN], standing_alerts={"silent_server": False})
    t.poll()
    assert len(t.spend("s1", 2)) == (1 if per == "session" else 2)
    assert t.wait(2 * HOUR) == []
    t.poll(usage_source="logs")  # Its usage comes from the log stream, which is not connected.
    assert t.run() == []
    assert t.states() == ["firing", "firing"]
    t.poll(log_streams=1, log_streams_connected=1, log_checked=t.clock())
    says(t.run(), "Resolved")
    assert sorted(t.states()) == ["idle", "resolved"]


def test_usage_without_a_price_does_not_resolve_a_window(t):
    t.configure(BURN, standing_alerts={"unpriced_usage": False})
    says(t.spend("s1", 1))
    t.clock.advance(6 * MINUTE)
    assert t.turn("s1", reading(10**6, model="acme:new")) == []
    says(t.wait(6 * MINUTE), "Resolved")


@pytest.mark.parametrize("rule", [CAP, DAILY, DAILY | {"per": "model"}])
def test_a_figure_says_what_it_leaves_out(t, rule):
    t.configure(rule, standing_alerts={"unpriced_usage": False})
    t.book("s1", reading(1234, model="acme:new"), turn={"lower_bound": True})
    message = t.spend("s1", 6)
    says(message, "is a lower bound")
    assert (
        ("at least $6.00" in message[0])
        == ("1,234 tokens with no price" in message[0])
        == (rule["per"] != "model")
    )


def test_a_forecast_waits_for_enough_to_go_on_and_warns_once(t):
    t.configure(DAILY | {"levels": [100], "forecast": True}, hook=True)
    t.clock.advance(14 * HOUR + 5 * MINUTE)
    assert t.turn("s1", reading(cost=2, requests=20)) == []  # Five minutes into the day.
    t.clock.advance(6 * HOUR - 5 * MINUTE)
    says(
        t.spend("s1", 1),
        "is on pace to spend $12.00, 120% of its $10.00 daily budget",
        "So far it is at $3.00",
    )
    assert t.hook.accepted[0].json["data"]["early"]
    assert t.spend("s1", 1) == []
    t.clock.advance(12 * HOUR)
    assert t.spend("s1", "0.01") == []
    assert t.states() == ["idle"]  # The pace has dropped.
    assert t.spend("s1", 5) == []
    says(t.spend("s1", 1), "has spent $10.01", "At this pace the day ends at $13.35")


@pytest.mark.parametrize("rule", [CAP, DAILY | {"limit": "0.2"}])
def test_a_spend_alert_names_the_tool(t, rule):
    t.configure(rule | {"limit": "0.2"})
    t.keeper.book("main", [runaway("s1", t.clock())])
    says(t.run(), "`local:fetch_report`", "turn 3", "about $0.20, 61%", "lifespan to `response`")


def test_a_session_alert_estimates_the_turns_left(t):
    t.configure(CAP | {"limit": 20, "levels": [50]})
    for cost in (1, 2, 3):
        assert t.spend("s1", cost) == []
    says(t.spend("s1", 4), "reaches the budget in about 2 turns")  # 5 and then 6.


def test_a_backlog_is_drained_in_batches(t, monkeypatch):
    monkeypatch.setattr(checks, "BATCH", 3)
    t.configure(CAP)
    t.run()
    for number in range(10):
        t.book(f"s{number}", reading(cost=2))
    says(t.run(), "10 alerts")


def test_budget_use_is_that_of_the_fullest_subject(t):
    t.configure(CAP, DAILY, BURN)
    t.spend("s1", "0.20")
    t.spend("s2", "0.30")
    assert t.gauges().budget_use == {"cap": 0.15, "daily": 0.05, "burn": 0.6}
    t.wait(HOUR)
    assert t.gauges().budget_use == {"cap": 0, "daily": 0.05, "burn": 0}


def test_spend_outside_sessions_counts_in_shared_budgets_but_is_no_runaway_session(t):
    t.configure(
        {"name": "cap", "kind": "spend", "per": "session", "limit": 1},
        {"name": "daily", "kind": "spend", "per": "all", "period": "day", "limit": 1},
    )
    says(t.spend("own", 2, agent="outside-sessions"), "All usage has come to $2.00")
