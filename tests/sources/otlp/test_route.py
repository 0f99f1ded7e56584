"""`POST /v1/traces` on the wire."""

import asyncio
import base64
import gzip
import json
import random
import re

import httpx
import pytest
from google.protobuf.json_format import MessageToDict, MessageToJson
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.spans import PROTOBUF, Tracing, chat, counts, export, messages, run_of, tool
from turnmeter.sources.otlp import emitters, route, source

JSON = {"Content-Type": "application/json; charset=utf-8"}
GZIP = {"Content-Encoding": "gzip"}


def as_json(*spans):
    """OTLP's JSON differs from protobuf's own in its ids."""
    document = MessageToDict(export(spans), use_integers_for_enums=True)
    for group in document["resourceSpans"]:
        for span in group["scopeSpans"][0]["spans"]:
            span |= {key: base64.b64decode(span[key]).hex().upper() for key in span if key.endswith("Id")}
    return document


def test_every_encoding_of_a_span_is_the_same_span(quick, clock):
    span = chat(clock() - 2, session="\N{ROCKET}")
    binary, text = export([span]).SerializeToString(), json.dumps(as_json(span) | {"later": 1}).encode()
    cut = text.replace(b'"name": "chat"', rb'"name": "cut \ud83d"')
    for body, headers, answer in (
        (binary, PROTOBUF, b""),
        (gzip.compress(binary), PROTOBUF | GZIP, b""),
        (iter([text[:99], text[99:]]), JSON, b"{}"),
        (gzip.compress(cut), JSON | GZIP, b"{}"),
        (b"", PROTOBUF, b""),
        (b"{}", JSON, b"{}"),
    ):
        reply = quick.client.post("/v1/traces", content=body, headers=headers)
        assert (reply.status_code, reply.content) == (200, answer)
        assert headers["Content-Type"].startswith(reply.headers["Content-Type"])
    assert (counts(quick.wait()), list(quick.sessions())) == ((1, 1000, 0, 40), ["\N{ROCKET}"])


def test_a_bad_span_is_a_partial_success(quick, clock):
    request = export([chat(clock() - 2), chat(clock() - 2, -5), chat(clock() - 2)])
    request.resource_spans[0].scope_spans[0].spans[0].trace_id = bytes(16)
    reply = quick.client.post("/v1/traces", content=request.SerializeToString(), headers=PROTOBUF)
    partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (
        partial.rejected_spans == 2
        and "trace id" in partial.error_message
        and "input" in partial.error_message
    )
    (server,) = quick.wait()["servers"]
    assert (server["requests"], server["skipped_records"]) == (1, 2)


@pytest.mark.parametrize(
    ("body", "headers", "status", "said"),
    [
        (b"\xff\xff", PROTOBUF, 400, "not an export"),
        (b"[]", JSON, 400, "not a JSON object"),
        (b'{"resourceSpans": "private"}', JSON, 400, "not an export"),
        (b"{}", JSON | GZIP, 400, "not whole gzip"),
        (b"{}", {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (b"", PROTOBUF | {"Content-Encoding": "zstd"}, 415, "gzip"),
        (b"", PROTOBUF | {"Content-Length": str(64 * 2**20 + 1)}, 413, "64 MiB"),
        (gzip.compress(bytes(64 * 2**20 + 1)), PROTOBUF | GZIP, 413, "64 MiB"),
    ],
    ids=range(8),
)
def test_a_refusal_is_a_status_in_the_requests_own_encoding(quick, body, headers, status, said):
    reply = quick.client.post("/v1/traces", content=body, headers=headers)
    is_binary = headers["Content-Type"] == PROTOBUF["Content-Type"]
    message = Status.FromString(reply.content).message if is_binary else reply.json()["message"]
    assert reply.status_code == status and said in message and "private" not in message


def test_senders_are_asked_to_wait_while_it_is_behind(quick, clock, monkeypatch):
    monkeypatch.setattr(source, "MOST_OVERDUE", 2)
    quick.send(*(chat(clock() - n) for n in (2, 4, 6)))
    clock.advance(5)
    reply = quick.client.post("/v1/traces", json=as_json(chat(clock() - 2)))
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "5")
    quick.wait()
    assert quick.send(chat(clock() - 2), wait=2)["requests"] == 4


def test_it_needs_the_token(sqlite_ledger, clock):
    client = Tracing(sqlite_ledger, clock, api_token="t0ken").client
    assert client.post("/v1/traces", json={}).status_code == 401
    assert client.post("/v1/traces", json={}, headers={"Authorization": "Bearer t0ken"}).status_code == 200


def test_a_seeded_fuzz_gives_only_success_or_a_clear_refusal(site, clock):
    rng, statuses = random.Random(17), set()
    names = [value for value in vars(emitters).values() if isinstance(value, tuple | str)]
    keys = [
        key
        for each in (*names, *emitters.COUNTS.values())
        for key in ([each] if isinstance(each, str) else each)
    ]
    odd = [
        None,
        True,
        -1,
        0,
        2**62,
        1.5,
        float("inf"),
        "",
        "7",
        "\0",
        "x" * 999,
        "chat",
        "[",
        "[{}]",
        [],
        [[1]],
        {},
        {"a": {}},
    ]

    def damaged(value, chance):
        if rng.random() < chance:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: damaged(inner, chance) for key, inner in value.items()}
        return [damaged(inner, chance) for inner in value] if isinstance(value, list) else value

    conversation = json.loads(messages("?", ("search", "found"))["gen_ai.input.messages"])
    for number in range(400):
        run = run_of(clock() - 9, clock(), "a")
        more = {"gen_ai.input.messages": json.dumps(damaged(conversation, 0.1))}
        more |= {str(rng.choice(keys)): rng.choice(odd[1:-3]) for _ in range(rng.randrange(5))}
        start = rng.choice([clock() - 5, 0, 1.8e10])
        spans = [
            chat(start, rng.randrange(9), more=more, parent=run),
            tool(clock() - 6, "t", parent=run),
            run,
        ]
        request = export(spans)
        if number % 7 == 0:  # The root is its own child's child.
            request.resource_spans[0].scope_spans[0].spans[2].parent_span_id = spans[0].id.to_bytes(8)
        body, headers = bytearray(request.SerializeToString()), PROTOBUF
        if number % 3 == 0:
            body, headers = json.dumps(damaged(as_json(*spans), 0.01)).encode(), JSON
        elif number % 3 == 1:
            body[rng.randrange(len(body))] = rng.randrange(256)
        reply = site.client.post("/v1/traces", content=bytes(body), headers=headers)
        assert reply.status_code == 200 or (
            reply.status_code == 400 and b"nothing was stored" in reply.content
        )
        statuses.add(reply.status_code)
        if number % 50 == 0:
            site.wait(40)
    assert statuses == {200, 400} and site.wait()["requests"] > 50
    assert site.get("/") and site.get("/spend", by="day,customer,model") and site.get("/metrics")


