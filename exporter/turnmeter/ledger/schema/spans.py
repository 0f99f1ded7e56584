"""The table of received spans."""

from sqlalchemy import JSON, BigInteger, Column, Double, Index, Table, Text

from turnmeter.ledger.schema.base import metadata, serial

# What is kept of a span: while its trace says whose it is, and then for as long as a copy may come.
received_spans = Table(
    "received_spans",
    metadata,
    serial(),
    Column("trace", Text, nullable=False),
    Column("span", Text, nullable=False),
    Column("parent", Text, nullable=False),  # Empty for a root.
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
    Column("role", Text, nullable=False),
    Column("instrument", BigInteger, nullable=False),  # A digest of its resource and its scope.
    Column("input_tokens", BigInteger),  # Null unless it is of a model request.
    Column("facts", JSON, nullable=False),  # A sources.otlp.facts.Facts.
    Column("received", Double, nullable=False),
    Column("due", Double),  # When to look at its trace. Null once nothing is left to decide.
    Column("outcome", JSON(none_as_null=True)),  # Null until it has been booked or passed over.
    Column("expires", Double, nullable=False),
    Index(None, "trace", "span", unique=True),
    Index(None, "expires"),
)
_c = received_spans.c
_waiting, _request = _c.due.is_not(None), _c.input_tokens.is_not(None)
Index("ix_received_spans_waiting", _c.due, sqlite_where=_waiting, postgresql_where=_waiting)
Index(
    "ix_received_spans_requests",
    _c.input_tokens,
    _c.end,
    _c.instrument,
    sqlite_where=_request,
    postgresql_where=_request,
)
