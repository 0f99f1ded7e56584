"""Whether a fix worked."""

import io
import random

import pytest

from tests.support.web import Site
from turnmeter import report
from turnmeter.diagnosis.tools import latest_change
from turnmeter.ledger import tools
from turnmeter.model.times import ALL_TIME, DAY, HOUR, iso
from turnmeter.model.turns import Stretch, ToolUse


def points(*levels, chance=None, noise=0, each=4):
    """Each level is a day's."""
    made = []
    for day, level in enumerate(levels):
        for number in range(each):
            calls = chance.randint(1, 6) if chance else 3
            task = chance.lognormvariate(0, noise / 2) if chance else 1
            tokens = int(
                sum(level * task * (chance.lognormvariate(0, noise) if chance else 1) for _ in range(calls))
            )
            time = day * DAY + number * DAY / each
            use = ToolUse(
                calls, calls, tokens, tokens, first_send_cost=2000 * tokens, replay_cost=6000 * tokens
            )
            made.append(Stretch(day * DAY, time, time, "", use))
    return made


def test_noise_is_no_change():
    chance = random.Random(1)
    runs = [
        points(
            *[2000] * chance.randint(3, 20),
            chance=chance,
            noise=chance.uniform(0.2, 1.5),
            each=chance.randint(1, 10),
        )
        for _ in range(300)
    ]
    assert sum(latest_change(run, run[-1].time) is not None for run in runs) <= 1


def test_a_change_is_found_through_noise():
    chance = random.Random(2)
    found = [
        latest_change(points(*[8000] * 5, *[1500] * 4, chance=chance, noise=0.7), 9 * DAY) for _ in range(50)
    ]
    assert sum(bool(change) and abs(change.time - 5 * DAY) <= DAY / 2 for change in found) >= 45


@pytest.mark.parametrize(
    ("levels", "day", "sign"),
    [
        ([300] * 3 + [8000] * 3, 3, -1),
        ([8000] * 4 + [300] * 4 + [8000] * 3, 8, -1),
        ([9000] * 4 + [3000] * 4 + [300] * 3, 8, 1),
        ([300] * 5 + [8000] + [300] * 5, None, 0),
        ([2000] * 5 + [1800] * 5, None, 0),
    ],
    ids=["worse", "undone", "two fixes", "a blip", "a trifle"],
)
def test_the_latest_lasting_change_counts(levels, day, sign):
    change = latest_change(points(*levels), len(levels) * DAY)
    assert (change and change.time / DAY) == day
    assert change is None or change.saved_cost_per_month * sign > 0


def push_days(site, sizes, releases):
    start = site.clock() - len(sizes) * DAY
    for day, (size, release) in enumerate(zip(sizes, releases, strict=True)):
        records = [
            {
                "id": turn,
                "session": f"s{day}-{number}",
                "model": "large",
                "provider": "acme",
                "release": release,
                "time": start + day * DAY + number * HOUR + turn,
                "usage": {"prompt_tokens": 1000 + size * (turn > 0), "completion_tokens": 0},
                "tool_results": [{"tool": "a/b", "tokens": size}] * (turn == 1),
            }
            for number in range(4)
            for turn in range(4)
        ]
        site.client.post("/api/v1/usage", json=records)
    return start


@pytest.mark.parametrize("recent", [200, 3])
def test_a_fix_is_shown_with_its_release_and_the_advice_goes(ledger, clock, monkeypatch, recent):
    monkeypatch.setattr(tools, "_MOST_SESSIONS", recent)
    site = Site(ledger, clock)
    start = push_days(site, [8000] * 3 + [300] * 3, ["1.0"] * 3 + ["1.1"] * 3)
    tool = site.get("/api/v1/tools/push/a%2Fb")
    change = tool["change"]
    assert (change["time"], change["release"], tool["advice"]) == (iso(start + 3 * DAY + 1), "1.1", [])
    assert (change["before"]["mean_tokens"], change["after"]["mean_tokens"]) == (8000, 300)
    assert float(change["saved_cost_per_month"]) == pytest.approx(7700 * 3 * 2e-6 * 4 * 30, rel=0.15)
    assert [(day["calls"], day["sizes"]) for day in tool["days"]] == [(4, {"8192": 4})] * 3 + [
        (4, {"512": 4})
    ] * 3
    assert [each["cost"] for each in tool["sessions"]] == ["0.048"] * 10
    with ledger.read() as tx:
        found = report.SessionReport(tx, ALL_TIME, site.settings, 20)
    found.write_csv(table := io.StringIO())
    assert "went from 8,000 to 300 tokens, with release `1.1`" in table.getvalue()
    assert "a/b" not in [cause.tool for cause in found.causes]


def test_a_tool_that_got_worse_is_advised_on_its_present_results(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock)
    push_days(site, [300] * 3 + [8000] * 3, [None] * 6)
    tool = site.get("/api/v1/tools/push/a/b")
    assert (tool["change"]["release"], tool["change"]["saved_cost_per_month"][0]) == (None, "-")
    assert (tool["advice"][0]["code"], tool["advice"][0]["saved_cost"]) == ("fewer_fields", "0.504")
    assert site.client.get("/api/v1/tools/push/none").status_code == 404
