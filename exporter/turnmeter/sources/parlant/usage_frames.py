"""The log frames in which Parlant 3's model adapters report one request's usage, and name its model.

Prompts and completions pass by at the same level and may quote anything. Parlant always puts a label
such as `Prompt:` before them, so a frame counts only if its whole text has an adapter's form.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

from turnmeter.errors import BadRecord
from turnmeter.model.usage import UNKNOWN, Money, Reading, Usage
from turnmeter.sources.fields import amount, count, loads, name

USAGE_LEVELS = frozenset({"TRACE"})

_MAX_LENGTH = 16_384  # The longest usage object, Gemini's, is about a tenth of this.
_JSON_START = '{\n  "'
_EMCIE_LABELS = ("Emcie usage data:\n", "Emcie streaming usage data:\n")
_MISTRAL = re.compile(r"Usage: input_tokens=(\S+), output_tokens=(\S+)")
_ZHIPU = re.compile(r"Token usage - Input: (\S+), Output: (\S+), Total: \S+")

# Provider names are the prefixes of Parlant's own model ids, so that they agree with the plug-in's.
_SCOPE = re.compile(r"(\w+) LLM Request \(")
_OPENAI_STYLE = {"OpenAI", "Azure", "Cerebras", "DeepSeek", "GLM", "Novita", "Qwen"}
_GEMINI_STYLE = {"Gemini": "google", "Vertex": "vertex-ai"}

_MODEL_FRAME = re.compile(
    r"Histogram 'gen' recorded duration=[\d.]+ attributes="
    r"\{'class\.name': '([^']*)', 'model\.name': '([^']+)', 'schema\.name': '[^']*'\}"
)
# Left out, because two adapters have a class of that name: GPT_4o, GPT_4o_Mini, Claude_Sonnet_3_5 and
# Llama3_3_70B. So are adapters that log no usage, whose model frames have nothing to pair with.
_CLASSES = re.compile(
    r"(?P<openai>GPT_(4o_24_08_06|4_1(_Mini|_Nano)?|5_(1|Mini|Nano)))"
    r"|(?P<azure>CustomAzureSchematicGenerator)"
    r"|(?P<anthropic>Claude_(Sonnet_4|Opus_4_1))"
    r"|(?P<google>Gemini_2_[05]_(Flash(_Lite)?|Pro))"
    r"|(?P<vertex_ai>VertexGemini\d+(Flash|Pro)|VertexAIGeminiSchematicGenerator)"
    r"|(?P<litellm>LiteLLM_Default)"
    r"|(?P<openrouter>OpenRouter[\w.<>]+)"
    r"|(?P<novita>Novita_\w+|CustomNovitaSchematicGenerator)"
    r"|(?P<fireworks>Fireworks\w+|CustomFireworksSchematicGenerator)"
    r"|(?P<cerebras>Llama3_3_8B)"
    r"|(?P<deepseek>DeepSeek_Chat)"
    r"|(?P<glm>GLM_4_5)"
    r"|(?P<zhipu>GLM_4_(Plus|Flash|Air))"
    r"|(?P<qwen>Qwen_(MAX|Plus|2_5_72b))"
    r"|(?P<mistral>Mistral_(Large_2411|Medium_2508|Small_2506))"
    r"|(?P<emcie>Jackal|Bison)"
)


def read_usage(scopes: Sequence[str], text: str) -> Reading | None:
    """One request's usage, or None if this is no usage frame. Raises BadRecord on impossible numbers."""
    if len(text) > _MAX_LENGTH:
        return None
    if text.startswith(_JSON_START):
        return _read_json(_adapter(scopes), text)
    if text.startswith("Usage: " + _JSON_START):
        reading = _read_json("", text.removeprefix("Usage: "))
        return reading and reading._replace(provider="fireworks")
    if text.startswith(_EMCIE_LABELS):
        return _read_emcie(text.partition("\n")[2])
    for provider, pattern in (("mistral", _MISTRAL), ("zhipu", _ZHIPU)):
        if match := pattern.fullmatch(text):
            return _reading(provider, Usage(1, _digits(match[1]), output_tokens=_digits(match[2])))
    return None


def read_model(text: str) -> tuple[str, str] | None:
    """The provider, or "", and the model of the request that has just ended, in success or failure."""
    match = _MODEL_FRAME.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    if not match:
        return None
    known = _CLASSES.fullmatch(match[1])
    provider = (known.lastgroup or "").replace("_", "-") if known else ""
    return provider, name(match[2], "model")


