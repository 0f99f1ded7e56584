"""Replies of real models, and what the providers' price pages make them cost on one day."""

from datetime import UTC, datetime
from typing import NamedTuple

from turnmeter.model.money import decimal_text
from turnmeter.pricing.pricer import Pricer
from turnmeter.settings import Settings

TIME = datetime(2026, 11, 15, 12, tzinfo=UTC).timestamp()


class Bill(NamedTuple):
    model: str
    usage: dict
    cost: str | None
    beside: dict = {}
    assumptions: tuple = ()


def cost_and_assumptions(readings, time=TIME, **settings):
    pricer = Pricer(Settings.model_validate(settings))
    charges = [pricer.charge(reading, time) for reading in readings]
    costs = [charge.cost for charge in charges]
    return None if None in costs else decimal_text(sum(costs)), sum(
        (each.assumptions for each in charges), ()
    )


def tier(name):
    return {"service_tier": name}


def region(name):
    return {"inference_region": name}


def attempt(kind, model, output):
    return {"type": kind, "model": model, "input_tokens": 20_000, "output_tokens": output}


CHAT = {"prompt_tokens": 20_000, "completion_tokens": 2000}
CLAUDE = {"input_tokens": 20_000, "output_tokens": 2000}
GEMINI = {"prompt_token_count": 20_000, "candidates_token_count": 2000}
GPT, SONNET, OPUS = "openai:gpt-5.5", "anthropic:claude-sonnet-4-6", "anthropic:claude-opus-4-8"
VERTEX = "vertex-ai:projects/shop/locations/{}/publishers/{}"
PROFILE = "bedrock:arn:aws:bedrock:us-east-1:123456789012:{}anthropic.claude-sonnet-4-5-20250929-v1:0"
ANSWER = attempt("fallback_message", "claude-opus-4-8", 2000)

