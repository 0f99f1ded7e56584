import ssl
import subprocess
import sys
import time
from functools import cache

import grpc
import pytest
import trustme
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse

from tests.support.backends import GrpcSink, OtlpSink, datadog_agent, span_usage, total
from tests.support.facts import reading, result, turn
from tests.support.receivers import Answer
from turnmeter import outbound
from turnmeter.doctor.telemetry import check_receivers


async def export_both(rig):
    rig.book(turn(rig.clock(), reading(1000, 50), tool_events=(result("local:report", 3400, rig.clock()),)))
    for signal in ("traces", "metrics"):
        await rig.export(signal, after=1)


def assert_arrived(backend):
    assert [span.name.split()[0] for span in backend.spans] == ["invoke_agent", "chat", "execute_tool"]
    assert span_usage(backend.spans)["input_tokens"] == 1000
    assert total(backend.points, "turnmeter.tokens") == 1050
    assert total(backend.points, "turnmeter.cost") == 0.0025
    assert total(backend.points, "turnmeter.tool.result_tokens", tool="local:report") == 3400


@pytest.fixture(scope="module")
def datadog(tmp_path_factory):
    with datadog_agent(tmp_path_factory.mktemp("datadog")) as agent:
        yield agent


@pytest.fixture
def grpc_sink():
    with GrpcSink() as sink:
        yield sink


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
@pytest.mark.parametrize(("temporality", "compression"), [("cumulative", "none"), ("delta", "gzip")])
async def test_datadogs_agent_reads_everything_back(rig, datadog, protocol, temporality, compression):
    datadog.clear()
    rig.start(
        datadog.grpc_url if protocol == "grpc" else datadog.url,
        PROTOCOL=protocol,
        COMPRESSION=compression,
        METRICS_TEMPORALITY_PREFERENCE=temporality,
        OTEL_RESOURCE_ATTRIBUTES="deployment.environment.name=test",
    )
    await export_both(rig)
    assert_arrived(datadog)
    assert datadog.spans[0].resource == datadog.points[0].resource
    assert datadog.spans[0].resource["deployment.environment.name"] == "test"
    assert [found.status for found in await check_receivers(send_test=False)] == ["ok", "ok"]


@pytest.mark.parametrize(("protocol", "compression"), [("http/json", "gzip"), ("http/protobuf", "deflate")])
async def test_http_sends_headers_in_each_encoding(rig, sink, protocol, compression):
    rig.start(sink.url, PROTOCOL=protocol, COMPRESSION=compression, HEADERS="dd-api-key=k")
    await export_both(rig)
    assert_arrived(sink)
    assert len(sink.spans[0].trace_id) == 32
    assert {(r.headers["dd-api-key"], r.headers["Content-Encoding"]) for r in sink.requests} == {
        ("k", compression)
    }


