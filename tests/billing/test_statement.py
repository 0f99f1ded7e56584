import csv
import io
from decimal import Decimal
from unittest.mock import patch
from zoneinfo import ZoneInfo

from hypothesis import given
from hypothesis import strategies as st

from turnmeter.billing.statement import statement
from turnmeter.model.queries import SpendQuery
from turnmeter.model.usage import Spend
from turnmeter.views.spend import SpendRow, SpendView

MONTH = ("statement", "--month", "2026-11")


def record(id, cents, time="2026-11-15T12:00Z", **more):
    usage = cents and {"input_tokens": round(cents * 5000), "output_tokens": 0}
    return {
        "id": id,
        "session": id,
        "provider": "openai",
        "model": "gpt-4.1",
        "time": time,
        "usage": usage,
    } | more


RECORDS = [
    record("a", 100.4, customer="ada", agent="support", labels=["team:sales", "beta"]),
    record("b", 100.4, customer="=bo", agent="support", labels=["team:ops"]),
    record("c", 100.4, time="2026-10-31T11:00Z", agent="night"),  # November has begun in Auckland.
    record("d", 500, time="2026-11-30T11:00Z", customer="ada", agent="night"),
    record("e", None, customer="ada", agent="support", labels=["team:ops"]),
    record("f", None, customer="cy", agent="support"),
]


def rows(found):
    return [
        (each[found["by"]], each["amount"], each["unmetered_turns"], each["lower_bound"])
        for each in found["items"]
    ]


def test_each_way_adds_up_also_after_retention(any_books):
    any_books.store(RECORDS)
    for _ in ("before", "after"):
        assert sorted(rows(any_books.json(*MONTH)), key=str) == [
            ("=bo", "1.00", 0, False),
            ("ada", "1.00", 1, True),
            ("cy", "0.00", 1, True),
            (None, "1.01", 0, False),
        ]
        assert rows(any_books.json(*MONTH, "--by", "agent")) == [
            ("support", "2.01", 2, True),
            ("night", "1.00", 0, False),
        ]
        assert [row[0] for row in rows(any_books.json(*MONTH, "--by", "label"))] == [None, "beta", "team:ops"]
        teams = any_books.json(*MONTH, "--by", "label", "--prefix", "team:", "--total", "$1,000")
        assert rows(teams) == [
            (None, "333.34", 1, True),
            ("team:ops", "333.33", 1, True),
            ("team:sales", "333.33", 0, False),
        ]
        assert teams["total"] == "1000.00" and "counts once" in teams["notes"][-1]
        any_books.grow_old(500)


def test_a_spreadsheet_gets_names_as_text_and_amounts_as_numbers(books):
    books.store(RECORDS)
    table = list(csv.DictReader(io.StringIO(books.run(*MONTH, "--total", "1.50", "--format", "csv").stdout)))
    assert [(row["customer"], row["adjustment"]) for row in table][:2] == [("", "-0.51"), ("'=bo", "-0.50")]
    printed = books.run(*MONTH).stdout
    assert "(no customer)" in printed and printed.count("≥") == 2


def test_the_report_groups_by_month_provider_and_label(any_books):
    any_books.store(RECORDS)
    found = any_books.json("report", "--by", "month,provider,label")["items"]
    assert [(each["month"], each["provider"], each["label"], each["cost"]) for each in found] == [
        *(("2026-11", "openai", label, "1.004") for label in (None, "beta", "team:ops")),
        ("2026-12", "openai", None, "5"),
    ]
    for flags in (("--month", "2026-11"), ("--month", "last"), ("--since", "2026-11", "--until", "2026-12")):
        assert any_books.json("report", *flags)["summary"]["cost"] == "3.012"


def test_what_cannot_be_meant_is_refused(books, sqlite_ledger):
    for flags, said in {
        ("--month", "11/2026"): "Write it like 2026-11",
        ("--month", "2027-01"): "is in the future",
        ("--total", "1944,76"): "decimals take a point",
        ("--total", ",944.76"): "A shell swallows",
        ("--total", "€5"): "is not in USD",
        ("--total", "5"): "no priced spend in 2026-11",
    }.items():
        assert said in str(books.run("statement", *flags).exception)


@given(
    st.lists(st.integers(0, 10**22) | st.integers(0, 10**8), min_size=1).filter(any),
    st.none() | st.integers(0, 10**12),
)
def test_rows_add_up_for_any_amounts(costs, total):
    spent = [SpendRow(names={"customer": str(n)}, spend=Spend(cost=cost)) for n, cost in enumerate(costs)]
    with patch.multiple(SpendView, __init__=lambda *_: None, rows_and_gaps=lambda _: spent):
        found = statement(None, SpendQuery(("customer",)), ZoneInfo("UTC"), "USD", total).as_json()
    metered, adjustments, amounts = (
        [Decimal(each[name]) for each in found["items"]] for name in ("metered", "adjustment", "amount")
    )
    assert sum(amounts) == sum(metered) + sum(adjustments) == Decimal(found["total"])
    assert total in (None, sum(amounts) * 100) and min(amounts) >= 0
    for cost, own, amount in zip(costs, metered, amounts, strict=True):
        assert abs(own - Decimal(cost) / 10**9) < Decimal("0.01")
        assert abs(amount - sum(amounts) * cost / sum(costs)) < Decimal("0.02")
