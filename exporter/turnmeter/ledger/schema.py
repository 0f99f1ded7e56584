"""The ledger's tables. Times are seconds since the epoch; costs are integer billionths."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    and_,
    false,
    literal_column,
)

from turnmeter.ledger.sql import Names, Wide, Writer
from turnmeter.model.times import DAY, QUARTER_HOUR
from turnmeter.model.turns import ToolUse
from turnmeter.model.usage import Spend, Totals, Usage

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)


def serial() -> Column[int]:
    """A generated primary key. SQLite generates one only for a plain INTEGER."""
    return Column("pk", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def counters(*names: str) -> list[Column[Any]]:
    """A name that ends in `cost` is of money."""
    return [
        Column(name, Wide if name.endswith("cost") else BigInteger, nullable=False, server_default="0")
        for name in names
    ]


def texts(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, nullable=False, server_default="") for name in names]


def index_where(name: str, condition: ColumnElement[bool], *columns: ColumnElement[Any]) -> None:
    Index(name, *columns, sqlite_where=condition, postgresql_where=condition)


def owner_columns() -> list[Column[Any]]:
    """The fields of a `model.sessions.Owner`."""
    labels = Column("labels", JSON, nullable=False, server_default="[]")
    return [*texts("agent", "agent_id", "customer", "release"), labels]


# --- What was used. Retention removes old turns, charges and findings; the rest are totals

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
index_where("ix_sessions_changed", sessions.c.changed_at.is_not(None), sessions.c.changed_at)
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
index_where("ix_turns_live", is_live, turns.c.id)
index_where("ix_turns_open", turns.c.open_since.is_not(None), turns.c.open_since)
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
index_where("ix_charges_unpriced", charges.c.cost.is_(None), charges.c.provider, charges.c.model)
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
index_where("ix_findings_unchecked", findings.c.checked == false(), findings.c.pk)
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
index_where("ix_received_spans_waiting", _c.due.is_not(None), _c.due)
index_where(
    "ix_received_spans_requests", _c.input_tokens.is_not(None), _c.input_tokens, _c.end, _c.instrument
)


# --- Roll-ups
# A roll-up is a sum that is only ever moved by differences, so it does not depend on their order. No key
# holds a list or more than one name of 256 characters. Further names are plain columns, and the key holds
# their digest.

FOR_EVER = math.inf
WITH_DETAIL = 0  # The rows go when retention takes the turns of their time.
_NUMBERS = dict.fromkeys(("labelled", "session_pk", "bucket", "start", "digest"), BigInteger) | {
    "width": Integer
}


ROLLUPS: "list[Rollup]" = []


class Rollup:
    def __init__(
        self,
        name: str,
        *,
        key: Names,
        details: Names = (),
        amounts: Names,
        peaks: Names = (),
        lows: Names = (),
        keep: Mapping[int, float] = {},
    ) -> None:
        """`keep` has the widths of its rows, each with the least time for which such a row is kept.

        A width is `QUARTER_HOUR`, or `DAY` for a day in the ledger's time zone. Without any, a row sums all
        time. The amounts that are named in `peaks` keep their largest value instead of adding up, and those
        in `lows` their smallest.
        """
        self.key, self.details, self.amounts, self.keep = key, details, amounts, keep
        self._extremes = [(amounts.index(name), max if name in peaks else min) for name in peaks + lows]
        more = (*(["width", "start"] if keep else []), *(["digest"] if details else []))
        primary = [Column(part, _NUMBERS.get(part, Text), primary_key=True) for part in (*key, *more)]
        self.table = Table(
            name,
            metadata,
            *primary,
            *(Column(part, JSON if part == "labels" else Text, nullable=False) for part in details),
            *counters(*amounts),
            *([Index(None, "width", "start")] if keep else []),
            sqlite_with_rowid=not (keep or details),
        )
        self.added = tuple(name for name in amounts if name not in peaks + lows)
        self.columns = (*key, *details, *sorted(more, key=lambda name: name != "digest"), *amounts)
        self.write = Writer(self.table, self.columns, add=self.added, peak=peaks, low=lows)
        ROLLUPS.append(self)

    def combine(self, parts: Sequence[Sequence[int]]) -> list[int]:
        """The amounts of several entries, as those of one."""
        columns = list(zip(*parts, strict=True))
        sums: list[int] = list(map(sum, columns))
        for place, pick in self._extremes:
            sums[place] = pick(columns[place])
        return sums


# Spend is kept by server, agent, release and labels, so that any budget can pick its rows, even one that is
# added later. There may be as many sets of labels as sessions, so rows whose `labelled` is 0 ignore labels
# and hold all spend. The others hold labelled spend once more, by its whole set of labels.
_OWNER = ("server", "agent_id")
_MODEL = (*_OWNER, "release", "provider", "model", "labels")
_IN_ANY_ZONE = {QUARTER_HOUR: 400 * DAY, DAY: FOR_EVER}  # A provider's bill goes by days in UTC.

SPEND_BY_AGENT = Rollup(
    "spend_by_agent",
    key=("labelled",),
    details=_MODEL,
    amounts=Spend._fields,
    keep=_IN_ANY_ZONE,
)
SPEND_BY_CUSTOMER = Rollup(
    "spend_by_customer",
    key=("labelled", "customer"),  # The customer is empty for usage without one.
    details=_MODEL,
    amounts=Spend._fields,
    keep={QUARTER_HOUR: WITH_DETAIL, DAY: FOR_EVER},
)
SPEND_BY_SESSION = Rollup(
    "spend_by_session",
    key=("session_pk",),
    details=(*_OWNER, "customer", "release", "labels"),
    amounts=Spend._fields,
    keep={DAY: FOR_EVER},  # It is all that says who spent what in a session once its charges are gone.
)
# The turns that were cut short or lack usage. Any sum of spend that they belong to is a lower bound.
GAPS = Rollup(
    "gaps",
    key=("customer",),
    details=(*_OWNER, "release", "labels"),
    amounts=("turns",),
    keep=_IN_ANY_ZONE,
)
AGENT_NAMES = Rollup(
    "agent_names",
    key=("agent_id",),
    details=("server", "agent"),
    amounts=("last_used",),  # In milliseconds.
    peaks=("last_used",),
)
TOOL_PEAKS = ("max_tokens", "max_payload_bytes")
TOOLS = Rollup("tools", key=("server", "tool"), amounts=ToolUse._fields, peaks=TOOL_PEAKS)
TOOL_DAYS = Rollup(
    "tool_days",
    key=("server", "tool"),
    amounts=ToolUse._fields,
    peaks=TOOL_PEAKS,
    keep={DAY: 400 * DAY},
)
# It tells which sessions a tool hurt, and when and with which release its results changed.
TOOL_SESSIONS = Rollup(
    "tool_sessions",
    key=("server", "tool", "session_pk"),
    details=("release",),
    amounts=(*ToolUse._fields, "first_used", "last_used"),  # The last two are in milliseconds.
    peaks=(*TOOL_PEAKS, "last_used"),
    lows=("first_used",),
    keep={DAY: WITH_DETAIL},
)
# What the causes of any slice of spend are read from. A tool's first sends are summed with its replays.
_SHARE = ("server", "release", "model", "kind", "name")
SHARES_BY_AGENT, SHARES_BY_CUSTOMER = (
    Rollup(
        f"shares_by_{name}",
        key=(key,),
        details=(*_SHARE, *more),
        amounts=("tokens", "cost"),
        keep={DAY: FOR_EVER},
    )
    for name, key, *more in (("agent", "agent_id"), ("customer", "customer", "agent_id", "labels"))
)
# The histogram of results. A bucket holds the sizes up to its number, a power of two, and above half of it.
TOOL_SIZES = Rollup(
    "tool_sizes",
    key=("server", "tool", "bucket"),
    amounts=("results", "tokens"),
    keep={DAY: 400 * DAY},
)
FINDING_TOTALS = Rollup("finding_totals", key=("server", "kind", "tool"), amounts=("count",))


Index("ix_agent_names_agent", AGENT_NAMES.table.c.agent)
Index("ix_tool_sessions_first_used", *TOOL_SESSIONS.table.c["server", "tool", "first_used"])


# --- Alerts and their deliveries, which are written in the scope `alerts`

# The rules as the last check knew them.
rules = Table(
    "rules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("basis", Text, nullable=False),  # What it measures and its limit. A change ends its alerts.
    Column("fingerprint", Text, nullable=False),  # A change has the active sessions checked again.
    Column("budget_use", Double),  # The largest share of its limit that a subject has used.
)

# See model.alerts.Alert.
alerts = Table(
    "alerts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("rule", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("key", Text),  # Null once it has resolved or ended, which frees the key for the next alert.
    Column("subject", Text, nullable=False),
    Column("per", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("server", Text),
    Column("agent", Text),
    Column("session", Text),
    Column("session_pk", BigInteger),
    Column("state", Text, nullable=False),
    Column("reason", Text),
    Column("level", Text),  # A percentage, as decimal text.
    Column("forecast", Boolean, nullable=False),
    Column("notification_count", Integer, nullable=False),
    Column("unit", Text, nullable=False),
    Column("value", Wide, nullable=False),
    Column("worst", Wide, nullable=False),
    Column("limit", Wide),
    Column("period_start", Double),
    Column("period_end", Double),
    Column("window", Double),
    Column("fired_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("review_at", Double),
    Column("prune_after", Double),  # When it stopped mattering. Null while it prevents a second firing.
    Column("detail", JSON, nullable=False),
    Column("agent_id", Text),
    Column("cumulative", Boolean, nullable=False, server_default=false()),
    Column("announces_end", Boolean, nullable=False, server_default=false()),
    Column("when_idle", Text),
    Column("stamp", JSON(none_as_null=True)),  # A model.alerts.Stamp.
    Index(None, "key", "rule", unique=True),
    Index(None, "state", "rule"),
    Index(None, "review_at"),
    Index(None, "prune_after"),
    Index(None, "fired_at", "id"),
    Index(None, "session_pk"),
)

# One alert's delivery to one destination. Further news reuses the row, so an outage piles up nothing.
deliveries = Table(
    "deliveries",
    metadata,
    Column("alert_id", Text, primary_key=True),
    Column("destination", Text, primary_key=True),
    Column("rule", Text, nullable=False),
    Column("state", Text, nullable=False),  # A ledger.deliveries.DeliveryState.
    Column("since", Double, nullable=False),  # When it began to wait.
    Column("expires_at", Double, nullable=False),
    *counters("attempts"),  # Failed ones, since the latest news.
    *counters("revision"),  # Rises with each piece of news, so that a send settles only what it carried.
    *counters("sent_count"),  # The alert's `notification_count` when it was last sent.
    Column("needs_resolve", Boolean, nullable=False),  # The destination was told of it and awaits its end.
    Column("sent_at", Double),
    Column("resend_at", Double),
    Column("problem", Text),
    Column("external_ref", Text),  # The sender's own note, such as a Slack thread.
    # Until then it waits for more news of its session.
    Column("held_until", Double, nullable=False, server_default="0"),
    Index(None, "state", "destination", "rule", "since"),
    Index(None, "destination", "resend_at"),
)

destinations = Table(
    "destinations",
    metadata,
    Column("name", Text, primary_key=True),
    *counters("failures", "refused", "expired"),  # Failures are those in a row; the others never fall.
    *counters("claims"),  # Rises whenever a replica sets out to send.
    # Nobody sends between these two times. With the first, a clock that is set back makes no pause longer.
    Column("paused_at", Double, nullable=False, server_default="0"),
    Column("retry_at", Double, nullable=False, server_default="0"),
    Column("failing_since", Double),
    Column("problem", Text),
    Column("last_sent", JSON, nullable=False),  # {rule: time}, for `group_interval`.
)

silences = Table(
    "silences",
    metadata,
    Column("id", Text, primary_key=True),
    Column("rule", Text),
    Column("subject", Text),
    Column("comment", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
)
refusals = Table(
    "refusals",
    metadata,
    Column("rule", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("session_pk", BigInteger, primary_key=True),  # It is 0 if the session was not known.
    Column("requests", BigInteger, nullable=False),
    Column("time", Double, nullable=False),
)


# --- Metric totals and pending spans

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
