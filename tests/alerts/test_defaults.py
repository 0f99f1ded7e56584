"""The default rules are quiet on ordinary work and catch a runaway, and one cause makes one message."""

import pytest

from tests.support.facts import reading, result
from tests.support.receivers import Answer
from tests.support.runs import Run
from tests.support.timeline import says
from tests.support.web import Site
from turnmeter.alerts.backtest import backtest, messages_for
from turnmeter.alerts.settings import DEFAULT_RULES
from turnmeter.model.turns import Lifespan, Outcome

SEVEN = [
    {"name": "cap", "kind": "spend", "per": "session", "limit": 0.5, "levels": [80, 100]},
    {"name": "burst", "kind": "spend", "per": "session", "window": "5m", "limit": 0.7},
    {"name": "size", "kind": "prompt_size", "limit": 60_000},
    {"name": "growth", "kind": "prompt_growth"},
    {"name": "cold", "kind": "cached_ratio", "below": 0.5},
    {"name": "tokens", "kind": "spend", "per": "session", "unit": "tokens", "limit": "400k"},
    {"name": "findings", "kind": "finding", "findings": "oversized_result"},
]


def round_of(t, number, step=8000, cached=False, **more):
    used = reading(
        3000 + step * number, 50, cached=3000 + step * (number - 1) if cached and number else 0, **more
    )
    turn = {"source": "push", "tool_events": (result("grep", step - 50, t.clock()),) * (number > 0)}
    t.book("loop", used, server="push", turn=turn)


@pytest.mark.parametrize(
    ("cached", "model"), [(False, "acme:large"), (True, "acme:large"), (True, "acme:new")]
)
def test_a_runaway_is_caught_within_15_rounds_and_only_once(t, cached, model):
    t.configure(DEFAULT_RULES[0], standing_alerts={"unpriced_usage": False})
    told = []
    for number in [*range(14), *[14] * 12, *range(14, 28)]:
        round_of(t, number, cached=cached, model=model)
        told.append(t.wait(5))
    says(told[10], "grow by 8,000 tokens a turn", "`grep` put")
    assert not any(told[:10] + told[11:])


def test_growth_that_costs_next_to_nothing_is_no_alert(t):
    t.configure(DEFAULT_RULES[0], prices={"acme:large": {"input": 0.001, "output": 0}})
    for number in range(14):
        round_of(t, number)
        t.clock.advance(1)
    assert t.run() == []


def test_ordinary_loops_raise_nothing(t):
    t.configure(*DEFAULT_RULES)
    client = Site(t.ledger, t.clock).client
    for seed in range(4):
        client.post("/api/v1/usage", json=Run(seed, t.clock(), rounds=40, session=f"run-{seed}").records)
    assert t.run() == []


def test_parlants_own_warnings_alert_whatever_they_cost(t):
    t.configure(*DEFAULT_RULES)
    brief = result("search", 3000, t.clock(), Lifespan.RESPONSE)
    assert t.turn("a", reading(), turn={"tool_events": (brief,)}) == []
    says(
        t.turn("b", reading(), turn={"tool_events": (result("report", 3000, t.clock()),)}), "oversized result"
    )
    capped = result("dump", None, t.clock(), outcome=Outcome.PAYLOAD_CAP, limit=16)
    says(t.turn("c", reading(), turn={"tool_events": (capped,)}), "payload cap")


def test_a_finding_alerts_once_its_like_has_cost_enough_across_sessions(t):
    t.configure(*DEFAULT_RULES)
    told = []
    for session in range(30):
        for cached in (0, 99_000, 0):
            t.book(f"s{session}", reading(100_000, cached=cached), server="push", turn={"source": "push"})
            t.clock.advance(1)
        told += t.run() if session in (20, 29) else []
        assert len(told) == (session == 29)
    says(told, "broke the prompt cache")