BILLS = {
    "OpenAI": Bill(GPT, CHAT, "0.16", tier("default")),
    "OpenAI's priority": Bill(GPT, CHAT, "0.4", tier("priority")),
    "OpenAI's flex": Bill(GPT, CHAT, "0.08", tier("Flex")),
    "OpenAI's batch": Bill(GPT, CHAT, "0.08", tier("batch")),
    "OpenAI's scale tier": Bill(GPT, CHAT, "0.16", tier("scale"), ("tier:scale",)),
    "OpenAI in the EU": Bill(GPT, CHAT, "0.176", region("eu")),
    "an older model in the EU": Bill("openai:gpt-4.1", CHAT, "0.056", region("eu")),
    "OpenAI's searches": Bill(
        GPT, CHAT, "0.185", {"server_tool_use": {"web_search_requests": 2, "file_search_requests": 2}}
    ),
    "Azure has not OpenAI's tiers": Bill("azure:gpt-5.5", CHAT, "0.16", tier("priority"), ("tier:priority",)),
    "audio": Bill(
        "openai:gpt-audio-mini",
        CHAT
        | {
            "prompt_tokens_details": {"audio_tokens": 10_000},
            "completion_tokens_details": {"audio_tokens": 1000},
        },
        "0.1284",
    ),
    "audio with no rate": Bill(
        GPT, CHAT | {"prompt_tokens_details": {"audio_tokens": 9}}, "0.16", {}, ("unit:input_audio",)
    ),
    "Realtime": Bill(
        "openai:gpt-realtime",
        CLAUDE
        | {
            "input_token_details": {
                "audio_tokens": 10_000,
                "image_tokens": 1000,
                "cached_tokens": 6000,
                "cached_tokens_details": {"audio_tokens": 5000, "text_tokens": 1000},
            },
            "output_token_details": {"audio_tokens": 1500, "text_tokens": 500},
        },
        "0.3034",
    ),
    "next month's field": Bill(
        GPT,
        CHAT | {"prompt_tokens_details": {"smell_tokens": 5, "taste_tokens": 0}},
        "0.16",
        {},
        ("field:usage.prompt_tokens_details.smell_tokens",),
    ),
    "a stated cost settles it": Bill(GPT, CHAT | {"smell_tokens": 5, "cost": 0.3}, "0.3"),
    "Anthropic's fast mode": Bill(OPUS, CLAUDE | {"speed": "fast", "service_tier": "standard"}, "0.3"),
    "Anthropic's batch": Bill(SONNET, CLAUDE | tier("batch"), "0.045"),
    "the reply's tier wins": Bill(SONNET, CLAUDE | tier("standard"), "0.09", tier("priority")),
    "Anthropic's committed capacity": Bill(SONNET, CLAUDE | tier("priority"), "0.09", {}, ("tier:priority",)),
    "fast, in the US, with searches": Bill(
        OPUS,
        CLAUDE | {"speed": "fast", "inference_geo": "us", "server_tool_use": {"web_search_requests": 3}},
        "0.36",
    ),
    "a new region": Bill(SONNET, CLAUDE | {"inference_geo": "eu"}, "0.09", {}, ("region:eu",)),
    "fetching is free": Bill(SONNET, CLAUDE | {"server_tool_use": {"web_fetch_requests": 3}}, "0.09"),
    "a fallback": Bill(
        "anthropic:claude-fable-5",
        CLAUDE | {"iterations": [attempt("message", "claude-fable-5", 100), ANSWER]},
        "0.355",
    ),
    "a fallback before any output": Bill(
        OPUS,
        CLAUDE | {"iterations": [attempt("message", "claude-fable-5", 0), ANSWER]},
        "0.15",
        {},
        ("declined",),
    ),
    "an advisor": Bill(
        SONNET, CLAUDE | {"iterations": [attempt("advisor_message", "claude-opus-4-8", 2000)]}, "0.24"
    ),
    "Vertex's default version": Bill("vertex-ai:claude-sonnet-4-6@default", CLAUDE, "0.09"),
    "Vertex's global endpoint": Bill(
        VERTEX.format("global", "anthropic/models/claude-haiku-4-5@20251001"), CLAUDE, "0.03"
    ),
    "Claude in a region": Bill(
        VERTEX.format("us-east5", "anthropic/models/claude-sonnet-4-6"), CLAUDE, "0.099"
    ),
    "Gemini 3 in a region": Bill(VERTEX.format("eu", "google/models/gemini-3.5-flash"), GEMINI, "0.0528"),
    "Gemini 2.5 in a region": Bill(VERTEX.format("eu", "google/models/gemini-2.5-flash"), GEMINI, "0.011"),
    "a model of one's own on Vertex": Bill(
        "vertex-ai:projects/shop/locations/eu/endpoints/4711", GEMINI, None
    ),
    "Vertex's flex": Bill(
        "vertex-ai:gemini-3.5-flash", GEMINI | {"traffic_type": "ON_DEMAND_FLEX"}, "0.024", {}, ("tier:flex",)
    ),
    "Gemini's audio, partly cached": Bill(
        "google:models/gemini-2.5-flash",
        GEMINI
        | {
            "cached_content_token_count": 5000,
            "prompt_tokens_details": [
                {"modality": "AUDIO", "token_count": 8000},
                {"modality": "VIDEO", "token_count": 90},
            ],
            "cache_tokens_details": [{"modality": "AUDIO", "token_count": 5000}],
        },
        "0.0121",
    ),
    "Gemini's images": Bill(
        "google:gemini-3-pro-image-preview",
        GEMINI | {"candidates_tokens_details": [{"modality": "IMAGE", "token_count": 1120}]},
        "0.18496",
    ),
    "Bedrock's global profile": Bill(PROFILE.format("inference-profile/global."), CLAUDE, "0.09"),
    "Bedrock's regional profile": Bill(PROFILE.format("inference-profile/eu."), CLAUDE, "0.099"),
    "Bedrock's foundation model": Bill(PROFILE.format("foundation-model/"), CLAUDE, "0.099"),
    "a profile of one's own": Bill(
        "bedrock:arn:aws:bedrock:us-east-1:1:application-inference-profile/x", CLAUDE, None
    ),
    "Bedrock's priority": Bill("bedrock:us.amazon.nova-pro-v1:0", CLAUDE, "0.0392", tier("priority")),
    "Bedrock's flex": Bill("bedrock:us.amazon.nova-pro-v1:0", CLAUDE, "0.0112", tier("flex")),
    "xAI's priority, with searches": Bill(
        "xai:grok-4.3",
        CHAT | {"server_side_tool_usage_details": {"web_search_calls": 2}},
        "0.07",
        tier("priority"),
    ),
    "xAI in the US": Bill("xai:grok-4.3", CHAT, "0.033", region("us")),
}
