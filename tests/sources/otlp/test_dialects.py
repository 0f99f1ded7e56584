"""The same request in each dialect, and what is marked when a span holds less."""

import json

import pytest

from tests.support.facts import Keeper
from tests.support.push import rows
from tests.support.spans import Span, Tracing, chat, counts, run_of
from turnmeter.doctor.prices import check_estimates
from turnmeter.ledger.charges import estimates_since

MODEL = "claude-sonnet-4-5"
DIALECTS = {
    "com.anthropic.sdk.python": {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic",
        "gen_ai.response.model": MODEL,
        "gen_ai.conversation.id": "s",
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.output_tokens": 40,
        "gen_ai.usage.cache_read.input_tokens": 600,
        "gen_ai.usage.cache_write.input_tokens": 300,
    },
    "openinference.instrumentation.openai_agents": {
        "openinference.span.kind": "LLM",
        "llm.system": "anthropic",
        "llm.model_name": MODEL,
        "session.id": "s",
        "llm.token_count.prompt": 1000,
        "llm.token_count.completion": 40,
        "llm.token_count.prompt_details.cache_read": 600,
        "llm.token_count.prompt_details.cache_write": 300,
    },
    "opentelemetry.instrumentation.langchain": {
        "llm.request.type": "chat",
        "gen_ai.system": "Anthropic",
        "gen_ai.request.model": MODEL,
        "gen_ai.response.model": f"{MODEL}-20250929",
        "traceloop.association.properties.thread_id": "s",
        "gen_ai.usage.prompt_tokens": "1000",
        "gen_ai.usage.completion_tokens": 40.0,
        "gen_ai.usage.cache_read_input_tokens": 600,
        "gen_ai.usage.cache_creation_input_tokens": 300,
    },
    "ai": {
        "ai.operationId": "ai.streamText.doStream",
        "ai.model.provider": "anthropic.messages",
        "ai.model.id": MODEL,
        "ai.telemetry.metadata.sessionId": "s",
        "ai.usage.inputTokens": 1000,
        "ai.usage.outputTokens": 40,
        "ai.usage.inputTokenDetails.noCacheTokens": 100,
        "ai.usage.inputTokenDetails.cacheReadTokens": 600,
        "ai.usage.inputTokenDetails.cacheWriteTokens": 300,
    },
    "litellm": {
        "gen_ai.operation.name": "acompletion",
        "gen_ai.system": "anthropic",
        "gen_ai.request.model": MODEL,
        "session.id": "s",
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.output_tokens": 40,
        "gen_ai.cost.total_cost": 9.0,
        "metadata.usage_object": repr(
            {"prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}}
        ),
    },
}
SDK = DIALECTS["com.anthropic.sdk.python"]
DIALECTS["openlit.instrumentation.anthropic"] = SDK | {
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.cost": 9.0,
}
for scope in ("opentelemetry.instrumentation.bedrock", "org.springframework.boot"):
    DIALECTS[scope] = SDK | {"gen_ai.usage.input_tokens": 100}
DIALECTS["whose total shows that the cache is apart"] = SDK | {
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.total_tokens": 1040,
}
DIALECTS["any tracer with Langfuse's attributes"] = {
    "langfuse.observation.type": "generation",
    "langfuse.session.id": "s",
    "gen_ai.system": "anthropic",
    "langfuse.observation.model.name": MODEL,
    "langfuse.observation.usage_details": json.dumps(
        {
            "input": 100,
            "input_cache_read": 600,
            "input_cache_creation": 300,
            "output": 30,
            "output_reasoning": 10,
        }
    ),
}
DIALECTS["com.anthropic.claude_code.tracing"] = {
    "span.type": "llm_request",
    "session.id": "s",
    "model": MODEL,
    "input_tokens": 100,
    "output_tokens": 40,
    "cache_read_tokens": 600,
    "cache_creation_tokens": 300,
}


@pytest.mark.parametrize("scope", DIALECTS)
def test_each_dialect_gives_the_same_charge(quick, clock, scope):
    totals = quick.send(Span(clock() - 2, clock(), DIALECTS[scope], scope=scope), wait=2)
    assert (counts(totals), totals["cost"], totals["estimated_cost"]) == ((1, 1000, 600, 40), "0.002205", "0")
    (turn,) = quick.get("/api/v1/sessions/otlp/s")["timeline"]
    assert turn["main_model"] == f"anthropic:{MODEL}"


@pytest.mark.parametrize(
    ("left_out", "options", "fix"),
    [
        ("cache", {}, "include_usage"),
        ("cache_write", {}, "provider's SDK"),
        ("nothing", {"dropped": 3}, "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
    ],
)
def test_what_is_missing_makes_an_estimate_and_the_doctor_names_the_fix(quick, clock, left_out, options, fix):
    attributes = {key: value for key, value in SDK.items() if left_out not in key}
    totals = quick.send(Span(clock() - 2, clock(), attributes, scope="other", **options), wait=2)
    assert totals["estimated_cost"] == totals["cost"] != "0"
    with quick.ledger.read() as tx:
        (result,) = check_estimates(estimates_since(tx, 0), "USD")
    assert fix in result.fix


def test_only_a_count_that_could_change_the_price_is_missed(quick, clock):
    now = clock() - 9
    spans = (
        chat(now, read=None),
        chat(
            now + 2, scope="other", more={"gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4o"}
        ),
        chat(now + 4, more={"gen_ai.usage.total_tokens": 1040}),
    )
    assert quick.send(*spans, wait=2)["estimated_cost"] == "0"
    assert (
        quick.send(chat(now, 9, more={"gen_ai.usage.audio.input_tokens": 5}), wait=2)["estimated_cost"] != "0"
    )


@pytest.mark.parametrize(
    ("made", "marks"),
    [
        (lambda now: chat(now, None, None), (1, 1, 0)),
        (lambda now: chat(now, None, None, failed=True, more={"error.type": "CancelledError"}), (1, 1, 0)),
        (lambda now: chat(now, 1000, 1), (1, 0, 1)),
        (lambda now: chat(now, 1000, 1, more={"gen_ai.response.finish_reasons": ["stop"]}), (1, 0, 0)),
        (lambda now: chat(now, 0, 0, failed=True, more={"error.type": "429"}), (0, 0, 0)),
        (
            lambda now: chat(
                now, None, None, failed=True, events=[("exception", {"exception.type": "BadRequestError"})]
            ),
            (0, 0, 0),
        ),
        (lambda now: run_of(now, now + 1, "a", {"gen_ai.request.model": "large"}), (1, 1, 0)),
        (lambda now: run_of(now, now + 1, "a"), (0, 0, 0)),
        (lambda now: chat(now, more={"litellm.cache_hit": True}), (0, 0, 0)),
        (lambda now: chat(now, scope="turnmeter"), (0, 0, 0)),
    ],
)
def test_a_span_without_its_usage_is_marked_unless_nothing_can_have_been_billed(quick, clock, made, marks):
    totals = quick.send(made(clock() - 2), wait=60)
    assert (totals["turns"], totals["unmetered_turns"], totals["lower_bound_turns"]) == marks


@pytest.mark.parametrize("is_wanted", [False, True])
def test_the_turns_are_exported_as_spans_only_by_choice(sqlite_ledger, clock, is_wanted):
    site = Tracing(sqlite_ledger, clock, otlp={"export_spans": is_wanted})
    site.keeper = Keeper(sqlite_ledger, site.settings, clock, spans=True)
    site.restart()
    site.send(chat(clock() - 2), wait=2)
    assert bool(rows(sqlite_ledger, "span_outbox")) == is_wanted
    assert 'server="otlp"' in site.get("/metrics")
