"""Emitters that depart from the conventions, in ways that others could under other names."""

import json

import pytest

from tests.support.spans import PROTOBUF, Span, chat, counts, export, run_of
from turnmeter.doctor.checkup import check_ledger

ID = {"gen_ai.response.id": "chatcmpl-0123456789abcdef01234567"}
USED = {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 40}


def warnings(site):
    site.keeper.problems.save()
    settings = site.settings.model_validate({"database": site.ledger.name})
    return " ".join(each.text for each in check_ledger(settings, site.clock()).results if each.status != "ok")


@pytest.mark.parametrize(
    ("scope", "attributes"),
    [
        (
            "Microsoft.SemanticKernel",
            {"gen_ai.response.prompt_tokens": 1000, "gen_ai.response.completion_tokens": 40},
        ),
        (
            "genkit-tracer",
            {
                "genkit:metadata:subtype": "model",
                "genkit:output": json.dumps(
                    {"usage": {"inputTokens": 1000, "outputTokens": 30, "thoughtsTokens": 10}}
                ),
            },
        ),
        ("a run with no span inside", USED | {"gen_ai.operation.name": "invoke_agent"}),
        ("a run with a model", USED | {"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "m"}),
    ],
)
def test_counts_under_other_names_and_on_other_spans(quick, clock, scope, attributes):
    assert counts(quick.send(Span(clock() - 2, clock(), attributes, scope=scope), wait=60)) == (
        1,
        1000,
        0,
        40,
    )


@pytest.mark.parametrize(
    ("attributes", "keys"),
    [
        (
            {"gen_ai.request.model": "m", "acme.tokens_in": 9, "gen_ai.request.max_tokens": 5},
            "acme.tokens_in.",
        ),
        ({"model": "m", "prompt.token_count": "9"}, "prompt.token_count."),
        ({"openinference.span.kind": "RERANKER", "reranker.model_name": "m"}, "openinference.span.kind, rer"),
    ],
)
def test_a_request_without_counts_is_unmetered_and_the_doctor_says_whose(quick, clock, attributes, keys):
    totals = quick.send(Span(clock() - 2, clock(), attributes, scope="acme.sdk"), wait=60)
    assert (totals["turns"], totals["unmetered_turns"]) == (1, 1)
    assert f"the scope 'acme.sdk' of the service 'shop'. Its keys: {keys}" in warnings(quick)


def test_other_spans_with_a_model_or_a_token_are_no_requests(quick, clock):
    others = [Span(clock() - 2, clock(), own) for own in ({"model": "Order"}, {"auth.token_age": 5})]
    assert quick.send(*others, wait=60)["turns"] == 0


@pytest.mark.parametrize(
    ("sent", "read", "whole", "estimate"), [(600, 400, 600, False), (100, 400, 500, True)]
)
def test_a_stranger_follows_the_conventions_unless_that_cannot_be(quick, clock, sent, read, whole, estimate):
    more = {"gen_ai.usage.cache_write.input_tokens": 0}
    totals = quick.send(chat(clock() - 2, sent, read=read, more=more, scope="acme.sdk"), wait=2)
    assert (totals["input_tokens"], totals["estimated_cost"] != "0") == (whole, estimate)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        ({}, {"gen_ai.usage.input_tokens": 400, "gen_ai.usage.cache_read.input_tokens": None}),
        ({"gen_ai.request.model": "the-alias-of-a-proxy", "gen_ai.provider.name": "openai"}, {}),
    ],
    ids=["the inner lacks the cache", "the outer has an alias"],
)
def test_of_two_spans_the_fuller_counts_and_the_serving_model_stand(site, clock, order, outer, inner):
    parent = chat(clock() - 4, read=600, seconds=3, more=outer, scope="a")
    for span in [chat(clock() - 3, read=600, more=inner, parent=parent, scope="b"), parent][::order]:
        site.send(span, wait=40)
    (turn,) = site.get("/api/v1/sessions/otlp/s")["timeline"]
    assert (counts(turn), turn["main_model"]) == ((1, 1000, 600, 40), "acme:large")
    assert [item["model"] for item in site.get("/api/v1/spend", by="model")["items"]] == ["acme:large"]


def test_a_sum_of_a_sum_is_no_request(quick, clock):
    outer = chat(clock() - 9, 3000, 80, seconds=8)
    middle = Span(clock() - 8, clock() - 2, {"gen_ai.usage.input_tokens": 3000}, parent=outer)
    inner = [chat(clock() - 7, 1000, parent=middle), chat(clock() - 4, 2000, parent=middle)]
    assert counts(quick.send(*inner, middle, outer, wait=60)) == (2, 3000, 0, 80)


def test_a_long_id_that_one_emitter_repeats_is_several_requests(quick, clock):
    for _ in range(3):
        totals = quick.send(chat(clock() - 1, more=ID), wait=30)
    assert counts(totals) == (3, 3000, 0, 120)


def test_a_reply_from_langchains_own_cache_is_free(quick, clock):
    def reply(**more):
        output = {"output.value": json.dumps({"usage_metadata": {"details": {"audio": 0}, **more}})}
        return chat(clock() - 1, more=output, scope="openinference.instrumentation.langchain")

    assert quick.send(reply(), reply(total_cost=0), reply(total_cost=0.5), wait=60)["turns"] == 2


def test_the_session_may_be_on_an_earlier_span_that_is_no_ancestor(site, clock):
    root = Span(clock() - 60, clock(), {})
    site.send(run_of(clock() - 59, clock() - 58, "helper", {"session.id": "chat-7"}, parent=root), wait=2)
    site.send(chat(clock() - 5, session=None, parent=root), wait=2)
    assert list(site.sessions()) == ["chat-7"]


@pytest.mark.parametrize("unit", [1e-3, 1e-6, 1e-9])
def test_a_time_in_another_unit_is_read_right(quick, clock, unit):
    right, wrong = chat(clock() - 3600), chat((clock() - 3600) * unit, session="other", seconds=unit)
    quick.send(right, wrong, wait=2)
    assert len({each["last_time"][:16] for each in quick.sessions().values()}) == 1


def test_a_time_far_ahead_is_rejected_and_the_doctor_says_why(quick, clock):
    body = export([chat(clock() + 40 * 86400), chat(clock() - 1)]).SerializeToString()
    assert b"more than a day ahead" in quick.client.post("/v1/traces", content=body, headers=PROTOBUF).content
    assert quick.wait()["turns"] == 1 and "more than a day ahead" in warnings(quick)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("gateway", "openai/gpt-4.1"),
        ("open_ai", "gpt-4.1"),
        ("az.ai.openai", "gpt-4.1"),
        ("google-cloud", "gemini-2.5-flash"),
        ("vertex.anthropic.messages", "claude-sonnet-4-5"),
        ("bedrock.anthropic.messages", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"),
    ],
)
def test_providers_as_frameworks_spell_them_have_prices(quick, clock, provider, model):
    more = {"gen_ai.provider.name": provider, "gen_ai.request.model": model}
    assert quick.send(chat(clock() - 1, more=more), wait=2)["unpriced_tokens"] == 0
