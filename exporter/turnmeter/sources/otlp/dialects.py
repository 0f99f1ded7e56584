"""What each dialect calls things: the GenAI conventions, OpenInference, OpenLLMetry and the AI SDK.

In each tuple, the first attribute that a span or a log has wins. `emitters` has the exceptions.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from turnmeter.model.usage import MAX_NAME_LENGTH

Attributes = Mapping[str, Any]


def as_dict(attributes: Iterable[KeyValue]) -> dict[str, Any]:
    return {each.key: each.value.string_value or _plain(each.value) for each in attributes}


def _plain(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "array_value":
            return [_plain(item) for item in value.array_value.values]
        case "kvlist_value":
            return as_dict(value.kvlist_value.values)
        case "string_value" | "int_value" | "double_value" | "bool_value" as kind:
            return getattr(value, kind)
    return None


def first(attributes: Attributes, keys: Iterable[str]) -> Any:
    for key in keys:
        if (value := attributes.get(key)) is not None and value != "":
            return value
    return None


def name(attributes: Attributes, keys: Iterable[str]) -> str:
    """Usage must not be lost for a name, so one that the ledger cannot hold is made to fit."""
    value = first(attributes, keys)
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
