from datetime import UTC, datetime
from decimal import Decimal
from operator import attrgetter

import genai_prices
import pytest
from genai_prices.data import providers
from hypothesis import given
from hypothesis import strategies as st

from tests.support.turns import PRICES, START
from turnmeter.model.money import decimal_text, to_billionths
from turnmeter.model.usage import TOOL_PROVIDER, UNKNOWN, ModelUsage, Money, Origin, Usage
from turnmeter.pricing.pricer import Pricer
from turnmeter.settings import Settings

SMALL = Usage(1, 1000, output_tokens=100)
TIERED = {"m": {"input": 2, "cache_read": 0.2, "output": 10, "tiers": [{"above": "200k", "input": 4}]}}


cost_and_origin = attrgetter("cost", "origin")


def charge(key, usage=SMALL, reported=None, time=START, **settings):
    provider, _, model = key.partition(":")
    pricer = Pricer(Settings.model_validate({"prices": PRICES} | settings))
    return pricer.charge(ModelUsage(provider, model, usage, reported), time)


def usd(amount):
    return Money(Decimal(amount), "USD")


@pytest.mark.parametrize(
    ("usage", "cost"),
    [
        (Usage(1, 1000, 800, 100, output_tokens=50), "0.00111"),
        (Usage(1, 1000, 900), "0.00038"),
        (Usage(1, 1000, 0, 1000, 600), "0.0034"),
        (Usage(1, output_tokens=100, reasoning_tokens=90), "0.001"),
    ],
)
def test_each_token_is_priced_once_by_its_kind(usage, cost):
    priced = charge("acme:large", usage)
    assert (decimal_text(priced.cost), priced.origin, priced.estimated) == (cost, Origin.PRICES, False)


def test_a_missing_cache_price_is_that_of_the_wider_kind():
    usage = Usage(1, 1000, 500, 500, 200)
    assert charge(":m", usage, prices={"m": {"input": 2}}).cost == 2_000_000
    assert charge(":m", usage, prices={"m": {"input": 2, "cache_write": 4}}).cost == 3_000_000


def test_output_without_a_price_is_not_free():
    assert charge("acme:text-embedding", Usage(1, 1000)).cost == 100_000
    assert charge("acme:text-embedding", SMALL).cost is None


def test_a_configured_zero_is_free_and_the_catalogs_is_unknown():
    assert charge("ollama:qwen3:8b", prices={"qwen3:8b": {"input": 0, "output": 0}}).cost == 0
    free = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=1), "phi-4-reasoning:free", provider_id="azure"
    )
    assert free.total_price == 0
    assert charge("azure:phi-4-reasoning:free").cost is None


@pytest.mark.parametrize(
    ("usage", "cost", "estimated"),
    [
        (Usage(3, 240_000), "0.48", True),
        (Usage(0, 240_000), "0.48", True),
        (Usage(3, 180_000), "0.36", False),
        (Usage(1, 200_000), "0.4", False),
        (Usage(1, 200_001), "0.800004", False),
        (Usage(2, 600_000), "2.4", True),
        (Usage(1, 300_000, 100_000, output_tokens=1000), "0.83", False),
    ],
)
def test_a_tier_is_chosen_by_the_mean_request(usage, cost, estimated):
    priced = charge(":m", usage, prices=TIERED)
    assert (decimal_text(priced.cost), priced.estimated) == (cost, estimated)


def test_the_source_comes_before_prices_and_prices_before_the_catalog():
    own = {"gpt-4.1": {"input": 1, "output": 1}}
    assert cost_and_origin(charge("openai:gpt-4.1", reported=usd("0.5"), prices=own)) == (
        500_000_000,
        Origin.REPORTED,
    )
    assert cost_and_origin(charge("openai:gpt-4.1", reported=usd(0), prices=own)) == (0, Origin.REPORTED)
    assert cost_and_origin(charge("openai:gpt-4.1", prices=own)) == (1_100_000, Origin.PRICES)
    assert cost_and_origin(charge("openai:gpt-4.1")) == (2_800_000, Origin.CATALOG)


