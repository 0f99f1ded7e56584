import pytest
from sqlalchemy import select

from turnmeter.ledger.bulk import Writer
from turnmeter.ledger.schema.usage import signals, tools


def test_conflicting_rows_add_up_and_keep_their_peak(ledger):
    write = Writer(tools, ("server", "tool", "calls", "max_tokens"), add=("calls",), peak=("max_tokens",))
    with ledger.write("test") as tx:
        write(tx, [("main", "a", 1, 30), ("main", "a", 2, 10)])
        assert tx.execute(select(tools.c.calls, tools.c.max_tokens)).all() == [(3, 30)]


def test_json_is_encoded_and_repeats_are_skipped(ledger):
    write = Writer(signals, ("server", "trace", "digest", "time", "signal", "waiting"), skip=True)
    with ledger.write("test") as tx:
        write(
            tx,
            [
                ("main", "t", 1, 0.5, ["100%", 1], True),
                ("main", "t", 1, 0.5, [], True),
                ("main", "t", 2, 0.5, None, True),
            ],
        )
        assert tx.scalars(select(signals.c.signal).order_by(signals.c.pk)).all() == [["100%", 1], None]


def test_columns_out_of_order_are_refused(sqlite_ledger):
    with sqlite_ledger.write("test") as tx, pytest.raises(ValueError, match="order"):
        Writer(tools, ("tool", "server"))(tx, [("a", "main")])
