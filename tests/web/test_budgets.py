"""How full the budgets are, in the API and on the pages."""

import random

from tests.support.facts import reading, session, turn
from tests.support.web import Site
from turnmeter.model.times import DAY, HOUR

OVERRIDES = [
    {"match": {"customer": "large"}, "limit": 5000},
    {"match": {"label": "trial"}, "limit": 1},
    {"match": {"customer": "free"}, "limit": "none"},
]
CUSTOMERS = {"name": "customers", "kind": "spend", "per": "customer", "period": "month", "limit": 100}


def test_the_fullest_come_first_by_the_limit_that_applies(ledger, clock):
    clock.advance(14 * DAY)
    site, rng = Site(ledger, clock, rules=[CUSTOMERS | {"overrides": OVERRIDES}]), random.Random(1)
    costs = {f"c{n}": rng.randrange(3, 90) for n in range(450)} | {"large": 4900, "free": 9000, "trial": 2}
    site.book(
        *(
            session(
                name, turn(clock() - 5 * DAY, reading(cost=cost, requests=10)), customer=name, labels=(name,)
            )
            for name, cost in costs.items()
        )
    )
    first, second = site.get("/api/v1/budgets", limit=2)["items"]
    assert (first["subject"], first["spent"], first["limit"], first["used"]) == (
        "customer:trial",
        "2",
        "1",
        2,
    )
    assert (second["subject"], second["period_end"]) == ("customer:large", "2027-01-01T00:00:00.000Z")
    assert round(float(second["forecast"])) == round(4900 * 31 / (14 + 10 / 24))
    items, cursor = [], ""
    while cursor is not None:
        reply = site.get("/api/v1/budgets", cursor=cursor)
        items, cursor = items + reply["items"], reply["next_cursor"]
    assert sorted(item["subject"] for item in items) == sorted(f"customer:{name}" for name in costs)
    assert (items[-1]["subject"], items[-1]["limit"]) == ("customer:free", None)
    assert "200%" in site.get("/budgets") and "exempt" in site.get("/budgets", rule="customers", cursor=400)
    assert site.client.get("/budgets?rule=other").status_code == 404


def test_a_sessions_page_has_every_budget_that_covers_it(ledger, clock):
    rules = [
        CUSTOMERS,
        {"name": "burst", "kind": "spend", "per": "session", "window": "5m", "limit": 4},
        {"name": "tokens", "kind": "spend", "per": "all", "period": "day", "unit": "tokens", "limit": "1M"},
        {
            "name": "elsewhere",
            "kind": "spend",
            "per": "agent",
            "period": "day",
            "limit": 1,
            "match": {"agent": "x"},
        },
    ]
    site, now = Site(ledger, clock, rules=rules), clock()
    turns = (
        turn(now - HOUR, reading(cost=7)),
        turn(now, reading(cost=3)),
        turn(now, reading(model="acme:new")),
    )
    site.book(session("s", *turns, customer="ada"))
    html = site.get("/sessions/main/s")
    assert all(text in html for text in ("≥75%", "in any 5 minutes", "≥10%", "1,000,000 tokens"))
    assert "elsewhere" not in html and "no budget covers" not in html
    listed = site.get("/api/v1/budgets")["items"]
    assert [(item["rule"], item["lower_bound"]) for item in listed] == [
        ("burst", True),
        ("customers", True),
        ("tokens", False),
    ]


def test_without_a_budget_the_page_says_how_to_add_one(sqlite_ledger, clock):
    assert "--session-budget" in Site(sqlite_ledger, clock).get("/budgets")