@pytest.mark.parametrize(
    ("key", "winner"),
    [
        ("acme:m", "acme:m"),
        ("ACME:M", "acme:m"),
        ("other:m", "m"),
        (":m", "m"),
        ("acme:m-2026-01-31", "m-2026-01-31"),
        ("acme:m-20260301", "acme:m"),
        ("acme:m@20260301", "acme:m"),
        ("acme:m-latest", "acme:m"),
        ("acme-streaming:m", "acme:m"),
        ("litellm:acme/m", "acme:m"),
        ("proxy:m", "acme:m"),
        (":gpt-4.1", "openai:gpt-4.1"),
        ("vertex-ai:g", "google:g"),
        ("acme:m-mini", None),
        ("acme:m2", None),
        ("acme:m-v2", None),
        (f"acme:{UNKNOWN}", UNKNOWN),
        (f"{TOOL_PROVIDER}:m", None),
    ],
)
def test_the_most_specific_configured_price_applies(key, winner):
    keys = ["acme:m", "m", "m-2026-01-31", "openai:gpt-4.1", "google:g", UNKNOWN]
    prices = {name: {"input": rate} for rate, name in enumerate(keys, 1)}
    cost = charge(key, Usage(1, 1), prices=prices, providers={"Proxy": "acme"}).cost
    assert (keys[cost // 1000 - 1] if cost else None) == winner


@pytest.mark.parametrize(
    ("key", "provider", "model"),
    [
        ("openai:gpt-4o-2024-08-06", "openai", "gpt-4o"),
        ("openai-streaming:gpt-4.1", "openai", "gpt-4.1"),
        ("openai:ft:gpt-4o-mini-2024-07-18:shop::9x", "openai", "ft:gpt-4o-mini-2024-07-18"),
        ("azure:gpt-4o", "azure", "gpt-4o"),
        ("anthropic:claude-sonnet-4-5-20250929", "anthropic", "claude-sonnet-4-5"),
        ("google:gemini-2.5-pro-preview-05-06", "google", "gemini-2.5-pro"),
        ("google:models/gemini-2.0-flash-001", "google", "gemini-2.0-flash"),
        ("vertex-ai:claude-3-5-sonnet-v2@20241022", "google", "claude-3-5-sonnet"),
        ("bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", "claude-sonnet-4-5-20250929"),
        ("bedrock:global.anthropic.claude-opus-4-6-v1", "aws", "global.anthropic.claude-opus-4-6"),
        ("litellm:anthropic/claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("litellm:openrouter/openai/gpt-5.5", "openrouter", "openai/gpt-5.5"),
        ("litellm:gpt-4o", "openai", "gpt-4o"),
        ("openrouter:anthropic/claude-sonnet-5.5", "openrouter", "anthropic/claude-sonnet-5.5"),
        ("kimi:kimi-k2.5", "moonshotai", "kimi-k2.5"),
        (":gpt-5.4-mini", "openai", "gpt-5.4-mini"),
        (":openai/gpt-4.1", "openai", "gpt-4.1"),
        ("gateway:gpt-4.1", "openai", "gpt-4.1"),
    ],
)
def test_a_name_finds_its_catalog_price(key, provider, model):
    listed = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=1000, output_tokens=100),
        model,
        provider_id=provider,
        genai_request_timestamp=datetime.fromtimestamp(START, UTC),
    )
    priced = charge(key, providers={"gateway": "openai"})
    assert (priced.cost, priced.origin, priced.assumptions) == (
        to_billionths(listed.total_price),
        Origin.CATALOG,
        (),
    )


@pytest.mark.parametrize(
    "key",
    [
        "acme:new",
        "openai:gpt-4o-my-finetune",
        "anthropic:claude-sonnet-4-5-foo",
        "anthropic:claude-sonnet-4-50",
        "bedrock:us.anthropic.claude-sonnet-4-6-tuned",
        "azure:my-o4-mini",
        "ollama:gpt-oss-120b",
        "litellm:ollama/gpt-oss-120b",
        "my-openai-proxy:gpt-4o",
        f"openai:{UNKNOWN}",
        ":",
    ],
)
def test_a_relative_of_a_known_model_is_unpriced(key):
    assert cost_and_origin(charge(key)) == (None, Origin.UNPRICED)


@pytest.mark.parametrize("key", ["openai:gpt-4o-2031-01-01", "openai:anthropic/claude-sonnet-4-5"])
def test_an_unlisted_release_or_seller_is_an_estimate(key):
    assert (charge(key).origin, charge(key).estimated) == (Origin.CATALOG, True)


def test_the_catalog_is_read_at_the_turns_date():
    may, july = (datetime(2025, month, 1, tzinfo=UTC).timestamp() for month in (5, 7))
    pricer, reading = Pricer(Settings()), ModelUsage("openai", "o3", Usage(1, 1000))
    assert [pricer.charge(reading, time).cost for time in (may, july, may)] == [10**7, 2 * 10**6, 10**7]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google", "aws", "deepseek", "perplexity"])
def test_costs_equal_those_of_genai_prices(provider):
    pricer, compared = Pricer(Settings()), 0
    listed = next(p for p in providers if p.id == provider)
    for model in (m for m in listed.models if m.is_match(m.id)):
        for size, hour in ((10_000, 0), (300_000, 10)):
            time = START + hour * 3600
            cost = pricer.charge(
                ModelUsage(provider, model.id, Usage(1, size, 4000, 2000, 500, 70)), time
            ).cost
            if cost is None:
                continue
            usage = genai_prices.Usage(
                input_tokens=size,
                cache_read_tokens=4000,
                cache_write_tokens=2000,
                cache_write_1h_tokens=500,
                output_tokens=70,
            )
            theirs = genai_prices.calc_price(
                usage,
                model.id,
                provider_id=provider,
                genai_request_timestamp=datetime.fromtimestamp(time, UTC),
            )
            assert abs(cost - theirs.total_price * 10**9) <= Decimal("0.5"), model.id
            compared += 1
    assert compared >= 10


def test_dollars_price_another_currency_only_at_a_given_rate():
    assert charge("openai:gpt-4.1", reported=usd(1), currency="EUR").cost is None
    euros = {"currency": "EUR", "exchange_rates": {"USD": "0.9"}}
    assert charge("openai:gpt-4.1", **euros).cost == 2_520_000
    assert cost_and_origin(charge("openai:gpt-4.1", reported=usd(1), **euros)) == (
        900_000_000,
        Origin.REPORTED,
    )
    assert cost_and_origin(charge("acme:large", reported=usd(1), **euros)) == (3_000_000, Origin.PRICES)


def test_a_tool_charge_is_only_ever_its_own_figure():
    assert cost_and_origin(charge(f"{TOOL_PROVIDER}:sms", Usage(), usd("0.04"))) == (
        40_000_000,
        Origin.REPORTED,
    )
    assert charge(f"{TOOL_PROVIDER}:sms", Usage(), Money(Decimal(1), "GBP")).cost is None


@pytest.mark.parametrize("key", ["acme:large", "acme:new"])
@pytest.mark.parametrize("reported", [None, usd(0)])
def test_no_tokens_give_no_cost(key, reported):
    assert charge(key, Usage(requests=1), reported).cost is None


def test_a_cost_that_the_ledger_cannot_hold_is_unpriced():
    assert charge(":m", Usage(1, 10**11), prices={"m": {"input": 10**15}}).cost is None


@given(st.integers(1, 10**9), st.decimals(0, 1000, places=3))
def test_costs_are_exact(tokens, rate):
    assert charge(":m", Usage(1, tokens), prices={"m": {"input": rate}}).cost == tokens * rate * 1000


_PARTS = [
    "litellm",
    "openai",
    "gpt-4o",
    "ft:",
    "/",
    "-",
    ".",
    ":",
    "@",
    "20250101",
    "-v1",
    "latest",
    "\n",
    "é",
]
_NAMES = st.lists(st.sampled_from(_PARTS), max_size=30).map("".join)


@given(st.sampled_from(["", "litellm", "openai", "bedrock"]) | _NAMES, _NAMES)
def test_any_name_is_priced_or_unpriced(provider, model):
    priced = Pricer(Settings.model_validate({"prices": PRICES})).charge(
        ModelUsage(provider, model, SMALL), START
    )
    assert (priced.cost is None) == (priced.origin is Origin.UNPRICED)
