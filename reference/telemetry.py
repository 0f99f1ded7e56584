"""The metrics, span attributes and shipped rules, from their declarations."""

from string import Template

from dashboards.alarms import ALARMS
from reference.markdown import table
from turnmeter.telemetry.attributes import ATTRIBUTES
from turnmeter.telemetry.metrics import METRICS, Metric


def page(prose: str) -> str:
    metrics = METRICS.values()
    return Template(prose).substitute(
        metrics=table(("Prometheus name", "OTLP name", "Type", "Labels", "Meaning"), map(_metric, metrics)),
        buckets=table(
            ("Histogram", "Upper bounds"),
            ((f"`{metric.prometheus_name}`", _bounds(metric)) for metric in metrics if metric.bounds),
        ),
        attributes=table(
            ("Attribute", "On", "Meaning"),
            ((f"`{name}`", on.replace(" ", ", "), help) for name, on, help in ATTRIBUTES),
        ),
        alarms=table(
            ("Name", "Severity", "Minutes", "Says"),
            ((f"`{alarm.name}`", alarm.severity, str(alarm.minutes), alarm.summary) for alarm in ALARMS),
        ),
    )


def _metric(metric: Metric) -> tuple[str, ...]:
    labels = ", ".join(f"`{label}`" for label in metric.labels)
    return f"`{metric.prometheus_name}`", f"`{metric.name}`", metric.kind, labels, metric.help


def _bounds(metric: Metric) -> str:
    return ", ".join(f"{bound / metric.scale:.10g}" for bound in metric.bounds)
