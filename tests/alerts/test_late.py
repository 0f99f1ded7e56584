"""Usage that comes late or out of order alerts as it would have in order."""

import pytest

from tests.support.facts import reading, result
from tests.support.timeline import says
from turnmeter.alerts.backtest import backtest
from turnmeter.model.times import DAY, HOUR, MINUTE

DAILY = {"name": "daily", "kind": "spend", "period": "day", "limit": 1}
BURN = {"name": "burn", "kind": "spend", "window": "5m", "limit": 1}
GROWTH = {"name": "growth", "kind": "prompt_growth"}
EACH_PER = pytest.mark.parametrize("per", ["session", "customer", "agent", "model", "server", "all"])


def replayed(t):
    now = t.clock()
    return len(backtest(t.ledger, t.settings, now - 2 * DAY, now + 1, lambda _: None).firings)


def push(t, tokens, ago):
    t.book("s", reading(tokens), ago=ago, server="push")


@EACH_PER
def test_a_breach_just_before_midnight_alerts_after_it_and_only_once(t, per):
    t.configure(DAILY | {"per": per}, hook=True)
    t.poll()  # What Parlant finishes from now on is no history.
    t.wait(14 * HOUR + 1)
    says(
        t.spend("s", 12, ago=3, customer="ada"),
        "$12.00, 1,200% of its $1.00 daily budget",
        "The day of 2026-12-01 is over.",
        "This alert is late: the usage is from 2026-12-01 23:59 UTC, and was seen 3 seconds afterwards.",
    )
    assert t.events() == ["fired_and_resolved"]
    assert t.spend("s", 3, ago=10, customer="ada") == []
    assert replayed(t) == 1
    (today,) = t.spend("s", 2, customer="ada")
    assert "$2.00" in today
    assert "late" not in today


def test_late_usage_repeats_no_level_that_was_sent_in_time_but_sends_a_higher_one(t):
    t.configure(DAILY | {"per": "agent", "levels": [50, 100]})
    says(t.spend("s", 0.6), "60%")
    assert t.wait(15 * HOUR) == []
    assert t.spend("s", 0.1, ago=2 * HOUR) == []
    says(t.spend("s", 0.4, ago=2 * HOUR), "110%", "This alert is late")


@EACH_PER
@pytest.mark.parametrize("ago", [6 * MINUTE, 23 * HOUR])
def test_a_burst_alerts_though_its_window_has_passed_and_only_once(t, per, ago):
    t.configure(BURN | {"per": per})
    t.poll()  # What Parlant finishes from now on is no history.
    t.wait(DAY)
    for seconds in (20, 10, 0):
        t.book("s", reading(cost=0.4), ago=ago + seconds, customer="ada")
    says(t.run(), "$1.20 in 5 minutes", "This alert is late")
    t.run(20)
    assert t.states() == ["resolved"]
    assert t.spend("s", 0.4, ago=ago + 5, customer="ada") == []
    assert replayed(t) == 1


def test_late_usage_that_was_never_over_the_limit_in_one_window_is_quiet(t):
    t.configure(BURN | {"per": "agent"})
    t.poll()  # What Parlant finishes from now on is no history.
    t.wait(DAY)
    for minutes in range(60, 0, -3):
        t.book("s", reading(cost=0.4), ago=minutes * MINUTE)
    assert t.run(20) == []


def test_two_late_bursts_are_two_alerts(t):
    t.configure(BURN | {"per": "agent"})
    t.poll()  # What Parlant finishes from now on is no history.
    t.wait(DAY)
    for hours in (3, 2):
        t.book("s", reading(cost=2), ago=hours * HOUR)
    t.run(20)
    assert t.states() == ["resolved"] * replayed(t) == ["resolved", "resolved"]


def test_a_late_charge_completes_a_burst_with_later_ones(t):
    t.configure(BURN | {"per": "agent"})
    t.poll()  # What Parlant finishes from now on is no history.
    t.wait(DAY)
    assert t.spend("s", 0.6) == []
    t.wait(HOUR)
    says(t.spend("other", 0.6, ago=HOUR + 4 * MINUTE), "spent $1.20 in 5 minutes")


