import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from sqlalchemy import event

from tests.support.facts import Keeper, reading, result, session, settings, turn
from tests.support.push import record
from tests.support.watching import Books
from tests.support.web import Site
from turnmeter.ledger import activity
from turnmeter.ledger.schema import SPEND_BY_AGENT
from turnmeter.model.times import DAY
from turnmeter.model.usage import Totals
from turnmeter.pipeline.updates import EventRange, Receipt
from turnmeter.sources.parlant.turns import UsageSource


@pytest.fixture
def book(ledger, clock):
    keeper = Keeper(ledger, settings(), clock, spans=True)
    return lambda *updates: keeper.book("main", updates)


@pytest.fixture
def books(ledger):
    return Books(ledger)


def test_a_turn_moves_its_session_its_server_and_the_spend_once(book, books, clock):
    update = session("s", turn(clock(), reading(1000, 50, cached=800)))
    book(update)
    book(update)
    assert books.totals == Totals(
        turns=1,
        requests=1,
        input_tokens=1000,
        cache_read_tokens=800,
        output_tokens=50,
        cost=1_060_000,
        priced_charges=1,
    )
    assert books.sessions["s"].cost == 1_060_000
    assert [row.cost for row in books.rows(SPEND_BY_AGENT.table)] == [1_060_000] * 2


def test_concurrent_bookings_of_the_same_turns_count_once(book, books, clock):
    updates = [session(f"s{n % 3}", turn(clock(), reading(10))) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(book, updates * 3))
    assert (books.totals.turns, books.totals.input_tokens, books.server.sessions) == (12, 120, 3)


