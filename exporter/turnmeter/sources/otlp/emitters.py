"""How each emitter departs from the dialects: a row of data for each, and the reading of its counts."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from turnmeter.errors import BadRecord
from turnmeter.model.usage import Assumption
from turnmeter.sources import fields
from turnmeter.sources.otlp import dialects
from turnmeter.sources.otlp.dialects import Attributes, first
from turnmeter.sources.otlp.facts import Counts

Keys = tuple[str, ...]
ANY_PROVIDER = ("",)
_KNOWN = {key for keys in dialects.COUNTS.values() for key in keys}
_MOST_UNKNOWN = 3


class CodingAgent(NamedTuple):
    """Its logs are events, each of which names its session."""

    name: str
    provider: str  # Unless an event names another.
    replies: Keys  # The events that end a request.
    failures: Keys
    result: str  # The event of a tool's result.
    result_size: Keys = ()  # In bytes or characters.
    starts: Keys = ()  # The events that begin a request, if its last one does not say how long it took.
    repeats_replies: bool = False  # It logs each reply a second time, without counts.
    counts_in_spans: bool = True  # Otherwise a span is matched with its log by the session and the time.
    versioned: bool = True  # `service.version` is its own version.


class Emitter(NamedTuple):
    counts: Mapping[str, Keys] = {}  # Its own names, which are tried before the dialects'.
    packed: Keys = ()  # An attribute of JSON that holds its counts, and the path to them within it.
    cache_apart: Keys = ()  # The providers for which its input leaves out the cache.
    reasoning_apart: bool = False  # Its output leaves out reasoning.
    omits_zeros: bool = False  # From any other emitter, a missing count of the cache is unknown.
    unsteady_model: bool = False  # It dates the model only in replies that are not streamed.
    cached_reply: tuple[str, str] | None = None  # An attribute and a pattern that show that nothing was sent.
    agent: CodingAgent | None = None


_CLAUDE_CODE = Emitter(
    counts={
        "input": ("input_tokens",),
        "output": ("output_tokens",),
        "read": ("cache_read_tokens",),
        "write": ("cache_creation_tokens",),
        "hourly": ("cache_creation_1h_tokens",),
    },
    cache_apart=ANY_PROVIDER,
    agent=CodingAgent(
        name="claude-code",
        provider="anthropic",
        replies=("api_request",),
        failures=("api_error",),
        result="tool_result",
        result_size=("tool_result_size_bytes",),
    ),
)
_CODEX = Emitter(
    counts={
        "input": ("input_token_count",),
        "output": ("output_token_count",),
        "read": ("cached_token_count",),
        "write": ("cache_write_token_count",),
        "reasoning": ("reasoning_token_count", "codex.usage.reasoning_output_tokens"),
    },
    omits_zeros=True,
    agent=CodingAgent(
        name="codex",
        provider="openai",
        replies=("codex.sse_event response.completed",),
        failures=(),
        result="codex.tool_result",
        starts=("codex.api_request", "codex.websocket_request"),
        repeats_replies=True,
    ),
)
_GEMINI_CLI = Emitter(
    counts={
        "input": ("input_token_count",),
        "tool_input": ("tool_token_count",),
        "output": ("output_token_count",),
        "read": ("cached_content_token_count",),
        "reasoning": ("thoughts_token_count",),
    },
    reasoning_apart=True,
    agent=CodingAgent(
        name="gemini-cli",
        provider="gcp.gen_ai",
        replies=("gemini_cli.api_response",),
        failures=("gemini_cli.api_error",),
        result="gemini_cli.tool_call",
        result_size=("content_length",),
        counts_in_spans=False,
        versioned=False,
    ),
)
_GENKIT = Emitter(
    packed=("genkit:output", "usage"),
    counts={
        "input": ("inputTokens",),
        "output": ("outputTokens",),
        "read": ("cachedContentTokens",),
        "reasoning": ("thoughtsTokens",),
    },
    reasoning_apart=True,
)
_LANGFUSE = Emitter(
    packed=("langfuse.observation.usage_details",),
    counts={
        "input": ("input", "input_tokens", "prompt_tokens"),
        "output": ("output", "output_tokens", "completion_tokens"),
        "read": ("input_cached_tokens", "input_cache_read", "cache_read_input_tokens"),
        "write": ("input_cache_creation", "cache_creation_input_tokens"),
        "reasoning": ("output_reasoning_tokens", "output_reasoning"),
    },
    cache_apart=ANY_PROVIDER,
    reasoning_apart=True,
)
# LangChain keeps the counts of a reply that its own cache repeats, and adds a cost of zero.
_ZERO_COST = r'"usage_metadata": ?\{(?:[^{}]|\{[^{}]*+\})*?"total_cost": ?0(\.0)?[,}]'

# By the start of the name of a scope, or of a log's event.
_EMITTERS: dict[Keys, Emitter] = {
    ("com.anthropic.claude_code",): _CLAUDE_CODE,
    ("codex.", "codex_otel", "codex_exec", "codex_cli", "codex_vscode", "codex-app-server"): _CODEX,
    ("gemini-cli", "gemini_cli."): _GEMINI_CLI,
    ("genkit",): _GENKIT,
    ("openlit.instrumentation.anthropic", "openlit.instrumentation.bedrock"): Emitter(
        cache_apart=ANY_PROVIDER
    ),
    ("opentelemetry.instrumentation.bedrock",): Emitter(cache_apart=ANY_PROVIDER),
    ("org.springframework",): Emitter(cache_apart=("anthropic", "bedrock")),
    ("pydantic-ai", "gcp.vertex.agent", "com.anthropic.sdk"): Emitter(omits_zeros=True),
    ("opentelemetry.instrumentation.genai.",): Emitter(omits_zeros=True),
    ("openinference.instrumentation.anthropic",): Emitter(omits_zeros=True),
    ("litellm", "opentelemetry.instrumentation.langchain"): Emitter(unsteady_model=True),
    ("openinference.instrumentation.langchain",): Emitter(
        unsteady_model=True, cached_reply=("output.value", _ZERO_COST)
    ),
}
CONVENTIONAL = Emitter()


@lru_cache(maxsize=1024)
def emitter_of(name: str) -> Emitter:
    return next((row for starts, row in _EMITTERS.items() if name.startswith(starts)), CONVENTIONAL)


def read_counts(attributes: Attributes, emitter: Emitter, provider: str) -> tuple[Counts, list[str]]:
    """The counts, and the assumptions that they rest on. Raises BadRecord for a count that makes no sense."""
    if _LANGFUSE.packed[0] in attributes and first(attributes, dialects.COUNTS["input"]) is None:
        emitter = _LANGFUSE  # Any tracer can write its attribute.
    own = _unpacked(attributes, emitter.packed) if emitter.packed else attributes
    found = {name: _count(first(own, keys), name) for name, keys in emitter.counts.items()}
    if found.get("input") is None:
        found = {name: _count(first(attributes, keys), name) for name, keys in dialects.COUNTS.items()} | {
            name: count for name, count in found.items() if count is not None
        }
        # Beside names of its own, it uses the conventions' names with their meaning.
        emitter = emitter._replace(cache_apart=()) if emitter.counts else emitter
    if isinstance(text := attributes.get(dialects.USAGE_REPR), str):
        for count, key in dialects.COUNTS_IN_REPR.items():
            if found.get(count) is None and (number := re.search(rf"'{key}': (\d{{1,15}})", text)):
                found[count] = _count(number[1], count)
    total, tool_input = found.pop("total", None), found.pop("tool_input", None)
    if not any(found.values()):  # A failed request can have zeros.
        return Counts(), []
    counts, assumptions = Counts(**found), _unknown_counts(attributes)
    if emitter.omits_zeros:
        counts = counts._replace(read=counts.read or 0, write=counts.write or 0)
    inputs, cached = counts.input or 0, (counts.read or 0) + max(counts.write or 0, counts.hourly or 0)
    output, reasoning = counts.output or 0, counts.reasoning or 0
    # Where no row says what a count includes, a total that adds up proves it.
    if provider.startswith(emitter.cache_apart) or total == inputs + cached + output:
        inputs += cached
    if emitter.reasoning_apart or total == inputs + output + reasoning:
        output += reasoning
    if (
        cached > inputs or reasoning > output or counts.input is None
    ):  # No token is dropped, but it is marked.
        inputs, output = inputs + cached * (cached > inputs), output + reasoning * (reasoning > output)
        assumptions.append(Assumption.PARTS.value)
    counts = counts._replace(input=inputs + (tool_input or 0), output=output or counts.output)
    return counts, assumptions


def _unpacked(attributes: Attributes, path: Keys) -> Attributes:
    value: Any = attributes.get(path[0])
    with suppress(BadRecord, TypeError, KeyError):
        value = fields.loads(value)
        for key in path[1:]:
            value = value[key]
    return value if isinstance(value, dict) else {}


def _count(value: object, name: str) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        value = int(value)
    return None if value is None else fields.count(value, f"the count of {name} tokens")


def _unknown_counts(attributes: Attributes) -> list[str]:
    """An assumption for each count that may have a price of its own."""
    unknown = [
        key
        for key, value in attributes.items()
        if key.startswith(dialects.USAGE_PREFIXES) and key not in _KNOWN and value not in (0, "0", "", None)
    ]
    priced = [key for key in unknown if key.isprintable() and not dialects.HARMLESS_COUNT.search(key)]
    return [Assumption.FIELD.about(key[:80]) for key in priced[:_MOST_UNKNOWN]]
