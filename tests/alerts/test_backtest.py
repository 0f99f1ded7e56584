import random

import pytest

from tests.support import facts
from turnmeter.alerts.backtest import backtest
from turnmeter.alerts.checks import Checker
from turnmeter.model.times import HOUR

RULES = [
    {"name": "cap", "kind": "spend", "per": "session", "limit": 2, "levels": [50, 100]},
    {"name": "burn", "kind": "spend", "per": "session", "window": "20m", "limit": "0.4"},
    {"name": "rush", "kind": "spend", "per": "model", "window": "1h", "limit": 1, "levels": [80, 100]},
    {"name": "trial", "kind": "spend", "per": "customer", "limit": 5},
    {"name": "each", "kind": "spend", "per": "customer", "period": "day", "unit": "tokens", "limit": "60k"},
    {"name": "daily", "kind": "spend", "per": "agent", "period": "day", "limit": 5, "forecast": True},
    {"name": "vip", "kind": "spend", "per": "all", "period": "day", "limit": 1, "match": {"label": "vip"}},
    {"name": "growth", "kind": "prompt_growth"},
    {"name": "size", "kind": "prompt_size", "limit": 8500},
    {"name": "cold", "kind": "cached_ratio", "below": 0.3, "turns": 2},
    {"name": "tools", "kind": "finding"},
]


def random_turn(rng, t):
    number, size = rng.randrange(4), rng.randrange(1000, 10_000)
    reading = facts.reading(
        3 * size, cached=rng.randrange(2 * size), requests=3, cost=f"0.{rng.randrange(30):02}"
    )
    kept = (facts.result("local:report", 3400, t.clock()),) * (rng.random() < 0.1)
    traits = {
        "agent": f"agent-{number % 2}",
        "customer": f"c{number // 2}",
        "labels": ("vip",) * (number == 3),
    }
    t.book(f"s{number}", reading, turn={"tool_events": kept, "compacted": rng.random() < 0.05}, **traits)


def test_a_rehearsal_fires_what_the_live_checks_fire(t, monkeypatch):
    monkeypatch.setattr("turnmeter.alerts.backtest.PAGE", 7)
    rng = random.Random(3)
    for _ in range(20):  # These count toward the budgets, and are not replayed.
        t.clock.advance(rng.choice([7, 70, 700]))
        random_turn(rng, t)
    t.run()
    t.clock.advance(HOUR + 1)
    t.configure(*RULES, destinations=[])
    since, checker = t.clock(), Checker(t.ledger, t.settings, t.clock)
    for _ in range(100):
        t.clock.advance(rng.choice([7, 71, 701, 701, 4001]))
        checker.check()
        random_turn(rng, t)
        checker.check()
    t.clock.advance(1)

    firings = backtest(t.ledger, t.settings, since, t.clock(), lambda _: None).firings
    final = {alert.id: alert for _, alert in firings}.values()

    def summary(alerts):
        return sorted(
            (a.fired_at, a.rule, str(a.subject), a.level or 0, a.notification_count) for a in alerts
        )

    assert summary(final) == summary(listed.alert for listed in t.listed())
    assert {alert.rule for alert in final} == {rule["name"] for rule in RULES}


@pytest.mark.parametrize(("rule", "spread"), [("cap", [10, 19, 20]), ("tools", [])])
def test_the_spread_covers_subjects_that_did_not_fire(quick, rule, spread):
    quick.configure(RULES[0] | {"limit": 1000}, RULES[-1])
    for cost in range(1, 21):
        quick.book(f"s{cost}", facts.reading(cost=cost), ago=5)
    outcome = backtest(quick.ledger, quick.settings, 0, quick.clock(), lambda _: None)
    assert (outcome.firings, outcome.spread(rule)) == ([], [value * 10**9 for value in spread])
