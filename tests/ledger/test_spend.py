import itertools
import random
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support import facts
from tests.support.facts import Keeper
from tests.support.web import Site
from turnmeter.config.match import Match
from turnmeter.ledger import rollups
from turnmeter.ledger.spend import spend_by, spend_over_time
from turnmeter.model.times import DAY, END_OF_TIME, HOUR, TimeRange
from turnmeter.model.usage import Spend


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu"])
def test_any_range_equals_the_sum_of_its_turns(ledger, clock, zone):
    rng, booked = random.Random(2), []
    for number in range(300):
        time = rng.choice([clock() - rng.random() * 3 * DAY, clock() - 900 * rng.randrange(200)])
        booked.append((time, f"agent-{number % 3}", ("vip",) * (number % 2), rng.randrange(1, 1000)))
    updates = [
        facts.session(f"s{n % 6}", facts.turn(time, facts.reading(tokens)), agent=agent, labels=labels)
        for n, (time, agent, labels, tokens) in enumerate(booked)
    ]
    with ledger.write("test") as tx:
        rollups.set_timezone(tx, zone, clock())
    Keeper(ledger, facts.settings(), clock).book("main", updates)
    with ledger.read() as tx:
        for _ in range(40):
            start = rng.choice(booked)[0] - rng.choice([0, 1, DAY])
            end = rng.choice([None, start + 60, start + HOUR, start + 2 * DAY, rng.choice(booked)[0]])
            times = TimeRange(start, end or END_OF_TIME)
            inside = [row for row in booked if start <= row[0] < (end or 10**10)]
            expected = Counter()
            for _, agent, labels, tokens in inside:
                expected[agent,] += tokens * len(labels)
            found = spend_by(tx, ["agent_id"], times, Match(label="vip"))
            assert {key: spent.tokens for key, spent in found.items()} == +expected
            others = spend_by(tx, [], times, Match.model_validate({"not": {"label": "vip"}})).get((), Spend())
            assert others.tokens == sum(tokens for _, _, labels, tokens in inside if not labels)
            assert spend_by(tx, [], times).get((), Spend()).cost == sum(row[3] for row in inside) * 2000


def test_unpriced_usage_has_no_cost_in_the_rollup_or_at_its_edges(ledger, clock):
    turn = facts.turn(clock() - 10, facts.reading(70, 7, model="acme:new"))
    Keeper(ledger, facts.settings(), clock).book("main", [facts.session("s1", turn)])
    with ledger.read() as tx:
        for start in (0, clock() - 20):
            assert spend_by(tx, [], TimeRange(start)) == {
                (): Spend(1, 70, output_tokens=7, unpriced_tokens=77)
            }


@pytest.mark.parametrize("cut_in", ["Europe/Berlin", "UTC", "Pacific/Auckland"])
def test_a_day_is_a_day_in_the_time_zone_also_after_that_has_changed(ledger, clock, cut_in):
    """Berlin's clocks go back on 25 October 2026, so that day has 25 hours."""
    berlin = ZoneInfo("Europe/Berlin")
    midnights = [int(datetime(2026, 10, day, tzinfo=berlin).timestamp()) for day in range(23, 29)]
    keeper = Keeper(ledger, facts.settings(), clock)
    with ledger.write("test") as tx:
        rollups.set_timezone(tx, cut_in, 0)
    for clock.now in range(midnights[0], midnights[-1], HOUR):
        if clock.now == midnights[2] + 5 * HOUR:
            with ledger.write("test") as tx:
                rollups.set_timezone(tx, "Europe/Berlin", clock())
        keeper.book("main", [facts.session("s", facts.turn(clock(), facts.reading(1)), customer="ada")])
    with ledger.read() as tx:
        assert [spend.requests for spend in spend_over_time(tx, midnights)] == [24, 24, 25, 24, 24]
        days = [
            spend_by(tx, ["customer"], TimeRange(*pair))["ada",] for pair in itertools.pairwise(midnights)
        ]
        assert [spend.requests for spend in days] == [24, 24, 25, 24, 24]
    page = Site(ledger, clock, timezone="Europe/Berlin").get("/", range="7d")
    assert "Day (Europe/Berlin)" in page and "Oct 25: $0.000050, 25 tokens" in page