def test_a_number_beyond_64_bits_costs_no_span(quick, clock):
    body = MessageToJson(export([chat(clock() - 1, more={"order": 7, "other": 8})]))
    body = body.replace('"intValue": "7"', '"intValue": 1e+21').replace(
        '"intValue": "8"', f'"intValue": {2**64}'
    )
    assert (
        quick.client.post("/v1/traces", content=body, headers={"Content-Type": "application/json"}).json()
        == {}
    )
    assert quick.wait()["turns"] == 1


def test_the_ingest_token_sends_and_reads_nothing(sqlite_ledger, clock):
    site = Tracing(sqlite_ledger, clock, api_token="r" * 20, ingest_token="s" * 20)
    site.client.headers["Authorization"] = f"Bearer {'s' * 20}"
    for path in ("/v1/traces", "/v1/logs", "/v1/metrics"):
        assert site.client.post(path, content=b"", headers=PROTOBUF).status_code == 200
    assert site.client.post("/api/v1/usage", json=[]).status_code == 200
    for path in ("/", "/metrics", "/sessions", "/api/v1/summary", "/api/v1/spend", "/api/v1/openapi.json"):
        assert site.client.get(path).status_code == 403
    assert site.client.post("/api/v1/silences", json={"rule": "growth", "duration": "1h"}).status_code == 403
    del site.client.headers["Authorization"]
    assert site.client.post("/sign-in", data={"token": "s" * 20}).status_code == 403
    with pytest.raises(ValueError, match="ingest_token: needs an `api_token`"):
        Tracing(sqlite_ledger, clock, ingest_token="s" * 20)


def test_every_refusal_is_a_status_and_is_counted_and_logged(sqlite_ledger, clock, caplog):
    site = Tracing(sqlite_ledger, clock, api_token="r" * 20)
    refusal = site.client.post("/v1/logs", content=b"", headers=PROTOBUF)
    assert refusal.status_code == 401 and "`ingest_token`" in Status.FromString(refusal.content).message
    site.client.headers["Authorization"] = f"Bearer {'r' * 20}"
    for path, body in (("/v1/logs/v1/logs", b""), ("/v1/logs", b"\xff"), ("/v1/traces", b"\xff")):
        assert (
            Status.FromString(site.client.post(path, content=body, headers=PROTOBUF).content).message
            in caplog.text
        )
    site.keeper.problems.save()
    counted = dict(re.findall(r'turnmeter_received_refused_total{reason="(\w+)"} (\d)', site.get("/metrics")))
    assert counted == {
        "unauthorized": "1",
        "wrong_path": "1",
        "unreadable": "2",
        "too_large": "0",
        "unavailable": "0",
    }


async def test_a_stalled_export_can_be_tried_again(sqlite_ledger, clock, monkeypatch):
    async def stalling():
        yield b" "
        await asyncio.Event().wait()

    monkeypatch.setattr(route, "PATIENCE", 0.01)
    transport = httpx.ASGITransport(Tracing(sqlite_ledger, clock).app)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        reply = await client.post("/v1/traces", content=stalling(), headers=PROTOBUF)
    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