def test_a_single_jump_is_not_called_growth(t):
    t.configure({"name": "growth", "kind": "prompt_growth"})
    for size in (2000, 2100, 2200):
        t.turn("s", reading(size))
    says(t.turn("s", reading(11_444)), "had its prompt jump once, by 9,244 tokens")


def test_four_rules_at_once_make_one_message_and_four_alerts(t):
    t.configure(*SEVEN[:3], SEVEN[5], hook=True)
    t.book("s", reading(2000), turn={"tool_events": (result("report", 90_000, t.clock()),)})
    (message,) = t.turn("s", reading(460_000, requests=5))
    lines = message.splitlines()
    assert "Session `s` of agent `support` has cost $0.92 and raised 4 alerts" in lines[0]
    assert lines[1].startswith("*Likely cause:* `report` put") and lines[2].startswith("*Fix:*")
    assert "• `cap`: has spent $0.92, 184% of its $0.50 budget" in lines
    assert (len(t.listed()), t.events()) == (4, ["firing"] * 4)


def test_later_alerts_about_a_session_wait_unless_a_limit_is_passed(t):
    t.configure(*SEVEN, grouping=("2s", "1m"))
    rounds, start = iter(range(24)), t.clock()
    first = t.run(115, every=5, each=lambda: round_of(t, next(rounds)))
    assert len(first) == 2
    assert ":rotating_light:" in first[1]
    later = t.run(170, every=10)
    assert later == []
    later = [message for message in t.run(200, every=10) if "Resolved" not in message]
    assert len(later) == 1
    assert set(t.deliveries()) == {"sent"}
    assert messages_for(backtest(t.ledger, t.settings, start, t.clock(), print), t.settings) == {"ops": 3}


def test_with_threads_they_go_under_the_first_message(t):
    t.slack.default = Answer(body={"ok": True, "ts": "1.5"})
    bot = {"name": "ops", "type": "slack", "token": "xoxb-1", "channel": "C1", "api_url": t.slack.url}
    t.configure(SEVEN[0], SEVEN[2], SEVEN[5], destinations=[bot | {"group_wait": 0, "group_interval": 0}])
    for size in (70_000, 200_000, 200_000):
        t.turn("s", reading(size))
    posts = [request.json for request in t.slack.accepted]
    assert [(post.get("thread_ts"), post.get("reply_broadcast")) for post in posts] == [
        (None, None),
        ("1.5", True),
        ("1.5", False),
    ]


def test_a_resolved_alert_gives_the_present_figure_and_no_fix(t):
    t.configure({"name": "burst", "kind": "spend", "per": "agent", "window": "5m", "limit": 1})
    t.spend("a", "1.84")
    t.clock.advance(200)
    t.spend("b", "0.10")
    (message,) = t.wait(101)
    assert "Resolved: Agent `support`: it is now at $0.10 in 5 minutes, 10% of its limit of $1.00" in message
    assert "184%" not in message and "Fix" not in message


def test_each_member_of_a_group_has_its_cause(t):
    t.configure({"name": "cap", "kind": "spend", "per": "customer", "limit": 1})
    for customer in "abc":
        t.book(f"of-{customer}", reading(cost=2), customer=customer)
    (message,) = t.run()
    assert message.count("*Likely cause:*") == 3


@pytest.mark.parametrize("opted_in", [False, True])
def test_a_customers_name_is_shown_only_by_choice(t, opted_in):
    t.hook.default = Answer(body={"id": "c/1", "name": "Acme <Ltd>"})
    rule = {"name": "cap", "kind": "spend", "per": "customer", "limit": 1}
    t.configure(rule, servers=[{"url": t.hook.url}], customer_names=opted_in)
    says(
        t.spend("s", 2, customer="c/1"),
        "Customer `Acme &lt;Ltd&gt;` (`c/1`) has" if opted_in else "Customer `c/1` has",
    )
    assert len(t.hook.accepted) == opted_in
    assert "Acme" not in str(t.listed())