def test_a_session_that_ended_hours_ago_alerts_for_its_budget_and_its_findings(t):
    t.configure(
        {"name": "cap", "kind": "spend", "per": "session", "limit": 1}, {"name": "f", "kind": "finding"}
    )
    t.poll()  # What Parlant finishes from now on is no history.
    t.wait(DAY)
    tools = {"tool_events": (result("grep", 5000, t.clock() - 5 * HOUR),)}
    says(t.spend("s", 2, ago=5 * HOUR, turn=tools), "raised 2 alerts", "seen 5 hours afterwards")
    assert t.spend("s", 2, ago=5 * HOUR - 60, turn=tools) == []


@pytest.mark.parametrize(
    "budget",
    [
        {"per": "agent", "period": "month"},
        {"per": "customer", "period": "month"},
        {"per": "all", "window": "7d"},
        {"per": "session"},
    ],
)
def test_usage_of_any_age_alerts_a_budget_that_is_still_open(t, budget):
    t.configure({"name": "cap", "kind": "spend", "limit": 5, **budget})
    t.wait(10 * DAY)
    says(t.spend("s", 10, ago=2 * DAY, server="push", customer="ada"), "$10.00", "This alert is late")
    assert t.spend("s", 1, ago=3 * DAY, server="push") + t.wait(HOUR) == []


def test_usage_over_a_day_old_alerts_nothing_that_is_over(t):
    t.configure(
        DAILY | {"per": "all"}, BURN | {"per": "session"}, {"name": "big", "kind": "prompt_size", "limit": 9}
    )
    assert t.spend("s", 10, ago=2 * DAY, server="push") == []


def test_a_first_import_alerts_shared_budgets_once_and_no_session_or_customer(t):
    monthly = {"kind": "spend", "period": "month", "limit": 5}
    t.configure(*(monthly | {"name": per, "per": per} for per in ("session", "customer", "agent")))
    t.wait(10 * DAY)
    for name in map(str, range(30)):
        t.book(name, reading(cost=10), ago=2 * DAY, server="push", customer=name, imported=True)
    says(t.run(), "Agent `support` has spent $300.00")
    t.wait(3 * DAY)
    t.book("nightly", reading(cost=10), ago=2 * DAY, server="push", customer="ada", imported=True)
    t.run()
    assert sorted(listed.alert.rule for listed in t.listed()) == ["agent", "customer", "session"]


def test_a_large_first_prompt_that_arrives_last_is_no_growth(t):
    t.configure(GROWTH)
    for ago in (50, 40, 30, 20, 10):
        push(t, 5000, ago)
        assert t.run() == []
    push(t, 30_000, 60)
    assert t.run() == []


def test_growth_alerts_once_when_its_turns_arrive_in_swapped_pairs(t):
    t.configure(GROWTH)
    messages = []
    for number in (1, 0, 3, 2, 5, 4, 7, 6):
        push(t, 5000 + 1200 * number, 80 - 10 * number)
        messages += t.run()
    says(messages, "grow by 1,200 tokens a turn")


def test_a_large_prompt_alerts_though_later_turns_in_its_batch_hide_it(t):
    t.configure({"name": "size", "kind": "prompt_size", "limit": 20_000})
    for tokens, ago in ((5000, 30), (30_000, 20), (5000, 10)):
        push(t, tokens, ago)
    says(t.run(), "30,000 tokens")
    assert t.states() == ["resolved"] * replayed(t) == ["resolved"]


@pytest.mark.parametrize("later", [5, 40])
def test_a_large_prompt_alerts_however_many_turns_of_a_long_session_hide_it(quick, later):
    quick.configure({"name": "size", "kind": "prompt_size", "limit": 20_000})
    for number in range(30):
        push(quick, 5000, 200 - number)
    assert quick.run() == []
    for number, tokens in enumerate([30_000, *[5000] * later]):
        push(quick, tokens, 100 - number)
    says(quick.run(), "30,000 tokens")
