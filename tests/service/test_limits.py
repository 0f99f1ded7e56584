"""The service goes on working in a hostile setting: silent clients, a frozen database, shared variables."""

import logging
import resource
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub

from tests.support.backends import OtlpSink
from tests.support.models import MODEL, PRICES
from tests.support.postgres import Postgres
from tests.support.programs import eventually
from tests.support.push import lines, record
from tests.support.receivers import Receiver
from tests.support.service import Turnmeter
from turnmeter.outbound import http_client, tls_context
from turnmeter.service.logs import LINES_A_MINUTE, RateLimit


def alerting(hook, **more):
    return {
        "check_interval": 0.2,
        "prices": {MODEL: PRICES},
        "rules": [{"name": "cap", "kind": "spend", "per": "session", "limit": "0.001"}],
        "destinations": [{"name": "hook", "type": "webhook", "url": hook.url}],
        **more,
    }


def push(turnmeter, **more):
    return httpx.post(f"{turnmeter.url}/api/v1/usage", content=lines(record(**more)), timeout=30)


def is_closed(connection):
    connection.settimeout(40)
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def test_more_silent_connections_than_it_has_files_starve_nothing_and_are_closed(tmp_path):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with Receiver() as hook, Turnmeter(tmp_path, config=alerting(hook)) as turnmeter, ExitStack() as stack:
        resource.prlimit(turnmeter.process.pid, resource.RLIMIT_NOFILE, (1024, 1024))
        address = turnmeter.address.split(":")
        silent = [stack.enter_context(socket.create_connection(address)) for _ in range(1050)]
        silent[-1].sendall(b"GET /healthz HTTP/1.1\r\nHost: ")

        assert httpx.get(f"{turnmeter.url}/healthz", timeout=30).is_success
        assert push(turnmeter).json()["accepted"] == 1
        eventually(lambda: hook.accepted)
        assert all(map(is_closed, silent))
        assert "Too many open files" not in turnmeter.log
        assert turnmeter.log.count("connections are open") == LINES_A_MINUTE


def test_nothing_is_acknowledged_into_a_file_that_has_lost_its_name(tmp_path):
    ledger, aside = tmp_path / "turnmeter.db", tmp_path / "aside.db"
    with Turnmeter(tmp_path) as turnmeter:
        ledger.rename(aside)
        assert push(turnmeter).status_code == turnmeter.http.get("/readyz").status_code == 503
        assert not ledger.exists()
        shutil.copy(aside, ledger)
        assert push(turnmeter).status_code == 503
        aside.replace(ledger)
        assert push(turnmeter).json()["accepted"] == 1
    assert "turnmeter.db cannot be used: its file has been removed or replaced" in turnmeter.log


def test_the_log_says_how_to_mend_an_exporter_that_is_set_up_wrongly(tmp_path):
    with Turnmeter(tmp_path) as turnmeter:
        offer = {"Connection": "Upgrade", "Upgrade": "h2c"}  # As Java's client does.
        assert turnmeter.http.post("/api/v1/usage", json=record(), headers=offer).json()["accepted"] == 1
        protobuf = {"Content-Type": "application/x-protobuf"}
        assert turnmeter.http.post("/v1/metrics", headers=protobuf).status_code == 200
        assert "WARNING" not in turnmeter.log

        for path in ("/", "/v1/traces/", "/v1/traces/v1/traces"):
            assert b"must end in its path" in turnmeter.http.post(path, headers=protobuf).content
        assert turnmeter.log.count("must end in its path") == 1

        with grpc.insecure_channel(turnmeter.address) as channel, pytest.raises(grpc.RpcError):
            TraceServiceStub(channel).Export(ExportTraceServiceRequest(), timeout=30)
        assert "OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf" in turnmeter.log


def test_head_gives_the_headers_of_get_and_leaves_the_connection_usable(tmp_path):
    with Turnmeter(tmp_path) as turnmeter:
        for path in ("/", "/metrics", "/api/v1/spend?format=csv", "/static/style.css", "/none"):
            head, get = turnmeter.http.head(path), turnmeter.http.get(path)
            assert head.status_code == get.status_code
            assert head.headers["content-type"] == get.headers["content-type"]
    assert "WARNING" not in turnmeter.log and "ERROR" not in turnmeter.log


