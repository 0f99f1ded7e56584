"""Fills a ledger with many turns, quickly: `python -m tests.benchmarks.big_ledger big.db`.

One day of sessions goes through the real store. The database then copies that day to earlier days, and
every total is multiplied to match. The copies are history, so they are in no counter and owe no span.
"""

import argparse
import random
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from operator import itemgetter

from sqlalchemy import Text, cast, func, insert, literal, select, true, update

from tests.support.facts import Keeper
from tests.support.postgres import Postgres
from turnmeter.ledger import schema as tables
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.schema import ROLLUPS
from turnmeter.ledger.servers import register
from turnmeter.ledger.sql import chunks, fetch
from turnmeter.model.times import DAY
from turnmeter.model.turns import Lifespan
from turnmeter.model.usage import ModelUsage, Totals, Usage
from turnmeter.settings import Settings
from turnmeter.sources.parlant.tool_events import Channel, ToolEvent
from turnmeter.sources.parlant.turns import PARLANT, ParlantSession, ParlantTurn, UsageSource

SERVER = "main"
LONG_SESSION = "long"  # It has a hundredth of all the turns.
TURNS_PER_SESSION = 19  # Each has a customer of its own, so a million turns have over 50,000.
DAYS = 90
PRICES = {
    "acme:large": {"input": 2, "cache_read": "0.2", "output": 10},
    "acme:small": {"input": 1, "output": 2},
}
AGENTS = [f"agent-{number}" for number in range(8)]
TOOLS = [f"local:tool_{number}" for number in range(40)]


def session(name, length, start, step, rng):
    """Small tool results now and then; one session in ten also keeps a large one."""
    turns, prompt = [], 3000
    careless = rng.random() < 0.1
    for number in range(length):
        when, tool_events = start + number * step, ()
        if careless and number == 2:
            tool_events = (ToolEvent(Channel.EVENT, TOOLS[0], when, lifespan=Lifespan.SESSION, tokens=3400),)
        elif rng.random() < 0.2:
            tool_events = (
                ToolEvent(Channel.EVENT, rng.choice(TOOLS), when, lifespan=Lifespan.SESSION, tokens=90),
            )
        compacted = number % 50 == 49
        usages = (
            ModelUsage(
                "acme", "large", Usage(3, 3 * prompt, 2 * prompt, output_tokens=rng.randrange(100, 500))
            ),
            ModelUsage("acme", "small", Usage(1, 800, output_tokens=40)),
        )
        turns.append(
            ParlantTurn(
                f"{rng.getrandbits(128):032x}",
                when - 2,
                when,
                UsageSource.RECORD,
                usages,
                tool_events=tool_events,
                message_tokens=80,
                conversational=True,
                ended=True,
                compacted=compacted,
                lower_bound=rng.random() < 0.01,
                close=True,
            )
        )
        prompt = 3000 if compacted else prompt + 80 + sum(tool_event.tokens for tool_event in tool_events)
    return ParlantSession(name, tuple(turns), agent=rng.choice(AGENTS), customer=f"c-{name}")


def fill(ledger, turns=1_000_000, now=None, settings=None):
    """Books exactly `turns` turns in an empty ledger, over the 90 days before `now`. Returns the settings."""
    now, rng = now or time.time(), random.Random(1)
    settings = settings or Settings.model_validate({"prices": PRICES})
    keeper = Keeper(ledger, settings, lambda: now)
    with ledger.write("fill") as tx:
        register(tx, SERVER, PARLANT, now - DAY)

    def book(prefix, count):
        lengths = map(len, chunks(range(count), TURNS_PER_SESSION))
        for batch in chunks(enumerate(lengths), 40):
            starts = (now - 600 - rng.random() * (DAY - 700) for _ in batch)
            keeper.book(SERVER, [session(f"{prefix}{i}", n, next(starts), 20, rng) for i, n in batch])

    long = turns // 100
    daily = (turns - long) // DAYS
    book("s", daily)
    with ledger.write("fill") as tx:
        _copy_sessions(tx)
        _multiply_totals(tx)
    book("r", turns - long - daily * DAYS)
    if long:
        keeper.book(SERVER, [session(LONG_SESSION, long, now - DAY / 2, DAY / 2 / long, rng)])
    if not ledger.is_sqlite:
        with ledger.write("fill") as tx:
            tx.exec_driver_sql("ANALYZE")
    return settings


@contextmanager
def empty_ledger(*, on_postgres):
    with ExitStack() as parts:
        if on_postgres:
            url = parts.enter_context(Postgres()).new_database()
        else:
            url = f"{parts.enter_context(tempfile.TemporaryDirectory())}/big.db"
        yield parts.enter_context(closing(Ledger.open(url, "USD")))


def _copy(tx, table, where, **changed):
    columns = {column.name: changed.get(column.name, column) for column in table.c if column.name != "pk"}
    order = table.primary_key.columns
    tx.execute(
        insert(table).from_select(list(columns), select(*columns.values()).where(where).order_by(*order))
    )


def _copy_sessions(tx):
    s, t, c, f, k = tables.sessions, tables.turns, tables.charges, tables.findings, tables.checkpoints
    seeds = tx.scalar(select(func.max(s.c.pk))) or 0
    for day in range(1, DAYS):
        back, offset, suffix = day * DAY, day * seeds, cast(literal(f"-{day}"), Text)
        times = {name: s.c[name] - back for name in ("first_time", "last_time")}
        _copy(tx, s, s.c.pk <= seeds, id=s.c.id + suffix, customer=s.c.customer + suffix, **times)
        assert (tx.scalar(select(func.max(s.c.pk))) or 0) == offset + seeds, "the ledger was not empty"
        trace = cast(literal(f"{day:02x}"), Text) + func.substr(t.c.id, 3)
        own = {
            t: {"id": trace, "start": t.c.start - back, "history": true()},
            c: {"customer": c.c.customer + suffix},
            f: {"checked": true()},
        }
        for table, changed in own.items():
            moved = {"session_pk": table.c.session_pk + offset, "time": table.c.time - back}
            _copy(tx, table, table.c.session_pk <= seeds, **moved, **changed)
        _copy(tx, k, k.c.session_pk <= seeds, session_pk=k.c.session_pk + offset)


def _multiply_totals(tx):
    sums = {name: tables.servers.c[name] * DAYS for name in (*Totals._fields, "sessions")}
    tx.execute(update(tables.servers).values(sums))
    seeds = (tx.scalar(select(func.max(tables.sessions.c.pk))) or 0) // DAYS
    for rollup in ROLLUPS:
        rows = fetch(tx, select(rollup.table))
        for day in range(1, DAYS):
            moves = {"start": -day * DAY, "session_pk": day * seeds}
            moves |= {"customer": f"-{day}", "first_used": -day * DAY * 1000, "last_used": -day * DAY * 1000}
            moved = (row | {key: row[key] + by for key, by in moves.items() if key in row} for row in rows)
            rollup.write(tx, map(itemgetter(*rollup.columns), moved))


def main():
    parser = argparse.ArgumentParser(description="Fills an empty ledger with turns.")
    parser.add_argument("database")
    parser.add_argument("--turns", type=int, default=1_000_000)
    options = parser.parse_args()
    ledger = Ledger.open(options.database, "USD")
    fill(ledger, options.turns)
    ledger.close()


if __name__ == "__main__":
    main()
