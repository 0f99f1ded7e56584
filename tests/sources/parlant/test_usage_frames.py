import json
from collections import Counter
from decimal import Decimal
from pprint import pformat

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from turnmeter.errors import BadRecord
from turnmeter.model.usage import NO_EXTRAS, UNKNOWN, ModelUsage, Money, Usage
from turnmeter.plugins import parlant3
from turnmeter.sources.parlant.frames import read_model, read_usage_frame

PLAIN = {"completion_tokens": 50, "prompt_tokens": 1000, "prompt_tokens_details": None}
CACHED = {**PLAIN, "prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": None}}
ANTHROPIC = {
    "cache_creation": {"ephemeral_1h_input_tokens": 60, "ephemeral_5m_input_tokens": 40},
    "cache_creation_input_tokens": 100,
    "cache_read_input_tokens": 800,
    "input_tokens": 100,
    "output_tokens": 50,
}
GEMINI = {
    "cached_content_token_count": 800,
    "candidates_token_count": 20,
    "prompt_token_count": 990,
    "thoughts_token_count": 30,
    "tool_use_prompt_token_count": 10,
}
TOKENS = {"input_tokens": 1000, "output_tokens": 50}
UNCACHED, MOSTLY_CACHED = Usage(1, 1000, 0, 0, 0, 50), Usage(1, 1000, 800, 0, 0, 50)
THOUGHTFUL = Usage(1, 1000, 800, 0, 0, 50, 30)


def dump(usage, **more):
    return json.dumps({**usage, **more}, indent=2)


def scopes(adapter):
    return ["GuidelineMatcher", f"{adapter} LLM Request (Schema)"] if adapter else []


# The adapter's scope, the frame, and the provider, usage and dollars that it holds.
OBJECTS = [
    *(
        (a, dump(CACHED), a.lower(), MOSTLY_CACHED, None)
        for a in ("OpenAI", "Azure", "GLM", "Qwen", "Novita")
    ),
    ("Cerebras", dump(PLAIN), "cerebras", UNCACHED, None),
    ("Fireworks", "Usage: " + dump(PLAIN), "fireworks", UNCACHED, None),
    ("DeepSeek", dump(PLAIN, prompt_cache_hit_tokens=800), "deepseek", MOSTLY_CACHED, None),
    ("DeepSeek", dump(CACHED, prompt_cache_hit_tokens=800), "deepseek", MOSTLY_CACHED, None),
    ("Anthropic", dump(ANTHROPIC), "anthropic", Usage(1, 1000, 800, 100, 60, 50), None),
    (
        "Anthropic",
        dump(TOKENS, cache_creation=None, cache_read_input_tokens=None),
        "anthropic",
        UNCACHED,
        None,
    ),
    ("Gemini", dump(GEMINI), "google", THOUGHTFUL, None),
    ("Vertex", dump(GEMINI), "vertex-ai", THOUGHTFUL, None),
    # Streams, LiteLLM and OpenRouter have no scope.
    ("", dump(CACHED), "", MOSTLY_CACHED, None),
    ("", dump(PLAIN, cached_tokens=800), "", MOSTLY_CACHED, None),
    ("", dump(CACHED, cached_tokens=800), "", MOSTLY_CACHED, None),
    ("", dump(CACHED, completion_tokens_details={"reasoning_tokens": 30}), "", THOUGHTFUL, None),
    (
        "",
        dump(CACHED, completion_tokens=20, completion_tokens_details={"reasoning_tokens": 30}),
        "",
        THOUGHTFUL,
        None,
    ),
    (
        "",
        dump(CACHED, cache_read_input_tokens=800, cache_creation_input_tokens=100),
        "",
        Usage(1, 1000, 800, 100, 0, 50),
        None,
    ),
    ("", dump(PLAIN, cost=0.0007, is_byok=False), "", UNCACHED, "0.0007"),
    ("", dump(PLAIN, cost=0.0007, is_byok=True), "", UNCACHED, None),
    ("Emcie", "Emcie usage data:\n" + pformat({**TOKENS, "total_cost": 3e-05}), "emcie", UNCACHED, "0.00003"),
    ("Emcie", "Emcie usage data:\n" + pformat({**TOKENS, "credits": 3}), "emcie", UNCACHED, None),
    (
        "",
        "Emcie streaming usage data:\n" + pformat({"usage": TOKENS, "cost": {"total_cost": 0.1}}),
        "emcie",
        UNCACHED,
        "0.1",
    ),
]
SENTENCES = [
    ("Mistral", "Usage: input_tokens=1000, output_tokens=50", "mistral", UNCACHED, None),
    ("Zhipu", "Token usage - Input: 1000, Output: 50, Total: 1050", "zhipu", UNCACHED, None),
]


@pytest.mark.parametrize(("adapter", "text", "provider", "usage", "dollars"), OBJECTS + SENTENCES)
def test_each_adapters_frame_is_read(adapter, text, provider, usage, dollars):
    reported = dollars and Money(Decimal(dollars), "USD")
    (reading,) = read_usage_frame(scopes(adapter), text)
    assert replace(reading, extras=NO_EXTRAS) == ModelUsage(provider, UNKNOWN, usage, reported)


