"""`/metrics`: the ledger's snapshot in Prometheus's text format."""

from collections.abc import Iterable
from itertools import accumulate
from types import SimpleNamespace

from prometheus_client import Metric as Family
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from turnmeter.config.settings import CoreSettings
from turnmeter.ledger.database import Ledger
from turnmeter.model.money import BILLION, decimal_text
from turnmeter.telemetry.metrics import Metric, Point, by_metric
from turnmeter.telemetry.snapshot import snapshot

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def scrape(ledger: Ledger, settings: CoreSettings, now: float) -> bytes:
    """Blocks. It raises LedgerUnavailable rather than show zeros."""
    with ledger.read() as tx:
        points = by_metric(snapshot(tx, settings, now))
    return generate_latest(SimpleNamespace(collect=lambda: map(_family, points, points.values())))


def _family(metric: Metric, points: Iterable[Point]) -> Family:
    if metric.kind != "histogram":
        kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
        numbers = kind(metric.prometheus_name, metric.help, labels=metric.labels)
        for point in points:
            numbers.add_metric(point.labels, point.slots[0] / metric.scale)
        return numbers
    histograms = HistogramMetricFamily(metric.prometheus_name, metric.help, labels=metric.labels)
    # Queries match `le` as text, so its spelling must never change.
    bounds = [*(decimal_text(bound * BILLION // metric.scale) for bound in metric.bounds), "+Inf"]
    for point in points:
        total, *counts = point.slots
        buckets = list(zip(bounds, accumulate(counts), strict=True))
        histograms.add_metric(point.labels, buckets, total / metric.scale)
    return histograms
