"""docs/telemetry.md: the prose of `reference.md`, with tables made from the declarations."""

from collections.abc import Iterable
from pathlib import Path
from string import Template

from dashboards.alarms import ALARMS
from turnmeter.telemetry.attributes import ATTRIBUTES
from turnmeter.telemetry.metrics import METRICS, Metric


def reference() -> str:
    metrics = METRICS.values()
    return Template(Path(__file__).with_name("reference.md").read_text()).substitute(
        metrics=_table(("Prometheus name", "OTLP name", "Type", "Labels", "Meaning"), map(_metric, metrics)),
        buckets=_table(
            ("Histogram", "Upper bounds"),
            ((f"`{metric.prometheus_name}`", _bounds(metric)) for metric in metrics if metric.bounds),
        ),
        attributes=_table(
            ("Attribute", "On", "Meaning"),
            ((f"`{name}`", on.replace(" ", ", "), help) for name, on, help in ATTRIBUTES),
        ),
        alarms=_table(
            ("Name", "Severity", "Minutes", "Says"),
            ((f"`{alarm.name}`", alarm.severity, str(alarm.minutes), alarm.summary) for alarm in ALARMS),
        ),
    )


def _metric(metric: Metric) -> tuple[str, ...]:
    labels = ", ".join(f"`{label}`" for label in metric.labels)
    return f"`{metric.prometheus_name}`", f"`{metric.name}`", metric.kind, labels, metric.help


def _bounds(metric: Metric) -> str:
    return ", ".join(f"{bound / metric.scale:.10g}" for bound in metric.bounds)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows))