@pytest.mark.parametrize(("text", "usage", "dollars"), [(row[1], *row[3:]) for row in OBJECTS])
def test_the_plugin_hears_the_same_usage_in_parlants_terms(text, usage, dollars):
    request = parlant3.Request("session", "trace", "model")
    with parlant3._current(request):
        parlant3.Listener().trace(text)
    assert [each.counts for each in request.usages] == [
        Counter(
            requests=1,
            input_tokens=usage.input_tokens - usage.cache_write_tokens,
            cached_input_tokens=usage.cache_read_tokens,
            cache_write_5m_input_tokens=usage.cache_write_tokens - usage.cache_write_1h_tokens,
            cache_write_1h_input_tokens=usage.cache_write_1h_tokens,
            output_tokens=usage.output_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            reported_requests=int(bool(dollars)),
            reported_cost=int(Decimal(dollars or 0) * 10**9),
        )
    ]


def test_a_scope_left_behind_by_an_exception_names_no_provider():
    assert read_usage_frame([*scopes("OpenAI"), "MessageEventComposer"], dump(PLAIN))[0].provider == ""
    assert read_usage_frame(scopes("Anthropic"), dump(PLAIN))[0].provider == ""


@pytest.mark.parametrize("frame", [row[1] for row in OBJECTS + SENTENCES])
@pytest.mark.parametrize("quoting", ["Prompt:\n{}", "Completion:\n{}", "Prompt:\nHello\n[OpenAI] {}\nBye"])
def test_quoted_usage_is_not_usage(frame, quoting):
    assert read_usage_frame(scopes("OpenAI"), quoting.format(frame)) is None


@pytest.mark.parametrize(
    "text",
    [
        "",
        dump(PLAIN) + "\nand more",
        dump(PLAIN)[:-1],
        json.dumps(PLAIN),
        dump({"balance": 42}),
        dump(TOKENS),
        dump(PLAIN, padding="x" * 20_000),
        '{\n  "a": ' + "[" * 10_000,
        "Usage: input_tokens=1, output_tokens=2 or so",
        "Token usage - Total: 12",
    ],
    ids=lambda text: text[:30],
)
def test_other_frames_are_passed_over(text):
    assert read_usage_frame(scopes("OpenAI"), text) is None


@pytest.mark.parametrize(
    "text",
    [
        *(dump(PLAIN, prompt_tokens=bad) for bad in (-1, 1.5, None, "many", True, 10**12, float("nan"))),
        dump(CACHED, prompt_tokens=799),
        dump(PLAIN, cost=-1, is_byok=False),
        dump(GEMINI, prompt_token_count=None),
        "Usage: input_tokens=None, output_tokens=2",
        "Usage: input_tokens=" + "9" * 5000 + ", output_tokens=2",
        "Emcie usage data:\n[1]",
        "Emcie usage data:\n{'input_tokens': len('4111')}",
        "Emcie usage data:\n" + "(" * 5000,
        "Emcie streaming usage data:\n{}",
    ],
    ids=lambda text: text[:70],
)
def test_impossible_numbers_are_a_bad_record(text):
    with pytest.raises(BadRecord) as raised:
        read_usage_frame([], text)
    assert "4111" not in str(raised.value)


def histogram(kind, model, name="gen"):
    attributes = {"class.name": kind, "model.name": model, "schema.name": "Schema"}
    return f"Histogram '{name}' recorded duration=0.094495 attributes={attributes}"


@pytest.mark.parametrize(
    ("kind", "provider"),
    [
        ("GPT_4_1", "openai"),
        ("GPT_4o", ""),  # Azure's adapter has one too.
        ("GPT_4_1_OfOurOwn", ""),
        ("VertexGemini25Flash", "vertex-ai"),
        ("LiteLLM_Default", "litellm"),
        (
            "OpenRouterService._get_specialized_generator_class.<locals>.DynamicOpenRouterGenerator",
            "openrouter",
        ),
    ],
)
def test_a_model_frame_names_the_provider_only_if_its_class_proves_it(kind, provider):
    assert read_model(histogram(kind, "vendor/model:8b")) == (provider, "vendor/model:8b")


def test_other_histograms_and_quoted_ones_name_no_model():
    assert read_model(histogram("GPT_4_1", "gpt-4.1", name="embed")) is None
    assert read_model("Prompt:\n" + histogram("GPT_4_1", "gpt-4.1")) is None


@given(
    st.sampled_from(OBJECTS + SENTENCES),
    st.integers(0, 200),
    st.integers(0, 9),
    st.text('0-9.e"{}[],: \n', max_size=6),
)
def test_a_damaged_frame_is_read_passed_over_or_refused(row, start, length, patch):
    text = row[1][:start] + patch + row[1][start + length :]
    try:
        usages = read_usage_frame(scopes(row[0]), text)
    except BadRecord:
        return
    assert all(min(*each.usage, each.usage.uncached_input_tokens) >= 0 for each in usages or ())
