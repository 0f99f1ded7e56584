"""The one reader of providers' `usage` objects. The shape decides the meaning, whoever is named.

`input_tokens` includes the cache in OpenAI's Responses API and leaves it out in Anthropic's.
"""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from turnmeter.errors import BadRecord
from turnmeter.model.usage import MAX_TOKENS, Money, Reading, Usage
from turnmeter.sources import fields

MAX_ITERATIONS = 100
_DIGITS = re.compile("[0-9]{1,20}")
_CAPITAL = re.compile("(?=[A-Z])")


@lru_cache(maxsize=256)
def _snake_case(key: str) -> str:
    return _CAPITAL.sub("_", key).lower()


def count(value: object, field: str) -> int:
    """Also from digits in quotes, as protobuf's JSON and data warehouses write 64-bit numbers."""
    return fields.count(int(value) if type(value) is str and _DIGITS.fullmatch(value) else value, field)


class _Counts:
    """An object with keys in a REST API's spelling or an SDK's. Null is the same as absent."""

    def __init__(self, value: object, path: str) -> None:
        self.path = path
        self._given = {
            _snake_case(key): (key, item)
            for key, item in fields.mapping(value, path).items()
            if item is not None and len(key) < 64
        }

    def __contains__(self, key: str) -> bool:
        return key in self._given

    def __getitem__(self, key: str) -> int:
        return count(*self.field(key)) if key in self._given else 0

    def get(self, key: str) -> Any:
        return self._given.get(key, (key, None))[1]

    def field(self, key: str) -> tuple[Any, str]:
        """A value, and its path as the sender spelled it."""
        spelled, value = self._given.get(key, (key, None))
        return value, f"{self.path}.{spelled}"

    def part(self, key: str) -> "_Counts":
        return _Counts(*self.field(key))

    def parts(self, key: str) -> list["_Counts"]:
        items, path = self.field(key)
        if not isinstance(items, list | None) or len(items or ()) > MAX_ITERATIONS:
            raise BadRecord(f"{path} must be a list of at most {MAX_ITERATIONS} objects")
        return [_Counts(item, f"{path}[{n}]") for n, item in enumerate(items or ())]


def read_usage(
    value: object, provider: str, model: str, *, request_id: str = "", asked_tier: str = ""
) -> tuple[Reading, ...]:
    """One reading, and more only where the request also drew on another model."""
    counts = _Counts(value, "usage")
    by_model = {model: _usage(counts)}
    # Anthropic bills these beside the counts at the top.
    for step in counts.parts("iterations"):
        if step.get("type") in ("compaction", "advisor_message"):
            used = fields.name(*step.field("model")) if "model" in step else model
            by_model[used] = by_model.get(used, Usage()).plus(_usage(step))
    cost = _cost(counts)
    # The tier that the provider served wins over the one that was asked for.
    served = counts.get("service_tier")
    tier = fields.name(*counts.field("service_tier")) if isinstance(served, str) and served else asked_tier
    return tuple(
        Reading(
            provider=provider,
            model=name,
            usage=usage,
            # A reported cost covers the whole request, so it all goes to the first model.
            reported=None if cost is None else Money(cost if name == model else Decimal(0), "USD"),
            service_tier=tier.strip().lower(),
            request_id=request_id,
        )
        for name, usage in by_model.items()
    )