@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
async def test_a_private_authority_and_a_client_certificate(rig, tmp_path, protocol):
    authority = trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("turnmeter.test")
    pems = {
        "CERTIFICATE": authority.cert_pem,
        "CLIENT_CERTIFICATE": client.cert_chain_pems[0],
        "CLIENT_KEY": client.private_key_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    if protocol == "grpc":
        pair = server.private_key_pem.bytes(), server.cert_chain_pems[0].bytes()
        sink = GrpcSink(
            grpc.ssl_server_credentials([pair], authority.cert_pem.bytes(), require_client_auth=True)
        )
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        server.configure_cert(context)
        authority.configure_trust(context)
        sink = OtlpSink(tls=context)
    with sink:
        rig.start(sink.url, PROTOCOL=protocol)
        await export_both(rig)
        assert "certificate" in rig.health("traces").problem
        rig.start(CERTIFICATE=tmp_path / "CERTIFICATE")
        await rig.export("traces")
        assert rig.waiting == 3
        rig.start(**{name: tmp_path / name for name in pems})
        for signal in ("traces", "metrics"):
            await rig.export(signal)
        assert_arrived(sink)


async def test_the_client_certificate_is_shown_to_no_other_server(rig, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("turnmeter.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setattr(outbound, "_usual_authorities", cache(outbound._usual_authorities.__wrapped__))
    with OtlpSink(tls=context) as sink:
        rig.start(sink.url, TRACES_CLIENT_CERTIFICATE=tmp_path / "own.pem")
        await export_both(rig)
    assert {request.path for request in sink.requests} == {"/v1/traces"}
    assert rig.health("metrics").problem


@pytest.mark.parametrize(
    ("code", "waiting"),
    [
        (StatusCode.UNAVAILABLE, 2),
        (StatusCode.ABORTED, 2),
        (StatusCode.DATA_LOSS, 2),
        (StatusCode.RESOURCE_EXHAUSTED, 0),
        (StatusCode.INVALID_ARGUMENT, 0),
        (StatusCode.UNAUTHENTICATED, 2),
    ],
)
async def test_grpc_retries_what_the_specification_says(rig, grpc_sink, code, waiting):
    rig.start(grpc_sink.url, PROTOCOL="grpc", HEADERS="Api-Key=k")
    rig.spend()
    grpc_sink.script.append((code, "no", ()))
    await rig.export("traces")
    assert (rig.waiting, rig.health("traces").refused) == (waiting, 2 - waiting)
    assert code.name in rig.health("traces").problem
    assert grpc_sink.metadata[0]["api-key"] == "k"


async def test_grpc_waits_as_long_as_the_server_asks(rig, grpc_sink):
    rig.start(grpc_sink.url, PROTOCOL="grpc")
    rig.spend()
    status = Status(code=8)
    status.details.add().Pack(RetryInfo(retry_delay={"seconds": 90}))
    trailer = ("grpc-status-details-bin", status.SerializeToString())
    grpc_sink.script.append((StatusCode.RESOURCE_EXHAUSTED, "slow down", (trailer,)))
    for after, waiting in ((0, 2), (89, 2), (1, 0)):
        await rig.export("traces", after)
        assert rig.waiting == waiting
    assert len(grpc_sink.spans) == 2


async def test_grpc_splits_what_is_over_the_servers_limit(rig):
    with GrpcSink(max_bytes=20_000) as sink:
        rig.start(sink.url, PROTOCOL="grpc")
        rig.spend(turns=100)
        await rig.export("traces")
        assert (len(sink.spans), rig.health("traces").refused) == (200, 0)


async def test_grpc_reads_a_partial_rejection_of_data_points(rig, grpc_sink):
    rig.start(grpc_sink.url, PROTOCOL="grpc")
    reply = ExportMetricsServiceResponse(
        partial_success={"rejected_data_points": 3, "error_message": "delta only"}
    )
    grpc_sink.script.append(reply.SerializeToString())
    await rig.export("metrics")
    assert rig.health("metrics").refused == 3
    assert "delta only" in rig.health("metrics").problem


async def test_deltas_outlast_a_long_grpc_outage(rig):
    with GrpcSink() as gone:
        rig.start(gone.url, PROTOCOL="grpc", METRICS_TEMPORALITY_PREFERENCE="delta")
    rig.spend(10)
    await rig.export("metrics", after=60)
    with GrpcSink() as sink:
        rig.start(sink.url)
        await rig.export("metrics", after=7200)
        assert total(sink.points, "turnmeter.tokens") == 10


def test_grpc_is_not_loaded_unless_it_is_used():
    check = "import sys, turnmeter.telemetry.exporter; sys.exit('grpc' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


async def test_the_probe_sends_data_only_when_asked_and_never_usage(rig, sink):
    assert "is off" in (await check_receivers(send_test=True))[0].text
    rig.start(sink.url)
    assert [found.status for found in await check_receivers(send_test=False)] == ["ok", "ok"]
    assert (sink.spans, sink.points) == ([], [])
    await check_receivers(send_test=True)
    assert [item.name for item in sink.spans + sink.points] == [
        "invoke_agent turnmeter-doctor",
        "turnmeter.build_info",
    ]
    assert span_usage(sink.spans) == {}
    assert sink.spans[0].end == pytest.approx(time.time(), abs=300)


async def test_the_probe_says_what_to_fix(rig, sink, monkeypatch):
    rig.start(f"{sink.url}/s3cr3t", HEADERS="dd-api-key=s3cr3t")
    sink.default = Answer(403)
    probes = await check_receivers(send_test=False)
    assert [found.status for found in probes] == ["problem"] * 3
    assert "OTEL_EXPORTER_OTLP_HEADERS" in probes[0].text
    assert "=delta" in probes[2].fix
    assert "s3cr3t" not in repr(probes)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "udp")
    warning = (await check_receivers(send_test=False))[-1]
    assert (warning.status, warning.text.split()[0]) == ("warning", "OTEL_EXPORTER_OTLP_PROTOCOL")
