"""What is known of the programs that send spans and logs."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from turnmeter.errors import BadRecord
from turnmeter.model.usage import MAX_NAME_LENGTH, Assumption
from turnmeter.sources import fields
from turnmeter.sources.otlp.facts import Counts

# --- The names that they use
# In each tuple, the first attribute that a span or a log has wins. `_EMITTERS` has the exceptions.


class Attributes(dict[str, Any]):
    @classmethod
    def of(cls, given: Iterable[KeyValue]) -> "Attributes":
        return cls({each.key: each.value.string_value or _plain(each.value) for each in given})

    def first(self, keys: Iterable[str]) -> Any:
        return first(self, keys)

    def name(self, keys: Iterable[str]) -> str:
        return as_name(first(self, keys))


def _plain(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "array_value":
            return [_plain(item) for item in value.array_value.values]
        case "kvlist_value":
            return Attributes.of(value.kvlist_value.values)
        case "string_value" | "int_value" | "double_value" | "bool_value" as kind:
            return getattr(value, kind)
    return None


def first(attributes: Mapping[str, Any], keys: Iterable[str]) -> Any:
    for key in keys:
        if (value := attributes.get(key)) is not None and value != "":
            return value
    return None


def as_name(value: object) -> str:
    """Usage must not be lost for a name, so one that the ledger cannot hold is made to fit."""
    if type(value) not in (str, int):
        return ""
    text = str(value).replace("\0", "\ufffd")
    if len(text) <= MAX_NAME_LENGTH:
        return text
    return f"{text[: MAX_NAME_LENGTH - 17]}…{hashlib.blake2b(text.encode(), digest_size=8).hexdigest()}"


class Role(StrEnum):
    REQUEST = "request"
    EMBEDDING = "embedding"
    UNSURE = "unsure"  # It has usage, but does not say that it is one request.
    TOOL = "tool"
    RUN = "run"  # Of an agent. If it names a model and holds no request, one was cut short.
    OTHER = "other"  # It may link others, and name them.


REQUEST_ROLES = (Role.REQUEST, Role.EMBEDDING, Role.UNSURE)

OPERATION = (
    "gen_ai.operation.name",
    "openinference.span.kind",
    "ai.operationId",
    "llm.request.type",
    "traceloop.span.kind",
    "langfuse.observation.type",
    "genkit:metadata:subtype",
    "span.type",
)
_OPERATIONS = {
    Role.REQUEST: (
        "chat text_completion generate_content LLM completion acompletion responses aresponses "
        "chat.completions chat.streaming_completions text.completions generation model llm_request "
        "ai.generateText.doGenerate ai.streamText.doStream "
        "ai.generateObject.doGenerate ai.streamObject.doStream"
    ),
    Role.EMBEDDING: "embeddings EMBEDDING embedding aembedding ai.embed.doEmbed ai.embedMany.doEmbed",
    Role.TOOL: "execute_tool TOOL tool tool_call ai.toolCall",
    Role.RUN: "invoke_agent ai.generateText ai.streamText ai.generateObject ai.streamObject",
    Role.OTHER: (
        "create_agent invoke_workflow agent_step execute_task execute_event_loop_cycle retrieval AGENT CHAIN "
        "RETRIEVER GUARDRAIL agent workflow task ai.embed ai.embedMany framework flow util"
    ),
}
ROLES = {operation: role for role, operations in _OPERATIONS.items() for operation in operations.split()}

# --- Who it is

SESSION = (
    "gen_ai.conversation.id",
    "session.id",
    "traceloop.association.properties.session_id",
    "traceloop.association.properties.thread_id",
    "ai.telemetry.metadata.sessionId",
    "ai.settings.context.sessionId",
    "gcp.vertex.agent.session_id",
    "spring.ai.chat.client.conversation.id",
    "langfuse.session.id",
    "genkit:metadata:sessionId",
    "conversation.id",
)
AGENT = (
    "gen_ai.agent.name",
    "agent.name",
    "traceloop.association.properties.lc_agent_name",
    "ai.telemetry.functionId",
)
CUSTOMER = (
    "user.id",
    "enduser.id",
    "traceloop.association.properties.user_id",
    "ai.telemetry.metadata.userId",
    "ai.settings.context.userId",
    "llm.user",
    "langfuse.user.id",
)
# A coding agent's customer is its user. The last two are only random ids of an installation.
DEVELOPER = ("enduser.id", "user.email", "user.account_id", "user.account_uuid", "user.id", "installation.id")
RELEASE = ("service.version",)
SERVICE = "service.name"
METADATA = "metadata"  # OpenInference keeps LangChain's names in this JSON object.
AGENT_IN_METADATA, MODEL_IN_METADATA = "lc_agent_name", "ls_model_name"
TOOL = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "tool_name", "function_name")

# --- The request

PROVIDER = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "ai.model.provider")
NO_PROVIDERS = ("strands-agents", "gcp.vertex.agent", "langchain", "langgraph")
# The AI SDK adds the name of the API to that of the provider.
API_SUFFIX = re.compile(r"\.(chat|responses|completion|messages|embedding|generative-ai)$")
ASKED_MODEL = ("gen_ai.request.model", "llm.request.model_name", "ai.model.id")
MODEL = (
    "gen_ai.response.model",
    "ai.response.model",
    "llm.model_name",
    "embedding.model_name",
    "reranker.model_name",
    "langfuse.observation.model.name",
    *ASKED_MODEL,
)
PLAIN_MODEL = ("model", "model_name", "model.name", "genkit:name")  # These alone do not show a request.
LIKE_A_COUNT = re.compile(
    r"(?!.*(max|limit|first|budget))[\w.:-]{0,60}?(token|usage)[\w.:-]{0,40}", re.IGNORECASE
)
RESPONSE_ID = ("gen_ai.response.id", "ai.response.id")
SERVICE_TIER = (
    "openai.response.service_tier",
    "gen_ai.openai.response.service_tier",
    "openai.request.service_tier",
    "gen_ai.openai.request.service_tier",
)
AGENT_PROVIDER, AGENT_TIER = ("anthropic.provider",), ("service_tier", "speed")  # In coding agents.
FINISH = ("gen_ai.response.finish_reasons", "llm.finish_reason", "anthropic.message.stop_reason")
ERROR = ("error.type", "exception.type", "status_code")
# The provider answered with an error, so it billed nothing. After any other failure it may have.
REFUSAL = re.compile(
    r"^[45]\d\d$|bad_?request|invalid_?request|rate_?limit|authentication|permission|not_?found|rejected|overloaded"
    r"|(client|server)_?error",
    re.IGNORECASE,
)
CANCELLED = "strands.cancellation.type"
# Spans with one of these values are of no request: a copy sent as it begins, and a reply from a local cache.
UNBILLED = {"logfire.span_type": ("pending_span",), "litellm.cache_hit": (True, "True")}

# --- Its usage

COUNTS = {
    "input": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
        "ai.usage.tokens",
        "gen_ai.response.prompt_tokens",
    ),
    "output": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
        "gen_ai.response.completion_tokens",
    ),
    "read": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.input_tokens.cached",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.inputTokenDetails.cacheReadTokens",
        "ai.usage.cachedInputTokens",
    ),
    "write": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write_input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.details.cache_write_tokens",
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
    "hourly": ("anthropic.usage.cache_creation.ephemeral_1h_input_tokens",),
    "reasoning": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.details.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
        "ai.usage.outputTokenDetails.reasoningTokens",
        "ai.usage.reasoningTokens",
    ),
    "total": (
        "gen_ai.usage.total_tokens",
        "llm.token_count.total",
        "llm.usage.total_tokens",
        "ai.usage.totalTokens",
    ),
}
USAGE_PREFIXES = ("gen_ai.usage.", "llm.token_count.", "ai.usage.", "anthropic.usage.")
# Further counts that add nothing to a price. A cost on a span is only its library's estimate.
HARMLESS_COUNT = re.compile(
    r"cost|text|noCache|_5m_|prediction|usage\.details\.(?!.*(audio|image|video|search))"
)
# LiteLLM's first version has these counts only in a Python repr.
USAGE_REPR = "metadata.usage_object"
COUNTS_IN_REPR = {
    "read": "cached_tokens",
    "write": "cache_write_tokens",
    "hourly": "ephemeral_1h_input_tokens",
    "reasoning": "reasoning_tokens",
}

OUR_SCOPE = "turnmeter"
# What a coding agent says that a request is for, and the purposes that carry on a conversation.
PURPOSE, CONVERSATIONS = ("query_source", "role"), ("sdk", "repl_main_thread", "agent", "main", "subagent")

# --- Content, of which only sizes and fingerprints are kept

MESSAGES = ("gen_ai.input.messages", "ai.prompt.messages")
REPLY = "gen_ai.output.messages"
SYSTEM = "gen_ai.system_instructions"
TOOL_LIST = ("gen_ai.tool.definitions", "ai.prompt.tools")
FLAT_MESSAGES, FLAT_TOOLS = "llm.input_messages.", "llm.tools."
MESSAGE_EVENTS = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
REDACTED = ("__REDACTED__", "[REDACTED]", "redacted-by-litellm")
# The parts of a message. Gemini and Bedrock have no `type`, and wrap a part in one of the same names.
CALL_PARTS = ("tool_call", "tool-call", "tool_use", "function", "function_call", "functionCall", "toolUse")
RESULT_PARTS = (
    "tool_call_response",
    "tool-result",
    "tool_result",
    "function_call_output",
    "function_response",
    "functionResponse",
    "toolResult",
)
CALL_ID = ("tool_call_id", "toolCallId", "toolUseId", "tool_use_id", "call_id", "id")
CALL_NAME = ("name", "toolName")
ARGUMENTS = ("arguments", "input", "args")
BODY = ("response", "result", "output", "content", "text", "value")


# --- What each does differently

Keys = tuple[str, ...]
ANY_PROVIDER = ("",)
_KNOWN = {key for keys in COUNTS.values() for key in keys}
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
    counts: Mapping[str, Keys] = {}  # Its own names, which are tried before the usual ones.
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
    if _LANGFUSE.packed[0] in attributes and first(attributes, COUNTS["input"]) is None:
        emitter = _LANGFUSE  # Any tracer can write its attribute.
    own = _unpacked(attributes, emitter.packed) if emitter.packed else attributes
    found = {name: _count(first(own, keys), name) for name, keys in emitter.counts.items()}
    if found.get("input") is None:
        found = {name: _count(first(attributes, keys), name) for name, keys in COUNTS.items()} | {
            name: count for name, count in found.items() if count is not None
        }
        # Beside names of its own, it uses the conventions' names with their meaning.
        emitter = emitter._replace(cache_apart=()) if emitter.counts else emitter
    if isinstance(text := attributes.get(USAGE_REPR), str):
        for count, key in COUNTS_IN_REPR.items():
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
    # No token is dropped, but it is marked.
    if cached > inputs or reasoning > output or counts.input is None:
        inputs, output = inputs + cached * (cached > inputs), output + reasoning * (reasoning > output)
        assumptions.append(Assumption.PARTS.value)
    counts = counts._replace(input=inputs + (tool_input or 0), output=output or counts.output)
    return counts, assumptions


def _unpacked(attributes: Attributes, path: Keys) -> Mapping[str, Any]:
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
        if key.startswith(USAGE_PREFIXES) and key not in _KNOWN and value not in (0, "0", "", None)
    ]
    priced = [key for key in unknown if key.isprintable() and not HARMLESS_COUNT.search(key)]
    return [Assumption.FIELD.about(key[:80]) for key in priced[:_MOST_UNKNOWN]]
