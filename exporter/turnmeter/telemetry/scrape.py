"""`/metrics`: the ledger's snapshot in Prometheus's text format.

prometheus-client would check every name again on every line, which takes most of a scrape's time.
"""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from turnmeter.config.settings import CoreSettings
from turnmeter.ledger.database import Ledger
from turnmeter.model.money import BILLION, decimal_text
from turnmeter.telemetry.metrics import METRICS, Metric, Point
from turnmeter.telemetry.snapshot import snapshot

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", '"': r"\""})


def scrape(ledger: Ledger, settings: CoreSettings, now: float) -> bytes:
    """Blocks. It raises LedgerUnavailable rather than show zeros."""
    with ledger.read() as tx:
        points = snapshot(tx, settings, now)
    lines = {
        name: [
            f"# HELP {metric.prometheus_name} {metric.help}\n# TYPE {metric.prometheus_name} {metric.kind}\n"
        ]
        for name, metric in METRICS.items()
    }
    for point in points:
        lines[point.metric.name] += _samples(point)
    return "".join(map("".join, lines.values())).encode()


def _samples(point: Point) -> Iterator[str]:
    metric, (value, *buckets) = point.metric, point.slots
    name = metric.prometheus_name
    pairs = [
        f'{label}="{text.translate(_ESCAPES)}"'
        for label, text in zip(metric.labels, point.labels, strict=True)
    ]
    labels = _braced(pairs)
    if metric.kind != "histogram":
        yield f"{name}{labels} {value / metric.scale}\n"
        return
    before, _, after = _braced([*pairs, 'le="\n"']).partition("\n")  # Any other line break is escaped.
    for bound, count in zip(_bounds(metric), accumulate(buckets), strict=True):
        yield f"{name}_bucket{before}{bound}{after} {float(count)}\n"
    yield f"{name}_sum{labels} {value / metric.scale}\n{name}_count{labels} {float(sum(buckets))}\n"


def _braced(pairs: list[str]) -> str:
    return f"{{{','.join(sorted(pairs))}}}" if pairs else ""


@cache
def _bounds(metric: Metric) -> list[str]:
    """Queries match `le` as text, so its spelling must never change."""
    return [*(decimal_text(bound * BILLION // metric.scale) for bound in metric.bounds), "+Inf"]
