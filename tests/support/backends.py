"""Where telemetry goes in tests: OTLP sinks with scriptable faults, Datadog's test agent and Prometheus.

with OtlpSink() as sink:      # Or `datadog_agent(tmp_path)`, which is read in the same way.
    sink.answer(503, times=2) # It is a Receiver, so DROP, HANG, `stop` and `start` work too.
    ...                       # Run with OTEL_EXPORTER_OTLP_ENDPOINT=sink.url
    assert span_usage(sink.spans)["input_tokens"] == total(sink.points, "turnmeter.turn.input_tokens")
"""

import base64
import contextlib
import json
import re
import subprocess
import zlib
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache

import grpc
import httpx
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.ports import reserved_port
from tests.support.programs import eventually, program, running, tool
from tests.support.receivers import Answer, Receiver

REQUESTS = {"traces": ExportTraceServiceRequest, "metrics": ExportMetricsServiceRequest}


@dataclass
class Span:
    name: str
    trace_id: str
    id: str
    parent: str  # Empty for a turn's own span.
    start: float
    end: float
    status: int
    attributes: dict
    events: list  # The attributes of each.
    resource: dict


@dataclass
class Point:
    name: str  # With dots.
    labels: dict
    value: float  # A histogram's sum.
    buckets: list | None
    start: float
    time: float
    delta: bool
    resource: dict


def _value(value):
    kind = value.WhichOneof("value")
    return (
        [_value(item) for item in value.array_value.values] if kind == "array_value" else getattr(value, kind)
    )


def _attributes(message):
    found = {pair.key: _value(pair.value) for pair in message.attributes}
    assert len(found) == len(message.attributes), "an attribute is given twice"
    return found


def spans_of(request):
    return [
        Span(
            span.name,
            span.trace_id.hex(),
            span.span_id.hex(),
            span.parent_span_id.hex(),
            span.start_time_unix_nano / 1e9,
            span.end_time_unix_nano / 1e9,
            span.status.code,
            _attributes(span),
            [_attributes(event) for event in span.events],
            _attributes(group.resource),
        )
        for group in request.resource_spans
        for scope in group.scope_spans
        for span in scope.spans
    ]


def points_of(request):
    points = []
    for group in request.resource_metrics:
        for metric in (metric for scope in group.scope_metrics for metric in scope.metrics):
            kind = metric.WhichOneof("data")
            data = getattr(metric, kind)
            delta = kind != "gauge" and data.aggregation_temporality == 1
            for point in data.data_points:
                buckets = list(point.bucket_counts) if kind == "histogram" else None
                value = point.sum if kind == "histogram" else getattr(point, point.WhichOneof("value"))
                times = point.start_time_unix_nano / 1e9, point.time_unix_nano / 1e9
                resource = _attributes(group.resource)
                points.append(Point(metric.name, _attributes(point), value, buckets, *times, delta, resource))
    return points


def span_usage(spans):
    """The `gen_ai.usage.*` attributes summed over distinct spans, by the rest of their names."""
    usage = Counter()
    for span in {(span.trace_id, span.id): span for span in spans}.values():
        for name, value in span.attributes.items():
            if name.startswith("gen_ai.usage."):
                usage[name.removeprefix("gen_ai.usage.")] += value
    return usage


def total(points, name, **labels):
    """What a back end makes of the matching series: the last cumulative point, or every distinct delta."""
    values = {
        (*point.labels.items(), point.delta and int(point.time)): point.value
        for point in points
        if point.name == name and labels.items() <= point.labels.items()
    }
    return sum(values.values())


class _Decoded:
    """Needs `messages(signal)`."""

    @property
    def spans(self):
        return [span for request in self.messages("traces") for span in spans_of(request)]

    @property
    def points(self):
        return [point for request in self.messages("metrics") for point in points_of(request)]


def decode(request, signal):
    """The message in one of a Receiver's requests."""
    body = zlib.decompress(request.body, 47) if request.headers["Content-Encoding"] else request.body
    if request.headers["Content-Type"] == "application/x-protobuf":
        return REQUESTS[signal].FromString(body)
    text = re.sub(  # OTLP's JSON has ids in hex, where protobuf's has base64.
        r'("(?:trace|span|parentSpan)Id": ?")(\w+)',
        lambda match: match[1] + base64.b64encode(bytes.fromhex(match[2])).decode(),
        body.decode(),
    )
    return ParseDict(json.loads(text), REQUESTS[signal]())


class OtlpSink(Receiver, _Decoded):
    """OTLP over HTTP. `spans` and `points` hold what it answered with a 2xx status, repeats included."""

    def __init__(self, default=None, tls=None):
        super().__init__(default or Answer(body=b""), tls)

    def messages(self, signal):
        return [decode(request, signal) for request in self.accepted if f"/v1/{signal}" in request.path]


