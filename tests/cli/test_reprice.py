import json
import time

import pytest
import typer
from typer.testing import CliRunner

from tests.support.push import rows
from tests.support.rollups import recomputed, stored_rollups
from tests.support.web import Site
from turnmeter.alerts.checks import Checker
from turnmeter.cli.ledger import reprice
from turnmeter.doctor.checkup import check_ledger
from turnmeter.doctor.prices import check_estimates
from turnmeter.errors import UserError
from turnmeter.ledger.exports import all_series
from turnmeter.model.times import DAY, iso

WRONG = {"acme:large": {"input": 1, "output": 5}}
RIGHT = {"acme:large": {"input": 2, "output": 10, "service_tiers": {"priority": {"factor": 2}}}}
RULES = [{"name": "cap", "kind": "spend", "per": "session", "limit": 1}]
USAGE = {"prompt_tokens": 1_000_000, "completion_tokens": 100_000}


def counted(ledger):
    with ledger.read() as tx:
        return all_series(tx)


@pytest.fixture
def site(ledger, database_url, clock):
    clock.now = time.time()
    site = Site(ledger, clock, prices=WRONG, rules=RULES, database=database_url)
    named = {"provider": "acme", "model": "large", "usage": USAGE, "customer": "ada", "session": "s"}
    records = [
        named | {"id": "old", "time": clock() - 9 * DAY},
        named | {"id": "plain"},
        named | {"id": "priority", "service_tier": "priority"},
        named | {"id": "stated", "usage": USAGE | {"cost": 7}},
    ]
    assert site.client.post("/api/v1/usage", json=records).json()["accepted"] == 4
    Checker(ledger, site.settings, clock).check()
    return site


@pytest.fixture
def run(tmp_path, database_url):
    app = typer.Typer()
    app.command()(reprice)

    def run(*flags, prices=RIGHT):
        (path := tmp_path / "turnmeter.yaml").write_text(json.dumps({"prices": prices}))
        config = [] if prices is None else ["--config", str(path)]
        return CliRunner().invoke(app, [*flags, *config, "--database", database_url], catch_exceptions=False)

    return run


def test_it_shows_the_difference_and_then_moves_every_total(site, run, ledger):
    counters = counted(ledger)
    shown = run("--since", "7d", "--dry-run").stdout
    assert shown.split()[5:10] == ["acme:large", "2", "$3.00", "$9.00", "+$6.00"]
    assert [site.get("/api/v1/summary")[name] for name in ("cost", "estimated_cost")] == ["11.5", "1.5"]

    assert run("--since", "7d").stdout.endswith("Repriced 2 charges.\n")
    assert [site.get("/api/v1/summary")[name] for name in ("cost", "estimated_cost")] == ["17.5", "0"]
    assert stored_rollups(ledger) == recomputed(ledger)
    cost = next(key for key in counters if key[0] == "turnmeter.cost")
    assert counted(ledger)[cost].slots[0] - counters[cost].slots[0] == 6 * 10**9
    assert run("--since", "7d").stdout == "No stored cost differs from today's prices.\n"


def test_budgets_follow_and_no_alert_is_repeated(site, run, ledger):
    (before,) = site.get("/api/v1/alerts")["items"]
    for prices in ({"acme:large": {"input": 0, "output": 0}}, RIGHT):
        run("--since", "30d", prices=prices)
        Checker(ledger, site.settings, site.clock).check()
    (after,) = site.get("/api/v1/alerts")["items"]
    assert (after["id"], after["value"]) == (before["id"], "19")
    assert rows(ledger, "alerts")[0].notification_count == 1


def test_until_is_exclusive_and_a_price_that_has_gone_changes_nothing(site, run):
    assert "Repriced 1 charge." in run("--since", "30d", "--until", iso(site.clock() - 1)).stdout
    assert "acme:large has no price now, so 3 charges" in run("--since", "30d", prices={}).stderr
    with pytest.raises(UserError, match="--config"):
        run("--since", "30d", prices=None)
    with pytest.raises(UserError, match="--until must be after"):
        run("--since", "1d", "--until", "2d")


def test_an_estimate_is_marked_wherever_it_shows(site):
    charge = site.get("/api/v1/sessions/push/s")["timeline"][2]["charges"][0]
    assert charge["assumptions"] == ["no sure price is known for the service tier `priority`"]
    assert "has spent about $11.50" in site.get("/api/v1/alerts")["items"][0]["title"]
    assert "≈$11.50" in site.get("/")
    assert (
        'turnmeter_estimated_cost_total{agent="unknown",model="large",provider="acme",server="push"} 1.5'
        in site.get("/metrics")
    )
    (line,) = check_estimates(check_ledger(site.settings, site.clock()).estimates, "USD")
    assert line.text.startswith("$1.50 of the last 30 days (acme:large) is an estimate: no sure price")
