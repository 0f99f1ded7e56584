"""Tables of what was used. Retention removes old turns, charges and findings; the rest are totals."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    and_,
    false,
    literal_column,
)

from turnmeter.ledger.schema.base import counters, metadata, owner_columns, serial, texts
from turnmeter.ledger.sql import Wide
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
    Column("kind", Text),  # Which version of Parlant it is, once that is known.
    Column("usage_source", Text),  # How its usage arrives, where its source has several ways.
    Column("last_poll", Double),  # The last one that worked.
    Column("problem", Text),  # Why the latest poll failed, with the fix.
    Column("reading_history", Boolean, nullable=False, server_default=false()),
    Column("listing_refused", Boolean, nullable=False, server_default=false()),  # Parlant 3 in production.
    *counters("log_streams", "log_streams_connected"),
    Column("log_problem", Text),
    Column("log_checked", Double),  # When its worker last wrote the log columns.
    Column("log_disconnected_seconds", Double, nullable=False, server_default="0"),
    Column("progress", JSON),  # The follower's watermark and cursors.
    Column("profile", JSON, nullable=False, server_default="{}"),  # A model.sessions.SourceProfile.
    *counters("recovered_turns"),  # Those that the change feed missed and a later look found.
)
# Its agent, customer, release and labels are the latest that are known. Charges keep their own.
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
    *counters("last_turn_number", "retired_turns", "next_offset", "spare_message_tokens"),
    Column("version", Text),  # The source's own mark of the copy that was last read.
    Column("release", Text, nullable=False, server_default=""),
    Column("last_event", BigInteger),  # A digest of the event before `next_offset`.
    *counters("last_place"),
    *counters("floor"),  # Turns up to this place cannot be diagnosed again, since earlier facts are gone.
    Column("changed_place", BigInteger),  # Its turns must be derived again from here. Null if they need not.
    Column("changed_at", Double),  # Since when. It is the end of time for work that is not urgent.
    Column("moved_to", BigInteger),  # The session that has taken all its turns.
    # The findings that were counted and then withdrawn: each one's identity, and whether the rules saw it.
    Column("withdrawn", JSON(none_as_null=True)),
    Index(None, "server", "id", unique=True),
    Index(None, "cost", "pk"),
    Index(None, "last_time"),
    Index(None, "agent_id", "last_time"),
    Index(None, "customer"),
)
_changed = sessions.c.changed_at.is_not(None)
Index("ix_sessions_changed", sessions.c.changed_at, sqlite_where=_changed, postgresql_where=_changed)
# The state of a session's diagnosis after the turn at `place`. It is a cache, but for the one at the floor.
checkpoints = Table(
    "checkpoints",
    metadata,
    Column("session_pk", BigInteger, primary_key=True),
    Column("slot", Integer, primary_key=True),  # Each run of turns keeps only its last state.
    Column("place", BigInteger, nullable=False),
    Column("state", Text, nullable=False),  # A diagnosis.state.SessionState.
)
turns = Table(
    "turns",
    metadata,
    Column("session_pk", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),  # In the order of arrival. It never changes.
    Column("id", Text, nullable=False),
    Column("start", Double, nullable=False),
    Column("time", Double, nullable=False),  # Its end.
    *counters(*Totals._fields),  # `turns` is 1 once it is closed.
    Column("source", Text),  # How its usage arrived; null while it is unmetered.
    Column("main_model", Text),  # The `provider:model` with most input, embedders aside.
    Column("prompt_tokens", BigInteger),  # That model's mean input per request.
    Column("history", Boolean, nullable=False),
    Column("warmup", Boolean, nullable=False),
    Column("ended", Boolean, nullable=False),
    Column("lower_bound", Boolean, nullable=False),
    Column("failed", Boolean, nullable=False),
    Column("compacted", Boolean, nullable=False),
    *counters("message_tokens"),
    Column("open_since", Double),  # When news of it last came, by our clock; null once it is closed.
    Column("cancelled", Boolean, nullable=False, server_default=false()),
    Column("stop_reason", Text),  # Why the agent stopped without a reply, if it chose to.
    Column("corrected", Boolean, nullable=False, server_default=false()),  # It was sent again, larger.
    *counters("thread"),  # Which of its session's conversations it carries on, where that can be told.
    Column("stored_at", Double, nullable=False),  # Retention counts from this.
    Column("place", BigInteger, nullable=False),  # With the id, it sorts a session's turns as they happened.
    Column("position", Integer, nullable=False),  # Counts from 1 in that order. People see it as the number.
    Column("facts", Text, nullable=False),  # A model.turns.Facts.
    Column("breakdown", Text),  # A model.turns.Breakdown.
    Index(None, "session_pk", "place", "position"),
    Index(None, "stored_at"),
    Index(None, "session_pk", "id", unique=True),
    Index(None, "time"),
)
# A log frame names a turn by its id alone. An index of random ids is slow to write, so it omits history,
# and the requests, whose places are times.
is_live = and_(turns.c.history == false(), turns.c.place < literal_column(str(2**40)))
Index("ix_turns_live", turns.c.id, sqlite_where=is_live, postgresql_where=is_live)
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
# A running total gets another row for each rise.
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
    Column("cost", Wide),  # Null means unpriced.
    Column("origin", Text, nullable=False),
    Column("estimated", Boolean, nullable=False),
    *texts("server"),
    *owner_columns(),  # Its `agent_id` is never empty.
    *texts("service_tier", "request_id"),
    *texts("assumptions"),  # What an estimate rests on, a line each.
    Column("extras", JSON(none_as_null=True)),  # A model.usage.Extras.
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
    Column("cost", Wide),
    Column("detail", JSON, nullable=False),
    Column("checked", Boolean, nullable=False),  # Whether the rules have seen it.
    Index(None, "session_pk", "turn_number"),
    Index(None, "time"),
)
_unchecked = findings.c.checked == false()
Index("ix_findings_unchecked", findings.c.pk, sqlite_where=_unchecked, postgresql_where=_unchecked)
# The queue of the rules: each row is a `model.sessions.Activity`. A check deletes the rows that it has read.
activity = Table(
    "activity",
    metadata,
    serial(),
    Column("session_pk", BigInteger, nullable=False),
    *owner_columns(),
    Column("models", JSON, nullable=False),
    Column("since", Double),
    Column("until", Double),
    Column("moved_from", JSON, nullable=False, server_default="[]"),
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
    Column("signal", JSON(none_as_null=True)),  # Null once its turn has it, so that a repeat is refused.
    Column("waiting", Boolean, nullable=False),  # False once it is used, or no session was found for it.
    Index(None, "server", "trace", "digest", unique=True),
    Index(None, "waiting", "time"),
)
# Traces that carry on an earlier turn. A row stays for ever, since its record can always be read again.
follow_ups = Table(
    "follow_ups",
    metadata,
    Column("server", Text, primary_key=True),
    Column("trace", Text, primary_key=True),
    Column("turn", Text, nullable=False),
    sqlite_with_rowid=False,
)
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
    Column("input_tokens", BigInteger),  # A request's duplicates have the same. Null for any other span.
    Column("facts", JSON, nullable=False),  # A sources.otlp.facts.Facts.
    Column("received", Double, nullable=False),
    Column("due", Double),  # When to look at its trace. Null once nothing is left to decide.
    Column("outcome", JSON(none_as_null=True)),  # Null until it has become a turn or been passed over.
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
