"""What each field of a usage object means. A field that is not here makes the cost an estimate.

A path is in snake case. It begins with `in.` or `out.` in place of any of the names that the details of input
and output go by, and an item of a list is named by its modality or lifetime.
"""

from turnmeter.pricing.rates import MODALITIES

CONTAINERS = {
    spelling: name
    for name, spellings in {
        "in": (
            "prompt_tokens_details prompt_token_details input_tokens_details input_token_details "
            "input_tokens input_tokens_by_modality"
        ),
        "out": (
            "completion_tokens_details output_tokens_details output_token_details output_tokens "
            "candidates_tokens_details response_tokens_details output_tokens_by_modality"
        ),
        "cached": "cache_tokens_details cached_tokens_by_modality",
        "tool_use": "tool_use_prompt_tokens_details tool_use_tokens_by_modality",
        "server": "server_tool_use server_tool_use_details server_side_tool_usage_details",
    }.items()
    for spelling in spellings.split()
}

_SPELLINGS = {
    "input": (
        "prompt_tokens input_tokens prompt_token_count prompt_eval_count total_input_tokens in.total "
        "input input_token_count billed_units.input_tokens"
    ),
    "output": (
        "completion_tokens output_tokens candidates_token_count response_token_count eval_count output "
        "total_output_tokens out.total output_token_count billed_units.output_tokens"
    ),
    "total": "total_tokens total_token_count",
    "requests": "requests successful_requests",
    # A count that is given under two names is one count.
    "read": (
        "in.cached_tokens cached_tokens num_cached_tokens prompt_cache_hit_tokens "
        "cached_content_token_count cached_input_tokens cached_prompt_tokens total_cached_tokens "
        "cache_read_tokens in.cache_read in.cache_read_tokens in.priority_cache_read in.flex_cache_read"
    ),
    "written": (
        "in.cache_write_tokens in.cache_creation_tokens in.cache_creation in.cache_write "
        "in.cache_creation_input_tokens cache_write_tokens cache_creation_tokens"
    ),
    # Anthropic and Bedrock leave these two out of their input.
    "read_apart": "cache_read_input_tokens cache_read_input_token_count cache_read",
    "written_apart": (
        "cache_creation_input_tokens cache_write_input_tokens cache_write_input_token_count cache_write"
    ),
    "written_1h": (
        "cache_creation.ephemeral_1h_input_tokens in.ephemeral_1h_input_tokens cache_details.1h "
        "in.cache_creation_token_details.ephemeral_1h_input_tokens"
    ),
    "written_5m": (
        "cache_creation.ephemeral_5m_input_tokens in.ephemeral_5m_input_tokens cache_details.5m "
        "in.cache_creation_token_details.ephemeral_5m_input_tokens "
        "in.cache_write_tokens_details.ttl_30m_tokens"
    ),
    "reasoning": (
        "out.reasoning_tokens out.thinking_tokens out.reasoning out.priority_reasoning out.flex_reasoning "
        "reasoning_tokens reasoning_output_tokens details.reasoning_tokens details.thoughts_tokens"
    ),
    # Gemini counts these two beside its output and its input.
    "thoughts": "thoughts_token_count total_thought_tokens",
    "tool_input": "tool_use_prompt_token_count total_tool_use_tokens",
    "tool_audio": "tool_use.audio",
    # LangChain shows the service tier by what it calls the plain tokens.
    "priority": "in.priority out.priority",
    "flex": "in.flex out.flex",
    # The rest are `pricing.rates.UNITS`. Here, input includes what was read from the cache.
    **{f"input_{kind}_tokens": f"in.{kind}_tokens in.{kind} input_{kind}_tokens" for kind in MODALITIES},
    **{f"output_{kind}_tokens": f"out.{kind}_tokens out.{kind} output_{kind}_tokens" for kind in MODALITIES},
    **{
        f"cache_{kind}_read_tokens": (
            f"cached.{kind} in.cached_tokens_details.{kind}_tokens cache_{kind}_read_tokens"
        )
        for kind in MODALITIES
    },
    "cache_write_12h_tokens": "in.cache_write_tokens_details.ttl_12h_tokens",
    "output_citation_tokens": "citation_tokens",
    "web_searches": (
        "server.web_search_requests server.web_search_calls in.web_search_requests num_search_queries "
        "details.web_search_requests web_searches"
    ),
    "social_searches": "server.x_search_calls",
    "storage_searches": "server.file_search_requests server.file_search_calls",
    "code_executions": "server.code_execution_requests server.code_interpreter_calls",
    # These repeat other counts, or cost nothing.
    "": (
        "in.text_tokens in.text in.document in.no_cache in.no_cache_tokens out.text_tokens out.text "
        "cached.text cached.document in.cached_tokens_details.text_tokens tool_use.text tool_use.image "
        "tool_use.video tool_use.document prompt_cache_miss_tokens out.accepted_prediction_tokens "
        "out.rejected_prediction_tokens server.web_fetch_requests server.mcp_calls "
        "server.tool_calls_requested server.tool_calls_executed num_server_side_tools_used tool_calls "
        "estimated_cost"
    ),
}
MEANINGS = {path: meaning for meaning, paths in _SPELLINGS.items() for path in paths.split()}

# Beside any of these, a cache count under Anthropic's name is a gateway's copy, and is inside the input.
CACHE_INSIDE = ("prompt_tokens", "cached_tokens", "in")
# Cohere's `tokens` has what it does not bill, and Pydantic AI's `details` repeats the provider's own counts.
IGNORED_GROUPS = ("tokens.", "details.", "cost_details.", "pydantic_ai_gateway.", "api_version.")
TIMINGS = ("_time", "_duration", "_ms", "_per_second", "_per_sec")
# These are no counts. Each is read on its own, but for the list that repeats the OpenAI Agents SDK's totals.
NOT_COUNTS = frozenset(
    {"iterations", "raw", "cost", "cost_details", "total_cost", "cost_usd", "total_cost_usd"}
    | {"cost_in_usd_ticks", "cost_in_nano_usd", "request_usage_entries"}
)
