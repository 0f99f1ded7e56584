from datetime import UTC, datetime

import pytest
import typer
from typer.testing import CliRunner

from tests.diagnosis.test_tool_change import push_days
from tests.support.facts import reading, result
from tests.support.timeline import says
from tests.support.web import Site
from turnmeter.cli.alerts import digest
from turnmeter.errors import UserError
from turnmeter.model.times import DAY, HOUR
from turnmeter.settings import validate

MORNING = {"name": "morning", "every": "day", "at": "9:00"}


def test_it_tells_of_spend_budgets_savings_and_fixes(t):
    budget = {"name": "cap", "kind": "spend", "per": "customer", "period": "month", "limit": 10, "to": []}
    t.configure(budget, digests=[MORNING], hook=True)
    t.clock.advance(9 * DAY)
    t.run()
    push_days(Site(t.ledger, t.clock), [8000] * 3 + [300] * 2, [None] * 5)
    t.book("y", reading(cost=4), ago=DAY, agent="writer")
    t.book("s", reading(cost=1), customer="ada", turn={"tool_events": (result("report", 3000, t.clock()),)})
    t.book("s", reading(9000, cost=8), customer="ada")
    says(
        t.wait(23 * HOUR),
        "Spend on Thursday, 2026-12-10: $9.00, 122% more than the $4.04 of the day before",
        "Top agents: `support` $9.00.",
        "Top customers: `ada` $9.00.",
        "Budget `cap`: Customer `ada` is at 90% of $10.00",
        "The largest saving on offer is in `report`. Set its lifespan",
        "A fix of `a/b` worked. Its mean result went from 8,000 to 300 tokens.",
        "oversized result of `report` (1)",
    )
    assert [request.json["type"] for request in t.hook.accepted] == ["digest"]


@pytest.mark.parametrize("start", [datetime(2026, 10, 23, tzinfo=UTC), datetime(2027, 3, 26, tzinfo=UTC)])
def test_each_day_has_one_across_restarts_and_changes_of_the_clocks(t, start):
    t.clock.now = start.timestamp() + 12 * HOUR
    t.configure(digests=[MORNING | {"at": "02:30"}], timezone="Europe/Berlin")
    sent = [message for _ in range(3) for message in t.run(DAY, every=1800)]
    assert len(sent) == len(set(sent)) == 3
    assert t.wait(-DAY) == t.wait(DAY) == []
    assert len(t.wait(5 * DAY)) == 1


def test_a_weekly_one_waits_for_its_day_and_for_slack(t):
    t.configure(digests=[{"name": "week", "every": "weekly", "at": "5pm", "weekday": "Friday", "to": "ops"}])
    assert t.run() == t.wait(3 * DAY) == []
    t.slack.answer(503)
    assert t.wait(7 * HOUR) == []
    says(t.wait(60), "Spend from 2026-11-27 to 2026-12-03: nothing")
    assert t.wait(6 * DAY) == []


def test_it_cannot_go_to_a_pager():
    pager = {"name": "pager", "type": "pagerduty", "routing_key": "k" * 32}
    with pytest.raises(UserError, match="takes no digest"):
        validate({"destinations": [pager], "digests": [MORNING | {"to": "pager"}]}, {})


def test_the_command_prints_one(sqlite_ledger, sqlite_url):
    app = typer.Typer()
    app.command()(digest)
    assert (
        CliRunner()
        .invoke(app, ["--every", "week", "--database", sqlite_url])
        .stdout.startswith("Spend from ")
    )
    with pytest.raises(UserError, match="no digest named 'x'"):
        CliRunner().invoke(app, ["x", "--database", sqlite_url], catch_exceptions=False)