class GrpcSink(_Decoded):
    """OTLP over gRPC. Put reply bytes, or `(StatusCode, details, trailing metadata)`, in `script`."""

    def __init__(self, credentials=None, max_bytes=4 * 2**20):
        self.script, self.metadata, self._accepted = deque(), [], {signal: [] for signal in REQUESTS}
        self._server = grpc.server(
            ThreadPoolExecutor(2), options=[("grpc.max_receive_message_length", max_bytes)]
        )
        for signal, service in (
            ("traces", "trace.v1.TraceService"),
            ("metrics", "metrics.v1.MetricsService"),
        ):
            export = {"Export": grpc.unary_unary_rpc_method_handler(self._handler(signal))}
            handler = grpc.method_handlers_generic_handler(f"opentelemetry.proto.collector.{service}", export)
            self._server.add_generic_rpc_handlers([handler])
        if credentials:
            self.url = f"https://127.0.0.1:{self._server.add_secure_port('127.0.0.1:0', credentials)}"
        else:
            self.url = f"http://127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"

    def _handler(self, signal):
        def export(body, context):
            self.metadata.append(dict(context.invocation_metadata()))
            answer = self.script.popleft() if self.script else b""
            if isinstance(answer, tuple):
                context.set_trailing_metadata(answer[2])
                context.abort(*answer[:2])
            self._accepted[signal].append(REQUESTS[signal].FromString(body))
            return answer

        return export

    def messages(self, signal):
        return list(self._accepted[signal])

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop(None).wait()


@dataclass
class DatadogAgent(_Decoded):
    url: str
    grpc_url: str

    def messages(self, signal):
        found = httpx.get(f"{self.url}/test/session/{signal}", timeout=30).raise_for_status().json()
        return [ParseDict(message, REQUESTS[signal]()) for message in reversed(found)]  # Oldest first.

    def clear(self):
        httpx.get(f"{self.url}/test/session/clear").raise_for_status()


@contextlib.contextmanager
def datadog_agent(folder):
    """Datadog's real `ddapm-test-agent`."""
    http, remote = reserved_port(), reserved_port()
    command = [tool("ddapm/bin/ddapm-test-agent"), "--host", "127.0.0.1", "--port", reserved_port()]
    command += ["--otlp-http-port", http, "--otlp-grpc-port", remote, "--disable-llmobs-data-forwarding"]
    with running(command, folder / "ddapm.log", env={"HOME": str(folder)}, cwd=folder):
        agent = DatadogAgent(f"http://127.0.0.1:{http}", f"http://127.0.0.1:{remote}")
        eventually(lambda: agent.clear() is None)
        yield agent


@dataclass
class Prometheus:
    url: str

    def query(self, expression):
        """A list of `(labels, value)`."""
        reply = httpx.post(f"{self.url}/api/v1/query", data={"query": expression}, timeout=30).json()
        assert reply["status"] == "success", f"{reply} for {expression}"
        return [(item["metric"], float(item["value"][1])) for item in reply["data"]["result"]]

    def value(self, expression):
        """Of a query with one result; None if it has none."""
        results = self.query(expression)
        assert len(results) <= 1, results
        return results[0][1] if results else None


@contextlib.contextmanager
def prometheus(folder, *targets):
    """A real Prometheus that scrapes each `host:port` once a second. The first sample takes 6 seconds."""
    job = {"job_name": "turnmeter", "scrape_interval": "1s", "static_configs": [{"targets": targets}]}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    address = f"127.0.0.1:{reserved_port()}"
    command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=prometheus-data"]
    with running([*command, f"--web.listen-address={address}"], folder / "prometheus.log", cwd=folder):
        eventually(lambda: httpx.get(f"http://{address}/-/ready").is_success)
        yield Prometheus(f"http://{address}")


def promtool(*arguments, **options):
    """Fails with promtool's own words, as in `promtool("check", "metrics", input=text)`."""
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@lru_cache(maxsize=1)
def _all_samples(text):
    """A test asks many questions of one page, which is slow to parse."""
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def samples(text, name, **labels):
    """The matching samples of a `/metrics` page, as `(labels, value)`."""
    text = text.decode() if isinstance(text, bytes) else text
    return [
        (sample.labels, sample.value)
        for sample in _all_samples(text)
        if sample.name == name and labels.items() <= sample.labels.items()
    ]


def scraped(text, name, **labels):
    """The sum of those samples; None if there is none."""
    values = [value for _, value in samples(text, name, **labels)]
    return sum(values) if values else None
