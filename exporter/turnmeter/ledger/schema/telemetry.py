"""Tables of metric totals and of pending spans."""

from sqlalchemy import JSON, Column, Double, Index, Integer, LargeBinary, Table, Text

from turnmeter.ledger.schema.base import counters, metadata, serial
from turnmeter.ledger.sql import Wide

# The values that have a label of their own. Any other is counted as `other`.
label_values = Table(
    "label_values",
    metadata,
    Column("server", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    sqlite_with_rowid=False,
)

metric_totals = Table(
    "metric_totals",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("labels", Text, primary_key=True),  # Their values as a JSON list, the server first.
    Column("slot", Integer, primary_key=True),  # 0 is a counter's value or a histogram's sum; n is bucket n.
    Column("since", Double, nullable=False),
    Column("value", Wide, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

# For delta temporality: how much of each series the receiver has, and what it was last offered.
delta_checkpoints = Table(
    "delta_checkpoints",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("labels", Text, primary_key=True),
    Column("accepted", JSON, nullable=False),  # Its slots.
    Column("accepted_time", Double, nullable=False),
    Column("offered", JSON(none_as_null=True)),  # Null unless a request may have reached the receiver.
    Column("offered_time", Double),
    *counters("attempts"),
    sqlite_with_rowid=False,
)

span_outbox = Table(
    "span_outbox",
    metadata,
    serial(),
    Column("queued", Double, nullable=False),
    Column("oldest", Double, nullable=False),  # No span in it ends before this or after `newest`.
    Column("newest", Double, nullable=False),
    Column("spans", Integer, nullable=False),
    Column("size", Integer, nullable=False),  # Before compression.
    Column("payload", LargeBinary, nullable=False),  # An OTLP ScopeSpans with no scope, compressed.
    Index(None, "newest", "spans", "size", "queued"),  # Choosing and counting rows reads no payload.
    sqlite_autoincrement=True,  # A slow sender must not settle a new row that took an old one's key.
)

# Counts are of spans or of data points.
exports = Table(
    "exports",
    metadata,
    Column("signal", Text, primary_key=True),
    *counters("accepted", "refused", "expired"),
    Column("last_success", Double),
    Column("failing_since", Double),
    Column("problem", Text),
)
