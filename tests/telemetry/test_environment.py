import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnmeter.errors import UserError
from turnmeter.telemetry.otlp.environment import SIGNALS, is_exported, resource_attributes, target_of

OTLP = "OTEL_EXPORTER_OTLP_"


def targets():
    return [target_of(signal, lambda _: None) for signal in SIGNALS if is_exported(signal)]


@pytest.fixture
def read(monkeypatch):
    def read(**variables):
        for name, value in ({"ENDPOINT": "http://c:4318"} | variables).items():
            monkeypatch.setenv(name if name.startswith("OTEL_") else OTLP + name, value)
        return {target.signal: target for target in targets()}

    return read


@pytest.mark.parametrize(
    ("endpoint", "base"),
    [
        ("http://c:4318/otlp", "http://c:4318/otlp"),
        ("http://c:4318/otlp/", "http://c:4318/otlp"),
        ("http://c:4318/otlp/v1/traces", "http://c:4318/otlp"),
        (" c:4318 ", "http://c:4318"),
        ("otlp.example.com", "https://otlp.example.com"),
    ],
)
def test_the_signals_path_is_added_once(read, endpoint, base):
    assert [t.url for t in read(ENDPOINT=endpoint).values()] == [f"{base}/v1/traces", f"{base}/v1/metrics"]


def test_a_signals_own_variables_win_and_its_endpoint_is_used_as_typed(read):
    traces, metrics = read(
        TRACES_ENDPOINT="https://t/in?x=1",
        HEADERS="Authorization=Basic%20YWI=, x-team = a b,",
        TRACES_HEADERS="dd-api-key=k",
        METRICS_PROTOCOL="GRPC",
        COMPRESSION="gzip",
        METRICS_COMPRESSION="none",
        METRICS_TIMEOUT="2500",
        OTEL_METRIC_EXPORT_INTERVAL="5000",
    ).values()
    assert (traces.url, traces.headers) == ("https://t/in?x=1", {"dd-api-key": "k"})
    assert (traces.protocol, traces.compression, traces.timeout) == ("http/protobuf", "gzip", 10)
    assert metrics.headers == {"authorization": "Basic YWI=", "x-team": "a b"}
    assert (metrics.protocol, metrics.compression, metrics.timeout, metrics.interval) == (
        "grpc",
        "none",
        2.5,
        5,
    )


@pytest.mark.parametrize(("text", "seconds"), [("30", 30), ("30000", 30), ("100", 0.1), ("0", 86_400)])
def test_a_small_timeout_is_in_seconds_as_in_pythons_sdk(read, text, seconds):
    assert read(TIMEOUT=text)["traces"].timeout == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("endpoint", "insecure", "scheme"),
    [
        ("dns:///c:4317", "true", "http"),
        ("c:4317", "", "https"),
        ("c:4317", "true", "http"),
        ("https://c:4317", "true", "https"),
    ],
)
def test_grpc_uses_tls_unless_told_otherwise(read, endpoint, insecure, scheme):
    assert read(PROTOCOL="grpc", ENDPOINT=endpoint, INSECURE=insecure)["traces"].url.startswith(
        f"{scheme}://"
    )


@pytest.mark.parametrize(
    ("variables", "signals"),
    [
        ({"ENDPOINT": ""}, []),
        ({"OTEL_SDK_DISABLED": "true"}, []),
        ({"OTEL_SDK_DISABLED": "false", "OTEL_TRACES_EXPORTER": "none"}, ["metrics"]),
        ({"OTEL_METRICS_EXPORTER": "prometheus", "OTEL_TRACES_EXPORTER": "console, otlp"}, ["traces"]),
        ({"ENDPOINT": "", "METRICS_ENDPOINT": "http://m/v1/metrics"}, ["metrics"]),
    ],
)
def test_signals_can_be_switched_off(read, variables, signals):
    assert list(read(**variables)) == signals


def test_the_service_name_wins_over_the_resource_attributes(read):
    read(OTEL_RESOURCE_ATTRIBUTES="service.name=a,team=x%2Cy", OTEL_SERVICE_NAME="b")
    assert resource_attributes() == {"service.name": "b", "team": "x,y"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        (f"{OTLP}ENDPOINT", "ftp://s3cr3t"),
        (f"{OTLP}ENDPOINT", "https://user:s3cr3t@c"),
        (f"{OTLP}TRACES_ENDPOINT", "http://c:port/s3cr3t"),
        (f"{OTLP}ENDPOINT", "http://127.0.0.256:1/s3cr3t"),
        (f"{OTLP}PROTOCOL", "http"),
        (f"{OTLP}HEADERS", "Authorization: Bearer s3cr3t"),
        (f"{OTLP}HEADERS", "Authorization: Basic s3cr3t=="),
        (f"{OTLP}METRICS_HEADERS", "key=s3cr3t%0Ax"),
        (f"{OTLP}COMPRESSION", "zstd"),
        (f"{OTLP}TIMEOUT", "10s"),
        (f"{OTLP}METRICS_TEMPORALITY_PREFERENCE", "deltas"),
        (f"{OTLP}CERTIFICATE", "/no/such/s3cr3t.pem"),
        (f"{OTLP}CERTIFICATE", "-----BEGIN s3cr3t" * 100),
        (f"{OTLP}CERTIFICATE", __file__),
        (f"{OTLP}CLIENT_CERTIFICATE", __file__),
        (f"{OTLP}CLIENT_KEY", __file__),
        ("OTEL_METRIC_EXPORT_INTERVAL", "1m"),
        ("OTEL_TRACES_EXPORTER", "zipkin"),
        ("OTEL_RESOURCE_ATTRIBUTES", "production"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_bad_value_stops_nothing_and_its_variable_is_named_but_not_quoted(rig, caplog, name, value):
    rig.start("http://127.0.0.1:1", **{name: value})
    assert name in caplog.text
    assert "s3cr3t" not in caplog.text
    if "ENDPOINT" in name or "CERTIFICATE" in name or "KEY" in name:
        assert name in rig.health("traces").problem
    else:
        assert [job.name for job in rig.exporter.jobs()] == ["export:traces", "export:metrics"]


@given(
    st.sampled_from(["ENDPOINT", "HEADERS", "TIMEOUT", "PROTOCOL"]),
    st.text("htps:/[]@%=,.019 \né-", max_size=30) | st.text(st.characters(codec="utf-8", min_codepoint=1)),
)
def test_any_value_is_read_or_refused(name, value):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(f"{OTLP}ENDPOINT", "http://c:4318")
        patch.setenv(OTLP + name, value)
        try:
            assert all(target.host and target.timeout > 0 for target in targets())
        except UserError as error:
            assert str(error).startswith(OTLP + name)


@pytest.mark.parametrize(
    ("host", "right"),
    [
        ("192.0.2.7", "192.0.2.7"),
        ("fd00::7", "[fd00::7]"),
        ("[fd00::7]", "[fd00::7]"),
        ("1:2:3:4:5:6:7:A", "[1:2:3:4:5:6:7:A]"),
    ],
)
def test_a_nodes_address_needs_no_brackets(read, host, right):
    assert read(ENDPOINT=f"http://{host}:4318")["traces"].url == f"http://{right}:4318/v1/traces"
