from decimal import Decimal

import pytest

from tests.support.facts import settings
from turnmeter.errors import BadRecord
from turnmeter.model.usage import Money, Usage
from turnmeter.pricing.pricer import Pricer
from turnmeter.sources.usage import read_usage

CHAT = {"prompt_tokens": 1000, "completion_tokens": 50}
ANTHROPIC = {
    "input_tokens": 100,
    "cache_read_input_tokens": 800,
    "cache_creation_input_tokens": 100,
    "output_tokens": 50,
}
BEDROCK = {"inputTokens": 100, "cacheReadInputTokens": 800, "cacheWriteInputTokens": 100, "outputTokens": 50}
DETAILS = {"cached_tokens": 800, "cache_write_tokens": 100}


def read(usage):
    (reading,) = read_usage(usage, "acme", "large")
    return reading


def cost(usage):
    return Decimal(Pricer(settings()).charge(read(usage), 1.8e9).cost).scaleb(-9)


@pytest.mark.parametrize(
    "usage",
    [
        CHAT | {"prompt_tokens_details": DETAILS, "total_tokens": 1050},
        {"input_tokens": 1000, "input_tokens_details": DETAILS, "output_tokens": 50},
        ANTHROPIC,
        ANTHROPIC | {"cache_creation": None, "input_tokens_details": None, "service_tier": "standard"},
        BEDROCK | {"totalTokens": 150},
        BEDROCK | {"totalTokens": 1050},
        {key: str(tokens) for key, tokens in ANTHROPIC.items()},
        CHAT
        | {
            "prompt_tokens_details": {"cached_tokens": 800, "cache_creation_tokens": 100},
            "cache_read_input_tokens": 800,
            "cache_creation_input_tokens": 100,
        },
        {
            "promptTokens": 1000,
            "completionTokens": 50,
            "promptTokensDetails": {"cachedTokens": 800, "cacheWriteTokens": 100},
        },
    ],
    ids=[
        "chat",
        "responses",
        "anthropic",
        "nulls",
        "bedrock",
        "total",
        "text",
        "litellm",
        "camel case",
    ],
)
def test_the_cache_is_counted_once_whatever_the_shape(usage):
    assert read(usage).usage == Usage(1, 1000, 800, 100, 0, 50)
    assert cost(usage) == Decimal("0.00111")


@pytest.mark.parametrize(
    "places",
    [
        {"cached_tokens": 900},
        {"prompt_tokens_details": {"cached_tokens": 900}},
        {"cached_tokens": 900, "prompt_tokens_details": {"cached_tokens": 900}},
        {"cached_tokens": 900, "prompt_tokens_details": {"cached_tokens": 0}},
        {"prompt_cache_hit_tokens": 900, "prompt_cache_miss_tokens": 100},
        {"prompt_cache_hit_tokens": 900, "prompt_tokens_details": {"cached_tokens": 900}},
    ],
)
def test_kimi_and_deepseek_may_give_one_count_in_two_places(places):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0} | places
    assert read(usage).usage.cache_read_tokens == 900
    assert cost(usage) == Decimal("0.00038")


LIFETIMES = {"ephemeral_5m_input_tokens": 400, "ephemeral_1h_input_tokens": 600}


@pytest.mark.parametrize(
    "usage",
    [
        {"input_tokens": 0, "cache_creation_input_tokens": 1000, "cache_creation": LIFETIMES},
        {"input_tokens": 0, "cache_creation": LIFETIMES},
        {
            "inputTokens": 0,
            "cacheWriteInputTokens": 1000,
            "cacheDetails": [{"ttl": "1h", "inputTokens": 600}, {"ttl": "5m", "inputTokens": 400}],
        },
        {
            "prompt_tokens": 1000,
            "cache_creation_input_tokens": 1000,
            "prompt_tokens_details": {"cache_creation_token_details": LIFETIMES},
        },
    ],
)
def test_one_hour_writes_have_their_own_price(usage):
    assert cost(usage) == Decimal("0.0034")


