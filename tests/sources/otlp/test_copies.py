"""Each request counts once, however many spans describe it and however they arrive."""

import asyncio
import random
from contextlib import nullcontext

import pytest

from tests.support.push import rows
from tests.support.spans import Span, Tracing, chat, counts, run_of, tool
from turnmeter.model.times import DAY

SDK = "com.anthropic.sdk.python"


def nested(now):
    outer = chat(now, read=None, scope="strands", seconds=1.2)
    return [chat(now + 0.1, read=600, session=None, scope=SDK, parent=outer), outer], (1, 1000, 600, 40)


def in_two_traces_with_one_id(now):
    same = {"gen_ai.response.id": "msg_1"}
    return [chat(now, session=None, scope=SDK, more=same), chat(now, output=41, more=same)], (1, 1000, 0, 40)


def in_two_traces_with_nothing_shared(now):
    return [chat(now + 0.01, read=600, session=None, scope=SDK), chat(now, read=None, scope="x")], (
        1,
        1000,
        600,
        40,
    )


def alike_and_in_parallel_each_with_a_copy(now):
    return [chat(now + n / 100, scope=scope) for n in range(3) for scope in (SDK, "x")], (3, 3000, 0, 120)


def alike_in_two_processes(now):
    return [chat(now, scope=SDK), chat(now, resource={"service.name": "other"})], (2, 2000, 0, 80)


def alike_with_one_id_from_a_local_server(now):
    return [chat(now + n / 2, more={"gen_ai.response.id": "chatcmpl-7"}) for n in range(3)], (3, 3000, 0, 120)


def under_a_run_that_sums_them(now):
    run = run_of(now, now + 9, "a", {"gen_ai.request.model": "large", "gen_ai.usage.input_tokens": 2500})
    return [chat(now, parent=run), chat(now + 2, 1500, parent=run), run], (2, 2500, 0, 80)


def under_a_parent_that_does_not_say_what_it_is(now):
    outer = Span(now, now + 9, {"gen_ai.request.model": "large", "gen_ai.usage.input_tokens": 2500})
    return [chat(now, parent=outer), chat(now + 2, 1500, parent=outer), outer], (2, 2500, 0, 80)


def made_by_a_tool_within_a_request(now):
    outer = chat(now, seconds=9)
    call = tool(now + 2, "ask", seconds=3, parent=outer)
    return [chat(now + 3, parent=call), call, outer], (2, 2000, 0, 80)


SHAPES = [
    nested,
    in_two_traces_with_one_id,
    in_two_traces_with_nothing_shared,
    alike_and_in_parallel_each_with_a_copy,
    alike_in_two_processes,
    alike_with_one_id_from_a_local_server,
    under_a_run_that_sums_them,
    under_a_parent_that_does_not_say_what_it_is,
    made_by_a_tool_within_a_request,
]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_bill_is_the_same_shuffled_sent_twice_and_split_by_restarts(site, clock, shape):
    rng, right = random.Random(shape.__name__), (0, 0, 0, 0)
    for _ in range(4):
        spans, bill = shape(clock() - 20)
        for span in rng.sample(spans * 2, len(spans) * 2):
            site.send(span, wait=0.1)
            if rng.random() < 0.3:
                clock.advance(600)
                site.restart()
        right = tuple(map(sum, zip(right, bill, strict=True)))
        assert counts(site.wait()) == right
    assert list(site.sessions()) == ["s"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "shape", [nested, in_two_traces_with_nothing_shared, alike_and_in_parallel_each_with_a_copy]
)
def test_a_copy_that_comes_an_hour_late_corrects_the_turn_and_adds_none(site, clock, shape, order):
    spans, bill = shape(clock() - 20)
    for span in spans[::order]:
        totals = site.send(span, wait=3600)
        asyncio.run(site.writer.forget())
    assert counts(totals) == bill and totals["turns"] == bill[0]


def test_usage_that_only_a_later_copy_has_makes_the_turn_metered(site, clock):
    outer = chat(clock() - 5, None, None, seconds=2, dropped=60)
    assert site.send(outer, wait=5)["unmetered_turns"] == 1
    totals = site.send(chat(clock() - 9.5, scope=SDK, parent=outer), wait=5)
    assert (counts(totals), totals["unmetered_turns"], totals["lower_bound_turns"]) == (
        (1, 1000, 0, 40),
        0,
        0,
    )
    assert not site.get("/api/v1/spend")["items"][0]["lower_bound"]


def test_spans_are_forgotten_and_still_not_booked_twice(site, clock, ledger):
    spans, bill = under_a_run_that_sums_them(clock() - 20)
    site.send(*spans, wait=60)
    clock.advance(2 * DAY)
    asyncio.run(site.writer.forget())
    assert rows(ledger, "received_spans") == []
    assert counts(site.send(*spans, wait=60)) == bill


def test_two_replicas_that_decide_differently_book_it_once(site, ledger, clock, monkeypatch):
    run = run_of(clock() - 9, clock(), "a", {"session.id": "known"})
    site.send(chat(clock() - 5, session=None, parent=run))
    other, book = Tracing(ledger, clock), site.keeper.save
    clock.advance(31)

    def overtaken(*arguments):
        other.send(run, wait=2)
        return book(*arguments)

    monkeypatch.setattr(site.keeper, "save", overtaken)
    monkeypatch.setattr("turnmeter.sources.otlp.source._storing", nullcontext())  # Each process has its own.
    with pytest.raises(Exception, match="Another replica"):
        site.writer.store_some()
    assert (counts(site.wait()), list(site.sessions())) == ((1, 1000, 0, 40), ["known"])
