"""Spend by each key, on the page, in the API and in the report."""

import asyncio
import csv
import io
import json
import random
import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import typer
from typer.testing import CliRunner

from tests.support.facts import reading, session, turn
from tests.support.web import Site
from turnmeter.cli.report import report
from turnmeter.ledger import rollups
from turnmeter.model.money import money_text, to_billionths
from turnmeter.model.queries import KEYS
from turnmeter.model.times import DAY, HOUR
from turnmeter.pipeline.retention import Retention
from turnmeter.pipeline.store import Store
from turnmeter.settings import Settings

# In each of these the clocks change within the days of the test, in one by half an hour and in one at
# midnight.
CHANGES = {
    "Europe/Berlin": "2026-10-25",
    "Australia/Lord_Howe": "2026-10-04",
    "America/Santiago": "2026-09-06",
}
FILTERS = ("server", "agent", "customer", "model", "release")


def site_in(ledger, clock, zone):
    with ledger.write("test") as tx:
        rollups.set_timezone(tx, zone, clock())
    return Site(ledger, clock, timezone=zone)


def every_item(site, **query):
    items, cursor = [], ""
    while cursor is not None:
        reply = site.get("/api/v1/spend", limit=7, cursor=cursor, **query)
        items, cursor = items + reply["items"], reply["next_cursor"]
    return items


