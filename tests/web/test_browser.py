"""The pages in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.facts import reading, session, turn
from tests.support.web import Site, chromium, runaway, serving
from turnmeter.alerts.checks import Checker

TOKEN = "s3cret +&token"
SCRIPT = "<script>"
IMAGE = '"><img src=x onerror=alert(1)>{{7*7}}`'
RULES = [
    {"name": "cap", "kind": "spend", "per": "session", "limit": "0.20"},
    {"name": "tools", "kind": "finding"},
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


def filled(ledger, clock, id="expensive", tool="local:fetch_report", agent="support", **settings):
    site = Site(ledger, clock, rules=RULES, **settings)
    site.book(runaway(id, clock() - 60, tool, agent=agent, customer=agent, labels=(agent,)))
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


def test_a_tool_named_script_stays_text(page, sqlite_ledger, clock):
    site = filled(sqlite_ledger, clock, id=f"a/../{IMAGE}?#%", tool=SCRIPT, agent=IMAGE)
    with serving(site.app) as url:
        for path in ("/", "/tools", "/sessions", None):
            page.goto(url + path) if path else page.locator("tbody a").click()
            expect(page.locator("main")).to_contain_text(IMAGE if path == "/sessions" else SCRIPT)
            expect(page.locator("script, main img")).to_have_count(0)
        expect(page.locator("#blame .name")).to_have_text(SCRIPT)
        expect(page).to_have_title(f"Session a/../{IMAGE}?#% · Turnmeter")


def test_a_session_named_like_a_folder_can_be_opened(page, sqlite_ledger, clock):
    with serving(filled(sqlite_ledger, clock, id="..").app) as url:
        page.goto(f"{url}/sessions")
        page.locator("tbody a").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Session ..")


def test_signing_in_and_out_behind_a_prefix(page, sqlite_ledger, clock):
    site = filled(sqlite_ledger, clock, api_token=TOKEN, public_url="https://example.com/meter")
    with serving(site.app) as url:
        page.goto(f"{url}/meter/sessions/main/expensive")
        for token in ("wrong", TOKEN):
            expect(page.get_by_role("alert")).to_have_count(0 if token == "wrong" else 1)
            page.get_by_label("API token").fill(token)
            page.get_by_role("button", name="Sign in").click()
        expect(page).to_have_url(f"{url}/meter/sessions/main/expensive")
        assert page.evaluate("document.cookie") == ""
        links = page.eval_on_selector_all("[href], [src]", "all => all.map(each => each.href || each.src)")
        assert links and all(link.startswith(f"{url}/meter/") for link in links)
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("API token")).to_be_visible()
        page.goto(f"{url}/meter/")
        expect(page.get_by_label("API token")).to_be_visible()


@pytest.mark.parametrize("width", [320, 700, 1280])
def test_long_names_never_make_a_page_scroll_sideways(page, sqlite_ledger, clock, width):
    site = filled(sqlite_ledger, clock, id="s" * 200, tool="t" * 200, agent="a" * 200)
    page.set_viewport_size({"width": width, "height": 800})
    with serving(site.app) as url:
        for path in ("/", "/tools", "/sessions", f"/sessions/main/{'s' * 200}"):
            page.goto(url + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


# The lowest contrast between any text and what is behind it, as WCAG defines it, and the page's lightness.
CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
    .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const fill = element => getComputedStyle(element).backgroundColor;
  const behind = element => fill(element).startsWith("rgb(") ? fill(element) : behind(element.parentElement);
  const ratios = [...document.querySelectorAll("body *:not(svg *)")].filter(element => element.innerText)
    .map(element => light(getComputedStyle(element).color) / light(behind(element)));
  return [Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio))), light(fill(document.body))];
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(page, sqlite_ledger, clock, scheme):
    page.emulate_media(color_scheme=scheme)
    with serving(filled(sqlite_ledger, clock, servers=[{"url": "localhost:8800"}]).app) as url:
        for path in ("/", "/sessions/main/expensive"):
            page.goto(url + path)
            contrast, lightness = page.evaluate(CONTRAST)
            assert contrast >= 4.5
            assert (lightness > 0.5) == (scheme == "light")
