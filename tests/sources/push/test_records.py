import json

import pytest

from tests.support.push import USAGE, record
from tests.support.turns import prompt_of
from turnmeter.errors import BadRecord
from turnmeter.model.turns import Lifespan, ToolResult
from turnmeter.sources.push.records import read_record

TEN = 1796119200  # 2026-12-01T10:00:00Z
NOW = TEN + 500


def read(**more):
    return read_record(json.dumps(record(**more)), NOW)


def test_a_full_record():
    prompt = {"request_bytes": 9, "message_count": 2, "system": "a1", "tools": "b2", "messages": ["c3", "d4"]}
    update = read(
        agent="coder",
        customer=42,
        labels=["b", "a", "b"],
        provider="OpenAI",
        time=TEN,
        duration_seconds=1.5,
        tool_results=[{"tool": "grep", "tokens": 30}, {"tool": "ls"}],
        prompt=prompt | {"results": [{"tool": "grep", "tokens": 30, "message": 1}]},
        lower_bound=True,
    )
    (turn,) = update.turns
    assert (update.id, update.agent, update.customer, update.labels) == ("run-7", "coder", "42", ("a", "b"))
    assert (turn.id, turn.start, turn.end, turn.lower_bound) == ("req-1", TEN - 1.5, TEN, True)
    assert turn.usages[0].provider == "openai"
    assert [(s.tool, s.tokens, s.lifespan) for s in turn.calls] == [
        ("grep", 30, Lifespan.SESSION),
        ("ls", None, Lifespan.SESSION),
    ]
    assert turn.prompt == prompt_of(
        request_bytes=9, system="a1", tools="b2", messages=("c3", "d4"), results=[ToolResult("grep", 30)]
    )


def test_null_is_the_same_as_absent():
    optional = ("agent", "customer", "labels", "time", "tool_results", "prompt", "failed", "duration_seconds")
    assert read(**dict.fromkeys(optional)) == read()
    assert read().turns[0].end == NOW


def test_null_usage_is_an_unmetered_request():
    (turn,) = read(usage=None).turns
    assert turn.usages == ()


def test_gemini_s_own_key_will_do():
    text = json.dumps({"id": 1, "session": "s", "model": "m", "usageMetadata": {"promptTokenCount": 5}})
    assert read_record(text, NOW).turns[0].usages[0].usage.input_tokens == 5


def test_a_reported_cost_never_passes_through_a_float():
    text = json.dumps(record(usage=USAGE | {"cost": 7})).replace('"cost": 7', '"cost": 0.100000000000000001')
    assert str(read_record(text, NOW).turns[0].usages[0].reported.amount) == "0.100000000000000001"


@pytest.mark.parametrize(
    "time",
    [
        "2026-12-01T10:00:00Z",
        "2026-12-01t10:00:00z",
        "2026-12-01T05:00:00-05:00",
        "2026-12-01T15:30:00.000000000+0530",
        "2026-12-01 10:00:00+00",
        "2026-12-01 10:00:00 UTC",
        "2026-12-01T10:00:00",
        TEN,
        float(TEN),
        str(TEN),
        TEN * 1000,
    ],
)
def test_times_as_people_write_them(time):
    assert read(time=time).turns[0].end == TEN


def test_a_fast_clock_books_nothing_in_the_future():
    assert read(time=NOW + 90).turns[0].end == NOW


def test_fields_that_are_not_read_may_hold_anything():
    assert read(extra=[[{"deep": [float("nan"), "\udcff"]}]]) == read()
    with pytest.raises(BadRecord, match="nested too deeply"):
        read_record(json.dumps(record(extra=0)).replace('"extra": 0', '"extra": ' + "[" * 10**5), NOW)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"id": ""}, "^id must be text"),
        ({"id": True}, "^id must be text"),
        ({"session": "secret" * 50}, "^session is longer than 256"),
        ({"agent": "secret\0"}, "^agent holds a NUL"),
        ({"model": None}, "^model must be text"),
        ({"time": "01/12/2026"}, "^time must be a time like"),
        ({"time": "yesterday"}, "^time must be a time like"),
        ({"time": 20261201}, "^time is before 2001"),
        ({"time": "2062-12-01T10:00:00Z"}, "^time is more than a day ahead"),
        ({"time": TEN * 10**6}, "^time is more than a day ahead"),
        ({"time": 10**400}, "^time is more than a day ahead"),
        ({"time": float("nan")}, "^time must be a time like"),
        ({"duration_seconds": -1}, "^duration_seconds"),
        ({"labels": {"secret": 1}}, "^labels must be a list"),
        ({"labels": ["x"] * 51}, "^labels must be a list of at most 50"),
        ({"failed": "no"}, "^failed must be true or false"),
        ({"tool_results": [{"tool": "a", "tokens": "secret"}]}, r"^tool_results\[0\].tokens must be"),
        ({"prompt": {"system": "You keep a secret."}}, "prompt.system and prompt.tools must be a hash"),
        ({"prompt": {"messages": [{"content": "secret"}]}}, r"prompt.messages\[0\] must be a hash"),
    ],
)
def test_an_error_names_the_field_and_quotes_nothing(change, error):
    with pytest.raises(BadRecord, match=error) as caught:
        read(**change)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("field", ["id", "session", "model", "usage"])
def test_what_is_required(field):
    with pytest.raises(BadRecord, match=f"^{field} is missing"):
        read_record(json.dumps({key: value for key, value in record().items() if key != field}), NOW)
