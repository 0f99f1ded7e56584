import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnmeter.model.money import BILLION
from turnmeter.model.usage import Totals
from turnmeter.views.wording import NOTHING, compact, cost_text
from turnmeter.web.pages.charts import TOKENS, Slot, lay_out


@given(st.lists(st.tuples(*[st.integers(0, 10**15)] * 2), max_size=100), st.integers(1, 10**18))
def test_a_chart_stays_in_its_frame_and_to_scale(stacks, limit):
    slots = [Slot("", "", {"cached": one, "output": other}, replayed=one) for one, other in stacks]
    chart = lay_out(slots, "USD", ("Budget", limit))
    assert len({tick.label for tick in chart.ticks}) == len(chart.ticks) <= 5
    assert -1e-9 <= chart.limit.y < 60 or limit < max(map(sum, stacks))
    for column in chart.columns:
        for box in column.boxes:
            assert -1e-9 <= box.y <= box.y + box.height <= 100 + 1e-9
            assert 0 <= box.x < box.x + box.width <= 100
        stacked = sum(box.height for box in column.boxes if box.style != "replayed")
        assert stacked == pytest.approx(100 - min((box.y for box in column.boxes), default=100), abs=1e-9)


@pytest.mark.parametrize(
    ("peak", "unit", "labels"),
    [
        (55_032, TOKENS, "0 20k 40k 60k"),
        (3, TOKENS, "0 1 2 3"),
        (BILLION // 10, "USD", "$0.000 $0.025 $0.050 $0.075 $0.100"),
        (7 * BILLION // 10, "EUR", "€0.00 €0.20 €0.40 €0.60 €0.80"),
        (9 * BILLION, "USD", "$0.00 $2.50 $5.00 $7.50 $10.00"),
        (3000 * BILLION, "CHF", "0 1k 2k 3k"),
    ],
)
def test_ticks_are_round_and_alike(peak, unit, labels):
    assert [tick.label for tick in lay_out([Slot("", "", point=peak)], unit).ticks] == labels.split()


@pytest.mark.parametrize(
    ("count", "text"), [(0, "0"), (999, "999"), (12_345, "12.3k"), (100_000, "100k"), (999_999, "1M")]
)
def test_compact_numbers(count, text):
    assert compact(count) == text


@pytest.mark.parametrize(
    ("totals", "text"),
    [
        (Totals(), NOTHING),
        (Totals(priced_charges=1), "$0.00"),
        (Totals(unpriced_tokens=5), "unpriced"),
        (Totals(unmetered_turns=1), "unmetered"),
        (Totals(cost=BILLION, priced_charges=1, estimated_cost=1), "≈$1.00"),
        (Totals(cost=BILLION, priced_charges=1, lower_bound_turns=1), "≥$1.00"),
        (Totals(cost=BILLION, priced_charges=1, unpriced_tokens=1), "≥$1.00"),
    ],
)
def test_a_cost_says_how_sure_it_is(totals, text):
    assert cost_text(totals, "USD") == text