def test_a_failure_late_in_a_booking_leaves_nothing(book, books, clock, monkeypatch):
    book(session("s"))
    monkeypatch.setattr(activity, "enqueue", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        book(session("s", turn(clock(), reading())))
    assert (books.turns, books.charges, books.totals.turns) == ({}, [], 0)


def test_totals_say_how_each_part_is_known(book, books, clock):
    usages = reading(1000, cost="0.5"), reading(1_000_000, model="acme:new")
    book(session("s", turn(clock(), *usages), turn(clock(), reading(1000), cancelled=True), turn(clock())))
    totals = books.totals
    assert (totals.cost, totals.reported_cost, totals.lower_bound_cost) == (
        502_000_000,
        500_000_000,
        2_000_000,
    )
    assert (totals.turns, totals.unmetered_turns, totals.lower_bound_turns) == (3, 1, 1)
    assert totals.unpriced_tokens == 1_000_000


def test_missing_usage_is_not_zero_usage(book, books, clock):
    book(session("s", turn(clock()), turn(clock(), reading(0))))
    assert [(t.totals.unmetered_turns, t.totals.cached_ratio) for t in books.turns.values()] == [
        (1, None),
        (0, None),
    ]


def test_a_running_total_is_booked_by_its_rises_and_never_falls(book, books, clock):
    for tokens, cost in ((1000, "0.10"), (1500, "0.25"), (1200, "0.20"), (1500, "0.25")):
        book(session("s", turn(clock(), reading(tokens, cost=cost), id="t", source=UsageSource.METADATA)))
    assert [(c.input_tokens, c.cost) for c in books.charges] == [(1000, 100_000_000), (500, 150_000_000)]


def test_a_record_that_is_written_once_is_never_revised(book, books, clock):
    book(
        session("s", turn(clock(), reading(1000), id="t")), session("s", turn(clock(), reading(2000), id="t"))
    )
    assert books.totals.input_tokens == 1000


def test_events_that_someone_else_booked_first_are_refused(book, books, clock):
    heard = turn(clock(), id="t", tool_events=(result("local:a", 10, clock()),))
    update = session("s", heard, events=EventRange(0, 5))
    assert [book(update), book(update)] == [[Receipt.STORED], [Receipt.STALE]]
    assert books.tools["local:a"].calls == 1


def test_a_turn_from_the_future_is_booked_now(book, books, clock):
    book(session("s", turn(clock() + DAY, reading(), id="t")))
    assert books.turns["t"].start == books.turns["t"].time == clock()


def test_an_agent_keeps_its_name_while_that_cannot_be_read(book, books):
    book(session("s", agent="Support", agent_id="a1"), session("s", agent=None, agent_id="a1"))
    assert books.sessions["s"].agent == "Support"
    book(session("s", agent=None, agent_id="a2"))
    assert books.sessions["s"].agent == "a2"


def test_a_kept_result_is_charged_for_later_requests(book, books, clock):
    kept = turn(clock(), reading(2000), tool_events=(result("local:report", 3400, clock()),))
    later = [turn(clock(), reading(11_000, requests=2)) for _ in range(3)]
    book(session("s", turn(clock(), reading(2000)), kept, *later))
    assert books.tools["local:report"].replayed_tokens == books.totals.replayed_tokens == 3400 * 6


def test_a_long_session_takes_no_more_statements_or_state_for_a_new_turn(book, books, ledger, clock):
    def one_more():
        return session("s", turn(clock(), reading(), tool_events=(result("local:a", 10, clock()),)))

    def cost_of_one_more():
        statements = []
        record = lambda _c, _k, text, values, *_: statements.append(len(text) + len(str(values)))  # noqa: E731
        event.listen(ledger.engine, "before_cursor_execute", record)
        book(one_more())
        event.remove(ledger.engine, "before_cursor_execute", record)
        return len(statements), sum(statements)

    book(*(one_more() for _ in range(30)))
    early = cost_of_one_more()
    book(*(one_more() for _ in range(1000)))
    late = cost_of_one_more()
    assert late[0] == early[0]
    assert late[1] < early[1] * 1.05


def statements_of(ledger, work):
    statements = []

    def note(connection, cursor, text, *_):
        statements.append(text)

    event.listen(ledger.engine, "before_cursor_execute", note)
    work()
    event.remove(ledger.engine, "before_cursor_execute", note)
    return statements


def test_a_batch_takes_as_many_statements_for_100_sessions_as_for_one(book, ledger, clock):
    def round_of(names):
        def update(name):
            made = turn(clock(), reading(9000), tool_events=(result("local:a", 1500, clock()),))
            return session(name, made, customer=name, release="1", labels=(name,))

        return len(statements_of(ledger, lambda: book(*map(update, names))))

    round_of(["first"])
    many = [f"s{number}" for number in range(100)]
    for _ in ("new sessions", "known sessions"):
        assert round_of(["one"]) == round_of(many)


def test_a_request_with_an_id_is_added_once(book, books, clock):
    def request(request_id):
        used = replace(reading(10), request_id=request_id)
        return session("s", turn(clock(), used, id="t", source=UsageSource.LOGS, close=False))

    book(request("a"), request("b"), request("a"))
    book(request("b"))
    assert [charge.request_id for charge in books.charges] == ["a", "b"]


def test_a_server_s_release_is_stamped_on_what_it_did_since_unless_the_session_has_its_own(
    book, books, clock
):
    book(
        session("old", turn(clock() - DAY, reading()), server_release="2.0"),
        session("live", turn(clock(), reading()), server_release="2.0"),
        session("own", turn(clock(), reading()), server_release="2.0", release="canary"),
    )
    assert [charge.release for charge in books.charges] == ["", "2.0", "canary"]


def test_the_longest_names_and_many_labels_are_booked(book, books, clock):
    rng = random.Random(1)

    def name(length=256):  # Four bytes a character, and nothing to compress.
        return "".join(chr(rng.randrange(0x20000, 0x2A000)) for _ in range(length))

    used = reading(model=f"{name()}:{name()}", cost=1)
    made = turn(clock(), used, id=name(), tool_events=(result(name(), 3400, clock()),))
    labels = (*(name(68) for _ in range(45)), name())
    who = {"agent": name(), "agent_id": name(), "customer": name(), "release": name(), "labels": labels}
    assert book(session(name(), made, **who)) == [Receipt.STORED]
    assert books.totals.cost == 10**9


@pytest.fixture
def picky(ledger):
    """Makes the database refuse any charge of 13 tokens."""
    with ledger.write("test") as tx:
        tx.exec_driver_sql(
            "CREATE TRIGGER picky BEFORE INSERT ON charges WHEN new.input_tokens = 13"
            " BEGIN SELECT raise(ABORT, 'unlucky'); END"
            if ledger.is_sqlite
            else "ALTER TABLE charges ADD CHECK (input_tokens <> 13)"
        )


def test_a_record_that_the_database_refuses_is_rejected_and_its_neighbours_go_on(
    picky, ledger, clock, caplog
):
    records = [record(f"r{n}", usage={"prompt_tokens": 13 if n in (2, 7) else 100}) for n in range(9)]
    site = Site(ledger, clock)
    reply = site.client.post("/api/v1/usage", json=records).raise_for_status().json()
    assert (reply["accepted"], [each["index"] for each in reply["rejected"]]) == (7, [2, 7])
    (server,) = site.get("/api/v1/summary")["servers"]
    assert (server["input_tokens"], server["skipped_records"]) == (700, 2)
    assert (server["kind"], server["usage_source"]) == ("push", "push")
    assert "refused part of session 'run-7'" in caplog.text


def test_a_turn_that_the_database_refuses_does_not_stop_its_session(picky, book, books, clock):
    turns = (turn(clock(), reading(tokens)) for tokens in (1, 13, 20))
    booking = book(
        session("s", *turns, events=EventRange(0, 9)), session("other", turn(clock(), reading(300)))
    )
    assert booking == [Receipt.REFUSED, Receipt.STORED]
    assert (books.totals.input_tokens, books.sessions["s"].next_offset) == (321, 9)
