"""Generates the dashboards, the alerting rules and the telemetry reference: `python -m dashboards`."""
