"""The pages in real Chromium."""

import re
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect

from tests.support.facts import reading, session, turn
from tests.support.programs import tool
from tests.support.web import Site, chromium, runaway, serving
from turnmeter.alerts.checks import Checker
from turnmeter.alerts.silencing import add_silence
from turnmeter.model.times import DAY

TOKEN = "s3cret +&token"
SCRIPT = "<script>"
IMAGE = '"><img src=x onerror=alert(1)>{{7*7}}`'
RULES = [
    {"name": "cap", "kind": "spend", "per": "session", "limit": "0.20"},
    {"name": "tools", "kind": "finding"},
    {"name": "monthly", "kind": "spend", "per": "customer", "period": "month", "limit": 5},
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test if a page opens a dialog, breaks its own policy, lacks a file or asks another host."""
    trouble = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or trouble.append(sent.url))
        page.on("response", lambda got: got.status == 404 and trouble.append(got.url))
        yield page
    assert trouble == []


def filled(ledger, clock, id="expensive", agent="support", **settings):
    site = Site(ledger, clock, rules=RULES, **settings)
    site.book(runaway(id, clock() - 60, agent=agent, customer=agent, labels=(agent,)))
    site.book(session(id, turn(clock() - 30, reading(), compacted=True), turn(clock()), agent=agent))
    Checker(ledger, site.settings, clock).check()
    return site


def test_from_an_alert_to_the_turn_that_caused_it(page, sqlite_ledger, clock):
    site = filled(sqlite_ledger, clock)
    with serving(site.app) as url:
        page.goto(url)
        expect(page.locator("#blame")).to_be_in_viewport(ratio=1)
        page.get_by_role("link", name="7d").click()
        expect(page.get_by_role("heading", name="Last 7 days")).to_be_visible()
        page.locator("#alerts li", has_text="budget").get_by_role("link").click()
        expect(page.locator("#blame")).to_contain_text("put 3,400 tokens in the history at turn 3")
        chart = page.get_by_role("img", name="tokens per turn")
        for style, count in {
            "replayed": 8,
            "cached": 10,
            "output": 10,
            "compaction": 1,
            "unmetered": 1,
        }.items():
            expect(chart.locator(f".{style}")).to_have_count(count)
        heights = [
            chart.locator(f".{style}").first.bounding_box()["height"] for style in ("replayed", "cached")
        ]
        assert heights[0] / heights[1] == pytest.approx(4 * 3400 / 4000, rel=0.02)
        expect(chart.locator(".finding").first).to_be_visible()
        expect(page.get_by_role("img", name="against the budget")).to_contain_text("Budget $0.20")
        page.get_by_role("link", name="Turn 3", exact=True).click()
        expect(page.locator("tr:target")).to_contain_text("3,400 tokens, kept")


@pytest.mark.parametrize("width", [360, 1280])
def test_a_costly_day_and_a_months_alert_lead_to_one_cause_with_one_figure(page, sqlite_ledger, clock, width):
    rules = [{"name": "monthly", "kind": "spend", "per": "customer", "period": "month", "limit": "0.3"}]
    site = Site(sqlite_ledger, clock, rules=rules)
    site.book(runaway("costly", clock(), customer="ada"))
    Checker(sqlite_ledger, site.settings, clock).check()
    clock.advance(2 * DAY)
    site.book(session("later", turn(clock(), reading(cost=9))))
    page.set_viewport_size({"width": width, "height": 800})

    def follow(within, name, shown):
        page.locator(within).get_by_role("link", name=name).first.click()
        expect(page.locator("main")).to_contain_text(shown)
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    with serving(site.app) as url:
        page.goto(f"{url}/alerts")
        expect(page.locator("#alerts")).to_contain_text("has spent $0.32")
        follow("#alerts", "See its causes", "about $0.20, 61% of this spend")
        follow("#blame", "Go to turn 3 of costly", "about $0.20, 61% of this session")
        expect(page.locator("tr:target").get_by_text("acme:large")).to_be_visible()
        page.goto(f"{url}/spend")
        follow("#chart", "Dec 1: $0.32", "about $0.20, 61% of this spend")
        follow("#by-customer", "ada", "Cost then")
        expect(page.locator("tbody tr")).to_have_text([re.compile(r"costly.*\$0\.32\s*$", re.DOTALL)])
        follow("tbody", "costly", "about $0.20, 61% of this session")
        follow("#blame", "local:fetch_report", "≈$0.20")


def test_a_session_named_like_a_folder_can_be_opened(page, sqlite_ledger, clock):
    with serving(filled(sqlite_ledger, clock, id="..").app) as url:
        page.goto(f"{url}/sessions")
        page.locator("tbody a").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Session ..")


def test_signing_in_and_out_behind_a_prefix(page, sqlite_ledger, clock):
    site = filled(sqlite_ledger, clock, api_token=TOKEN, public_url="https://example.com/meter")
    with serving(site.app) as url:
        page.goto(f"{url}/meter/sessions/main/expensive#turn-6")
        for token in ("wrong", TOKEN):
            expect(page.get_by_role("alert")).to_have_count(0 if token == "wrong" else 1)
            page.get_by_label("API token").fill(token)
            page.get_by_role("button", name="Sign in").click()
        expect(page).to_have_url(f"{url}/meter/sessions/main/expensive#turn-6")
        assert page.evaluate("document.cookie") == ""
        links = page.eval_on_selector_all("[href], [src]", "all => all.map(each => each.href || each.src)")
        assert links and all(link.startswith(f"{url}/meter/") for link in links)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("API token")).to_be_visible()
        page.goto(f"{url}/meter/")
        expect(page.get_by_label("API token")).to_be_visible()


def every_page(id, tool):
    lists = (
        "/",
        "/spend",
        "/spend?day=2026-12-01",
        "/sessions?since=1d",
        "/budgets",
        "/alerts",
        "/sessions",
        "/tools",
        "/spend?by=day,customer,model,release",
    )
    return (*lists, f"/sessions/main/{quote(id, safe='')}", f"/tools/main/{quote(tool, safe='')}")


def with_one_name_everywhere(ledger, clock, name, rule):
    rules = [{**each, "name": rule[1:] + str(number)} for number, each in enumerate(RULES)]
    site = Site(ledger, clock, rules=rules, prices={f"acme:{name}": {"input": 2, "output": 10}})
    stamp = {"agent": name, "customer": name, "release": name, "labels": (name,)}
    site.book(runaway(name, clock() - 60, name, model=f"acme:{name}", **stamp))
    Checker(ledger, site.settings, clock).check()
    add_silence(
        ledger, None, f"customer:{name}", duration=60, comment=name, now=clock(), settings=site.settings
    )
    return site


@pytest.mark.parametrize("width", [320, 700, 1280])
def test_long_names_are_whole_and_never_make_a_page_scroll_sideways(page, sqlite_ledger, clock, width):
    name = "w" * 200
    page.set_viewport_size({"width": width, "height": 800})
    with serving(with_one_name_everywhere(sqlite_ledger, clock, name, "w" * 64).app) as url:
        for path in (*every_page(name, name), f"/spend?model={name}"):
            assert page.goto(url + path).ok
            expect(page.locator("main")).to_contain_text(name)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_a_hostile_name_stays_text_in_every_field(page, sqlite_ledger, clock):
    name = f"{SCRIPT}a/../{IMAGE}?#%".replace("`", "")
    fields = ("q", "agent", "customer", "model", "release", "label", "rule", "subject")
    typed = urlencode(dict.fromkeys(fields, name))
    with serving(with_one_name_everywhere(sqlite_ledger, clock, name, "rule").app) as url:
        for path in (
            *every_page(name, name),
            *(f"/{each}?{typed}" for each in ("sessions", "spend", "alerts")),
        ):
            assert page.goto(url + path).ok
            expect(page.locator("main")).to_contain_text(name)
            expect(page.locator("script, main img")).to_have_count(0)


@pytest.mark.parametrize(
    ("width", "scheme"), [(375, "light"), (375, "dark"), (1280, "light"), (1280, "dark")]
)
def test_each_page_is_accessible(page, sqlite_ledger, clock, width, scheme):
    axe = tool("axe/node_modules/axe-core/axe.min.js").read_text()
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    site, faults = filled(sqlite_ledger, clock, servers=[{"url": "localhost:8800"}]), []
    with serving(site.app) as url:
        for path in (*every_page("expensive", "local:fetch_report"), "/spend?by=nothing"):
            page.goto(url + path)
            page.evaluate(axe)
            found = page.evaluate("axe.run({preload: false})")["violations"]
            faults += [(path, each["id"], each["nodes"][0]["html"]) for each in found]
        fill = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert faults == []
    assert (int(fill[4:].split(",")[0]) > 128) == (scheme == "light")


@pytest.mark.parametrize("token", [None, TOKEN])
def test_silencing_an_alert_and_ending_that_by_keyboard(page, sqlite_ledger, clock, token):
    with serving(filled(sqlite_ledger, clock, api_token=token).app) as url:
        page.goto(f"{url}/alerts?rule=cap")
        if token:
            page.get_by_label("API token").fill(token)
            page.keyboard.press("Enter")
        page.get_by_role("link", name="Silence it").press("Enter")
        expect(page.get_by_label("Subject to silence")).to_have_value("session:main/expensive")
        page.get_by_label("Comment").fill(IMAGE)
        page.keyboard.press("Enter")
        expect(page.locator("#silences")).to_contain_text(IMAGE)
        expect(page.locator("#alerts")).to_contain_text("Silenced until")
        page.get_by_role("button", name="End it").press("Enter")
        expect(page.locator("#alerts")).not_to_contain_text("Silenced until")


def test_from_spend_to_a_session_and_to_a_file(page, sqlite_ledger, clock):
    with serving(filled(sqlite_ledger, clock).app) as url:
        page.goto(f"{url}/spend")
        page.get_by_role("combobox", name="By").select_option("customer")
        page.get_by_role("button", name="Show").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert download.value.path().read_text().startswith("\ufeffcustomer,requests,")
        page.locator("#rows").get_by_role("link", name="support").click()
        page.get_by_role("link", name="expensive").click()
        page.locator("#blame .name a").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Tool local:fetch_report")
