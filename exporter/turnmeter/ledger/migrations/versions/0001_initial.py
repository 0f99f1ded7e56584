"""The first format. It stands alone, so that later changes to the schema cannot alter it."""

from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Text,
    false,
    text,
)

revision = "0001"
down_revision = None

_SERIAL = BigInteger().with_variant(Integer, "sqlite")
_TOTALS = (
    "turns requests input_tokens cache_read_tokens cache_write_tokens output_tokens cost reported_cost "
    "estimated_cost lower_bound_cost priced_charges unpriced_tokens unmetered_turns unmetered_requests "
    "lower_bound_turns replayed_tokens replay_cost"
)


def _required(kind: Any, names: str, default: Any = None) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False, server_default=default) for name in names.split()]


def _optional(kind: Any, names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names.split()]


def _counters(names: str) -> list[Column[Any]]:
    return _required(BigInteger, names, "0")


def _table(name: str, key: str, *groups: list[Column[Any]], **options: Any) -> None:
    columns = [column for group in groups for column in group]
    op.create_table(name, *columns, PrimaryKeyConstraint(*key.split(), name=f"pk_{name}"), **options)


def _index(table: str, columns: str, **options: Any) -> None:
    op.create_index(f"ix_{table}_{columns.replace(' ', '_')}", table, columns.split(), **options)


def _partial_index(name: str, table: str, columns: str, sqlite: str, postgresql: str = "") -> None:
    op.create_index(
        name, table, columns.split(), sqlite_where=text(sqlite), postgresql_where=text(postgresql or sqlite)
    )


def upgrade() -> None:
    _usage()
    _telemetry()
    _alerts()


def _usage() -> None:
    _table("properties", "name", _required(Text, "name value"))
    _table(
        "servers",
        "name",
        _required(Text, "name"),
        _required(Double, "first_seen"),
        _counters(_TOTALS),
        _counters("sessions skipped_records unattributed_tokens"),
        _optional(Text, "kind usage_source"),
        _optional(Double, "last_poll"),
        _optional(Text, "problem"),
        _required(Boolean, "reading_history listing_refused", false()),
        _counters("log_streams log_streams_connected"),
        _optional(Text, "log_problem"),
        _optional(Double, "log_checked"),
        _required(Double, "log_disconnected_seconds", "0"),
        _optional(JSON, "progress"),
    )
    _table(
        "sessions",
        "pk",
        _required(_SERIAL, "pk"),
        _required(Text, "server id agent agent_id customer"),
        _required(JSON, "labels"),
        _optional(Double, "first_time last_time"),
        _counters(_TOTALS),
        _required(JSON, "findings"),
        _optional(JSON, "trend"),
        _counters("last_turn_number retired_turns next_offset spare_message_tokens"),
        _optional(Text, "version"),
    )
    _index("sessions", "cost pk")
    _index("sessions", "customer last_time")
    _index("sessions", "last_time")
    _index("sessions", "server id", unique=True)
    _table(
        "turns",
        "session_pk number",
        _required(BigInteger, "session_pk"),
        _required(Integer, "number"),
        _required(Text, "id"),
        _required(Double, "start time"),
        _counters(_TOTALS),
        _optional(Text, "source main_model"),
        _optional(BigInteger, "prompt_tokens"),
        _required(Boolean, "history warmup ended lower_bound failed compacted"),
        _counters("message_tokens late"),
        _optional(Double, "open_since"),
        _optional(JSON, "tools"),
        _required(Boolean, "cancelled", false()),
        sqlite_with_rowid=False,
    )
    _partial_index("ix_turns_live", "turns", "id", "history = 0", "history = false")
    _partial_index("ix_turns_open", "turns", "open_since", "open_since IS NOT NULL")
    _index("turns", "session_pk id", unique=True)
    _index("turns", "time")
    _table(
        "retired_turns",
        "session_pk id_digest",
        _required(BigInteger, "session_pk id_digest"),
        sqlite_with_rowid=False,
    )
    _table(
        "charges",
        "pk",
        _required(_SERIAL, "pk"),
        _required(BigInteger, "session_pk"),
        _required(Integer, "turn_number"),
        _required(Double, "time"),
        _required(Text, "provider model"),
        _counters(
            "requests input_tokens cache_read_tokens cache_write_tokens cache_write_1h_tokens "
            "output_tokens reasoning_tokens"
        ),
        _optional(BigInteger, "cost"),
        _required(Text, "origin"),
        _required(Boolean, "estimated"),
    )
    _index("charges", "session_pk turn_number")
    _index("charges", "time")
    _partial_index("ix_charges_unpriced", "charges", "provider model", "cost IS NULL")
    _table(
        "spend",
        "width start server agent agent_id labels provider model",
        _required(Integer, "width"),
        _required(BigInteger, "start"),
        _required(Text, "server agent agent_id labels provider model"),
        _counters(
            "requests input_tokens cache_read_tokens cache_write_tokens output_tokens cost priced_charges "
            "unpriced_tokens"
        ),
        sqlite_with_rowid=False,
    )
    _table(
        "findings",
        "pk",
        _required(_SERIAL, "pk"),
        _required(Text, "server"),
        _optional(BigInteger, "session_pk"),
        _optional(Integer, "turn_number"),
        _required(Double, "time"),
        _required(Text, "kind tool"),
        _optional(BigInteger, "tokens limit cost"),
        _required(JSON, "detail"),
        _required(Boolean, "checked"),
    )
    _index("findings", "session_pk turn_number")
    _index("findings", "time")
    _partial_index("ix_findings_unchecked", "findings", "pk", "checked = 0", "checked = false")
    _table("finding_totals", "server kind tool", _required(Text, "server kind tool"), _counters("count"))
    _table(
        "tools",
        "server tool",
        _required(Text, "server tool"),
        _counters(
            "calls kept_calls result_tokens kept_tokens replayed_tokens replay_cost "
            "unpriced_replayed_tokens max_tokens max_payload_bytes"
        ),
    )
    _table("changes", "pk", _required(_SERIAL, "pk"), _required(BigInteger, "session_pk"))
    _table(
        "signals",
        "pk",
        _required(_SERIAL, "pk"),
        _required(Text, "server trace"),
        _required(BigInteger, "digest"),
        _required(Double, "time"),
        _optional(JSON, "signal"),
        _required(Boolean, "waiting"),
    )
    _index("signals", "server trace digest", unique=True)
    _index("signals", "waiting time")


