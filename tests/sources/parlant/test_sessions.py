import copy
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.facts import Keeper, settings
from tests.support.parlant4.simulation import Agent, Simulation
from tests.support.parlant4.turns import Tool, play
from turnmeter.errors import BadRecord
from turnmeter.ledger import sessions, turns
from turnmeter.ledger.sessions import Position
from turnmeter.model.turns import Outcome
from turnmeter.model.usage import Money, Usage
from turnmeter.sources.parlant.sessions import ParlantVersion, kind_of, read_session
from turnmeter.sources.parlant.turns import read_record, read_running_total, split_model


def entry(input=1000, cached=0, output=50, **extra):
    return {
        "request_count": 2,
        "input_tokens": input,
        "cached_input_tokens": cached,
        "output_tokens": output,
        "extra": extra,
    }


@pytest.mark.parametrize(
    ("given_entry", "usage"),
    [
        (entry(900, 800, cache_write_5m_input_tokens=100), Usage(2, 1000, 800, 100, 0, 50)),
        (
            entry(0, 0, cache_write_5m_input_tokens=400, cache_write_1h_input_tokens=600),
            Usage(2, 1000, 0, 1000, 600, 50),
        ),
        (
            entry(1000, 800, cache_write_input_tokens=100, reasoning_tokens=20),
            Usage(2, 1000, 800, 100, 0, 50, 20),
        ),
        (entry(1000, 1200, cache_storage_token_hours=0.5, note="text"), Usage(2, 1000, 1000, 0, 0, 50)),
    ],
)
def test_input_includes_cache_reads_and_writes_for_every_provider(given_entry, usage):
    assert read_record({"requests": {"p:m": given_entry}}).usages[0].usage == usage


@pytest.mark.parametrize(
    ("key", "parts"),
    [
        ("openai:gpt-4.1", ("openai", "gpt-4.1")),
        ("ollama:qwen3:8b", ("ollama", "qwen3:8b")),
        ("gpt-4.1", ("", "gpt-4.1")),
        ("ft:gpt-4o:acme::x1", ("", "ft:gpt-4o:acme::x1")),
        ("anthropic.claude-v2:1", ("", "anthropic.claude-v2:1")),
        ("meta/llama:free", ("", "meta/llama:free")),
    ],
)
def test_a_key_splits_at_its_first_colon_unless_it_has_no_provider(key, parts):
    assert split_model(key) == parts


def reported(costs, **extra):
    usages = read_record({"requests": {"p:a": entry(**extra), "p:b": entry()}, "costs": costs}).usages
    return {reading.model: reading.reported for reading in usages}


def test_reported_costs_add_up_to_the_records_total():
    costs = {"currency": "EUR", "total": "0.30", "per_model": {"p:a": "0.25"}, "per_tool": {"search": "0.05"}}
    amounts = {"a": "0.25", "b": "0", "search": "0.05"}
    assert reported(costs) == {name: Money(Decimal(amount), "EUR") for name, amount in amounts.items()}


def test_a_gateways_own_figure_stands_when_the_record_is_unpriced():
    assert reported(None, reported_cost="0.0123") == {"a": Money(Decimal("0.0123"), "USD"), "b": None}


def test_a_total_that_is_not_itemised_is_not_shared_out_by_guesswork():
    assert reported({"currency": "USD", "total": "1"}) == {"a": None, "b": None}


def test_a_running_total_sets_unmetered_requests_apart():
    record = read_running_total(
        {
            "p:a": {"input_tokens": 978, "output_tokens": 6, "requests": 8, "unmetered": 7},
            "p:b": {"input_tokens": 0, "output_tokens": 0, "requests": 2, "unmetered": 2},
            "alpha": {"input_tokens": 5, "output_tokens": 0},
        }
    )
    assert [(reading.model, reading.usage.requests) for reading in record.usages] == [
        ("a", 1),
        ("alpha", 0),
    ]
    assert record.unmetered_requests == 9


@pytest.mark.parametrize("tokens", [-1, 1.5, "10", True, 10**30, float("nan"), float("inf"), []])
def test_an_impossible_count_is_a_bad_record(tokens):
    with pytest.raises(BadRecord, match="input_tokens"):
        read_record({"requests": {"p:m": entry(tokens)}})


