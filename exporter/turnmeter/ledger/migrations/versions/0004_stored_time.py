"""Notes when each turn was stored, and that nobody has told this ledger how long to keep turns."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("turns", sa.Column("stored_at", sa.Double))
    # History may have been imported a moment ago, so its age counts from now.
    stored = sa.text("UPDATE turns SET stored_at = CASE WHEN history THEN :now ELSE time END")
    op.execute(stored.bindparams(now=time.time()))
    op.create_index("ix_turns_stored_at", "turns", ["stored_at"])
    # A new ledger has no currency yet. One in use may have been kept for any length of time.
    op.execute("INSERT INTO properties SELECT 'retention', 'inf' FROM properties WHERE name = 'currency'")
    # Earlier versions removed the oldest turns first, so none that is gone was later than any that is left.
    bounds = "SELECT (SELECT max(last_time) FROM sessions WHERE retired_turns > 0), min(time) FROM turns"
    thinned, earliest = op.get_bind().execute(sa.text(bounds)).one()
    if thinned is not None:
        until = thinned if earliest is None else min(thinned, earliest - 0.001)
        op.execute(
            sa.text("INSERT INTO properties VALUES ('expired_until', :time)").bindparams(time=str(until))
        )
    op.drop_index("ix_sessions_thinned", "sessions")
