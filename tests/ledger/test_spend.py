import random
from collections import Counter

from tests.support import facts
from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.clock import DAY, HOUR
from turnmeter.config.rules import Match
from turnmeter.ledger.spend import Spend, spend_by


def test_any_range_equals_the_sum_of_its_turns(ledger, clock):
    rng, booked = random.Random(2), []
    for number in range(300):
        time = rng.choice([clock() - rng.random() * 3 * DAY, clock() - 900 * rng.randrange(200)])
        booked.append((time, f"agent-{number % 3}", ("vip",) * (number % 2), rng.randrange(1, 1000)))
    updates = [
        facts.session(f"s{n % 6}", facts.turn(time, facts.reading(tokens)), agent=agent, labels=labels)
        for n, (time, agent, labels, tokens) in enumerate(booked)
    ]
    Bookkeeper(ledger, facts.settings(), clock, export=False).book("main", updates)
    with ledger.read() as tx:
        for _ in range(40):
            start = rng.choice(booked)[0] - rng.choice([0, 1, DAY])
            end = rng.choice([None, start + 60, start + HOUR, start + 2 * DAY, rng.choice(booked)[0]])
            inside = [row for row in booked if start <= row[0] < (end or 10**10)]
            expected = Counter()
            for _, agent, labels, tokens in inside:
                expected[agent,] += tokens * len(labels)
            found = spend_by(tx, ["agent"], start, end, match=Match(label="vip"))
            assert {key: spent.tokens for key, spent in found.items()} == +expected
            assert spend_by(tx, [], start, end).get((), Spend()).cost == sum(row[3] for row in inside) * 2000


def test_unpriced_usage_has_no_cost_in_the_rollup_or_at_its_edges(ledger, clock):
    turn = facts.turn(clock() - 10, facts.reading(70, 7, model="acme:new"))
    Bookkeeper(ledger, facts.settings(), clock, export=False).book("main", [facts.session("s1", turn)])
    with ledger.read() as tx:
        for start in (0, clock() - 20):
            assert spend_by(tx, [], start) == {(): Spend(1, 70, output_tokens=7, unpriced_tokens=77)}
