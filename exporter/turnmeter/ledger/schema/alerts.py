"""Tables of alerts and their deliveries. They are written in the scope `alerts`."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, false

from turnmeter.ledger.schema.base import counters, metadata
from turnmeter.ledger.sql import Wide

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
