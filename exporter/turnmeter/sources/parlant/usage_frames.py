"""The log frames in which Parlant 3's model adapters report one request's usage, and name its model.

Prompts and completions pass by at the same level and may quote anything. Parlant always puts a label
such as `Prompt:` before them, so a frame counts only if its whole text has an adapter's form.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

from turnmeter.errors import BadRecord
from turnmeter.model.usage import UNKNOWN, Reading
from turnmeter.sources.fields import loads, name
from turnmeter.sources.usage.reader import read_usage

Readings = tuple[Reading, ...]
USAGE_LEVELS = frozenset({"TRACE"})

_MAX_LENGTH = 16_384  # The longest usage object, Gemini's, is about a tenth of this.
_JSON_START = '{\n  "'
_EMCIE_LABELS = ("Emcie usage data:\n", "Emcie streaming usage data:\n")
_MISTRAL = re.compile(r"Usage: input_tokens=(\S+), output_tokens=(\S+)")
_ZHIPU = re.compile(r"Token usage - Input: (\S+), Output: (\S+), Total: \S+")

# An adapter is named by the prefix of its model ids, as the plug-in names it.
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


def read_usage_frame(scopes: Sequence[str], text: str) -> Readings | None:
    """One request's usage, or None if this is no usage frame. Raises BadRecord on impossible numbers."""
    if len(text) > _MAX_LENGTH:
        return None
    if text.startswith(_JSON_START):
        return _read_json(_adapter(scopes), text)
    if text.startswith("Usage: " + _JSON_START):
        readings = _read_json("", text.removeprefix("Usage: "))
        return readings and tuple(reading._replace(provider="fireworks") for reading in readings)
    if text.startswith(_EMCIE_LABELS):
        return _read_emcie(text.partition("\n")[2])
    for provider, pattern in (("mistral", _MISTRAL), ("zhipu", _ZHIPU)):
        if match := pattern.fullmatch(text):
            return _readings(provider, {"prompt_tokens": match[1], "completion_tokens": match[2]})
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


def _read_json(adapter: str, text: str) -> Readings | None:
    try:
        usage = loads(text, exact=True)
    except BadRecord:
        return None
    if "prompt_tokens" in usage and "completion_tokens" in usage:
        return _readings(adapter.lower() if adapter in _OPENAI_STYLE else "", usage)
    if "prompt_token_count" in usage and "candidates_token_count" in usage:
        return _readings(_GEMINI_STYLE.get(adapter, ""), usage)
    if adapter == "Anthropic" and "input_tokens" in usage and "output_tokens" in usage:
        return _readings("anthropic", usage)
    return None


def _readings(provider: str, usage: Mapping[str, Any]) -> Readings:
    """A frame names no model, but for those of advisors and fallbacks."""
    if any(usage.get(key, 0) is None for key in ("completion_tokens", "output_tokens")):
        raise BadRecord("a usage frame has no count of its output")
    return read_usage(usage, provider, UNKNOWN)


def _read_emcie(text: str) -> Readings:
    """Emcie prints a Python dict: usage and cost side by side, or each under its own key for a stream."""
    try:
        data = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BadRecord("Emcie's usage frame holds no dictionary")
    usage = _part(data, "usage") or data
    counts = {key: usage.get(key) for key in ("input_tokens", "output_tokens")}
    return _readings("emcie", counts | {"cost": (_part(data, "cost") or data).get("total_cost")})


def _part(usage: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    part = usage.get(key)
    return part if isinstance(part, dict) else {}
