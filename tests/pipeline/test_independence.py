"""Totals, breakdowns, findings and tool sums depend on the records alone and not on how they arrive."""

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
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.schema import ROLLUPS, servers, sessions
from turnmeter.ledger.sessions import find
from turnmeter.ledger.sql import fetch
from turnmeter.model.times import DAY
from turnmeter.model.usage import Totals
from turnmeter.pipeline.derive import state_at
from turnmeter.pipeline.reprice import Repricer
from turnmeter.sources.push.records import read_record
from turnmeter.sources.push.source import PUSH
from turnmeter.views.bills import timeline

LATE_PRICES = {"acme:new": {"input": 10, "cache_read": 1, "output": 30}}


def traffic(rng, now):
    """Tool loops that change hands and models, over three days. Each record names who spent it."""
    records = []
    for name in range(3):
        times = sorted(round(now - 3 * DAY * rng.random() ** 3) for _ in range(rng.randrange(5, 70)))
        size, cached, results = 2000, 0, []
        for number, time in enumerate(times):
            new = [{"tool": rng.choice("ab"), "tokens": rng.randrange(1, 3000), "message": 2 * number}]
            results, size = results + new, size + new[0]["tokens"] + 114
            listed = {"messages": [f"m{each}" for each in range(2 * number + 1)], "results": results}
            records.append(
                {
                    "id": f"r{rng.random()}",
                    "session": f"s{name}",
                    "time": time,
                    "agent": "planner" if number < 40 else "writer",
                    "customer": ["ada", "bob", "cy"][time % 3],
                    "release": str(time % 2),
                    "labels": ["vip", "eu"][: time % 3],
                    "provider": "acme",
                    "model": ["large", "new", "never-priced"][number // 9 % 3],
                    "usage": {"prompt_tokens": size, "cached_tokens": cached, "completion_tokens": 99},
                    "tool_results": new,
                    "prompt": listed if name else None,
                }
            )
            cached = size if rng.random() < 0.9 else 0
    return sorted(records, key=itemgetter("time"))


def cut_short(record):
    """As it stood at the start of its stream."""
    return record | {"usage": record["usage"] | {"completion_tokens": 1}, "lower_bound": True}


def book(database, clock, records, rng=None, *, priced_after=0):
    """Books one at a time, or with `rng` in batches of any size, some of which are sent twice."""
    updates = [read_record(json.dumps(record), clock()) for record in records]
    with closing(Ledger.open(database, "USD")) as ledger:
        unpriced = Keeper(ledger, facts.settings(), clock)
        priced = Keeper(ledger, facts.settings(prices=facts.PRICES | LATE_PRICES), clock)
        done = 0
        while done < len(updates):
            batch = updates[done : done + (rng.randrange(1, 60) if rng else 1)]
            for _ in range(rng.choice([1, 1, 2]) if rng else 1):
                (priced if done >= priced_after else unpriced).book("push", batch)
            done += len(batch)
        asyncio.run(Repricer(priced).fill_in_prices())
        priced.catch_up()
        assert stored_rollups(ledger) == recomputed(ledger)
        with ledger.read() as tx:
            names = (
                "id",
                "agent",
                "customer",
                "release",
                "first_time",
                "last_time",
                "findings",
                *Totals._fields,
            )
            totals = {
                "sessions": fetch(tx, select(*(sessions.c[name] for name in names)).order_by(sessions.c.id)),
                "servers": fetch(
                    tx, select(servers.c.sessions, *(servers.c[name] for name in Totals._fields))
                ),
            }
            pks = dict(tx.execute(select(sessions.c.id, sessions.c.pk).order_by(sessions.c.id)).all())
            totals["turns"] = [
                (
                    each.turn.id,
                    each.turn.position,
                    each.turn.totals,
                    each.turn.breakdown.shares,
                    sorted(each.findings, key=repr),
                )
                for pk in pks.values()
                for each in timeline(tx, pk, 0, 1000)
            ]
            totals["states"] = [state_at(tx, find(tx, "push", name), PUSH, priced.analyst) for name in pks]
        return totals | stored_rollups(ledger, which=ROLLUPS)


@pytest.fixture(
    params=[*(("sqlite", seed) for seed in range(3)), ("postgresql", 6)], ids="{0[0]}-{0[1]}".format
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


def test_order_batching_repeats_corrections_and_the_time_of_a_price_change_nothing(trial):
    rng, records, booked, plain = trial
    assert plain["servers"][0]["replay_cost"] > 0 < len(plain["finding_totals"])
    assert booked(records, rng, priced_after=len(records)) == plain
    assert booked(records[::-1], rng) == plain
    repeated = [*records, *map(cut_short, rng.sample(records, len(records) // 2))]
    assert booked(rng.sample(repeated, len(repeated)), rng, priced_after=rng.randrange(len(records))) == plain
