"""Coding agents' logs, as `agents/record.py` has recorded them, and the logs of other emitters."""

import json
import random
from pathlib import Path

import pytest

from tests.support.coding_agents import AGENTS
from tests.support.spans import chat, counts

_SHAPES = {
    "logs": ("resourceLogs", "scopeLogs", "logRecords"),
    "traces": ("resourceSpans", "scopeSpans", "spans"),
}


def single(signal, resource, scope, record):
    groups, scopes, records = _SHAPES[signal]
    return signal, {groups: [{"resource": resource, scopes: [{"scope": {"name": scope}, records: [record]}]}]}


def recorded(agent, clock):
    """The bill, and an export for each log and span. The clock is set to when they were made."""
    bill, *rows = map(json.loads, (Path(__file__).parent / f"agents/{agent}.jsonl").read_text().splitlines())
    exports = []
    for name, value in rows:
        if name in _SHAPES:
            signal, resource = name, value
        else:
            exports.append(single(signal, resource, name, value))
    clock.advance(int(value["endTimeUnixNano"]) / 1e9 + 5 - clock())
    return bill, exports


def send(site, exports, signals=("logs", "traces"), wait=10):
    for signal, body in exports:
        if signal in signals:
            reply = site.client.post(f"/v1/{signal}", json=body)
            assert (reply.status_code, reply.json()) == (200, {})
    return site.wait(wait)


def only_session(site):
    site.wait()
    (name,) = site.sessions()
    return site.get(f"/api/v1/sessions/otlp/{name}")


def log(clock, scope, attributes, **more):
    listed = [{"key": key, "value": {"stringValue": str(value)}} for key, value in attributes.items()]
    return single("logs", {}, scope, {"timeUnixNano": str(int(clock() * 1e9)), "attributes": listed, **more})


@pytest.mark.parametrize("order", ["logs", "logs traces logs traces", "traces logs traces logs", "shuffled"])
@pytest.mark.parametrize("agent", AGENTS)
def test_each_agent_equals_its_bill_whatever_else_it_sends(site, clock, agent, order):
    bill, exports = recorded(agent, clock)
    if order == "shuffled":
        send(site, random.Random(1).sample(exports * 2, 2 * len(exports)))
    for signal in order.split():
        send(site, exports, [signal])
        site.restart()
    session = only_session(site)
    assert {name: session[name] for name in bill} == bill
    assert (session["agent"], session["customer"], session["turns"]) == (agent, "dev-1", 4)
    assert (session["estimated_cost"], session["unpriced_tokens"], session["lower_bound_turns"]) == (
        "0",
        0,
        0,
    )
    calls = [
        [(5000 < c["tokens"] < 7500, c["estimated"]) for c in turn["tool_calls"]]
        for turn in session["timeline"]
    ]
    assert calls == [[], *([(is_large, agent == "codex")] for is_large in (False, True, False))]


@pytest.mark.parametrize("agent", AGENTS)
def test_logs_and_spans_that_trickle_in_in_any_order_count_once(quick, clock, agent):
    bill, exports = recorded(agent, clock)
    for one in random.Random(2).sample(exports, len(exports)):
        send(quick, [one], wait=2)
    assert {name: only_session(quick)[name] for name in (*bill, "turns")} == bill | {"turns": 4}


@pytest.mark.parametrize("agent", AGENTS)
def test_no_content_is_stored(quick, clock, agent):
    _, exports = recorded(agent, clock)
    assert "SECRET" in json.dumps(exports) and send(quick, exports)["turns"] == 4
    assert not any(b"SECRET" in file.read_bytes() for file in Path(quick.ledger.name).parent.iterdir())


def test_codex_s_spans_alone_have_their_model_and_session_on_other_spans(quick, clock):
    bill, exports = recorded("codex", clock)
    for one in exports:
        send(quick, [one], ["traces"], wait=8)
    session = only_session(quick)
    assert (session["input_tokens"], session["unpriced_tokens"]) == (bill["input_tokens"], 0)


def test_a_tool_that_ends_while_codex_s_reply_still_streams_is_read_by_the_next_request(quick, clock):
    def event(name, **more):
        clock.advance(1)
        return log(clock, "", {"event.name": f"codex.{name}", "conversation.id": "s", "model": "m", **more})

    def reply(size):
        return event(
            "sse_event", input_token_count=size, output_token_count=20, **{"event.kind": "response.completed"}
        )

    send(
        quick,
        [
            event("api_request"),
            event("tool_result", tool_name="cat"),
            reply(100),
            event("api_request"),
            reply(900),
        ],
    )
    assert [[c["tool"] for c in turn["tool_calls"]] for turn in only_session(quick)["timeline"]] == [
        [],
        ["cat"],
    ]


def claude(clock, name, **more):
    clock.advance(1)
    own = {"event.name": name, "session.id": "s", "model": "claude-sonnet-4-6", "user.id": "9f", **more}
    return log(clock, "com.anthropic.claude_code.events", own)


def test_a_request_for_a_title_reads_no_tool_result_and_alike_requests_stay_two(quick, clock):
    used = {"input_tokens": 500, "output_tokens": 9, "user.email": "dev@example.com"}
    result = claude(clock, "tool_result", tool_name="Read", tool_result_size_bytes=400)
    send(
        quick,
        [result, *(claude(clock, "api_request", query_source=each, **used) for each in ("title", "sdk"))],
    )
    session = only_session(quick)
    assert [len(turn["tool_calls"]) for turn in session["timeline"]] == [0, 1]
    assert session["customer"] == "dev@example.com"


@pytest.mark.parametrize(("status", "turns"), [(429, 0), ("undefined", 1)])
def test_a_failure_is_unmetered_unless_the_provider_refused(quick, clock, status, turns):
    totals = send(quick, [claude(clock, "api_error", status_code=status)])
    assert (totals["turns"], totals["unmetered_turns"]) == (turns, turns)


@pytest.mark.parametrize("with_span", [False, True])
def test_an_event_of_the_conventions_counts_once_with_or_without_its_span(quick, clock, with_span):
    span = chat(clock() - 1, seconds=2)
    ids = {"traceId": f"{span.trace:032x}", "spanId": f"{span.id:016x}"}
    own = {key: value for key, value in span.attributes.items() if value is not None}
    send(quick, [log(clock, "acme", own, **ids), log(clock, "acme", {"event.name": "login"}, **ids)], wait=2)
    totals = quick.send(span, wait=60) if with_span else quick.wait()
    assert (counts(totals), totals["turns"]) == ((1, 1000, 0, 40), 1)


def test_a_log_of_an_unknown_agent_is_an_unmetered_turn(quick, clock):
    totals = send(
        quick, [log(clock, "new-cli", {"event.name": "reply", "model": "m", "tokens_used": 9})], wait=60
    )
    assert totals["unmetered_turns"] == 1