def _adapter(scopes: Sequence[str]) -> str:
    # Only the innermost scope speaks: outer ones stay behind after an exception.
    match = _SCOPE.match(scopes[-1]) if scopes else None
    return match[1] if match else ""


def _read_json(adapter: str, text: str) -> Reading | None:
    try:
        usage = loads(text)
    except BadRecord:
        return None
    if "prompt_tokens" in usage and "completion_tokens" in usage:
        return _read_openai(adapter.lower() if adapter in _OPENAI_STYLE else "", usage)
    if "prompt_token_count" in usage and "candidates_token_count" in usage:
        return _read_gemini(_GEMINI_STYLE.get(adapter, ""), usage)
    if adapter == "Anthropic" and "input_tokens" in usage and "output_tokens" in usage:
        return _read_anthropic(usage)
    return None


def _read_openai(provider: str, usage: Mapping[str, Any]) -> Reading:
    details = _part(usage, "prompt_tokens_details")
    # Providers and gateways repeat one cache count under several names: take one, never their sum.
    read = _optional(details, "cached_tokens") or _optional(usage, "prompt_cache_hit_tokens", "cached_tokens")
    written = _optional(details, "cache_write_tokens") or _optional(usage, "cache_creation_input_tokens")
    tokens = Usage(
        requests=1,
        input_tokens=_required(usage, "prompt_tokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=_required(usage, "completion_tokens"),
        reasoning_tokens=_optional(_part(usage, "completion_tokens_details"), "reasoning_tokens"),
    )
    # OpenRouter's cost. With the customer's own provider key it is only a fee, not the whole bill.
    return _reading(provider, tokens, usage.get("cost") if usage.get("is_byok") is False else None)


def _read_anthropic(usage: Mapping[str, Any]) -> Reading:
    read = _optional(usage, "cache_read_input_tokens")
    written = _optional(usage, "cache_creation_input_tokens")
    tokens = Usage(
        requests=1,
        input_tokens=_required(usage, "input_tokens") + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=_optional(_part(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
        output_tokens=_required(usage, "output_tokens"),
        reasoning_tokens=_optional(_part(usage, "output_tokens_details"), "thinking_tokens"),
    )
    return _reading("anthropic", tokens)


def _read_gemini(provider: str, usage: Mapping[str, Any]) -> Reading:
    thoughts = _optional(usage, "thoughts_token_count")
    tokens = Usage(
        requests=1,
        input_tokens=_required(usage, "prompt_token_count") + _optional(usage, "tool_use_prompt_token_count"),
        cache_read_tokens=_optional(usage, "cached_content_token_count"),
        output_tokens=_optional(usage, "candidates_token_count") + thoughts,
        reasoning_tokens=thoughts,
    )
    return _reading(provider, tokens)


def _read_emcie(text: str) -> Reading:
    """Emcie prints a Python dict: usage and cost side by side, or each under its own key for a stream."""
    try:
        data = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BadRecord("Emcie's usage frame holds no dictionary")
    usage = _part(data, "usage") or data
    tokens = Usage(
        requests=1,
        input_tokens=_required(usage, "input_tokens"),
        output_tokens=_required(usage, "output_tokens"),
    )
    return _reading("emcie", tokens, (_part(data, "cost") or data).get("total_cost"))


def _reading(provider: str, usage: Usage, dollars: object = None) -> Reading:
    if usage.uncached_input_tokens < 0 or usage.cache_write_1h_tokens > usage.cache_write_tokens:
        raise BadRecord("a usage frame has more cached tokens than input tokens")
    # Some providers count reasoning beside the output. Both are billed.
    if usage.reasoning_tokens > usage.output_tokens:
        usage = usage._replace(output_tokens=usage.output_tokens + usage.reasoning_tokens)
    reported = None if dollars is None else Money(amount(dollars, "cost"), "USD")
    return Reading(provider, UNKNOWN, usage, reported)


def _part(usage: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    part = usage.get(key)
    return part if isinstance(part, dict) else {}


def _required(usage: Mapping[str, Any], key: str) -> int:
    if usage.get(key) is None:
        raise BadRecord(f"a usage frame has no {key}")
    return count(usage[key], key)


def _optional(usage: Mapping[str, Any], *keys: str) -> int:
    return next((count(usage[key], key) for key in keys if usage.get(key)), 0)


def _digits(text: str) -> int:
    return count(int(text) if re.fullmatch(r"[0-9]{1,18}", text) else text, "a token count")
