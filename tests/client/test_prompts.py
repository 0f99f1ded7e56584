import json
import random
import uuid

import pytest
import tiktoken

from tests.support.loops import MARKER, report
from tests.support.programs import ROOT, tool
from turnmeter.client.prompts import MAX_MESSAGES, Api, Describer, estimate_tokens

HELLO = {"role": "user", "content": "Hello"}


def describe(describer=None, session="s", api=Api.CHAT, **request):
    return (describer or Describer(b"key")).describe(session, api, request, 1)


def prompt(**request):
    return describe(**request)["prompt"]


def call(id, name, result="ok"):
    calls = [{"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}}]
    return [
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": id, "content": result},
    ]


def new_tools(describer, **request):
    return [result["tool"] for result in describe(describer, **request)["tool_results"]]


def test_fingerprints_depend_on_the_key_and_the_session():
    assert prompt(messages=[HELLO]) == prompt(messages=[HELLO])
    for other in ({"describer": Describer(b"other")}, {"session": "t"}):
        assert prompt(messages=[HELLO], **other)["messages"] != prompt(messages=[HELLO])["messages"]


def test_markers_nulls_and_the_order_of_a_message_s_keys_change_nothing():
    marked = {"content": [{"type": "text", "text": "Hello"} | MARKER], "name": None, "role": "user"}
    assert prompt(messages=[HELLO], system="Hi", tools=[{"name": "a"}]) == prompt(
        messages=[marked], system=[{"type": "text", "text": "Hi"} | MARKER], tools=[{"name": "a"} | MARKER]
    )


def test_an_argument_with_a_marker_s_name_is_content():
    def use(value):
        return {"role": "assistant", "content": [{"type": "tool_use", "input": {"cache_control": value}}]}

    assert prompt(messages=[use(1)]) != prompt(messages=[use(2)])


def test_any_change_to_the_tools_shows():
    a, b = {"name": "a", "input_schema": {"x": 1, "y": 2}}, {"name": "b"}
    lists = [[a, b], [b, a], [a], [], [a | {"input_schema": {"y": 2, "x": 1}}]]
    assert len({prompt(tools=tools)["tools"] for tools in lists}) == 5


def test_each_result_is_new_once_even_if_ids_repeat_or_it_is_trimmed():
    describer, history = Describer(b"key"), [HELLO, *call("0", "ls")]
    assert new_tools(describer, messages=history) == ["ls"]
    assert new_tools(describer, messages=history) == []
    history = [HELLO, *call("0", "ls", "[trimmed]"), *call("0", "grep"), *call("1", "cat")]
    assert new_tools(describer, messages=history) == ["grep", "cat"]


def test_a_resumed_session_does_not_report_its_old_results_again():
    described = describe(messages=[HELLO, *call("0", "ls"), *call("1", "grep")])
    assert described["tool_results"] == [{"tool": "grep", "tokens": 1}]
    assert [(result["tool"], result["message"]) for result in described["prompt"]["results"]] == [
        ("ls", 2),
        ("grep", 4),
    ]


def test_an_image_is_not_sized_by_its_bytes():
    blocks = [
        {"type": "image", "source": {"type": "base64", "data": "A" * 9000}},
        {"type": "text", "text": "ok"},
    ]
    message = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": blocks}]}
    assert describe(api=Api.MESSAGES, messages=[message])["tool_results"] == [
        {"tool": "unknown", "tokens": 1}
    ]


@pytest.mark.parametrize("name", ["", "pay card 4111", "x" * 300, "a\0", None])
def test_an_invented_tool_name_is_not_passed_on(name):
    assert new_tools(None, messages=call("0", name)) == ["unknown"]


def test_an_endless_history_is_only_counted():
    described = prompt(messages=[HELLO] * (MAX_MESSAGES + 1))
    assert (described["message_count"], described.get("messages")) == (MAX_MESSAGES + 1, None)


def test_sizes_are_within_a_tenth_of_the_tokenizer_s():
    tool("tiktoken")
    chance, rows = random.Random(1), json.loads(report(1, rows=900))
    texts = [
        report(1),
        json.dumps(rows, indent=2),
        json.dumps(rows, separators=(",", ":")),
        json.dumps([str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(99)]),
        json.dumps([chance.random() for _ in range(99)]),
        (ROOT / "exporter/turnmeter/model/usage.py").read_text(),
        (ROOT / "docs/tool-loops.md").read_text(),
    ]
    encoding = tiktoken.get_encoding("o200k_base")
    assert list(map(estimate_tokens, texts)) == pytest.approx(
        [len(encoding.encode(t)) for t in texts], rel=0.1
    )
