"""Finding sessions."""

import re
from typing import get_args

import pytest

from tests.support.facts import reading, session, turn
from tests.support.web import Site
from turnmeter.clock import DAY
from turnmeter.model.times import Sort


@pytest.fixture
def site(ledger, clock):
    site, now = Site(ledger, clock), clock()
    site.book(
        session("Order-100%", turn(now - 9 * DAY, reading(cost=4)), customer="ada", labels=("vip",)),
        session("order_2", turn(now - 0.123456, reading(cost=3, model="acme:small")), agent="writer"),
        session(
            "x", turn(now - 2 * DAY, reading(cost=1)), turn(now - DAY, reading(cost=1)), customer="Borders"
        ),
        session("empty"),
    )
    site.book(session("x", turn(now - 0.123457, reading(cost="0.5")), customer="cy"))
    return site


def test_the_page_and_the_api_find_the_same(site):
    for query, found in {
        "q=+ORDER+": ["Order-100%", "order_2"],
        "q=%25": ["Order-100%"],
        "q=_": ["order_2"],
        "q=Ad": ["Order-100%"],
        "customer=Borders": ["x"],
        "agent=writer&label=": ["order_2"],
        "label=vip": ["Order-100%"],
        "model=small": ["order_2"],
        "model=acme:gone": [],
        "since=7d&sort=last_time": ["order_2", "x"],
        "until=2026-11-29": ["Order-100%"],
        "since=2026-11-22T00:00+02:00&until=2026-11-23": ["Order-100%"],
    }.items():
        assert [item["id"] for item in site.get(f"/api/v1/sessions?{query}")["items"]] == found, query
        assert re.findall(r'/sessions/main/[^"]*"><bdi>(.*?)<', site.get(f"/sessions?{query}")) == found, (
            query
        )


def test_pages_of_any_order_miss_and_repeat_nothing(site):
    for sort in get_args(Sort):
        whole, paged, cursor = site.get("/api/v1/sessions", sort=sort)["items"], [], ""
        while cursor is not None:
            reply = site.get("/api/v1/sessions", sort=sort, limit=1, cursor=cursor)
            paged, cursor = paged + reply["items"], reply["next_cursor"]
        assert paged == whole and len(whole) == 4


def test_a_turn_that_came_late_is_shown_in_its_place(site, clock):
    site.book(session("x", turn(clock() - 3 * DAY, reading(cost=1))))
    assert [each["number"] for each in site.get("/api/v1/sessions/main/x")["timeline"]] == [4, 1, 2, 3]
    assert re.findall(r'id="turn-(\d)"', site.get("/sessions/main/x")) == ["4", "1", "2", "3"]
