import gzip
import time

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.benchmarks.stage import megabytes
from tests.support.ports import reserved_port
from tests.support.programs import eventually
from tests.support.service import Turnmeter, run
from tests.support.spans import PROTOBUF, chat, export
from turnmeter.sources.otlp.exports import SIGNALS

READER, SENDER = "for-reading-0123456789", "for-sending-0123456789"
LIMIT = 64 * 2**20


@pytest.fixture(scope="module")
def turnmeter(tmp_path_factory):
    address = f"127.0.0.1:{reserved_port()}"
    config = {"api_token": READER, "ingest_token": SENDER, "otlp": {"grpc_listen": address}}
    with (
        Turnmeter(tmp_path_factory.mktemp("grpc"), config=config) as service,
        grpc.insecure_channel(address) as channel,
    ):
        service.http.headers["Authorization"] = f"Bearer {READER}"
        service.channel, service.grpc_address = channel, address
        yield service


def call(turnmeter, body, signal=SIGNALS[0], token=SENDER, **options):
    method = turnmeter.channel.unary_unary(f"/{signal.service}/Export")
    try:
        return method(body, metadata=[("authorization", f"Bearer {token}")], timeout=30, **options)
    except grpc.RpcError as error:
        return error.code().name


def refused(turnmeter, reason):
    return float(turnmeter.metrics().partition(f'refused_total{{reason="{reason}"}} ')[2].split()[0])


def test_it_takes_all_three_signals_and_counts_each_refusal(turnmeter):
    assert [call(turnmeter, b"", signal) for signal in SIGNALS] == [b""] * 3
    body = export([chat(time.time() - 1), chat(time.time() * 2)]).SerializeToString()
    reply = call(turnmeter, body, compression=grpc.Compression.Gzip)
    assert ExportTraceServiceResponse.FromString(reply).partial_success.rejected_spans == 1
    eventually(lambda: turnmeter.get("summary")["input_tokens"] == 1000)
    assert (call(turnmeter, body, token="wrong"), call(turnmeter, b"\xff")) == (
        "UNAUTHENTICATED",
        "INVALID_ARGUMENT",
    )
    eventually(lambda: refused(turnmeter, "unauthorized") == refused(turnmeter, "unreadable") == 1)
    assert "An export was refused. Send Turnmeter's `ingest_token`" in turnmeter.log


def test_an_export_that_is_or_becomes_too_large_is_refused_within_the_memory_limit(turnmeter):
    huge = bytes(10 * LIMIT)
    assert call(turnmeter, huge[: LIMIT + 1]) == "RESOURCE_EXHAUSTED"
    assert call(turnmeter, huge, compression=grpc.Compression.Gzip) == "RESOURCE_EXHAUSTED"
    headers = PROTOBUF | {"Content-Encoding": "gzip"}
    assert turnmeter.http.post("/v1/logs", content=gzip.compress(huge, 1), headers=headers).status_code == 413
    eventually(lambda: refused(turnmeter, "too_large") == 3, timeout=10)
    assert megabytes(turnmeter.process, "VmHWM") < 400


def test_fifty_long_requests_with_content_fit_in_one_export(turnmeter):
    spans = [
        chat(time.time() - 60 + n, 90_000, session="long", more={"input.value": "x" * 10**6})
        for n in range(50)
    ]
    assert call(turnmeter, body := export(spans).SerializeToString()) == b""
    assert turnmeter.http.post("/v1/traces", content=body, headers=PROTOBUF).status_code == 200
    eventually(lambda: turnmeter.get("sessions/otlp/long")["turns"] == 50)


def test_a_port_in_use_is_a_plain_error(turnmeter, tmp_path):
    done = run(
        "serve",
        "--listen",
        f"127.0.0.1:{reserved_port()}",
        "--otlp-grpc",
        turnmeter.grpc_address,
        cwd=tmp_path,
    )
    assert (done.returncode, "Cannot listen for gRPC" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    )
