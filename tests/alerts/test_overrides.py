"""`overrides`, the wider `match`, and the `anomaly` kind."""

import pytest

from tests.support.facts import reading
from tests.support.timeline import says
from turnmeter.alerts.backtest import backtest
from turnmeter.config.match import Match
from turnmeter.errors import UserError
from turnmeter.model.alerts import Stamp
from turnmeter.model.sessions import Owner
from turnmeter.model.times import DAY, HOUR
from turnmeter.settings import validate


def cap(*overrides, **more):
    listed = [{"match": match, "limit": limit} for match, limit in overrides]
    return {
        "name": "cap",
        "kind": "spend",
        "per": "customer",
        "period": "month",
        "limit": 50,
        "overrides": listed,
    } | more


def limits(t):
    return {
        each.alert.subject.name: (each.alert.limit // 10**9, each.alert.state)
        for each in t.listed()
        if each.alert.live
    }


def test_the_first_override_that_fits_wins_and_none_exempts(t):
    t.configure(
        cap(({"customer": ["globex"]}, "$500"), ({"label": "trial"}, 5), ({"not": {"release": "1"}}, "None"))
    )
    assert t.spend("a", 499, customer="globex", labels=("trial",)) == []
    says(t.spend("b", 6, customer="ada", labels=("trial",)), "120% of its $5.00 monthly budget")
    says(t.spend("c", 50, customer="bob", release="1"), "100% of its $50.00")
    assert t.spend("d", 9000, customer="cy", release="2") == []
    fired = backtest(t.ledger, t.settings, t.clock() - 60, t.clock() + 1, print).firings
    assert sorted(alert.subject.name for _, alert in fired) == ["ada", "bob"]


def test_editing_one_override_touches_only_its_alerts(t):
    t.configure(cap(*(({"customer": name}, 10) for name in "abcd")))
    for name in "abcde":
        t.spend(name, 60, customer=name)
    before = {each.alert.id for each in t.listed()}
    t.configure(
        cap(
            ({"customer": "a"}, 10),
            ({"customer": "b"}, 20),
            ({"customer": "c"}, 100),
            ({"customer": "d"}, "none"),
        )
    )
    assert t.run() == []
    assert limits(t) == {"a": (10, "firing"), "b": (20, "firing"), "e": (50, "firing")}
    assert t.spend("b", 1, customer="b") == []
    assert {each.alert.id for each in t.listed()} == before
    says(t.spend("c", 40, customer="c"), "100% of its $100.00")


def test_a_new_limit_of_the_rule_spares_those_under_an_override(t):
    t.configure(cap(({"customer": "a"}, 10)))
    for name in "ab":
        t.spend(name, 60, customer=name)
    t.configure(cap(({"customer": "a"}, 10), limit=55))
    says(t.run(), "Customer `b`", "$55.00")


def test_a_customer_that_moves_between_limits_is_told_once_of_each(t):
    t.configure(cap(({"label": "trial"}, 5)))
    told = [len(t.spend(f"s{n}", 10, customer="ada", labels=("trial",) * (n % 2 == 0))) for n in range(9)]
    assert told == [1, 0, 0, 0, 0, 1, 0, 0, 0]


def test_other_kinds_take_overrides_in_their_own_unit(t):
    overrides = [
        {"match": {"agent": "coder"}, "limit": "200k"},
        {"match": {"label": "batch"}, "limit": "none"},
    ]
    t.configure({"name": "size", "kind": "prompt_size", "limit": "50k", "overrides": overrides})
    assert (
        t.turn("a", reading(199_000), agent="coder") == t.turn("b", reading(10**6), labels=("batch",)) == []
    )
    says(t.turn("a", reading(200_000), agent="coder"), "the limit is 200,000")


def test_a_thousand_overrides_are_not_tried_one_by_one(monkeypatch):
    (rule,) = validate({"rules": [cap(*(({"customer": f"c{n}"}, n + 1) for n in range(1000)))]}, {}).rules
    tried = []
    monkeypatch.setattr(Match, "covers", lambda match, *_: tried.append(match) or True)
    assert (rule._index.find(Stamp("main", Owner(customer="c998"))).limit, len(tried)) == (999, 1)


@pytest.mark.parametrize("booked_first", [False, True])
@pytest.mark.parametrize(
    ("match", "spent"),
    [
        ({"customer": ["ada", "bob"]}, 3),
        ({"release": "2"}, 6),
        ({"not": {"label": "test"}}, 3),
        ({"not": {"agent": "writer"}, "release": "2"}, 2),
        ({"not": {"customer": "ada", "release": "2"}}, 7),
    ],
)
def test_a_shared_budget_sums_what_its_match_covers(t, match, spent, booked_first):
    rule = {"name": "cap", "kind": "spend", "per": "all", "period": "day", "limit": spent, "match": match}
    t.configure(*([] if booked_first else [rule]))
    t.run()
    t.book("a", reading(cost=1), customer="ada", release="1")
    t.book("b", reading(cost=2), customer="bob", release="2")
    t.book("c", reading(cost=4), release="2", labels=("test",), agent="writer")
    t.configure(rule)
    says(t.run(), f"has come to ${spent}.00, 100%")


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        (cap(({}, 5)), r"overrides\[0\].match: is empty"),
        (cap(({"customer": "a"}, 0)), "write `none`"),
        (cap(({"customer": "a"}, "lots")), r"overrides\[0\].limit: cannot read"),
        (cap(({"custmer": "a"}, 1)), "customer"),
        (cap(({"customer": "a"}, 5), per="agent"), "cannot name one"),
        (cap(match={"not": {}}), "not: is empty"),
        ({"name": "odd", "kind": "anomaly", "factor": 1}, "factor"),
    ],
)
def test_a_mistake_is_named(rule, problem):
    with pytest.raises(UserError, match=problem):
        validate({"rules": [rule]}, {})


