"""Every span attribute, declared once.

The `gen_ai` names come from OpenTelemetry's semantic conventions. Those that its Python package does not
have are spelled out.
"""

from typing import NamedTuple

from opentelemetry.semconv._incubating.attributes import gen_ai_attributes as gen_ai
from opentelemetry.semconv.attributes import error_attributes

FINDING_EVENT = "turnmeter.finding"


class Attribute(NamedTuple):
    name: str
    on: str  # `all`, `turn`, `model`, `tool` or `finding`.
    help: str


ATTRIBUTES: list[Attribute] = []


def _declare(name: str, on: str, help: str) -> str:
    ATTRIBUTES.append(Attribute(name, on, help))
    return name


OPERATION = _declare(gen_ai.GEN_AI_OPERATION_NAME, "all", "The first word of the span's name")
CONVERSATION = _declare(gen_ai.GEN_AI_CONVERSATION_ID, "all", "The session's id")
AGENT = _declare(gen_ai.GEN_AI_AGENT_NAME, "all", "The agent's name, or its id if the name cannot be read")
SERVER = _declare("turnmeter.server", "all", "The server's name")
LATE = _declare("turnmeter.late", "all", "True on a child that was stored after its turn's span")

AGENT_ID = _declare(gen_ai.GEN_AI_AGENT_ID, "turn", "The agent's id")
COMPACTED = _declare("gen_ai.conversation.compacted", "turn", "True if the history was then compacted")
CUSTOMER = _declare("turnmeter.customer.id", "turn", "The customer's id")
RELEASE = _declare("turnmeter.release", "turn", "The release of the agent, if the source names one")
LABELS = _declare("turnmeter.session.labels", "turn", "The session's labels")
TURN_ID = _declare("turnmeter.turn.id", "turn", "Parlant's trace id, or the pushed record's `id`")
TURN_NUMBER = _declare("turnmeter.turn.number", "turn", "Counts from 1 in its session")
TURN_REQUESTS = _declare("turnmeter.turn.requests", "turn", "Metered requests")
TURN_INPUT = _declare("turnmeter.turn.input_tokens", "turn", "Includes cache reads and writes")
TURN_CACHE_READ = _declare("turnmeter.turn.cache_read_tokens", "turn", "Part of the input")
TURN_CACHE_WRITE = _declare("turnmeter.turn.cache_write_tokens", "turn", "Part of the input")
TURN_OUTPUT = _declare("turnmeter.turn.output_tokens", "turn", "Includes reasoning")
TURN_CACHED_RATIO = _declare("turnmeter.turn.cached_ratio", "turn", "Absent if there was no input")
TURN_COST = _declare("turnmeter.turn.cost", "turn", "Tool charges included; absent if nothing is priced")
TURN_TOOL_COST = _declare("turnmeter.turn.tool_cost", "turn", "The part of the cost that tools declared")
TURN_UNPRICED = _declare("turnmeter.turn.unpriced_tokens", "turn", "Tokens that are in no cost")
TURN_REPLAYED = _declare("turnmeter.turn.replayed_tokens", "turn", "Input that re-read kept results")
TURN_REPLAY_COST = _declare("turnmeter.turn.replay_cost", "turn", "What that cost (estimate)")
UNMETERED = _declare("turnmeter.turn.unmetered", "turn", "True if it has no usage, and so no token counts")
LOWER_BOUND = _declare("turnmeter.turn.lower_bound", "turn", "True if it may have used more than is stored")
STOP_REASON = _declare(
    "turnmeter.turn.stop_reason", "turn", "`handed_off` or `budget_denied`, if it was stopped"
)
WARMUP = _declare("turnmeter.turn.warmup", "turn", "True if it took no part in the conversation")
HISTORY = _declare("turnmeter.turn.history", "turn", "True if it is history")
TURN_FINDINGS = _declare("turnmeter.turn.findings", "turn", "The kinds of its findings")
BLAME_TOOL = _declare("turnmeter.blame.tool", "turn", "The tool whose results are the session's main cause")
BLAME_CAUSE = _declare("turnmeter.blame.cause", "turn", "A sentence on the session's main cause")
BLAME_FIX = _declare("turnmeter.blame.fix", "turn", "A sentence on what to change")
DATADOG_METADATA = _declare("_dd.ml_obs.metadata", "turn", "Those three as JSON, for Datadog")
CURRENCY = _declare("turnmeter.currency", "turn model", "Of the costs")
ERROR_TYPE = _declare(
    error_attributes.ERROR_TYPE,
    "turn tool",
    "`turn_failed`, `tool_error`, `tool_timeout` or `payload_cap`; never a message",
)

