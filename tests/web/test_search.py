"""Finding sessions."""

import re
from typing import get_args

import pytest

from tests.support.facts import reading, session, turn
from tests.support.web import Site, runaway
from turnmeter.alerts.checks import Checker
from turnmeter.model.queries import Sort
from turnmeter.model.times import DAY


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
        "q=+ORDER+": ["Order-100%", "order_2", "x"],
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


def listed(page):
    return re.findall(r'/sessions/\w+/[^"#]*"><bdi>(.*?)<', page)


def test_an_exact_match_comes_first_and_case_does_not_matter_in_any_script(site, clock):
    site.book(*(session(f"run-{n}", turn(clock(), reading(cost=n)), customer="Ärzte") for n in (1, 10, 11)))
    assert listed(site.get("/sessions", q="RUN-1")) == ["run-1", "run-11", "run-10"]
    assert listed(site.get("/sessions", q="ärzte")) == ["run-11", "run-10", "run-1"]
    cursor = site.get("/api/v1/sessions", q="run-1", limit=1)["next_cursor"]
    assert listed(site.get("/sessions", q="run-1", cursor=cursor)) == ["run-11", "run-10"]


def test_a_day_leads_to_its_spenders_and_then_to_what_each_session_cost_that_day(site, clock):
    day = clock() - 2 * DAY
    site.book(
        session("around", *(turn(day + days * DAY, reading(cost=50)) for days in (-1, 1))),
        session("short", turn(day, reading(cost=2))),
    )
    assert 'href="/spend?since=2026-11-29&amp;until=2026-11-30"' in site.get("/spend")
    page = site.get("/spend", since="2026-11-29", until="2026-11-29")
    assert all(f"By {key}" in page for key in ("agent", "customer", "model")) and "$3.00" in page
    for link in re.findall(r'href="(/sessions\?(?:agent|model)[^"]*)"', page):
        assert listed(site.get(link.replace("&amp;", "&"))) == ["short", "x"]
    reply = site.client.get(re.search(r'href="(/api/v1/spend[^"]*)"', page)[1].replace("&amp;", "&"))
    assert reply.content.startswith("\ufeffagent".encode())
    assert "spend-agent-2026-11-29-2026-11-30.csv" in reply.headers["content-disposition"]


@pytest.mark.parametrize("path", ["/spend", "/sessions", "/alerts"])
def test_a_date_that_cannot_be_read_is_marked_and_the_form_is_kept(site, path):
    reply = site.client.get(
        path, params={"since": "yesterday", "until": "2026-12-01", "agent": "a", "rule": "a"}
    )
    assert reply.status_code == 422 and 'value="2026-12-01"' in reply.text and 'value="a"' in reply.text
    assert re.search(r'value="yesterday"[^>]* aria-invalid="true">\s*<span[^>]*>cannot read', reply.text)


def test_alerts_and_budgets_are_found_by_what_people_type(ledger, clock):
    rule = {"name": "daily", "kind": "spend", "per": "customer", "period": "day", "limit": 1}
    site = Site(ledger, clock, rules=[rule, {"name": "cap", "kind": "spend", "per": "session", "limit": 1}])
    site.book(
        *(session(f"live-{n}", turn(clock(), reading(cost=2 + n)), customer=f"c{n}") for n in range(2, 12))
    )
    site.book(session("first", turn(clock(), reading(cost=1)), customer="Tina"))
    for _ in range(2):
        Checker(ledger, site.settings, clock).check()
        clock.advance(DAY / 3)

    def subjects(**asked):
        return sorted(re.findall(r"<code>((?:session|customer):.*?)</code>", site.get("/alerts", **asked)))

    assert subjects(q="tina") == ["customer:Tina", "session:main/first"]
    assert subjects(subject="live-2") == ["session:main/live-2"]
    assert (len(subjects(day="2026-12-01")), subjects(since="2026-11-30", until="2026-11-30")) == (22, [])
    assert "first" not in site.get("/budgets").partition("<table>")[2]
    assert re.findall(r"<bdi>(first|live.*?)<", site.get("/budgets", q="tin")) == ["first"]
    clock.advance(-DAY / 2)
    assert re.findall(r"<bdi>(Tina|c\d+)<", site.get("/budgets", q="tin")) == ["Tina"]
    clock.advance(DAY)
    site.client.post("/api/v1/silences", json={"rule": "cap", "duration": "1y"})
    Checker(ledger, site.settings, clock).check()
    assert (
        "The day of 2026-12-01 is over" in (page := site.get("/alerts"))
        and "Dec 02, 2027" in page.partition("Silenced")[2][:99]
    )


def test_a_link_to_a_turn_stays_valid_and_a_tool_lists_all_its_sessions(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock)
    site.book(*(runaway(f"s{n}", clock()) for n in range(11)))
    link = re.search(r'href="([^"]*)#turn-3">Go to turn 3', site.get("/sessions/main/s0"))[1]
    site.book(session("s0", *(turn(clock(), reading()) for _ in range(120))))
    assert 'id="turn-3"' in site.get(link) and "<small><bdi>acme:large</bdi></small>" in site.get(link)
    first = site.get("/tools/main/local:fetch_report")
    rest = site.get(re.search(r'href="([^"]*)#sessions">More', first)[1])
    assert len({*listed(first), *listed(rest)}) == 11
