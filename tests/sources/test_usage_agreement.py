"""One usage object gives one bill, whichever way it reaches the ledger."""

import json
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.bills import BILLS, TIME, cost_and_assumptions
from tests.support.usage_cases import CASES, PUSHED_CASES
from turnmeter.client.exchanges import read_reply
from turnmeter.errors import BadRecord
from turnmeter.model.usage import UNKNOWN, Usage
from turnmeter.plugins import parlant3
from turnmeter.sources.parlant.frames import (
    UsageFrame,
    dump_log_event,
    fold,
    load_log_event,
    read_usage_frame,
)
from turnmeter.sources.parlant.turns import read_running_total
from turnmeter.sources.push.records import read_record


def pushed(usage, key="acme:m", **beside):
    provider, _, model = key.partition(":")
    record = {"id": "r", "session": "s", "provider": provider, "model": model, "usage": usage, **beside}
    return read_record(json.dumps(record), now=TIME).turns[0].usages


def through_the_client(usage, key="acme:m", **beside):
    stream = f"data: {json.dumps({'choices': [], 'usage': usage, **beside})}\n\ndata: [DONE]\n\n"
    reply = read_reply(stream.encode(), "text/event-stream")
    return pushed(reply.usage, key, service_tier=reply.service_tier)


def through_the_plugin(usage, key="acme:m", **beside):
    use = parlant3.ModelUse()
    use.add(parlant3.used(usage, beside))
    return read_running_total(json.loads(json.dumps({key: use.entry({})}))).usages


def in_a_log_frame(usage, key="acme:m"):
    adapter = "Anthropic" if "input_tokens" in usage else "OpenAI"
    frame = UsageFrame(0, read_usage_frame([f"{adapter} LLM Request (Reply)"], json.dumps(usage, indent=2)))
    return fold(
        "t", [load_log_event(json.loads(json.dumps(dump_log_event(frame))))], key, with_usage=True
    ).usages


def meaning(usages):
    assert not any("field:" in code for each in usages for code in each.extras.assumptions)
    assert UNKNOWN not in {each.model for each in usages}
    return reduce(Usage.plus, (each.usage for each in usages)), usages[0].reported and usages[
        0
    ].reported.amount


@pytest.mark.parametrize("name", CASES)
def test_every_way_reads_it_alike(name):
    case = CASES[name]
    for way in (pushed, through_the_client, through_the_plugin, *([in_a_log_frame] if case.adapter else [])):
        assert meaning(way(case.usage)) == case.expected, way.__name__


@pytest.mark.parametrize("name", PUSHED_CASES)
def test_a_frameworks_usage_is_understood(name):
    assert meaning(pushed(PUSHED_CASES[name].usage)) == PUSHED_CASES[name].expected


@pytest.mark.parametrize("name", BILLS)
def test_every_way_prices_it_alike(name):
    bill = BILLS[name]
    ways = [pushed]
    if bill.beside.keys() <= {"service_tier"}:
        ways += [through_the_client, through_the_plugin]
    if not bill.beside and bill.usage.keys() & {
        "completion_tokens",
        "output_tokens",
        "candidates_token_count",
    }:
        ways += [in_a_log_frame]
    for way in ways:
        usages = way(bill.usage, bill.model, **bill.beside)
        assert cost_and_assumptions(usages) == (bill.cost, bill.assumptions), way.__name__


@given(
    st.lists(st.integers(0, 4), min_size=6, max_size=6),
    st.sampled_from(["openai:m", "anthropic:m", ":embed"]),
)
def test_the_quick_way_to_read_chat_usage_agrees_with_the_general_one(counts, key):
    sent, made, total, read, reasoning, audio = counts
    usage = {
        "prompt_tokens": sent,
        "completion_tokens": made,
        "total_tokens": (sent + made, sent + made, 0, 3, 9)[total],
        "prompt_tokens_details": {"cached_tokens": read, "audio_tokens": audio // 4},
        "completion_tokens_details": {"reasoning_tokens": reasoning, "rejected_prediction_tokens": 1},
    }

    def outcome(usage):
        try:
            return pushed(usage, key, service_tier="Flex")
        except BadRecord as error:
            return str(error)

    assert outcome(usage) == outcome(usage | {"unknown": None})
