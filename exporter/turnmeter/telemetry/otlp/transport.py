"""Makes export requests, and one attempt to hand each to a receiver."""

import asyncio
import base64
import json
import ssl
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import httpx
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.metrics.v1 import metrics_pb2 as pb
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.semconv.attributes.service_attributes import SERVICE_NAME, SERVICE_VERSION

from turnmeter import __version__, outbound
from turnmeter.errors import Rejected, TryLater
from turnmeter.model.times import Clock
from turnmeter.outbound import describe, new_tls_context, quoted, retry_after, tls_context
from turnmeter.telemetry.metrics import Point, by_metric
from turnmeter.telemetry.otlp.environment import OtlpSignal, Target, Warn, resource_attributes

# --- Requests

_DELTA, _CUMULATIVE = pb.AGGREGATION_TEMPORALITY_DELTA, pb.AGGREGATION_TEMPORALITY_CUMULATIVE
MAX_METRIC_BYTES = 450_000  # Datadog takes 512 KiB.
_SCOPE = InstrumentationScope(name="turnmeter", version=__version__)


def nanoseconds(time: float) -> int:
    return min(max(round(time * 1e6) * 1000, 0), 2**63 - 1)


class Envelope:
    """Puts spans or metrics in a request, under this ledger's resource and scope."""

    def __init__(self, instance_id: str, warn: Warn = lambda text: None) -> None:
        ours = {SERVICE_NAME: "turnmeter", SERVICE_VERSION: __version__, "service.instance.id": instance_id}
        self._resource = Resource(attributes=_attributes(ours | resource_attributes(warn)))

    def spans(self, encoded: bytes) -> bytes:
        """`encoded` is any number of ScopeSpans messages, one after another."""
        request = traces.ExportTraceServiceRequest()
        request.resource_spans.add(resource=self._resource).scope_spans.add(scope=_SCOPE).MergeFromString(
            encoded
        )
        return request.SerializeToString()

    def metrics(self, points: Iterable[Point], currency: str, *, delta: bool) -> bytes:
        request = ExportMetricsServiceRequest()
        scope = request.resource_metrics.add(resource=self._resource).scope_metrics.add(scope=_SCOPE)
        for metric, own in by_metric(points).items():
            message = scope.metrics.add(
                name=metric.name, description=metric.help, unit=metric.unit_in(currency)
            )
            data = getattr(message, "sum" if metric.kind == "counter" else metric.kind)
            if metric.kind != "gauge":
                data.aggregation_temporality = _DELTA if delta else _CUMULATIVE
            if metric.kind == "counter":
                data.is_monotonic = True
            for point in own:
                data.data_points.add(**_place(point), **_value(point))
        return request.SerializeToString()


def batches(points: Iterable[Point]) -> Iterator[list[Point]]:
    """Each is sure to encode to less than MAX_METRIC_BYTES, descriptions aside."""
    batch: list[Point] = []
    size = 0
    for point in points:
        most = 50 + 16 * len(point.slots) + sum(25 + len(value.encode()) for value in point.labels)
        if batch and size + most > MAX_METRIC_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(point)
        size += most
    if batch:
        yield batch


def _attributes(texts: Mapping[str, str]) -> list[KeyValue]:
    """To Prometheus an empty label is no label, and Datadog would make a tag of it."""
    return [KeyValue(key=key, value=AnyValue(string_value=text)) for key, text in texts.items() if text]


def _place(point: Point) -> dict[str, Any]:
    start = None if point.metric.kind == "gauge" else nanoseconds(min(point.start or point.time, point.time))
    return {
        "attributes": _attributes(dict(zip(point.metric.labels, point.labels, strict=True))),
        "start_time_unix_nano": start,
        "time_unix_nano": nanoseconds(point.time),
    }


def _value(point: Point) -> dict[str, Any]:
    metric, (total, *buckets) = point.metric, point.slots
    if metric.kind == "histogram":
        return {
            "count": int(sum(buckets)),
            "sum": total / metric.scale,
            "bucket_counts": list(map(int, buckets)),
            "explicit_bounds": [bound / metric.scale for bound in metric.bounds],
        }
    is_fractional = metric.scale > 1 or metric.unit in ("s", "1")  # A series must keep one type of number.
    return {"as_double": total / metric.scale} if is_fractional else {"as_int": int(total)}


# --- One attempt, and what came of it
# The SDK's exporters are not used: they retry in memory, and report a partial rejection as a success.

CHECK_HEADERS = "; check the key in OTEL_EXPORTER_OTLP_HEADERS"
# A key that is wrong, or a route that is missing, says nothing of the request. It is sent again until mended.
_MENDABLE = (401, 403, 404, 405, 407)
_MAX_REPLY_BYTES = 2**16
_WINDOW_BITS = {"gzip": 31, "deflate": 15}
_CHECK_ENDPOINT = "; check OTEL_EXPORTER_OTLP_ENDPOINT"
_HINTS = {401: CHECK_HEADERS, 403: CHECK_HEADERS, 404: _CHECK_ENDPOINT, 405: _CHECK_ENDPOINT}


