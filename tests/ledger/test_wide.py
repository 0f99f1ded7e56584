"""Sums stay exact in a currency whose billionths pass 64 bits."""

from contextlib import closing
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import Column, Integer, MetaData, Table, select

from tests.support.backends import scraped
from tests.support.facts import reading
from tests.support.timeline import says, timeline
from tests.support.web import Site
from turnmeter.ledger.copy import copy_ledger
from turnmeter.ledger.database import Ledger
from turnmeter.ledger.sql import Wide, Writer, sum_of

DONG = {"currency": "VND", "exchange_rates": {"USD": "25400.5"}}
AROUND_THE_EDGE = st.integers(0, 2**40).flatmap(lambda n: st.sampled_from([n, 2**63 - n, 2**63 + n, n << 60]))


def test_adding_summing_and_sorting_agree_with_python(ledger):
    table = Table("amounts", MetaData(), Column("key", Integer, primary_key=True), Column("cost", Wide))
    add = Writer(table, ("key", "cost"), add=("cost",))
    with ledger.write("test") as tx:
        table.create(tx)

    @given(st.lists(st.lists(AROUND_THE_EDGE, min_size=1, max_size=4), max_size=6))
    def check(groups):
        with ledger.write("test") as tx:
            tx.execute(table.delete())
            add(tx, [{"key": key, "cost": cost} for key, group in enumerate(groups) for cost in group])
            add(tx, [{"key": key, "cost": -group[0]} for key, group in enumerate(groups)])
            sums = [sum(group[1:]) for group in groups]
            assert tx.scalars(select(table.c.cost).order_by(table.c.cost)).all() == sorted(sums)
            assert tx.scalar(select(sum_of(table.c.cost))) == sum(sums)

    check()


def test_400_000_dollars_in_a_ledger_of_dong(database_url, clock, tmp_path):
    with closing(Ledger.open(database_url, "VND")) as ledger, timeline(ledger, clock) as t:
        spend = {"kind": "spend", "limit": "20,000,000,000"}
        rules = (
            {"name": "daily", "per": "all", "period": "day"},
            {"name": "hourly", "per": "agent", "window": "1h"},
        )
        t.configure(*(spend | rule for rule in rules), **DONG)
        for session in ("a", "b"):
            for _ in range(3 if session == "b" else 4):
                assert (
                    t.turn(
                        session,
                        reading(model="other:unlisted", cost="100000.000001" if session == "a" else "125000"),
                    )
                    == []
                )
        messages = t.turn("b", reading(model="other:unlisted", cost="125000"))
        assert len(messages) == 2
        says(messages[:1], "22,860,450,000.10 VND, 114% of its 20,000,000,000.00 VND")

        copy = Ledger.open(f"sqlite:///{tmp_path}/copy.db", "VND")
        copy_ledger(ledger, copy, lambda *_: None)
        with closing(copy):
            for each in (ledger, copy):
                site, whole = Site(each, clock, **DONG), Decimal("900000.000004") * Decimal("25400.5")
                assert Decimal(site.get("/api/v1/summary")["cost"]) == whole
                first = site.get("/api/v1/sessions", limit=1)
                second = site.get("/api/v1/sessions", limit=1, cursor=first["next_cursor"])
                assert [page["items"][0]["id"] for page in (first, second)] == ["b", "a"]
                assert second["items"][0]["cost"] == "10160200000.101602"
                assert scraped(site.get("/metrics"), "turnmeter_cost_total") == float(whole)
                assert "22,860,450,000.10 VND" in site.get("/")