def test_servers_are_told_apart_by_shape():
    bodies = {"usage": None, "modified_utc": ""}, {"modified_utc": ""}, {}
    assert list(map(kind_of, bodies)) == [
        ParlantVersion.PARLANT4,
        ParlantVersion.PARLANT4_ALPHA,
        ParlantVersion.PARLANT3,
    ]


def turns_of(*events):
    full = [
        {"offset": offset * 2, "creation_utc": "2026-12-01T10:00:00Z", "trace_id": "t", "source": "ai_agent"}
        | event
        for offset, event in enumerate(events)
    ]
    return read_session("s", {}, full, Position(), ParlantVersion.PARLANT4, len, 0).update.turns


@pytest.mark.parametrize(
    ("data", "ended", "failed"),
    [
        ({"status": "ready", "data": {}}, False, False),
        ({"status": "ready", "data": {"stage": "completed"}}, True, False),
        ({"status": "ready", "data": {"cost_control": {"circuit_breaker": "open"}}}, True, False),
        ({"status": "ready", "data": {"session_mode": "manual"}}, True, False),
        ({"status": "error", "data": {"exception": "Traceback"}}, True, True),
    ],
)
def test_what_ends_a_turn(data, ended, failed):
    (turn,) = turns_of({"kind": "status", "data": data})
    assert (turn.ended, turn.failed) == (ended, failed)


@pytest.mark.parametrize(("tags", "ended"), [(["__preamble__"], False), ([], True)])
def test_a_bare_ready_ends_a_turn_only_after_a_real_reply(tags, ended):
    said = {"kind": "message", "data": {"message": "One moment.", "tags": tags}}
    (turn,) = turns_of(said, {"kind": "status", "data": {"status": "ready", "data": {}}})
    assert turn.ended is ended


def test_messages_that_no_agent_answers_make_no_turn():
    said = {"kind": "message", "data": {"message": "Hello"}}
    assert turns_of(said | {"source": "customer"}, said | {"source": "human_agent"}) == ()


def test_a_redacted_result_has_no_size_and_a_failure_no_reason():
    results = {"data": {"redacted": True}}, {"data": "Tool call error"}, {"data": "Tool call timed out"}
    (turn,) = turns_of(
        {"kind": "tool", "data": {"tool_calls": [{"tool_id": "a", "result": r} for r in results]}}
    )
    assert [(s.outcome, s.tokens) for s in turn.tool_events] == [
        (Outcome.OK, None),
        (Outcome.ERROR, None),
        (Outcome.TIMEOUT, None),
    ]


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec=None), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def test_no_mangled_reply_stops_the_booking_of_a_sound_turn(ledger, clock):
    sim = Simulation(clock)
    session = sim.open_session(Agent("a", "A"))
    play(sim, session, Tool("a", charge="0.1"), Tool("b", fault="error"))
    metadata = {"usage": {"old": {"m": {"input_tokens": 1, "output_tokens": 1, "requests": 1}}}}
    reply = {
        "body": {"agent_id": "a", "labels": ["x"], "usage": session.usage, "metadata": metadata},
        "events": session.events,
    }
    store = Keeper(ledger, settings(), clock)

    @given(st.lists(st.tuples(st.integers(0, 10_000), JUNK), min_size=1, max_size=4))
    def check(damage):
        body, events = copy.deepcopy(reply).values()
        for index, junk in damage:
            everywhere = [*places(body), *places(events)]
            holder, key = everywhere[index % len(everywhere)]
            holder[key] = copy.deepcopy(junk)
        usage = body["usage"] if isinstance(body["usage"], dict) else {}
        body["usage"] = usage | {"sound": {"requests": {"acme:large": entry()}}}
        update = read_session(
            sim.new_trace(), body, events, Position(), ParlantVersion.PARLANT4, len, clock()
        ).update
        store.book("main", [update])
        with store.ledger.read() as tx:
            ((_, sound),) = turns.with_ids(tx, [(sessions.find(tx, "main", update.id).pk, "sound")])
        assert sound.totals.input_tokens == 1000

    check()