def test_a_frozen_postgresql_gives_errors_and_a_line_in_the_log_and_then_work_resumes(tmp_path):
    with Postgres() as postgres, Receiver() as hook, ThreadPoolExecutor() as threads:
        config = alerting(hook, database=postgres.new_database())
        with Turnmeter(tmp_path, config=config) as turnmeter:
            with postgres.frozen():
                asked = [threads.submit(turnmeter.http.get, path) for path in ("/readyz", "/metrics")]
                replies = [push(turnmeter), *(future.result() for future in asked)]
                assert [reply.status_code for reply in replies] == [503] * 3
                assert "PostgreSQL has not answered" in turnmeter.log
                assert turnmeter.http.get("/healthz").is_success
            eventually(lambda: push(turnmeter).is_success)
            eventually(lambda: hook.accepted)
            assert turnmeter.get("summary")["turns"] == 1
        assert "Please report" not in turnmeter.log


def test_variables_that_are_meant_for_other_programs_stop_neither_it_nor_its_alerts(tmp_path):
    with Receiver() as hook, OtlpSink() as sink:
        env = {
            "ALL_PROXY": "socks5://127.0.0.1:1",
            "NO_PROXY": "localhost,fd00::/8,[::1]:80,*.internal",
            "OTEL_EXPORTER_OTLP_ENDPOINT": sink.url,
            "OTEL_EXPORTER_OTLP_TIMEOUT": "0",
            "OTEL_EXPORTER_OTLP_COMPRESSION": "zstd",
            "OTEL_TRACES_EXPORTER": "console",
            "OTEL_BSP_SCHEDULE_DELAY": "0",
            "OTEL_METRIC_EXPORT_INTERVAL": "30s",
            "OTEL_PROPAGATORS": "xray,b3multi",
            "OTEL_TRACES_SAMPLER": "jaeger_remote",
            "OTEL_EXPERIMENTAL_RESOURCE_DETECTORS": "aws_ec2",
            "OTEL_ATTRIBUTE_COUNT_LIMIT": "",
            "OTEL_PYTHON_CONTEXT": "elsewhere",
            "OTEL_PYTHON_TRACER_PROVIDER": "elsewhere",
            "OTEL_PYTHON_METER_PROVIDER": "elsewhere",
            "FASTAPI_OTEL_AUTO_CONFIGURE": "true",
            "WEB_CONCURRENCY": "auto",
        }
        with Turnmeter(tmp_path, config=alerting(hook), env=env) as turnmeter:
            push(turnmeter).raise_for_status()
            eventually(lambda: hook.accepted and sink.spans)
    for name in ("ALL_PROXY", "OTEL_TRACES_EXPORTER", "OTEL_EXPORTER_OTLP_COMPRESSION"):
        assert name in turnmeter.log


@pytest.mark.parametrize(
    ("exceptions", "proxied"),
    [
        ("", True),
        ("10.0.0.0/8, fd00::/8, .example.com, 127.0.0.1:1, 27.0.0.1", True),
        ("127.0.0.0/8", False),
        ("fd00::/8,127.0.0.1", False),
        ("127.0.0.1:{port}", False),
        ("*", False),
    ],
)
async def test_a_proxy_is_used_unless_no_proxy_covers_the_receiver(monkeypatch, exceptions, proxied):
    with Receiver() as proxy, Receiver() as receiver:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removeprefix("http://"))
        monkeypatch.setenv("NO_PROXY", exceptions.format(port=receiver.port))
        async with http_client({}, tls_context(None, ""), timeout=30) as client:
            await client.get(receiver.url)
    assert (len(proxy.requests), len(receiver.requests)) == ((1, 0) if proxied else (0, 1))


def test_a_flood_of_one_line_is_cut_short_and_counted_but_alerts_and_other_lines_are_not(clock):
    limit = RateLimit(clock)

    def passed(count, line=1, name="asyncio"):
        records = [logging.LogRecord(name, logging.ERROR, "f", line, "n%d", (n,), None) for n in range(count)]
        return [each.getMessage() for each in records if limit.filter(each)]

    assert passed(1000)[-1] == "n19 (Further lines like this are left out for up to a minute.)"
    assert passed(1, line=2) == ["n0"]
    assert len(passed(100, name="turnmeter.alerts")) == 100
    clock.advance(60)
    assert passed(1) == ["n0 (980 lines like this had been left out.)"]
