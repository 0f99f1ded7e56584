import random

from turnmeter.clock import HOUR
from turnmeter.ledger.findings import BookedFinding, hourly_costs, insert_findings
from turnmeter.model.findings import Finding


def test_each_time_gets_the_cost_of_its_own_hour(ledger):
    rng, wanted = random.Random(1), Finding("replay_growth", "search")
    booked = [
        BookedFinding(
            session=None,
            turn_number=None,
            time=600 * rng.randrange(30),  # Many fall exactly on the edge of an hour.
            finding=rng.choice([wanted, wanted._replace(tool="other")])._replace(
                cost=rng.choice([None, 3, 50])
            ),
            for_rules=True,
        )
        for _ in range(200)
    ]
    own = [(each.time, each.finding.cost or 0) for each in booked if each.finding.tool == "search"]
    with ledger.write("test") as tx:
        for server in ("main", "other"):
            insert_findings(tx, server, booked, {})
        for count in (1, 2, 5, 20):
            ends = {600.0 * rng.randrange(40) for _ in range(count)}
            expected = {end: sum(cost for time, cost in own if end - HOUR <= time <= end) for end in ends}
            assert hourly_costs(tx, "main", wanted, ends) == expected