def _telemetry() -> None:
    _table(
        "label_values", "server label value", _required(Text, "server label value"), sqlite_with_rowid=False
    )
    _table(
        "metric_totals",
        "metric labels slot",
        _required(Text, "metric labels"),
        _required(Integer, "slot"),
        _required(Double, "since"),
        _counters("value"),
        sqlite_with_rowid=False,
    )
    _table(
        "delta_marks",
        "metric labels",
        _required(Text, "metric labels"),
        _required(JSON, "accepted"),
        _required(Double, "accepted_time"),
        _optional(JSON, "offered"),
        _optional(Double, "offered_time"),
        _counters("attempts"),
        sqlite_with_rowid=False,
    )
    _table(
        "span_outbox",
        "pk",
        _required(_SERIAL, "pk"),
        _required(Double, "queued oldest newest"),
        _required(Integer, "spans size"),
        _required(LargeBinary, "payload"),
        sqlite_autoincrement=True,
    )
    _index("span_outbox", "newest spans size queued")
    _table(
        "exports",
        "signal",
        _required(Text, "signal"),
        _counters("accepted refused expired"),
        _optional(Double, "last_success failing_since"),
        _optional(Text, "problem"),
    )


def _alerts() -> None:
    _table("rules", "name", _required(Text, "name basis fingerprint"), _optional(Double, "budget_use"))
    _table(
        "alerts",
        "id",
        _required(Text, "id rule kind"),
        _optional(Text, "key"),
        _required(Text, "subject per name"),
        _optional(Text, "server agent session"),
        _optional(BigInteger, "session_pk"),
        _required(Text, "state"),
        _optional(Text, "reason level"),
        _required(Boolean, "forecast"),
        _required(Integer, "fires"),
        _required(Text, "unit"),
        _required(BigInteger, "value worst"),
        _optional(BigInteger, "limit"),
        _optional(Double, "period_start period_end window"),
        _required(Double, "fired_at seen_at"),
        _optional(Double, "ended_at review_at prune_after"),
        _required(JSON, "detail"),
    )
    _index("alerts", "fired_at id")
    _index("alerts", "key rule", unique=True)
    _index("alerts", "prune_after")
    _index("alerts", "review_at")
    _index("alerts", "session_pk")
    _index("alerts", "state rule")
    _table(
        "deliveries",
        "alert_id destination",
        _required(Text, "alert_id destination rule state"),
        _required(Double, "since expires_at"),
        _counters("attempts news told"),
        _required(Boolean, "owes_end"),
        _optional(Double, "sent_at resend_at"),
        _optional(Text, "problem memo"),
    )
    _index("deliveries", "destination resend_at")
    _index("deliveries", "state destination rule since")
    _table(
        "destinations",
        "name",
        _required(Text, "name"),
        _counters("failures refused expired claims"),
        _required(Double, "paused_at retry_at", "0"),
        _optional(Double, "failing_since"),
        _optional(Text, "problem"),
        _required(JSON, "last_sent"),
    )
    _table(
        "silences",
        "id",
        _required(Text, "id"),
        _optional(Text, "rule subject"),
        _required(Text, "comment"),
        _required(Double, "created_at expires_at"),
    )