def _usage(counts: _Counts) -> Usage:
    if "prompt_tokens" in counts:
        usage = _openai(counts, "prompt_tokens", "completion_tokens")
    elif "prompt_token_count" in counts:
        usage = _gemini(counts)
    elif "prompt_eval_count" in counts:  # Ollama.
        usage = Usage(
            requests=1, input_tokens=counts["prompt_eval_count"], output_tokens=counts["eval_count"]
        )
    elif "input_tokens" not in counts:
        raise BadRecord(f"{counts.path} has no prompt_tokens, input_tokens, inputTokens or promptTokenCount")
    elif "input_tokens_details" in counts or "cached_tokens" in counts:
        usage = _openai(counts, "input_tokens", "output_tokens")
    else:
        usage = _anthropic(counts)
    if usage.uncached_input_tokens < 0:
        raise BadRecord(f"{counts.path} has more cached tokens than input tokens")
    if usage.cache_write_1h_tokens > usage.cache_write_tokens:
        raise BadRecord(f"{counts.path} has more one-hour cache writes than cache writes")
    if max(usage) > MAX_TOKENS:
        raise BadRecord(f"{counts.path} adds up to more than {MAX_TOKENS:,} tokens")
    return usage._replace(reasoning_tokens=min(usage.reasoning_tokens, usage.output_tokens))


def _openai(counts: _Counts, input_key: str, output_key: str) -> Usage:
    """Also DeepSeek, Kimi, OpenRouter and LiteLLM. A count that is given in two places is one count."""
    details = counts.part(f"{input_key}_details")
    reads = ("cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    lifetimes = details.part("cache_creation_token_details")
    written = max(
        details["cache_write_tokens"],
        details["cache_creation_tokens"],
        counts["cache_creation_input_tokens"],
    )
    input_tokens, output = counts[input_key], counts[output_key]
    reasoning = counts.part(f"{output_key}_details")["reasoning_tokens"]
    # Some servers count reasoning beside the output, which shows in the total or in its size.
    if counts["total_tokens"] == input_tokens + output + reasoning or reasoning > output:
        output += reasoning
    return Usage(
        requests=1,
        input_tokens=input_tokens,
        cache_read_tokens=max(details["cached_tokens"], *(counts[key] for key in reads)),
        cache_write_tokens=written,
        cache_write_1h_tokens=max(
            lifetimes["ephemeral_1h_input_tokens"], counts.part("cache_creation")["ephemeral_1h_input_tokens"]
        ),
        output_tokens=output,
        reasoning_tokens=reasoning,
    )


def _anthropic(counts: _Counts) -> Usage:
    """Also Bedrock's Converse API. Both leave the cache out of the input."""
    lifetimes = counts.part("cache_creation")
    hour = lifetimes["ephemeral_1h_input_tokens"]
    read = counts["cache_read_input_tokens"]
    written = max(counts["cache_creation_input_tokens"], counts["cache_write_input_tokens"])
    written = written or hour + lifetimes["ephemeral_5m_input_tokens"]
    hour = hour or sum(
        part["input_tokens"] for part in counts.parts("cache_details") if part.get("ttl") == "1h"
    )
    details = counts.part("output_tokens_details")
    return Usage(
        requests=1,
        input_tokens=counts["input_tokens"] + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=hour,
        output_tokens=counts["output_tokens"],
        reasoning_tokens=max(details["thinking_tokens"], details["reasoning_tokens"]),
    )


def _gemini(counts: _Counts) -> Usage:
    thoughts = counts["thoughts_token_count"]
    return Usage(
        requests=1,
        input_tokens=counts["prompt_token_count"] + counts["tool_use_prompt_token_count"],
        cache_read_tokens=counts["cached_content_token_count"],
        output_tokens=(counts["candidates_token_count"] or counts["response_token_count"]) + thoughts,
        reasoning_tokens=thoughts,
    )


def _cost(counts: _Counts) -> Decimal | None:
    """OpenRouter's figure, in credits, which are dollars."""
    if isinstance(counts.get("cost"), dict | None):
        return None
    cost, details = fields.amount(*counts.field("cost")), counts.part("cost_details")
    known = "upstream_inference_cost" in details
    upstream = fields.amount(*details.field("upstream_inference_cost")) if known else None
    # With the user's own provider key, `cost` is only a fee. Otherwise `upstream` may repeat it.
    own_key = counts.get("is_byok") if "is_byok" in counts else upstream is not None and upstream > cost
    if not own_key:
        return cost
    return None if upstream is None else fields.amount(cost + upstream, f"{counts.path}.cost")
