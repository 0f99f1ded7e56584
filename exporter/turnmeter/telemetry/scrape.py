"""`/metrics`, in Prometheus's text format.

The text is written here because prometheus-client turns money into floats, and labels every bucket anew.
"""

from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from turnmeter.config.settings import Settings
from turnmeter.ledger.database import Ledger
from turnmeter.model.money import decimal_text
from turnmeter.telemetry.metrics import METRICS, Metric
from turnmeter.telemetry.snapshot import Point, snapshot

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def scrape(ledger: Ledger, settings: Settings, now: float) -> bytes:
    """Blocks. Raises LedgerUnavailable rather than show zeros."""
    with ledger.read() as tx:
        points = snapshot(tx, settings, now)
    families: dict[str, list[Point]] = {name: [] for name in METRICS}
    for point in points:
        families[point.metric.name].append(point)
    return "".join(line for name in families for line in _family(METRICS[name], families[name])).encode()


def _family(metric: Metric, points: list[Point]) -> Iterator[str]:
    name = metric.prometheus_name
    yield f"# HELP {name} {metric.help}\n# TYPE {name} {metric.kind}\n"
    template = ",".join(f'{label}="{{}}"' for label in metric.labels)
    for _, values, slots, _ in points:
        labels = template.format(*[value.translate(_ESCAPES) for value in values])
        if metric.kind != "histogram":
            yield f"{name}{labels and f'{{{labels}}}'} {_number(metric, slots[0])}\n"
            continue
        for bound, count in zip(_bounds(metric), accumulate(slots[1:]), strict=True):
            yield f'{name}_bucket{{{labels},le="{bound}"}} {count}\n'
        yield f"{name}_sum{{{labels}}} {_number(metric, slots[0])}\n{name}_count{{{labels}}} {count}\n"


@cache
def _bounds(metric: Metric) -> list[str]:
    return [*(_number(metric, bound) for bound in metric.bounds), "+Inf"]


def _number(metric: Metric, stored: float) -> str:
    return str(stored) if metric.scale == 1 else decimal_text(int(stored))
