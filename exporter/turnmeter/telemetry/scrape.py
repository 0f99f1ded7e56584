"""`/metrics`: the ledger's snapshot, rendered by prometheus-client."""

from collections.abc import Iterable
from functools import cache
from itertools import accumulate

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client import Metric as Family
from prometheus_client.registry import Collector

from turnmeter.config.settings import CoreSettings
from turnmeter.ledger.database import Ledger
from turnmeter.model.money import BILLION, decimal_text
from turnmeter.telemetry.metrics import METRICS, Metric, Point
from turnmeter.telemetry.snapshot import snapshot

CONTENT_TYPE = CONTENT_TYPE_PLAIN_0_0_4


def scrape(ledger: Ledger, settings: CoreSettings, now: float) -> bytes:
    """Blocks. It raises LedgerUnavailable rather than show zeros."""
    with ledger.read() as tx:
        points = snapshot(tx, settings, now)
    return generate_latest(_Snapshot(points))


class _Snapshot(Collector):
    def __init__(self, points: list[Point]) -> None:
        self._points = points

    def collect(self) -> Iterable[Family]:
        families = {
            name: Family(metric.prometheus_name.removesuffix("_total"), metric.help, metric.kind)
            for name, metric in METRICS.items()
        }
        for point in self._points:
            _add_samples(families[point.metric.name], point)
        return families.values()


def _add_samples(family: Family, point: Point) -> None:
    metric, (value, *buckets) = point.metric, point.slots
    name, labels = metric.prometheus_name, dict(zip(metric.labels, point.labels, strict=True))
    if metric.kind != "histogram":
        family.add_sample(name, labels, value / metric.scale)
        return
    for bound, count in zip(_bounds(metric), accumulate(buckets), strict=True):
        family.add_sample(f"{name}_bucket", labels | {"le": bound}, count)
    family.add_sample(f"{name}_sum", labels, value / metric.scale)
    family.add_sample(f"{name}_count", labels, sum(buckets))


@cache
def _bounds(metric: Metric) -> list[str]:
    """Queries match `le` as text, so its spelling must never change."""
    return [*(decimal_text(bound * BILLION // metric.scale) for bound in metric.bounds), "+Inf"]
