import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.watching import frame, result_frame, started, usage_frames
from turnmeter.errors import BadRecord
from turnmeter.model.turns import Finding, Lifespan, Outcome
from turnmeter.sources.parlant.frames import (
    FrameReader,
    Mark,
    TurnStarted,
    dump_log_event,
    fold,
    is_prompt,
    load_log_event,
)
from turnmeter.sources.parlant.tool_events import Channel, Ruler, ToolEvent

READER = FrameReader(Ruler(len), 1000)
CAP = """Tool error (tool='pay'): url='http://t', arguments='{"card":"4111"}', Response exceeds 64KB limit"""
CHUNKED = [
    "json.decoder.JSONDecodeError: Unterminated string starting at: line 1\n",
    "parlant.core.tools.ToolExecutionError: Tool error (tool='pay')\n",
]
TEMPLATES = [
    (
        "WARNING",
        "Tool local:a returned a session-lifespan result with 3,400 tokens. Consider compacting it, or",
        ToolEvent(Channel.WARNING, "local:a", 7, lifespan=Lifespan.SESSION, tokens=3400),
    ),
    (
        "WARNING",
        "Tool local:a returned a auto-lifespan result with 2640 tokens. Consider compacting it.",
        ToolEvent(Channel.WARNING, "local:a", 7, lifespan=Lifespan.AUTO, tokens=2640),
    ),
    (
        "WARNING",
        "Tool result for a exceeds 1,000 tokens; defaulting to response lifespan.",
        ToolEvent(Channel.DEMOTION, "a", 7, lifespan=Lifespan.AUTO),
    ),
    (
        "WARNING",
        "Tool-enabled context variable 'plan' produced 1500 tokens for key '4111'. Consider compacting it",
        Finding("oversized_variable", "plan", 1500, 1000),
    ),
    (
        "ERROR",
        f"Tool call failed (local:pay): {CAP}",
        ToolEvent(Channel.RESULT, "local:pay", 7, Outcome.PAYLOAD_CAP, limit=64),
    ),
    (
        "ERROR",
        'Tool call failed (local:pay): arguments=\'{"a": "Response exceeds 1KB limit"}\', error: 4111',
        ToolEvent(Channel.RESULT, "local:pay", 7, Outcome.ERROR),
    ),
    (
        "ERROR",
        f"Execution::Result: Tool call failed (built-in:pay/Xy1)\n{[CAP + chr(10)]}",
        ToolEvent(Channel.RESULT, "built-in:pay", 7, Outcome.PAYLOAD_CAP, limit=64),
    ),
    (
        "ERROR",
        f"Execution::Result: Tool call failed (built-in:pay/Xy1)\n{CHUNKED}",
        ToolEvent(Channel.RESULT, "built-in:pay", 7, Outcome.PAYLOAD_CAP),
    ),
    (
        "ERROR",
        f"Execution::Result: Tool call failed (built-in:pay/Xy1)\n{CHUNKED[::-1]}",
        ToolEvent(Channel.RESULT, "built-in:pay", 7, Outcome.ERROR),
    ),
    (
        "ERROR",
        "Tool call timed out after 180.0s (local:slow)",
        ToolEvent(Channel.RESULT, "local:slow", 7, Outcome.TIMEOUT, limit=180),
    ),
    (
        "DEBUG",
        'Tool local:a completed with result {\n  "data": "4111",\n  "control": {}\n}',
        ToolEvent(Channel.RESULT, "local:a", 7, lifespan=Lifespan.AUTO, tokens=6, payload_bytes=21),
    ),
    ("TRACE", "Histogram 'eng.process' recorded duration=2.5 attributes=None", Mark.END),
]


def read(sent):
    return READER.read(json.dumps(sent), 7).signal


@pytest.mark.parametrize(("level", "text", "signal"), TEMPLATES)
def test_each_template_gives_its_signal_and_no_content(level, text, signal):
    assert read(frame(level, "t", text)) == signal
    assert read({"level": level, "trace_id": "t", "message": f" {text}"}) == signal
    stored = json.dumps(dump_log_event(signal))
    assert load_log_event(json.loads(stored)) == signal
    assert "4111" not in stored


@pytest.mark.parametrize(("level", "text"), [template[:2] for template in TEMPLATES])
def test_quoted_text_is_never_a_signal(level, text):
    for quoting in (f"Prompt:\n{text}", f"Customer said: [T+1s][Engine] {text}", f"[Scope] {text}"):
        assert read(frame(level, "t", quoting)) is None
    assert read(frame("INFO", "t", text)) is None


def test_a_raised_threshold_passes_over_parlants_warning_of_a_variable():
    assert (
        FrameReader(Ruler(len), 2000).read(json.dumps(frame("WARNING", "t", TEMPLATES[3][1])), 0).signal
        is None
    )


def test_a_start_frame_names_its_session():
    assert read(started("Ab1")) == TurnStarted("Ab1")


def test_a_response_lifespan_result_of_many_megabytes_is_measured():
    signal = read(result_frame("t", "docs", "x" * 5_000_000, lifespan="response"))
    assert (signal.lifespan, signal.tokens) == (Lifespan.RESPONSE, 5_000_002)


def test_only_long_trace_frames_are_dropped_unread():
    long = "x" * 20_000
    dropped = [
        is_prompt(json.dumps(frame(*sent)))
        for sent in (("TRACE", "t", long), ("DEBUG", "t", long), ("TRACE", "t", "x"))
    ]
    assert dropped == [True, False, False]


def test_a_model_frame_names_only_the_request_just_before_it():
    streamed, named = (
        usage_frames("t", 10, model=None, seconds=1),
        usage_frames("t", 20, model="m", seconds=3),
    )
    failed_request = usage_frames("t", 0, model="other", seconds=2)[1:]
    signals = [load_log_event(dump_log_event(read(sent))) for sent in (*streamed, *failed_request, *named)]
    usages = fold("t", signals, None, with_usage=True).usages
    assert [(reading.model, reading.usage.input_tokens) for reading in usages] == [
        ("unknown", 10),
        ("m", 20),
    ]


@pytest.mark.parametrize(
    "raw", ["", "[]", "{}", b"\xff", "[" * 100_000, '{"level": 1, "trace_id": "t", "message": ""}']
)
def test_a_malformed_frame_is_a_bad_record(raw):
    with pytest.raises(BadRecord):
        READER.read(raw, 0)


@given(
    st.sampled_from(TEMPLATES),
    st.integers(0, 120),
    st.text(st.characters(codec=None), max_size=30),
    st.integers(0, 9),
)
def test_no_mangled_frame_does_worse_than_be_refused(template, position, noise, cut):
    level, text, _ = template
    message = f"[T+1s][Engine] {text}"
    try:
        signal = read(
            {
                "level": level,
                "trace_id": "t",
                "message": message[:position] + noise + message[position + cut :],
            }
        )
    except BadRecord:
        return
    if signal is not None:
        assert "\x00" not in json.dumps(dump_log_event(signal), ensure_ascii=False).encode().decode()
