"""Export requests. Metrics go through the SDK's data model and encoder; spans arrive already encoded."""

from collections.abc import Iterable, Iterator
from typing import Any

from opentelemetry.exporter.otlp.proto.common.metrics_encoder import encode_metrics
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.metrics import export as sdk
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.semconv.attributes.service_attributes import SERVICE_NAME, SERVICE_VERSION

from turnmeter import __version__
from turnmeter.telemetry.metrics import Metric, Point, by_metric
from turnmeter.telemetry.otlp.environment import Warn, resource_attributes

MAX_METRIC_BYTES = 450_000  # Datadog takes 512 KiB.
_SCOPE = InstrumentationScope("turnmeter", __version__)


def nanoseconds(time: float) -> int:
    return min(max(round(time * 1e6) * 1000, 0), 2**63 - 1)


class Envelope:
    """Puts spans or metrics in a request, under this ledger's resource and scope."""

    def __init__(self, instance_id: str, warn: Warn = lambda text: None) -> None:
        ours = {SERVICE_NAME: "turnmeter", SERVICE_VERSION: __version__, "service.instance.id": instance_id}
        self._resource = Resource.create(ours | resource_attributes(warn))
        (self._empty,) = encode_metrics(self._data([])).resource_metrics

    def spans(self, encoded: bytes) -> bytes:
        """`encoded` is any number of ScopeSpans messages, one after another."""
        request = ExportTraceServiceRequest()
        scoped = request.resource_spans.add(resource=self._empty.resource).scope_spans
        scoped.add(scope=self._empty.scope_metrics[0].scope).MergeFromString(encoded)
        return request.SerializeToString()

    def metrics(self, points: Iterable[Point], currency: str, *, delta: bool) -> bytes:
        metrics = [
            sdk.Metric(metric.name, metric.help, metric.unit_in(currency), _aggregate(metric, own, delta))
            for metric, own in by_metric(points).items()
        ]
        return encode_metrics(self._data(metrics)).SerializeToString()

    def _data(self, metrics: list[sdk.Metric]) -> sdk.MetricsData:
        scope = sdk.ScopeMetrics(scope=_SCOPE, metrics=metrics, schema_url="")
        return sdk.MetricsData(
            [sdk.ResourceMetrics(resource=self._resource, scope_metrics=[scope], schema_url="")]
        )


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


def _aggregate(metric: Metric, points: list[Point], delta: bool) -> sdk.Gauge | sdk.Sum | sdk.Histogram:
    temporality = sdk.AggregationTemporality.DELTA if delta else sdk.AggregationTemporality.CUMULATIVE
    if metric.kind == "histogram":
        return sdk.Histogram([_histogram_point(point) for point in points], temporality)
    numbers = [_number_point(point) for point in points]
    return sdk.Gauge(numbers) if metric.kind == "gauge" else sdk.Sum(numbers, temporality, is_monotonic=True)


def _place(point: Point) -> dict[str, Any]:
    # To Prometheus an empty label is no label, and Datadog would make a tag of it.
    labels = zip(point.metric.labels, point.labels, strict=True)
    return {
        "attributes": {name: value for name, value in labels if value},
        "start_time_unix_nano": nanoseconds(min(point.start or point.time, point.time)),
        "time_unix_nano": nanoseconds(point.time),
    }


def _number_point(point: Point) -> sdk.NumberDataPoint:
    metric, value = point.metric, point.slots[0]
    fractional = metric.scale > 1 or metric.unit in ("s", "1")  # A series must keep one type of number.
    return sdk.NumberDataPoint(**_place(point), value=value / metric.scale if fractional else int(value))


def _histogram_point(point: Point) -> sdk.HistogramDataPoint:
    metric, (total, *buckets) = point.metric, point.slots
    unknown: Any = None  # The ledger keeps no extremes, and the encoder leaves out what is None.
    return sdk.HistogramDataPoint(
        **_place(point),
        count=int(sum(buckets)),
        sum=total / metric.scale,
        bucket_counts=list(map(int, buckets)),
        explicit_bounds=[bound / metric.scale for bound in metric.bounds],
        min=unknown,
        max=unknown,
    )