def history(t, sessions, cost="0.20", agent="support"):
    for number in range(sessions):
        t.book(f"{agent}-{cost}-{number}", reading(cost=cost), ago=DAY + number * HOUR, agent=agent)


def test_an_unusual_session_needs_history_and_is_not_hidden_by_an_earlier_runaway(t):
    t.configure({"name": "odd", "kind": "anomaly", "per": "session", "factor": "3x"})
    history(t, 28)
    assert t.spend("first", 90) == []
    with t.ledger.read() as tx:
        (note,) = t.settings.rules[0].notes(tx, t.clock())
    assert note.endswith(
        "for agent `support`: it needs 30 earlier sessions with a cost in 7 days, and has 29."
    )
    assert t.spend("usual", "0.59") == []
    says(t.spend("second", 2), "has spent $2.00, while 95% of that agent's sessions stay within $0.59")
    assert t.spend("second", 9) == []
    fired = backtest(t.ledger, t.settings, t.clock() - 60, t.clock() + 1, print).firings
    assert "second" in [alert.subject.name for _, alert in fired]


def test_a_trivial_amount_is_no_anomaly(t):
    t.configure({"name": "odd", "kind": "anomaly"})
    history(t, 35, "0.0001")
    assert t.spend("s", "0.05") == []


def test_an_agent_whose_sessions_cost_more_today_alerts_but_not_for_one_runaway(t):
    t.configure({"name": "odd", "kind": "anomaly", "per": "agent"})
    for agent in ("support", "writer"):
        history(t, 35, agent=agent)
        history(t, 1, "500", agent=agent)
    for number in range(6):
        t.book(f"w{number}", reading(cost=70 if number == 5 else "0.2"), agent="writer")
        t.book(f"s{number}", reading(cost="0.5"))
    says(t.run(), "Agent `support` has spent $0.50 a session today, against $0.21 in the 7 days before")
