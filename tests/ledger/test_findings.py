import random

from turnmeter.ledger.findings import FindingRow, hourly_costs, save
from turnmeter.model.times import HOUR
from turnmeter.model.turns import Finding, LocatedFinding


def test_each_time_gets_the_cost_of_its_own_hour(ledger):
    rng, wanted = random.Random(1), Finding("replay_growth", "search")
    booked = [
        FindingRow(
            server="",
            session_pk=None,
            turn_number=None,
            time=600 * rng.randrange(30),  # Many fall exactly on the edge of an hour.
            finding=rng.choice([wanted, wanted._replace(tool="other")])._replace(
                cost=rng.choice([None, 3, 50])
            ),
            checked=False,
        )
        for _ in range(200)
    ]
    with ledger.write("test") as tx:
        for server in ("main", "other"):
            save(tx, [row._replace(server=server) for row in booked])
        for count in (1, 2, 5, 20):
            asked = [
                LocatedFinding("main", 600.0 * rng.randrange(40), rng.choice(booked).finding, None, None)
                for _ in range(count)
            ]
            assert hourly_costs(tx, asked) == {
                (own.alike, own.time): sum(
                    each.finding.cost or 0
                    for each in booked
                    if each.finding.tool == own.finding.tool and own.time - HOUR <= each.time <= own.time
                )
                for own in asked
            }