def run_report(url, *arguments):
    app = typer.Typer()
    app.command()(report)
    return CliRunner().invoke(app, ["--database", url, *arguments], catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("zone", CHANGES)
def test_every_split_equals_the_charges_and_the_page_the_api_and_the_csv_agree(ledger, clock, zone):
    rng, site = random.Random(zone), site_in(ledger, clock, zone)
    change = datetime.fromisoformat(CHANGES[zone]).replace(tzinfo=ZoneInfo(zone)).timestamp()
    booked = []
    for number in range(90):
        time, cost = change + rng.uniform(-1.5 * DAY, 2.5 * DAY), Decimal(rng.randrange(1, 10**6)) / 10**5
        names = {
            "day": f"{datetime.fromtimestamp(time, ZoneInfo(zone)):%Y-%m-%d}",
            "server": rng.choice(["main", "other"]),
            "agent": rng.choice(["support", "writer"]),
            "customer": rng.choice(["ada", "bob", "çağla", None]),
            "model": rng.choice(["acme:large", "acme:small"]),
            "release": rng.choice(["1", "2", None]),
        }
        stamp = {key: names[key] or "" for key in ("agent", "customer", "release")}
        labels = tuple(rng.sample("abc", rng.randrange(3)))
        names |= {"month": names["day"][:7], "provider": "acme", "label": min(labels, default=None)}
        made = turn(time, reading(cost=cost, model=names["model"]))
        site.book(session(f"s{number}", made, labels=labels, **stamp), server=names["server"])
        booked.append((time, names, cost))
    assert every_item(site)[0]["cost"] == site.get("/api/v1/summary")["cost"]

    days = sorted({names["day"] for _, names, _ in booked})
    for by in (*([key] for key in KEYS), *(rng.sample(KEYS, rng.randint(2, 6)) for _ in range(12))):
        only = {key: booked[0][1][key] for key in rng.sample(FILTERS, rng.randrange(2)) if booked[0][1][key]}
        first, following = sorted(rng.sample(days, 2))
        start, end = sorted(change + rng.randrange(-DAY, 2 * DAY) for _ in range(2))
        ragged = {
            name: datetime.fromtimestamp(edge, UTC).isoformat()
            for name, edge in (("since", start), ("until", end))
        }
        for times, chosen in (
            ({}, booked),
            (ragged, [each for each in booked if start <= each[0] < end]),
            (
                {"since": first, "until": following},
                [each for each in booked if first <= each[1]["day"] < following],
            ),
        ):
            query, right = {"by": ",".join(by), **only, **times}, Counter()
            for _, names, cost in chosen:
                right[tuple(names[key] for key in by)] += cost if only.items() <= names.items() else 0
            items = every_item(site, **query)
            assert {tuple(item[key] for key in by): Decimal(item["cost"]) for item in items} == +right
            assert len(items) == len(+right)
            rows = rows_of(site.client.get("/api/v1/spend", params=query | {"format": "csv"}).text)
            assert [row["cost"] for row in rows] == [item["cost"] for item in items]
        table = site.get("/spend", **query).partition('id="rows"')[2].partition("</table>")[0]
        shown = [money_text(to_billionths(Decimal(item["cost"])), "USD") for item in items]
        assert re.findall("<b>(.*?)</b>", table) == shown[:50]


def test_the_report_gives_the_same_in_any_time_zone(sqlite_ledger, sqlite_url, clock, monkeypatch):
    site = site_in(sqlite_ledger, clock, "Asia/Tokyo")
    for number, hours in enumerate((0, 13, 15, 40)):
        time = datetime(2025, 11, 29, 1, tzinfo=UTC).timestamp() + hours * HOUR
        site.book(session(f"s{number}", turn(time, reading(cost=2**number)), customer="=1+1"))
    asked = ("--by", "Day, customer", "--since", "2025-11-01", "--until", "2025-12-01", "--format", "csv")
    monkeypatch.setenv("TURNMETER_TIMEZONE", "UTC")
    in_utc = rows_of(run_report(sqlite_url, *asked).stdout)
    assert [(row["day"], row["customer"], row["cost"]) for row in in_utc] == [
        ("2025-11-29", "'=1+1", "7"),
        ("2025-11-30", "'=1+1", "8"),
    ]
    monkeypatch.delenv("TURNMETER_TIMEZONE")  # So the ledger's own zone holds.
    query = {"by": "day,customer", "since": "2025-11-01", "until": "2025-12-01"}
    assert [item["cost"] for item in every_item(site, **query)] == ["3", "4"]
    assert json.loads(run_report(sqlite_url, *asked[:-1], "json").stdout)["items"] == every_item(
        site, **query
    )
    assert "$7.00" in run_report(sqlite_url, *asked[:-2]).stdout


@pytest.mark.parametrize("by", [(), ("--by", "customer"), ("--since", "2020-01-01")])
def test_a_csv_is_whole_or_says_that_it_is_cut(sqlite_ledger, sqlite_url, clock, by):
    made = (
        session(f"s{n}", turn(clock() - 400 * DAY, reading(cost=1)), customer=f"c{n}") for n in range(665)
    )
    Site(sqlite_ledger, clock).book(*made)
    whole, cut = (run_report(sqlite_url, *by, "--format", "csv", *limit) for limit in ((), ("--limit", "20")))
    assert (len({row["customer"] for row in rows_of(whole.stdout)}), whole.stderr) == (665, "")
    assert len(rows_of(cut.stdout)) == 20 and "This lists only" in cut.stderr


def test_only_the_rows_that_lack_something_are_lower_bounds(ledger, clock):
    site, now = Site(ledger, clock), clock()
    site.book(
        session("a", turn(now, reading(cost=1)), customer="whole"),
        session("b", turn(now, reading(cost=1)), turn(now, reading(model="acme:new")), customer="unpriced"),
        session(
            "c", turn(now - DAY, reading(cost=1)), turn(now, reading(cost=1)), turn(now), customer="unmetered"
        ),
        session("d", turn(now, reading(cost=1), lower_bound=True), customer="cut"),
    )
    marked = {item["customer"]: item["lower_bound"] for item in every_item(site, by="customer")}
    assert marked == {"whole": False, "unpriced": True, "unmetered": True, "cut": True}
    assert [item["lower_bound"] for item in every_item(site, by="day,model", customer="unmetered")] == [
        False,
        True,
    ]
    assert (
        "≥$5.00" in site.get("/spend")
        and "≥" not in site.get("/spend", customer="whole").partition("<footer")[0]
    )


def test_after_retention_whole_days_stay_exact_and_a_part_of_one_is_refused(ledger, clock):
    site, then = Site(ledger, clock), clock()
    site.book(session("s", turn(then, reading(cost=3)), turn(then), customer="ada"))
    clock.advance(200 * DAY)
    asyncio.run(Retention(Store(ledger, Settings(), clock)).expire())
    (item,) = every_item(site, by="day,customer,model", since="2026-12-01", until="2026-12-02")
    assert (item["model"], item["cost"], item["lower_bound"]) == ("acme:large", "3", True)
    refused = site.client.get("/api/v1/spend?by=customer&since=2026-12-01T09:00")
    assert (refused.status_code, refused.json()["detail"][-16:]) == (422, "Give whole days.")


def test_whole_months_are_compared_with_the_months_before_and_a_row_leads_to_its_sessions(ledger, clock):
    site = Site(ledger, clock)
    for name, days, cost in (("october", 60.5, 4), ("november", 9, 6), ("nobodys", 9, 1)):
        site.book(session(name, turn(clock() - days * DAY, reading(cost=cost)), customer="ada" * (cost > 1)))
    html = site.get("/spend", by="customer", since="2026-11-01", until="2026-12-01")
    assert "against $4.00 for Oct 1 to Oct 31, 2026" in html and "+50%" in html
    links = [link.replace("&amp;", "&") for link in re.findall(r'href="(/sessions\?[^"]+)"', html)]
    assert [re.findall(r"/sessions/main/(\w+)", site.get(link)) for link in links] == [
        ["november"],
        ["nobodys"],
    ]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("by=tool", "Choose from day"),
        ("since=yesterday", "cannot read"),
        ("since=2026-11-02&until=2026-11-01", "must be after"),
        ("customer=%00", "NUL"),
        ("cursor=-1", "cursor"),
        ("day=0001-01-01", "day"),
    ],
)
def test_a_bad_address_says_what_is_wrong(sqlite_ledger, clock, query, said):
    for path in ("/spend", "/api/v1/spend"):
        reply = Site(sqlite_ledger, clock).client.get(f"{path}?{query}")
        assert reply.status_code == 422 and said in reply.text and "Unprocessable" not in reply.text


@pytest.mark.parametrize(
    "query", ["since=1970-01-02&until=9999-12-31", "until=1970-01-03", "since=1h", "by=&agent="]
)
def test_any_range_has_a_page(ledger, clock, query):
    site = Site(ledger, clock)
    assert "No usage was metered" in site.get(f"/spend?{query}")
    site.book(session("s", turn(clock(), reading(cost=1))))
    assert ("$1.00" in site.get(f"/spend?{query}")) == (query != "until=1970-01-03")
