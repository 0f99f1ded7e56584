import asyncio
import re
from html import unescape

import pytest
from sqlalchemy import event

from tests.support.facts import expire, reading, result, session, turn
from tests.support.receivers import Answer, Receiver
from tests.support.web import Site, runaway
from turnmeter.alerts.checks import Checker
from turnmeter.alerts.delivery import Alerting
from turnmeter.ledger import exports
from turnmeter.model.times import DAY, HOUR
from turnmeter.model.turns import Outcome
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent

BUDGET = {"name": "cap", "kind": "spend", "per": "session", "limit": "0.20"}


@pytest.fixture
def site(ledger, clock):
    return Site(ledger, clock, rules=[BUDGET])


def text(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def tooltips(html):
    return re.findall(r'class="hover"[^>]*><title>([^<]*)', html)


def test_the_overview_opens_with_the_tool_to_blame(site, clock):
    site.book(runaway("expensive", clock()), session("cheap", turn(clock(), reading())))
    Checker(site.ledger, site.settings, clock).check()
    page = text(site.get("/"))
    (tool,) = site.get("/api/v1/tools")["items"]
    cost = float(tool["replay_cost"]) + float(tool["first_send_cost"])
    order = ["Tool to blame local:fetch_report", f"≈${cost:.2f}", "of its $0.20 budget", "cheap"]
    places = [page.index(words) for words in order]
    assert places == sorted(places)
    assert "simulated" not in page


def test_a_tool_that_only_fails_is_named_without_a_price(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock)
    capped = ToolEvent(Channel.EVENT, "local:export", clock(), Outcome.PAYLOAD_CAP, limit=16)
    site.book(session("s", turn(clock(), reading(), tool_events=(capped,))))
    assert "local:export : 1 call failed at the payload cap" in text(site.get("/"))


def test_long_lists_lead_on_to_their_end(sqlite_ledger, clock):
    site, now = Site(sqlite_ledger, clock), clock()
    turns = [turn(now, reading(), tool_events=(result(f"t{n}", 5, now),)) for n in range(130)]
    site.book(*(session(f"s{n}", each) for n, each in enumerate(turns)))
    for path in ("/sessions", "/tools"):
        shown = [site.get(path)]
        while later := re.search(r'rel="next" href="([^"]*)', shown[-1]):
            shown.append(site.get(later[1].replace("&amp;", "&")))
        assert len(shown) > 1 and len(set(re.findall(r">[st]\d+<", "".join(shown)))) == 130


def test_a_failing_export_is_shown(sqlite_ledger, clock):
    with sqlite_ledger.write("test") as tx:
        exports.count(tx, "traces", accepted=7, refused=2)
        exports.note_attempt(tx, "traces", clock(), "The receiver answered 401.")
    page = text(Site(sqlite_ledger, clock).get("/"))
    assert "OTLP traces failing 7 accepted, 2 refused, 0 expired The receiver answered 401." in page


def test_a_failing_destination_is_shown_with_the_alert_that_waits(sqlite_ledger, clock):
    async def deliver():
        alerting = Alerting(sqlite_ledger, site.settings, clock)
        for job in alerting.jobs():
            await job.run()
        await alerting.aclose()

    with Receiver() as slack:
        slack.default = Answer(503)
        destination = {"name": "ops", "type": "slack", "webhook_url": f"{slack.url}/secret", "group_wait": 0}
        site = Site(sqlite_ledger, clock, rules=[BUDGET], destinations=[destination])
        site.book(runaway("s", clock()))
        asyncio.run(deliver())
    page = text(site.get("/"))
    assert "Not delivered to ops" in page and "Alerts to ops failing 1 waiting" in page
    assert "secret" not in page


def test_empty_pages_say_what_to_do(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock, demo=True)
    assert "turnmeter serve --parlant-url" in site.get("/")
    assert "No sessions" in site.get("/sessions")
    assert "No tool calls yet" in site.get("/tools")
    site.book(session("quiet"))
    assert "has had no turn yet" in site.get("/sessions/main/quiet")
    assert all("simulated data" in site.get(path) for path in ("/", "/sessions", "/sessions/main/quiet"))


def test_what_is_unknown_is_never_shown_as_free(site, clock):
    site.book(session("new", turn(clock(), reading(model="acme:new"))), session("blind", turn(clock())))
    pages = {path: text(site.get(path)) for path in ("/", "/sessions/main/new", "/sessions/main/blind")}
    assert not any("$0.00" in page for page in pages.values())
    assert "Tokens per 15 minutes" in pages["/"]
    assert "Cost unpriced 1,000 unpriced tokens" in pages["/sessions/main/new"]
    assert "Cost unmetered" in pages["/sessions/main/blind"]
    assert "Cumulative" not in pages["/sessions/main/blind"]


def test_spend_is_charted_by_the_local_hour(ledger, clock):
    site = Site(ledger, clock, timezone="Asia/Kolkata")  # It is 15:30 there.
    costs = {0: "1", 0.4: "2", 0.6: "4", 30: "8"}
    site.book(*(session(c, turn(clock() - hours * HOUR, reading(cost=c))) for hours, c in costs.items()))
    hours = tooltips(site.get("/"))
    assert hours[21:24] == ["13:00: none", "14:00: $4.00, 1,000 tokens", "15:00: $3.00, 2,000 tokens"]
    assert tooltips(site.get("/", range="7d"))[5:7] == [
        "Nov 30: $8.00, 1,000 tokens",
        "Dec 1: $7.00, 3,000 tokens",
    ]


@pytest.mark.parametrize(
    ("age", "shown"), [(60, "6 hours"), (8 * HOUR, "24 hours"), (9 * DAY, "30 days"), (200 * DAY, "90 days")]
)
def test_the_overview_picks_a_range_with_something_in_it(sqlite_ledger, clock, age, shown):
    site = Site(sqlite_ledger, clock)
    site.book(session("s", turn(clock() - age, reading())))
    assert f"Last {shown}" in site.get("/")


def test_the_lowest_budget_that_covers_the_session_is_drawn(sqlite_ledger, clock):
    rules = [
        BUDGET | {"name": "loose", "limit": 9},
        BUDGET | {"name": "theirs", "limit": "0.01", "match": {"agent": "other"}},
        BUDGET | {"name": "burn", "limit": "0.02", "window": "5m"},
        BUDGET,
    ]
    site = Site(sqlite_ledger, clock, rules=rules)
    site.book(session("s", turn(clock(), reading(cost="0.1"))))
    page = text(site.get("/sessions/main/s"))
    assert "Budget used 500% of $0.02, by rule burn" in page and "Budget $0.20" in page
    in_tokens = Site(sqlite_ledger, clock, rules=[BUDGET | {"unit": "tokens", "limit": 4000}])
    page = text(in_tokens.get("/sessions/main/s"))
    assert "Budget used 25%" in page and "Budget 4k" in page


def test_a_long_session_is_paged_and_its_running_total_carries_over(site, clock):
    site.book(session("s", *(turn(clock(), reading(cost="1")) for _ in range(250))))
    latest = site.get("/sessions/main/s")
    assert "Turns 151 to 250 of 250" in latest and "?from=51" in latest
    assert tooltips(latest)[100::99] == ["$151.00 after turn 151", "$250.00 after turn 250"]
    first = site.get("/sessions/main/s?from=1")
    assert tooltips(first)[100] == "$1.00 after turn 1" and "?from=101" in first
    assert site.get("/sessions/main/s?from=999") == latest


@pytest.mark.parametrize("removed", [4, 10])
def test_a_session_thinned_by_retention_keeps_its_totals_and_says_so(site, clock, removed):
    for _ in range(10):
        site.book(session("s", turn(clock(), reading(cost="1"))))
        clock.advance(DAY)
    expire(site.ledger, clock, (10.5 - removed) * DAY)
    page = site.get("/sessions/main/s")
    assert f"removed the detail of {removed} turns" in page and "Cost $10.00" in text(page)
    assert tooltips(page)[10 - removed :] == [f"${n}.00 after turn {n}" for n in range(removed + 1, 11)]
    detail = site.get("/api/v1/sessions/main/s")
    assert (detail["retired_turns"], len(detail["timeline"]), detail["cost"]) == (removed, 10 - removed, "10")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/nothing", 404),
        ("/sessions/main/s", 404),
        ("/?range=1y", 422),
        ("/sessions?cursor=x", 422),
        ("/sessions/main/s?from=0", 422),
    ],
)
def test_a_bad_address_gets_a_page_under_the_same_policy(sqlite_ledger, clock, path, status):
    response = Site(sqlite_ledger, clock).client.get(path)
    assert response.status_code == status
    assert "Go to the overview" in response.text
    assert response.headers["content-security-policy"].startswith("default-src 'none'")


def test_no_route_scans_a_table_that_grows_with_turns(sqlite_ledger, clock):
    site, statements = Site(sqlite_ledger, clock), []
    site.book(runaway("s", clock()))

    @event.listens_for(sqlite_ledger.engine, "before_cursor_execute")
    def note(_connection, _cursor, sql, parameters, *_):
        if sql.startswith("SELECT"):
            statements.append((sql, parameters))

    for path in ("/sessions", "/sessions?cursor=1_1", "/sessions/main/s", "/tools"):
        site.get(path)
        site.get(f"/api/v1{path}")
    site.get("/")
    with sqlite_ledger.read() as tx:
        plans = {
            row[3]
            for sql, values in statements
            for row in tx.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)
        }
    assert any(plan.startswith("SEARCH turns") for plan in plans)
    assert not [plan for plan in plans if re.match(r"SCAN (turns|charges|findings|spend|sessions$)", plan)]
