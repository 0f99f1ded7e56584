import pytest

from tests.support.facts import PRICES, Keeper, reading, result, session, settings, turn
from tests.support.rollups import stored_rollups
from tests.support.watching import Books
from turnmeter.ledger import log_events, schema
from turnmeter.ledger.log_events import NewLogEvent
from turnmeter.ledger.schema import SPEND_BY_SESSION
from turnmeter.ledger.spend import spend_by
from turnmeter.model.times import DAY, QUARTER_HOUR, TimeRange
from turnmeter.pipeline.reprice import Repricer
from turnmeter.pipeline.retention import Retention, remember
from turnmeter.pipeline.store import Store
from turnmeter.pipeline.updates import Receipt
from turnmeter.settings import Settings
from turnmeter.telemetry.snapshot import scrape


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in ("retention", "reprice"):
        monkeypatch.setattr(f"turnmeter.pipeline.{module}.BATCH", 3)


def counters(ledger, clock):
    lines = scrape(ledger, settings(), clock()).decode().splitlines()
    return [line for line in lines if line.split("{")[0].endswith(("_total", "_count", "_bucket"))]


async def test_retention_drops_detail_keeps_totals_and_refuses_old_turns(ledger, clock):
    books, store = Books(ledger), Keeper(ledger, settings(), clock)
    large = (result("local:report", 3400, clock()),)
    old = [session("s", turn(clock(), reading(), tool_events=large)) for _ in range(7)]
    pushed = session("p", turn(clock(), reading(), source="push"))
    store.book("main", old)
    store.book("push", [pushed])
    clock.advance(91 * DAY)
    store.book("main", [session("s", turn(clock(), reading(), id="new"))])
    before = (
        books.totals,
        books.findings,
        books.rows(SPEND_BY_SESSION.table),
        books.tools,
        counters(ledger, clock),
    )

    await Retention(Store(ledger, Settings(), clock)).expire()
    store.book("main", old)

    assert (list(books.turns), len(books.charges)) == (["new"], 1)
    assert all(row.time == clock() for row in books.rows(schema.findings))
    assert store.book("push", [pushed]) == [Receipt.DUPLICATE]
    assert {row.session_pk for row in books.rows(schema.checkpoints)} == {books.sessions["s"].pk}
    assert (
        books.totals,
        books.findings,
        books.rows(SPEND_BY_SESSION.table),
        books.tools,
        counters(ledger, clock),
    ) == before
    assert books.sessions["s"].turns == 8


async def test_retention_spares_what_an_open_budget_needs(ledger, clock):
    monthly = {"name": "monthly", "kind": "spend", "per": "customer", "period": "month", "limit": 5}
    short = settings(retention="1d", rules=[monthly])
    Keeper(ledger, short, clock).book("main", [session("s", turn(clock(), reading()))])
    clock.advance(29 * DAY)
    remember(ledger, short.retention, short.longest_budget, clock())
    await Retention(Store(ledger, Settings(), clock)).expire()
    assert len(Books(ledger).charges) == 1


async def test_signals_go_once_they_can_be_of_no_more_use(ledger, clock):
    with ledger.write("test") as tx:
        log_events.stage(
            tx, "main", [NewLogEvent(trace, 1, clock(), ["end"]) for trace in ("booked", "stray", "owed")]
        )
        staged = log_events.pending(tx, "main", ["booked", "stray"])
        log_events.release(tx, staged["booked"], stored=True)
        log_events.release(tx, staged["stray"], stored=False)
    left = []
    for seconds in (60, 3600, DAY):
        clock.advance(seconds)
        await Retention(Store(ledger, Settings(), clock)).expire()
        left.append({row.trace for row in Books(ledger).rows(schema.signals)})
    assert left == [{"booked", "stray", "owed"}, {"stray", "owed"}, {"owed"}]


async def test_a_new_price_fills_in_the_ledger_and_budgets_but_no_counter(ledger, clock):
    books, both = (
        Books(ledger),
        (reading(1000), reading(1_000_000, model="acme:new"), reading(5, model="acme:other")),
    )
    Keeper(ledger, settings(), clock).book(
        "main", [session(f"s{n % 2}", turn(clock(), *both)) for n in range(7)]
    )
    before = counters(ledger, clock)
    raised = settings(prices={"acme:large": PRICES["acme:large"] | {"input": 99}, "new": {"input": 1}})

    for _ in range(2):
        await Repricer(Keeper(ledger, raised, clock)).fill_in_prices()

    assert (books.totals.cost, books.totals.unpriced_tokens) == (7 * 1_002_000_000, 35)
    assert sum(row.cost for row in books.sessions.values()) == books.totals.cost
    assert {turn.totals.cost for turn in books.turns.values()} == {1_002_000_000}
    with ledger.read() as tx:
        spent = spend_by(tx, (), TimeRange(clock() - 3 * DAY))[()]
    assert (spent.cost, spent.unpriced_tokens) == (books.totals.cost, 35)
    assert counters(ledger, clock) == before


async def test_each_roll_up_is_kept_for_as_long_as_it_states(ledger, clock):
    made = turn(clock(), reading(), tool_events=(result("a", 10, clock()),))
    Keeper(ledger, settings(), clock).book(
        "main", [session("s", made, customer="c", release="1", labels=("x",))]
    )

    remember(ledger, 7 * DAY, 0, clock())

    async def left_after(days):
        clock.advance(days * DAY)
        await Retention(Store(ledger, Settings(), clock)).expire()
        widths = {QUARTER_HOUR: "quarters", DAY: "days"}
        return {f"{name} {widths[row[-2]]}" for name, rows in stored_rollups(ledger).items() for row in rows}

    week, fortnight, months, years = [await left_after(days) for days in (6, 8, 90, 400)]
    assert week - fortnight == {
        "spend_by_customer quarters",
        "tool_sessions days",
    }
    assert fortnight == months
    assert months - years == {"spend_by_agent quarters", "tool_days days", "tool_sizes days"}
    assert years == {
        "spend_by_agent days",
        "spend_by_customer days",
        "spend_by_session days",
        "shares_by_agent days",
        "shares_by_customer days",
    }