PROVIDER = _declare(gen_ai.GEN_AI_PROVIDER_NAME, "model", "`unknown` if the source does not say")
MODEL = _declare(gen_ai.GEN_AI_REQUEST_MODEL, "model", "The model's name")
RESPONSE_MODEL = _declare(gen_ai.GEN_AI_RESPONSE_MODEL, "model", "The same, where Datadog reads it")
INPUT = _declare(gen_ai.GEN_AI_USAGE_INPUT_TOKENS, "model", "Includes cache reads and writes")
CACHE_READ = _declare(gen_ai.GEN_AI_USAGE_CACHE_READ_INPUT_TOKENS, "model", "Part of the input")
CACHE_WRITE = _declare("gen_ai.usage.cache_write.input_tokens", "model", "Part of the input")
CACHE_CREATION = _declare(
    gen_ai.GEN_AI_USAGE_CACHE_CREATION_INPUT_TOKENS,
    "model",
    "Cache writes under their older name, if there are any",
)
OUTPUT = _declare(gen_ai.GEN_AI_USAGE_OUTPUT_TOKENS, "model", "Includes reasoning")
REASONING = _declare(gen_ai.GEN_AI_USAGE_REASONING_OUTPUT_TOKENS, "model", "Part of the output")
REQUESTS = _declare("turnmeter.requests", "model", "How many requests the span sums")
COST = _declare("turnmeter.cost", "model", "Absent if unpriced")
DATADOG_COST = _declare(
    "gen_ai.cost.estimated_total", "model", "The same, for Datadog, in its own currency only"
)
COST_ORIGIN = _declare("turnmeter.cost_origin", "model", "`reported`, `prices`, `catalog` or `unpriced`")
COST_ESTIMATED = _declare("turnmeter.cost_estimated", "model", "True if the cost rests on an assumption")

TOOL = _declare(gen_ai.GEN_AI_TOOL_NAME, "tool", "`service:name` on Parlant")
RESULT_TOKENS = _declare("turnmeter.tool.result_tokens", "tool", "Size of the data that the model reads")
PAYLOAD_BYTES = _declare("turnmeter.tool.payload_bytes", "tool", "Size of the whole result")
LIFESPAN = _declare("turnmeter.tool.lifespan", "tool", "`response`, `session` or `auto`")
KEPT = _declare("turnmeter.tool.kept", "tool", "Whether the result stays in the history")

FINDING_KIND = _declare("turnmeter.finding.kind", "finding", "Such as `oversized_result`")
FINDING_TOOL = _declare("turnmeter.finding.tool", "finding", "The tool or variable responsible")
FINDING_TOKENS = _declare("turnmeter.finding.tokens", "finding", "The size that was seen")
FINDING_LIMIT = _declare("turnmeter.finding.limit", "finding", "Tokens, KB for `payload_cap`, or seconds")
FINDING_COST = _declare("turnmeter.finding.cost", "finding", "What it wasted (estimate)")
FINDING_CAUSE = _declare("turnmeter.finding.cause", "finding", "A sentence on what happened")
FINDING_FIX = _declare("turnmeter.finding.fix", "finding", "A sentence on what to change")
