from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from tests.support.facts import reading, result, session, settings, turn
from tests.support.watching import Books
from turnmeter.booking.bookkeeper import Bookkeeper
from turnmeter.clock import DAY
from turnmeter.ledger.schema.usage import changes, spend
from turnmeter.model.turns import EventRange, Receipt, UsageSource
from turnmeter.telemetry.recorder import Recorder


@pytest.fixture
def book(ledger, clock):
    bookkeeper = Bookkeeper(ledger, settings(), clock)
    return lambda *updates: bookkeeper.book("main", updates)


@pytest.fixture
def books(ledger):
    return Books(ledger)


def test_a_turn_moves_its_session_its_server_and_the_spend_once(book, books, clock):
    update = session("s", turn(clock(), reading(1000, 50, cached=800)))
    book(update)
    assert book(update).turns == []
    assert books.totals[:7] == (1, 1, 1000, 800, 0, 50, 1_060_000)
    assert books.sessions["s"].cost == 1_060_000
    assert [row.cost for row in books.rows(spend)] == [1_060_000] * 2


def test_concurrent_bookings_of_the_same_turns_count_once(book, books, clock):
    updates = [session(f"s{n % 3}", turn(clock(), reading(10))) for n in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(book, updates * 3))
    assert (books.totals.turns, books.totals.input_tokens, books.server.sessions) == (12, 120, 3)


def test_a_failure_late_in_a_booking_leaves_nothing(book, books, clock, monkeypatch):
    book(session("s"))
    monkeypatch.setattr(Recorder, "record", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        book(session("s", turn(clock(), reading())))
    assert (books.turns, books.charges, books.totals.turns) == ({}, [], 0)


def test_totals_say_how_each_part_is_known(book, books, clock):
    readings = reading(1000, cost="0.5"), reading(1_000_000, model="acme:new")
    book(session("s", turn(clock(), *readings), turn(clock(), reading(1000), cancelled=True), turn(clock())))
    totals = books.totals
    assert (totals.cost, totals.reported_cost, totals.lower_bound_cost) == (
        502_000_000,
        500_000_000,
        2_000_000,
    )
    assert (totals.turns, totals.unmetered_turns, totals.lower_bound_turns) == (3, 1, 1)
    assert totals.unpriced_tokens == 1_000_000


def test_missing_usage_is_not_zero_usage(book, clock):
    missing, zeros = book(session("s", turn(clock()), turn(clock(), reading(0)))).turns
    assert (missing.measured, missing.totals.unmetered_turns, missing.totals.cached_ratio) == (False, 1, None)
    assert (zeros.measured, zeros.totals.unmetered_turns, zeros.totals.cached_ratio) == (True, 0, None)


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
    heard = turn(clock(), id="t", sightings=(result("local:a", 10, clock()),))
    update = session("s", heard, events=EventRange(0, 5))
    assert [book(update).receipts, book(update).receipts] == [[Receipt.BOOKED], [Receipt.STALE]]
    assert books.tools["local:a"].calls == 1


def test_idle_history_is_booked_but_not_put_before_the_rules(book, books, clock):
    booking = book(
        session("old", turn(clock() - DAY, reading())), session("recent", turn(clock() - 60, reading()))
    )
    assert [change.history for change in booking.turns] == [True, True]
    assert [row.session_pk for row in books.rows(changes)] == [books.sessions["recent"].pk]


def test_a_turn_from_the_future_is_booked_now(book, books, clock):
    book(session("s", turn(clock() + DAY, reading(), id="t")))
    assert books.turns["t"].start == books.turns["t"].time == clock()


def test_an_agent_keeps_its_name_while_that_cannot_be_read(book, books):
    book(session("s", agent="Support", agent_id="a1"), session("s", agent=None, agent_id="a1"))
    assert books.sessions["s"].agent == "Support"
    book(session("s", agent=None, agent_id="a2"))
    assert books.sessions["s"].agent == "a2"


def test_a_kept_result_is_charged_for_later_requests(book, books, clock):
    kept = turn(clock(), reading(2000), sightings=(result("local:report", 3400, clock()),))
    later = [turn(clock(), reading(11_000, requests=2)) for _ in range(3)]
    last = book(session("s", turn(clock(), reading(2000)), kept, *later)).turns[-1]
    assert books.tools["local:report"].replayed_tokens == books.totals.replayed_tokens == 3400 * 6
    assert last.blame[0] == "local:report"


def test_a_long_session_takes_no_more_statements_or_state_for_a_new_turn(book, books, ledger, clock):
    def one_more():
        return session("s", turn(clock(), reading(), sightings=(result("local:a", 10, clock()),)))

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
