import pytest
from sqlalchemy import select

from turnmeter.ledger.schema import TOOLS, signals
from turnmeter.ledger.sql import Writer, among, among_pairs

tools = TOOLS.table


@pytest.mark.parametrize("repeats", [1, 13, 25])
def test_conflicting_rows_add_up_and_keep_their_peak(ledger, repeats):
    write = Writer(tools, ("max_tokens", "tool", "server", "calls"), add=("calls",), peak=("max_tokens",))
    key = {"server": "main", "tool": "a"}
    with ledger.write("test") as tx:
        write(tx, [key | {"calls": 1, "max_tokens": 30}, key | {"calls": 2, "max_tokens": 10}] * repeats)
        assert tx.execute(select(tools.c.calls, tools.c.max_tokens)).all() == [(3 * repeats, 30)]


def test_json_is_encoded_and_repeats_are_skipped(ledger):
    row = {"server": "main", "trace": "t", "digest": 1, "time": 0.5, "signal": ["100%", 1], "waiting": True}
    with ledger.write("test") as tx:
        Writer(signals, skip=True)(tx, [row, row | {"signal": []}, row | {"digest": 2, "signal": None}])
        assert tx.scalars(select(signals.c.signal).order_by(signals.c.pk)).all() == [["100%", 1], None]


def test_a_row_that_lacks_a_column_is_an_error(sqlite_ledger):
    with sqlite_ledger.write("test") as tx, pytest.raises(KeyError, match="calls"):
        Writer(tools, ("tool", "server", "calls"))(tx, [{"tool": "a", "server": "main"}])


def test_any_number_of_values_takes_one_statement(ledger):
    names = [f'"{number}" é\\' for number in range(40_000)]
    with ledger.write("test") as tx:
        Writer(tools, ("server", "tool", "calls"))(
            tx, [{"server": "s", "tool": names[-1], "calls": 2**62 + 1}]
        )
        pairs = [(2**62 + 1, name) for name in names]
        for condition in (
            among(tx, tools.c.tool, names),
            among_pairs(tx, tools.c.calls, tools.c.tool, pairs),
        ):
            assert tx.scalars(select(tools.c.tool).where(condition)).all() == names[-1:]
        assert tx.scalars(select(tools.c.tool).where(among(tx, tools.c.tool, []))).all() == []
