"""Providers' usage objects and what each means. Every reader of usage must agree with this table."""

from decimal import Decimal
from typing import NamedTuple

from turnmeter.model.usage import Usage


class Case(NamedTuple):
    usage: dict
    means: dict  # The fields of a Usage that are not zero, beyond its one request.
    dollars: str | None = None
    adapter: str | None = "OpenAI"  # The adapter of Parlant 3 that logs this shape, if one does.

    @property
    def expected(self):
        return Usage(**{"requests": 1} | self.means), self.dollars and Decimal(self.dollars)


CHAT = {"prompt_tokens": 1000, "completion_tokens": 50}
PLAIN = {"input_tokens": 1000, "output_tokens": 50}
READ = PLAIN | {"cache_read_tokens": 800}
WRITTEN = READ | {"cache_write_tokens": 100}
CLAUDE = {
    "input_tokens": 100,
    "cache_read_input_tokens": 800,
    "cache_creation_input_tokens": 100,
    "output_tokens": 50,
}


def reasoning(output, **more):
    return CHAT | {
        "completion_tokens": output,
        "completion_tokens_details": {"reasoning_tokens": 400},
        **more,
    }


def thought(output):
    return {"input_tokens": 1000, "output_tokens": output, "reasoning_tokens": 400}


CASES = {
    "chat": Case(CHAT, PLAIN),
    "chat with null details": Case(CHAT | {"prompt_tokens_details": None}, PLAIN),
    "chat with cache reads": Case(CHAT | {"prompt_tokens_details": {"cached_tokens": 800}}, READ),
    "chat with cache writes": Case(
        CHAT | {"prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 100}}, WRITTEN
    ),
    "DeepSeek": Case(CHAT | {"prompt_cache_hit_tokens": 800, "prompt_cache_miss_tokens": 200}, READ),
    "Kimi, in two places": Case(
        CHAT | {"cached_tokens": 800, "prompt_tokens_details": {"cached_tokens": 800}}, READ
    ),
    "a gateway's cache reads at the top": Case(CHAT | {"cache_read_input_tokens": 800}, READ),
    "LiteLLM": Case(
        CHAT
        | {
            "cache_read_input_tokens": 800,
            "prompt_tokens_details": {
                "cache_creation_tokens": 100,
                "cache_creation_token_details": {"ephemeral_1h_input_tokens": 60},
            },
        },
        WRITTEN | {"cache_write_1h_tokens": 60},
    ),
    "reasoning within the output": Case(reasoning(500, total_tokens=1500), thought(500)),
    "reasoning that the total shows to be apart": Case(reasoning(500, total_tokens=1900), thought(900)),
    "reasoning that is larger than the output": Case(reasoning(50), thought(450)),
    "OpenRouter": Case(CHAT | {"cost": 0.0123, "is_byok": False}, PLAIN, "0.0123"),
    "OpenRouter with one's own key": Case(
        CHAT | {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}},
        PLAIN,
        "0.021",
    ),
    "OpenRouter's fee alone": Case(CHAT | {"cost": 0.001, "is_byok": True}, PLAIN),
    "Responses": Case(PLAIN | {"input_tokens_details": {"cached_tokens": 800}}, READ, adapter=None),
    "Anthropic": Case(CLAUDE, WRITTEN, adapter="Anthropic"),
    "Anthropic's one-hour writes": Case(
        CLAUDE | {"cache_creation": {"ephemeral_5m_input_tokens": 40, "ephemeral_1h_input_tokens": 60}},
        WRITTEN | {"cache_write_1h_tokens": 60},
        adapter="Anthropic",
    ),
    "Anthropic's compaction": Case(
        PLAIN | {"iterations": [{"type": "compaction", "input_tokens": 9000, "output_tokens": 300}]},
        {"requests": 2, "input_tokens": 10_000, "output_tokens": 350},
        adapter="Anthropic",
    ),
    "Bedrock Converse": Case(
        {
            "inputTokens": 100,
            "cacheReadInputTokens": 800,
            "cacheWriteInputTokens": 100,
            "cacheDetails": [{"ttl": "1h", "inputTokens": 100}],
            "outputTokens": 50,
        },
        WRITTEN | {"cache_write_1h_tokens": 100},
        adapter=None,
    ),
    "Gemini": Case(
        {
            "prompt_token_count": 900,
            "tool_use_prompt_token_count": 100,
            "cached_content_token_count": 800,
            "candidates_token_count": 50,
            "thoughts_token_count": 400,
        },
        thought(450) | {"cache_read_tokens": 800},
        adapter="Gemini",
    ),
    "Ollama": Case({"prompt_eval_count": 1000, "eval_count": 50}, PLAIN, adapter=None),
    "Mistral": Case(CHAT | {"num_cached_tokens": 800}, READ),
    "thinking that shows only in the total": Case(CHAT | {"total_tokens": 1450}, thought(450)),
    "a gateway that leaves the cache out of the prompt": Case(
        {"prompt_tokens": 200, "completion_tokens": 50, "cache_read_input_tokens": 800, "total_tokens": 1050},
        READ,
    ),
    "a cache that is counted as read and as written": Case(
        CHAT | {"prompt_tokens_details": {"cached_tokens": 800, "cache_write_tokens": 800}, "cost": 0.5},
        READ | {"cache_write_tokens": 200},
        "0.5",
    ),
    "xAI's ticks": Case(CHAT | {"cost_in_usd_ticks": 37_756_000}, PLAIN, "0.0037756"),
    "Perplexity's costs": Case(CHAT | {"cost": {"request_cost": 0.005, "total_cost": 0.006}}, PLAIN, "0.006"),
    "Realtime": Case(
        PLAIN | {"input_token_details": {"cached_tokens": 800, "text_tokens": 1000}}, READ, adapter=None
    ),
}
# Only frameworks and providers that Parlant has no adapter for write these.
PUSHED_CASES = {
    "Cohere": Case({"billed_units": PLAIN, "tokens": {"input_tokens": 1500}, "cached_tokens": 800}, READ),
    "Gemini's Interactions API": Case(
        {"total_input_tokens": 1000, "total_output_tokens": 50, "total_thought_tokens": 400}, thought(450)
    ),
    "LangChain": Case(
        thought(450)
        | {"reasoning_tokens": None, "total_tokens": 1450}
        | {
            "input_token_details": {"cache_read": 800, "cache_creation": 100},
            "output_token_details": {"reasoning": 400},
        },
        WRITTEN | thought(450),
    ),
    "the AI SDK 4": Case({"promptTokens": 1000, "completionTokens": 50, "totalTokens": 1050}, PLAIN),
    "the AI SDK 5": Case({"inputTokens": 1000, "outputTokens": 50, "cachedInputTokens": 800}, READ),
    "the AI SDK 6": Case(
        {
            "inputTokens": 1000,
            "inputTokenDetails": {"noCacheTokens": 100, "cacheReadTokens": 800, "cacheWriteTokens": 100},
            "outputTokens": 50,
            "outputTokenDetails": {"textTokens": 50},
            "cachedInputTokens": 800,
        },
        WRITTEN,
    ),
    "the AI SDK, with the provider's own": Case(
        {"inputTokens": 1000, "outputTokens": 50, "raw": CLAUDE}, WRITTEN
    ),
    "the AI SDK's providers": Case(
        {"inputTokens": {"total": 1000, "noCache": 200, "cacheRead": 800}, "outputTokens": {"total": 50}},
        READ,
    ),
    "Pydantic AI": Case(
        WRITTEN | {"requests": 2, "tool_calls": 1, "details": CLAUDE}, WRITTEN | {"requests": 2}
    ),
    "the OpenAI Agents SDK": Case(
        PLAIN
        | {"requests": 1, "input_tokens_details": {"cached_tokens": 800}, "request_usage_entries": [PLAIN]},
        READ,
    ),
    "Strands, with OpenAI": Case(
        {"inputTokens": 1000, "outputTokens": 50, "totalTokens": 1050, "cacheReadInputTokens": 800}, READ
    ),
    "CrewAI": Case(CHAT | {"cached_prompt_tokens": 800, "successful_requests": 1}, READ),
    "Codex": Case(PLAIN | {"cached_input_tokens": 800, "reasoning_output_tokens": 0}, READ),
    "pi": Case({"input": 100, "output": 50, "cacheRead": 800, "cacheWrite": 100}, WRITTEN),
}
