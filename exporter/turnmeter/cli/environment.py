"""Keeps the variables that are meant for other programs from our libraries."""

import os
import re

_OURS = re.compile(
    r"OTEL_(EXPORTER_OTLP_\w+|(TRACES|METRICS)_EXPORTER|SDK_DISABLED|BSP_SCHEDULE_DELAY|METRIC_EXPORT_INTERVAL"
    r"|RESOURCE_ATTRIBUTES|SERVICE_NAME|EXPERIMENTAL_RESOURCE_DETECTORS)"
)


def forget_foreign_variables() -> None:
    """OpenTelemetry fails as it is imported if, say, OTEL_PROPAGATORS names a package that we lack."""
    for name in list(os.environ):
        if name.startswith("OTEL_") and not _OURS.fullmatch(name):
            del os.environ[name]