@pytest.mark.parametrize(
    "keys",
    [
        "promptTokenCount cachedContentTokenCount toolUsePromptTokenCount candidatesTokenCount "
        "thoughtsTokenCount",
        "prompt_token_count cached_content_token_count tool_use_prompt_token_count candidates_token_count "
        "thoughts_token_count",
    ],
)
def test_gemini_counts_thoughts_and_tool_prompts_apart(keys):
    usage = dict(zip(keys.split(), (900, 800, 100, 20, 30), strict=True))
    assert read(usage).usage == Usage(1, 1000, 800, 0, 0, 50, 30)


@pytest.mark.parametrize(
    ("usage", "output"),
    [
        (CHAT | {"completion_tokens_details": {"reasoning_tokens": 30}, "total_tokens": 1050}, 50),
        (CHAT | {"completion_tokens_details": {"reasoning_tokens": 30}, "total_tokens": 1080}, 80),
        (ANTHROPIC | {"output_tokens_details": {"thinking_tokens": 30}}, 50),
        ({"input_tokens": 9, "output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 30}}, 50),
    ],
)
def test_output_includes_reasoning_once(usage, output):
    assert read(usage).usage[-2:] == (output, 30)


@pytest.mark.parametrize(
    ("extra", "dollars"),
    [
        ({"cost": Decimal("0.002")}, "0.002"),
        ({"cost": 0}, "0"),
        ({"cost": 2, "is_byok": False, "cost_details": {"upstream_inference_cost": 2}}, "2"),
        ({"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 20}}, "21"),
        ({"cost": 1, "cost_details": {"upstream_inference_cost": 20}}, "21"),
        ({"cost": 0, "is_byok": True, "cost_details": {"upstream_inference_cost": None}}, None),
        ({"cost": None}, None),
    ],
)
def test_openrouter_s_fee_is_not_taken_for_the_whole_cost(extra, dollars):
    assert read(CHAT | extra).reported == (dollars and Money(Decimal(dollars), "USD"))


def test_anthropic_s_compaction_and_advisor_are_billed_on_top():
    steps = [
        {"type": "compaction", "input_tokens": 5000, "output_tokens": 300},
        {"type": "advisor_message", "model": "wise", "input_tokens": 700, "output_tokens": 9},
        {"type": "message"} | ANTHROPIC,
    ]
    main, compaction, advisor = read_usage(ANTHROPIC | {"iterations": steps}, "acme", "large")
    assert (main.usage, compaction.usage) == (Usage(1, 1000, 800, 100, 0, 50), Usage(1, 5000, 0, 0, 0, 300))
    assert (advisor.model, advisor.usage) == ("wise", Usage(1, 700, output_tokens=9))


def test_zeros_and_embeddings_are_readings():
    assert read({"prompt_tokens": 0, "completion_tokens": 0}).usage == Usage(1)
    assert read({"prompt_tokens": 8, "total_tokens": 8}).usage == Usage(1, 8)


@pytest.mark.parametrize(
    ("usage", "error"),
    [
        ({}, "usage has no prompt_tokens"),
        ({"output_tokens": 5}, "usage has no prompt_tokens"),
        ([], "usage must be an object"),
        (CHAT | {"completion_tokens": -1}, "usage.completion_tokens must be a whole number"),
        (CHAT | {"prompt_tokens": True}, "usage.prompt_tokens must be a whole number"),
        (BEDROCK | {"outputTokens": 1.5}, "usage.outputTokens must be a whole number"),
        (CHAT | {"prompt_tokens_details": 3}, "usage.prompt_tokens_details must be an object"),
        (CHAT | {"cached_tokens": 1001}, "more cached tokens than input"),
        (ANTHROPIC | {"cache_creation": LIFETIMES}, "more long-lived cache writes"),
        (ANTHROPIC | {"input_tokens": 10**11}, "adds up to more than"),
        (CHAT | {"cost": -1}, "usage.cost must be an amount"),
    ],
)
def test_an_error_names_the_field(usage, error):
    with pytest.raises(BadRecord, match=error):
        read(usage)