class TooLarge(Rejected):
    """Smaller requests may be accepted."""


class Unanswered(TryLater):
    """The request may have arrived all the same."""


class Accepted(NamedTuple):
    """The request was accepted, but for `rejected` of its items. Those must not be sent again."""

    rejected: int = 0
    message: str = ""

    @classmethod
    def decode(cls, body: bytes, target: Target) -> "Accepted":
        try:  # The replies of all signals are laid out alike.
            partial = traces.ExportTraceServiceResponse.FromString(body).partial_success
        except DecodeError:
            return cls()
        return cls(partial.rejected_spans, quoted(partial.error_message, target.secrets))


class Transport(Protocol):
    async def send(self, request: bytes) -> Accepted:
        """Takes protobuf. Raises TryLater or Rejected, with a reason that is safe to show."""

    async def aclose(self) -> None: ...


def target_tls(target: Target) -> ssl.SSLContext:
    authority, certificate, key = map(target.variable, ("CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"))
    if key.value and not certificate.value:
        raise key.error(f"needs {certificate.name} as well")
    ca_file, setting = authority.file(), f"{authority.name}: the file"
    if not (path := certificate.file()):
        return tls_context(ca_file, setting)
    context = new_tls_context(ca_file, setting)
    try:  # With no password given, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(path, key.file(), password="")
    except ssl.SSLError:
        raise certificate.error(f"must be a PEM certificate with its unencrypted key in {key.name}") from None
    return context


class HttpTransport:
    def __init__(self, target: Target, clock: Clock) -> None:
        self._target, self._clock = target, clock
        headers = dict(target.headers)
        headers["content-type"] = f"application/{'json' if target.protocol == 'http/json' else 'x-protobuf'}"
        if target.compression != "none":
            headers["content-encoding"] = target.compression
        self._client = outbound.http_client(headers, target_tls(target), target.timeout)

    async def send(self, request: bytes) -> Accepted:
        content = await asyncio.to_thread(self._encode, request)
        try:
            # The client's own timeouts come first and say more, but a reply that trickles in escapes them.
            reply = await outbound.request(
                self._client,
                self._target.url,
                content,
                seconds=self._target.timeout + 1,
                max_bytes=_MAX_REPLY_BYTES,
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise TryLater(describe(error)) from None
        except (httpx.HTTPError, OSError) as error:
            raise Unanswered(describe(error)) from None
        self._check(reply)
        return self._accepted(reply.content)

    async def aclose(self) -> None:
        await self._client.aclose()

    def _encode(self, request: bytes) -> bytes:
        if self._target.protocol == "http/json":
            request = _as_json(request, self._target.signal)
        bits = _WINDOW_BITS.get(self._target.compression)
        return zlib.compress(request, 1, bits) if bits else request

    def _check(self, reply: outbound.Reply) -> None:
        status = reply.status
        words = quoted(_reason(reply), self._target.secrets) if status >= 400 else ""
        reason = f"it answered {status}{f' ({words})' if words else ''}{_HINTS.get(status, '')}"
        if status in (*_MENDABLE, 429, 502, 503, 504):
            failure = Unanswered if status in (502, 504) else TryLater  # A gateway may have passed it on.
            raise failure(reason, retry_after(reply, self._clock()))
        if status >= 400:
            raise (TooLarge if status == 413 else Rejected)(reason)
        # Whatever this is, such as a sign-in page, it is no receiver and has refused nothing.
        if status >= 300:
            raise TryLater(f"it answered with a redirect{_CHECK_ENDPOINT}")
        if outbound.is_web_page(reply):
            raise TryLater(f"it answered with a web page{_CHECK_ENDPOINT}")

    def _accepted(self, body: bytes) -> Accepted:
        if not body.startswith(b"{"):
            return Accepted.decode(body, self._target)
        try:
            partial = json.loads(body)["partialSuccess"]
            rejected = int(partial.get("rejectedSpans") or partial.get("rejectedDataPoints") or 0)
            return Accepted(rejected, quoted(str(partial.get("errorMessage", "")), self._target.secrets))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            return Accepted()


def _reason(reply: outbound.Reply) -> str:
    """The specification has it in a `Status`, encoded as the request was. Gateways write what they like."""
    if "protobuf" not in reply.headers.get("content-type", ""):
        return outbound.reason_in(reply)
    try:
        return str(Status.FromString(reply.content).message)
    except DecodeError:
        return ""


def _as_json(request: bytes, signal: OtlpSignal) -> bytes:
    kind = traces.ExportTraceServiceRequest if signal == "traces" else ExportMetricsServiceRequest
    document = MessageToDict(kind.FromString(request), use_integers_for_enums=True)
    for group in document.get("resourceSpans", ()):
        for span in (span for scope in group["scopeSpans"] for span in scope.get("spans", ())):
            for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[name] = base64.b64decode(span[name]).hex()  # OTLP departs from protobuf's JSON here.
    return json.dumps(document, separators=(",", ":")).encode()
