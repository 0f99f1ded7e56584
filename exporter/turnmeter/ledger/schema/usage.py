"""Tables of what was used. Retention removes old turns, charges and findings; the rest are totals."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, false

from turnmeter.clock import DAY, MINUTE
from turnmeter.ledger.schema.base import counters, metadata, serial
from turnmeter.model.usage import Totals, Usage

# Facts about the ledger itself, such as its currency.
properties = Table(
    "properties",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

servers = Table(
    "servers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("first_seen", Double, nullable=False),  # What it finished before this is history.
    *counters(*Totals._fields),
    *counters("sessions", "skipped_records", "unattributed_tokens"),
    Column("kind", Text),  # parlant4, parlant4_alpha, parlant3 or push; null until it is known.
    Column("usage_source", Text),  # A UsageSource.
    Column("last_poll", Double),  # The last one that worked.
    Column("problem", Text),  # Why the latest poll failed, with the fix.
    Column("reading_history", Boolean, nullable=False, server_default=false()),
    Column("listing_refused", Boolean, nullable=False, server_default=false()),  # Parlant 3 in production.
    *counters("log_streams", "log_streams_connected"),
    Column("log_problem", Text),
    Column("log_checked", Double),  # When its worker last wrote the log columns.
    Column("log_disconnected_seconds", Double, nullable=False, server_default="0"),
    Column("progress", JSON),  # The worker's watermark and cursors.
)

sessions = Table(
    "sessions",
    metadata,
    serial(),
    Column("server", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("agent_id", Text, nullable=False),
    Column("customer", Text, nullable=False),  # Empty if there is none.
    Column("labels", JSON, nullable=False),  # A sorted list.
    Column("first_time", Double),  # Of its turns; null while it has none.
    Column("last_time", Double),
    *counters(*Totals._fields),
    Column("findings", JSON, nullable=False),  # {kind: count}
    Column("trend", JSON(none_as_null=True)),  # An analysis.trend.SessionState.
    *counters("last_turn_number", "retired_turns", "next_offset", "spare_message_tokens"),
    Column("version", Text),
    Index(None, "server", "id", unique=True),
    Index(None, "cost", "pk"),
    Index(None, "customer", "last_time"),
    Index(None, "last_time"),
)

turns = Table(
    "turns",
    metadata,
    Column("session_pk", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("start", Double, nullable=False),
    Column("time", Double, nullable=False),  # Its end.
    *counters(*Totals._fields),  # `turns` is 1 once it is closed.
    Column("source", Text),  # A UsageSource; null while it is unmetered.
    Column("main_model", Text),  # The `provider:model` with most input, embedders aside.
    Column("prompt_tokens", BigInteger),  # That model's mean input per request.
    Column("history", Boolean, nullable=False),
    Column("warmup", Boolean, nullable=False),
    Column("ended", Boolean, nullable=False),
    Column("lower_bound", Boolean, nullable=False),
    Column("failed", Boolean, nullable=False),
    Column("compacted", Boolean, nullable=False),
    *counters("message_tokens", "late"),
    Column("open_since", Double),  # When news of it last came, by our clock; null once it is closed.
    Column("tools", JSON(none_as_null=True)),  # A ledger.rows.TurnTools.
    Column("cancelled", Boolean, nullable=False, server_default=false()),
    Index(None, "session_pk", "id", unique=True),
    Index(None, "time"),
    sqlite_with_rowid=False,
)
# A log frame names a turn by its id alone. An index of random ids is slow to write, so it omits history.
_live = turns.c.history == false()
Index("ix_turns_live", turns.c.id, sqlite_where=_live, postgresql_where=_live)
_open = turns.c.open_since.is_not(None)
Index("ix_turns_open", turns.c.open_since, sqlite_where=_open, postgresql_where=_open)

# What is left of a turn after retention: enough to refuse it a second time.
retired_turns = Table(
    "retired_turns",
    metadata,
    Column("session_pk", BigInteger, primary_key=True),
    Column("id_digest", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

# Entries are only added: a revised turn gets another for the difference.
charges = Table(
    "charges",
    metadata,
    serial(),
    Column("session_pk", BigInteger, nullable=False),
    Column("turn_number", Integer, nullable=False),
    Column("time", Double, nullable=False),
    Column("provider", Text, nullable=False),
    Column("model", Text, nullable=False),
    *counters(*Usage._fields),
    Column("cost", BigInteger),  # Null means unpriced.
    Column("origin", Text, nullable=False),
    Column("estimated", Boolean, nullable=False),
    Index(None, "session_pk", "turn_number"),
    Index(None, "time"),
)
_unpriced = charges.c.cost.is_(None)
Index(
    "ix_charges_unpriced",
    charges.c.provider,
    charges.c.model,
    sqlite_where=_unpriced,
    postgresql_where=_unpriced,
)

# Charges summed over time, so that a budget's period is a few rows. Every charge is in one row of each
# width. Every time zone's day begins on a quarter of an hour. Agent and labels are as they were when the
# charge was booked.
QUARTER_HOUR = 15 * MINUTE
SPEND_WIDTHS = (QUARTER_HOUR, DAY)
SPEND_SUMS = (
    "requests",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "cost",
    "priced_charges",
    "unpriced_tokens",
)
spend = Table(
    "spend",
    metadata,
    Column("width", Integer, primary_key=True),
    Column("start", BigInteger, primary_key=True),  # A multiple of the width.
    Column("server", Text, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("agent_id", Text, primary_key=True),
    Column("labels", Text, primary_key=True),  # A sorted list, as JSON.
    Column("provider", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    *counters(*SPEND_SUMS),
    sqlite_with_rowid=False,
)

findings = Table(
    "findings",
    metadata,
    serial(),
    Column("server", Text, nullable=False),
    Column("session_pk", BigInteger),  # Null if its trace belongs to no known session.
    Column("turn_number", Integer),
    Column("time", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("tokens", BigInteger),
    Column("limit", BigInteger),
    Column("cost", BigInteger),
    Column("detail", JSON, nullable=False),
    Column("checked", Boolean, nullable=False),  # The rules have seen it.
    Index(None, "session_pk", "turn_number"),
    Index(None, "time"),
)
_unchecked = findings.c.checked == false()
Index("ix_findings_unchecked", findings.c.pk, sqlite_where=_unchecked, postgresql_where=_unchecked)

finding_totals = Table(
    "finding_totals",
    metadata,
    Column("server", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
    *counters("count"),
)

TOOL_SUMS = ("calls", "kept_calls", "result_tokens", "kept_tokens", "replayed_tokens", "replay_cost")
TOOL_PEAKS = ("max_tokens", "max_payload_bytes")
tools = Table(
    "tools",
    metadata,
    Column("server", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
    *counters(*TOOL_SUMS, "unpriced_replayed_tokens", *TOOL_PEAKS),
)

# Sessions whose turns or cost changed, queued for the rules. A check deletes the rows that it has read.
changes = Table(
    "changes",
    metadata,
    serial(),
    Column("session_pk", BigInteger, nullable=False),
)

# What log frames said of a trace, kept until the trace has gone quiet and its session is known.
signals = Table(
    "signals",
    metadata,
    serial(),
    Column("server", Text, nullable=False),
    Column("trace", Text, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("time", Double, nullable=False),
    Column("signal", JSON(none_as_null=True)),  # Null once it is booked, so that a repeat is refused.
    Column("waiting", Boolean, nullable=False),  # False once it is booked, or no session was found for it.
    Index(None, "server", "trace", "digest", unique=True),
    Index(None, "waiting", "time"),
)
