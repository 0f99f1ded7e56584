"""The tables, by subject. Importing this package puts all of them in `metadata`."""

from turnmeter.ledger.schema import alerts, rollups, telemetry, usage
from turnmeter.ledger.schema.base import metadata

__all__ = ["alerts", "metadata", "rollups", "spans", "telemetry", "usage"]
