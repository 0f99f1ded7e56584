"""Totals and roll-ups, and so who is charged, depend on the records alone and not on how they arrive."""

import asyncio
import itertools
import json
import random
import shutil
from contextlib import closing
from operator import itemgetter

import pytest
from sqlalchemy import select

from tests.support import facts
from tests.support.facts import Keeper
from tests.support.rollups import recomputed, stored_rollups
from turnmeter.booking.repricing import Repricer
from turnmeter.clock import DAY
from turnmeter.config.match import Match
from turnmeter.ledger import filters
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.schema.rollups import ROLLUPS, ToolUse
from turnmeter.ledger.schema.usage import servers, sessions
from turnmeter.ledger.sql import fetch
from turnmeter.model.shares import Parts
from turnmeter.model.usage import Totals
from turnmeter.sources.push.records import read_record

LATE_PRICES = {"acme:new": {"input": 10, "cache_read": 1, "output": 30}}
# What a turn replays depends on the results that came before it, so these can differ with the order.
ESTIMATES = (
    "replayed_tokens",
    "replay_cost",
    "unpriced_replayed_tokens",
    "findings",
    "first_used",
    "last_used",
)
ESTIMATES += (*ToolUse._fields[-6:], *(name for name in Parts._fields if name != "output_tokens"))


def traffic(rng, now):
    """Sessions that change hands, over three days. Each record names who spent it."""
    records = []
    for number in range(120):
        prompt = rng.randrange(2000, 90_000)
        records.append(
            {
                "id": f"r{number}",
                "session": f"s{rng.randrange(7)}",
                "time": round(now - 3 * DAY * rng.random() ** 3, 3),
                "agent": rng.choice(["planner", "writer"]),
                "customer": rng.choice(["ada", "bob", "cy"]),
                "release": rng.choice(["1.0", "1.1"]),
                "labels": rng.sample(["vip", "eu", "trial"], rng.randrange(3)),
                "provider": "acme",
                "model": rng.choice(["large", "new", "never-priced"]),
                "usage": {
                    "prompt_tokens": prompt,
                    "cached_tokens": rng.randrange(prompt),
                    "completion_tokens": 99,
                },
                "tool_results": [{"tool": rng.choice("ab"), "tokens": rng.randrange(1, 1900)}]
                * rng.randrange(3),
            }
        )
    records.sort(key=itemgetter("time"))
    return [read_record(json.dumps(record), now) for record in records]


def book(database, clock, updates, rng=None, *, priced_after=0):
    """Books one at a time, or with `rng` in batches of any size, some of which are sent twice."""
    with closing(Ledger.open(database, "USD")) as ledger:
        filters.keep_only(
            ledger,
            [
                Match(label=["vip", "eu"]),
                Match.model_validate({"release": "1.0", "not": {"customer": "bob"}}),
            ],
        )
        unpriced = Keeper(ledger, facts.settings(), clock)
        priced = Keeper(ledger, facts.settings(prices=facts.PRICES | LATE_PRICES), clock)
        done = 0
        while done < len(updates):
            batch = updates[done : done + (rng.randrange(1, 60) if rng else 1)]
            for _ in range(rng.choice([1, 1, 2]) if rng else 1):
                (priced if done >= priced_after else unpriced).book("push", batch)
            done += len(batch)
        asyncio.run(Repricer(priced).fill_in_prices())
        assert stored_rollups(ledger) == recomputed(ledger)
        with ledger.read() as tx:
            names = "id", "agent", "customer", "release", "first_time", "last_time", *Totals._fields
            totals = {
                "sessions": fetch(tx, select(*(sessions.c[name] for name in names)).order_by(sessions.c.id)),
                "servers": fetch(
                    tx, select(servers.c.sessions, *(servers.c[name] for name in Totals._fields))
                ),
            }
        return totals | stored_rollups(ledger, which=ROLLUPS)


def without_estimates(tables):
    exact = {
        name: sorted(
            ({key: row[key] for key in row if key not in ESTIMATES} for row in rows if row.get("calls", 1)),
            key=repr,
        )
        for name, rows in tables.items()
    }
    return exact | {
        "parts_by_agent": [row for row in exact["parts_by_agent"] if row["output_tokens"]],
        "finding_totals": [row for row in tables["finding_totals"] if row["kind"] == "oversized_result"],
    }


@pytest.fixture(
    params=[*(("sqlite", seed) for seed in range(6)), ("postgresql", 6)], ids="{0[0]}-{0[1]}".format
)
def trial(request, tmp_path, clock):
    """Randomness, the updates, what books them in a new ledger, and the result of the plain way."""
    kind, seed = request.param
    files, rng = (f"{tmp_path}/{number}.db" for number in itertools.count()), random.Random(seed)
    postgres = None if kind == "sqlite" else request.getfixturevalue("postgres")
    empty = postgres.new_database() if postgres else next(files)
    Ledger.open(empty, "USD", "America/St_Johns").close()
    updates = traffic(rng, clock())

    def booked(*arguments, **options):
        copy = postgres.new_database(copy_of=empty) if postgres else shutil.copy(empty, next(files))
        return book(copy, clock, *arguments, **options)

    return rng, updates, booked, booked(updates)


def test_batching_order_and_the_time_of_a_price_change_nothing(trial):
    rng, updates, booked, plain = trial
    assert plain["servers"][0]["replay_cost"] > 0 < plain["servers"][0]["unpriced_tokens"]
    assert booked(updates, rng) == plain
    for priced_after in (rng.randrange(len(updates)), len(updates)):
        assert booked(updates, rng, priced_after=priced_after) == plain

    # The sessions are shuffled among each other, and each keeps its own order.
    queues = {update.id: iter([each for each in updates if each.id == update.id]) for update in updates}
    interleaved = [next(queues[update.id]) for update in rng.sample(updates, len(updates))]
    assert booked(interleaved, rng) == plain

    shuffled = booked(rng.sample(updates, len(updates)), rng, priced_after=rng.randrange(len(updates)))
    assert without_estimates(shuffled) == without_estimates(plain)
