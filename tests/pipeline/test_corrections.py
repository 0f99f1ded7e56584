"""A record that comes again with larger counts, and requests that the plug-in saves whole."""

import itertools

import pytest
from msgspec.structs import replace

from tests.support import facts
from tests.support.rollups import recomputed, stored_rollups
from tests.support.web import Site
from turnmeter.model.usage import Usage
from turnmeter.plugins import parlant3
from turnmeter.sources.parlant.turns import UsageSource, read_running_total

PRICES = {
    "acme:large": {"input": 2, "cache_read": 0.2, "output": 10, "service_tiers": {"fast": {"factor": 2}}}
}
RESULTS = [{"tool": "grep", "tokens": 900}]


def record(usage, session="s", **more):
    names = {"id": "r", "session": session, "provider": "acme", "model": "large"}
    return names | {"usage": usage, "tool_results": RESULTS} | more


START = {"prompt_tokens": 1000, "completion_tokens": 1}
END = {"prompt_tokens": 1200, "completion_tokens": 500, "prompt_tokens_details": {"cached_tokens": 1000}}


def push(site, *records):
    return site.client.post("/api/v1/usage", json=records).json()


def test_the_largest_record_stands_in_any_order_and_batching(ledger, clock):
    site = Site(ledger, clock, prices=PRICES)
    stream = [(None, {}), (START, {"lower_bound": True}), (END, {"service_tier": "fast"})]
    for number, (order, size) in enumerate(itertools.product(itertools.permutations(stream), (1, 3))):
        records = [record(usage, f"s{number}", **more) for usage, more in order] * 2
        assert not any(push(site, *records[at : at + size])["rejected"] for at in range(0, 6, size))
        got = site.get(f"/api/v1/sessions/push/s{number}")
        figures = ("cost", "turns", "requests", "input_tokens", "lower_bound_turns", "unmetered_requests")
        assert [got[name] for name in figures] == ["0.0112", 1, 1, 1200, 0, 0]
        assert len(got["timeline"][0]["tool_calls"]) == 1
    assert stored_rollups(ledger) == recomputed(ledger)


def test_counters_gain_only_the_rise(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock, prices=PRICES)
    push(site, record(START))
    assert push(site, record(START | {"completion_tokens": 501}))["accepted"] == 1
    scrape, labels = site.get("/metrics"), 'agent="unknown",model="large",provider="acme",server="push"'
    assert f"turnmeter_cost_total{{{labels}}} 0.00701" in scrape
    assert f"turnmeter_requests_total{{{labels}}} 1" in scrape


def test_a_last_chunk_may_add_only_the_cost(sqlite_ledger, clock):
    site = Site(sqlite_ledger, clock, prices=PRICES)
    outcomes = [push(site, record(usage))["accepted"] for usage in (START, START | {"cost": 3}, START)]
    assert (outcomes, site.get("/api/v1/summary")["cost"]) == ([1, 1, 0], "3")


@pytest.mark.parametrize(
    "other",
    [record(START | {"prompt_tokens": 900}), record(END | {"completion_tokens": 0}), record(END, model="b")],
)
def test_another_request_under_the_same_id_is_rejected(sqlite_ledger, clock, other):
    site = Site(sqlite_ledger, clock, prices=PRICES)
    assert [each["index"] for each in push(site, record(START), other)["rejected"]] == [1]


@pytest.mark.parametrize("frames", [0, 1, 2])
def test_the_plugins_replies_are_booked_once_at_their_own_price(ledger, clock, frames):
    site, use = Site(ledger, clock, prices=PRICES), parlant3.ModelUse()
    heard = replace(facts.reading(), usage=Usage(1, 1000, output_tokens=1))
    site.book(
        facts.session(
            "s", facts.turn(clock(), *[heard] * frames, id="t", source=UsageSource.LOGS, close=False)
        )
    )
    for terms in ({}, {"service_tier": "fast"}, {}, {"service_tier": "fast"}):
        use.add(parlant3.used(START | {"note": "words"}, terms))
        entry = use.entry({})
        usages = read_running_total({"acme:large": entry}).usages
        for _ in range(2):
            site.book(facts.session("s", facts.turn(clock(), *usages, id="t", source=UsageSource.METADATA)))
    got = site.get("/api/v1/summary")
    assert (got["requests"], got["input_tokens"], got["cost"]) == (4, 4000, "0.01206")
    assert (entry["input_tokens"], "words" in str(entry)) == (4000, False)
