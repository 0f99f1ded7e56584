"""Export requests."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.metrics.v1 import metrics_pb2
from opentelemetry.sdk.resources import Resource

from turnmeter import __version__
from turnmeter.telemetry.metrics import Metric
from turnmeter.telemetry.otlp.environment import resource_attributes
from turnmeter.telemetry.otlp.wire import Value, attribute_encoder, field, nanoseconds

MAX_METRIC_BYTES = 450_000  # Datadog takes 512 KiB.
_SCOPE = field(1, InstrumentationScope(name="turnmeter", version=__version__).SerializeToString())


class DataPoint(NamedTuple):
    metric: Metric
    labels: tuple[str, ...]
    slots: Sequence[float]
    start: float
    time: float


def _pairs(attributes: Iterable[tuple[str, str]]) -> list[KeyValue]:
    return [KeyValue(key=key, value=AnyValue(string_value=value)) for key, value in attributes]


def _plain(value: object) -> Value:
    if isinstance(value, list | tuple):
        return tuple(map(str, value))
    return value if isinstance(value, int | float) else str(value)


class Envelope:
    """Wraps spans or metrics in their resource and scope, which both signals lay out alike."""

    def __init__(self, instance_id: str) -> None:
        ours = {
            "service.name": "turnmeter",
            "service.version": __version__,
            "service.instance.id": instance_id,
        }
        resource = Resource.create(ours | resource_attributes())
        self._resource = field(
            1,
            b"".join(attribute_encoder(1, key)(_plain(value)) for key, value in resource.attributes.items()),
        )

    def wrap(self, payload: bytes) -> bytes:
        return field(1, self._resource + field(2, _SCOPE + payload))


def batches(points: Iterable[DataPoint]) -> Iterator[list[DataPoint]]:
    """Each is sure to encode to less than MAX_METRIC_BYTES, descriptions aside."""
    batch: list[DataPoint] = []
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


def encode_points(points: Iterable[DataPoint], currency: str, *, delta: bool) -> bytes:
    """A ScopeMetrics with no scope."""
    scope = metrics_pb2.ScopeMetrics()
    messages: dict[str, metrics_pb2.Metric] = {}
    for point in points:
        metric = point.metric
        if metric.name not in messages:
            messages[metric.name] = _describe(scope, metric, currency, delta)
        _add(messages[metric.name], point)
    return scope.SerializeToString()


def _describe(
    scope: metrics_pb2.ScopeMetrics, metric: Metric, currency: str, delta: bool
) -> metrics_pb2.Metric:
    message = scope.metrics.add(name=metric.name, description=metric.help, unit=metric.unit_in(currency))
    if metric.kind == "counter":
        message.sum.is_monotonic = True
    if metric.kind != "gauge":
        (message.sum if metric.kind == "counter" else message.histogram).aggregation_temporality = (
            metrics_pb2.AGGREGATION_TEMPORALITY_DELTA
            if delta
            else metrics_pb2.AGGREGATION_TEMPORALITY_CUMULATIVE
        )
    return message


def _add(message: metrics_pb2.Metric, point: DataPoint) -> None:
    metric, labels, (value, *counts), start, time = point
    data: metrics_pb2.HistogramDataPoint | metrics_pb2.NumberDataPoint
    if metric.kind == "histogram":
        data = message.histogram.data_points.add(
            count=int(sum(counts)),
            sum=value / metric.scale,
            bucket_counts=map(int, counts),
            explicit_bounds=[bound / metric.scale for bound in metric.bounds],
        )
    else:
        data = (message.sum if metric.kind == "counter" else message.gauge).data_points.add()
        if metric.scale > 1 or metric.unit in ("s", "1"):  # A series must keep one type.
            data.as_double = value / metric.scale
        else:
            data.as_int = int(value)
    # To Prometheus an empty label is no label, and Datadog would make a tag of it.
    data.attributes.extend(_pairs(pair for pair in zip(metric.labels, labels, strict=True) if pair[1]))
    data.time_unix_nano = nanoseconds(time)
    if metric.kind != "gauge":
        data.start_time_unix_nano = nanoseconds(min(start, time))
