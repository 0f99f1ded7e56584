"""Keeps all that a charge's price depends on, sums estimates, parts and savings, and takes in spans.

A migration must do the same thing for ever, so this one uses none of the package's other code.
"""

import hashlib
import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import context, op

revision = "0003"
down_revision = "0002"

QUARTER, DAY = 900, 86400
TOOL_USE = (
    "calls kept_calls result_tokens kept_tokens replayed_tokens replay_cost "
    "unpriced_replayed_tokens max_tokens "
    "max_payload_bytes findings"
)
# Each roll-up of spend, with its keys and the names that its digest is made of.
SPEND = {
    "spend_by_agent": (("label_filter",), ("server", "agent_id", "provider", "model")),
    "spend_by_customer": (("label_filter", "customer"), ("server", "agent_id")),
    "spend_by_session": (("session_pk",), ("server", "agent_id", "customer", "release")),
}

CHARGE_SUMS = {
    **{
        name: f"sum({name})"
        for name in ("requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    },
    "cost": "coalesce(sum(cost), 0)",
    "priced_charges": "count(cost)",
    "unpriced_tokens": "sum(CASE WHEN cost IS NULL THEN input_tokens + output_tokens ELSE 0 END)",
    "estimated_cost": "coalesce(sum(CASE WHEN estimated THEN cost END), 0)",
}


def upgrade() -> None:
    say: Callable[[str], None] = context.config.attributes["say"]
    say("Adding what explains the bill.")
    op.add_column("charges", sa.Column("assumptions", sa.Text, nullable=False, server_default=""))
    op.add_column("charges", sa.Column("extras", sa.JSON(none_as_null=True)))
    op.add_column("turns", sa.Column("corrected", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("turns", counter("thread"))
    create_received_spans()
    op.add_column("alerts", sa.Column("stamp", sa.JSON(none_as_null=True)))
    op.add_column("deliveries", sa.Column("held_until", sa.Double, nullable=False, server_default="0"))
    op.create_index("ix_sessions_agent_id_last_time", "sessions", ["agent_id", "last_time"])
    op.create_index("ix_sessions_customer", "sessions", ["customer"])
    thinned = sa.text("retired_turns > 0")
    op.create_index(
        "ix_sessions_thinned", "sessions", ["last_time"], sqlite_where=thinned, postgresql_where=thinned
    )
    for table in SPEND:
        op.add_column(table, counter("estimated_cost"))
    sum_estimates()
    op.drop_table("spend_by_release")
    op.drop_table("spend_by_label")
    create_rollup("spend_by_stamp", "customer", "server agent_id release provider model", list(CHARGE_SUMS))
    sum_by_stamp()
    create_rollup("spend_by_release", "release", "server agent_id provider model", list(CHARGE_SUMS))
    sum_by_release()
    create_rollup("gaps", "customer", "server agent_id release labels", ["turns"])
    count_gaps()
    for table in ("tools", "tool_days"):
        for name in pairs("first_send cap_saves trim_saves"):
            op.add_column(table, counter(name))
    used = [*TOOL_USE.split(), *pairs("first_send cap_saves trim_saves"), "first_used", "last_used"]
    create_rollup("tool_sessions", "server tool session_pk", "release", used)
    op.create_index("ix_tool_sessions_first_used", "tool_sessions", ["server", "tool", "first_used"])
    parts = pairs("instructions messages replies results output lost model_change")
    create_rollup("parts_by_agent", "agent_id", "server", parts)


def create_received_spans() -> None:
    table = "received_spans"
    op.create_table(
        table,
        sa.Column("pk", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("trace", "span", "parent")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("start", "end")),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("instrument", sa.BigInteger, nullable=False),
        sa.Column("input_tokens", sa.BigInteger),
        sa.Column("facts", sa.JSON, nullable=False),
        sa.Column("received", sa.Double, nullable=False),
        sa.Column("due", sa.Double),
        sa.Column("outcome", sa.JSON(none_as_null=True)),
        sa.Column("expires", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("pk", name=f"pk_{table}"),
    )
    op.create_index(f"ix_{table}_trace_span", table, ["trace", "span"], unique=True)
    op.create_index(f"ix_{table}_expires", table, ["expires"])
    for name, columns in {"waiting": ["due"], "requests": ["input_tokens", "end", "instrument"]}.items():
        given = sa.text(f"{columns[0]} IS NOT NULL")
        op.create_index(f"ix_{table}_{name}", table, columns, sqlite_where=given, postgresql_where=given)


def pairs(names: str) -> list[str]:
    return [f"{name}_{figure}" for name in names.split() for figure in ("tokens", "cost")]


def create_rollup(name: str, key: str, details: str, amounts: list[str]) -> None:
    keys: list[sa.Column[Any]] = [
        sa.Column(part, sa.BigInteger if part == "session_pk" else sa.Text) for part in key.split()
    ]
    keys += [
        sa.Column("width", sa.Integer),
        sa.Column("start", sa.BigInteger),
        sa.Column("digest", sa.BigInteger),
    ]
    op.create_table(
        name,
        *keys,
        *(
            sa.Column(detail, sa.JSON if detail == "labels" else sa.Text, nullable=False)
            for detail in details.split()
        ),
        *map(counter, amounts),
        sa.PrimaryKeyConstraint(*(column.name for column in keys), name=f"pk_{name}"),
        sqlite_with_rowid=False,
    )
    op.create_index(f"ix_{name}_width_start", name, ["width", "start"])


def run(sql: str, values: Any = None) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(sql), values)


def counter(name: str) -> sa.Column[Any]:
    money = sa.BigInteger().with_variant(sa.Numeric(38, 0), "postgresql")
    return sa.Column(
        name, money if name.endswith("cost") else sa.BigInteger, nullable=False, server_default="0"
    )


def digest(*parts: str) -> int:
    data = "\0".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def parsed(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def sum_estimates() -> None:
    """What retention has removed stays unmarked in the roll-ups."""
    days = sorted(run(f"SELECT DISTINCT start FROM spend_by_agent WHERE width = {DAY}").scalars())
    filters = {number: set(parsed(labels)) for number, labels in run("SELECT id, labels FROM label_filters")}
    last = run("SELECT coalesce(max(pk), 0) FROM charges").scalar_one()
    for first in range(0, last + 1, 20_000):
        sums: dict[str, Counter[tuple[Any, ...]]] = {table: Counter() for table in SPEND}
        query = (
            f"SELECT * FROM charges WHERE estimated AND cost > 0 AND pk >= {first} AND pk < {first + 20_000}"
        )
        for charge in run(query).mappings().all():
            labels, day = parsed(charge["labels"]), days[bisect_right(days, charge["time"]) - 1]
            choices = {
                "label_filter": [0, *(number for number, wanted in filters.items() if wanted & set(labels))],
            }
            for table, ((key, *others), details) in SPEND.items():
                mark = digest(
                    *(charge[name] for name in details), *(["\0".join(labels)] if key == "session_pk" else ())
                )
                for value in choices[key] if key in choices else [charge[key]]:
                    for place in ((DAY, day), (QUARTER, int(charge["time"] // QUARTER) * QUARTER)):
                        sums[table][value, *(charge[name] for name in others), *place, mark] += int(
                            charge["cost"]
                        )
        for table, rows in sums.items():
            names = (*SPEND[table][0], "width", "start", "digest")
            where = " AND ".join(f'"{name}" = :{name}' for name in names)
            if rows:
                values = [dict(zip(names, key, strict=True), cost=cost) for key, cost in rows.items()]
                run(f"UPDATE {table} SET estimated_cost = estimated_cost + :cost WHERE {where}", values)


def sum_by_stamp() -> None:
    """What retention has removed is known by customer, but no longer by model."""
    owner, amounts = "customer, server, agent_id, release", ", ".join(CHARGE_SUMS)
    days = sorted(run(f"SELECT DISTINCT start FROM spend_by_session WHERE width = {DAY}").scalars())
    names = [*owner.split(", "), "provider", "model", *CHARGE_SUMS, "width", "start", "digest"]
    negated = ", ".join(f"-{name}" for name in CHARGE_SUMS)
    has_retired = run("SELECT 1 FROM sessions WHERE retired_turns > 0 LIMIT 1").first()
    for start, end in pairwise([*days, 10**7 * DAY]):
        sums = ", ".join(f"{each} AS {name}" for name, each in CHARGE_SUMS.items())
        query = (
            f"SELECT {owner}, provider, model, {sums} FROM charges WHERE time >= {start} AND time < {end}"
            f" GROUP BY {owner}, provider, model"
        )
        rows = run(query).all()
        if has_retired:
            rests = run(f"""
                SELECT {owner}, '', '', {", ".join(f"sum({name})" for name in CHARGE_SUMS)} FROM (
                    SELECT {owner}, {amounts} FROM spend_by_session WHERE width = {DAY} AND start = {start}
                    UNION ALL SELECT {owner}, {negated} FROM ({query}) AS kept
                ) AS pieces GROUP BY {owner}
            """)
            rows = [*rows, *(row for row in rests if any(row[6:]))]
        insert("spend_by_stamp", names, ((*row, DAY, start, digest(*row[1:6])) for row in rows))
    if has_retired:
        oldest = run(
            "SELECT coalesce((SELECT min(time) FROM turns), max(last_time) + 1) FROM sessions"
        ).scalar()
        run("INSERT INTO properties (name, value) VALUES ('models_since', :time)", {"time": str(oldest)})


def insert(table: str, names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    columns = (sa.column(name, sa.JSON if name == "labels" else None) for name in names)
    if values := [dict(zip(names, row, strict=True)) for row in rows]:
        op.get_bind().execute(sa.table(table, *columns).insert(), values)


def sum_by_release() -> None:
    keys = ["release", "server", "agent_id", "provider", "model", "width", "start"]
    sums = ", ".join(f"sum({name})" for name in CHARGE_SUMS)
    rows = run(f"SELECT {', '.join(keys)}, {sums} FROM spend_by_stamp GROUP BY {', '.join(keys)}").all()
    insert("spend_by_release", [*keys, *CHARGE_SUMS, "digest"], ((*row, digest(*row[1:5])) for row in rows))


def count_gaps() -> None:
    """Where retention has removed turns, a session's gaps count on the day on which it began."""
    zone = ZoneInfo(run("SELECT value FROM properties WHERE name = 'timezone'").scalar() or "UTC")

    @cache
    def day_of(quarter: int) -> int:
        day = datetime.fromtimestamp(quarter, zone).date()
        midnights = (
            datetime(d.year, d.month, d.day, tzinfo=zone).timestamp() for d in (day + timedelta(1), day)
        )
        return int(next(midnight for midnight in midnights if midnight <= quarter))

    has_gap = "{0}.lower_bound_turns + {0}.unmetered_turns + {0}.unmetered_requests > 0"
    stamp = (
        "customer, server, CASE WHEN agent_id = '' THEN agent ELSE agent_id "
        "END, release, CAST(labels AS TEXT)"
    )
    counts: Counter[tuple[Any, ...]] = Counter()
    last = run("SELECT coalesce(max(pk), 0) FROM sessions").scalar_one()
    for first in range(0, last + 1, 2000):
        some = f"s.pk >= {first} AND s.pk < {first + 2000} AND {has_gap.format('s')}"
        for is_kept, time, *names in run(f"""
            SELECT 1, time, {stamp} FROM sessions s JOIN turns t ON t.session_pk = s.pk
            WHERE {some} AND t.turns > 0 AND {has_gap.format("t")}
            UNION ALL SELECT 0, first_time, {stamp} FROM sessions s WHERE {some} AND retired_turns > 0
        """).all():
            quarter = int(time // QUARTER) * QUARTER
            counts[*names[:4], tuple(json.loads(names[4])), DAY, day_of(quarter)] += 1
            counts[*names[:4], tuple(json.loads(names[4])), QUARTER, quarter] += is_kept
    names = ["customer", "server", "agent_id", "release", "labels", "width", "start", "turns", "digest"]
    insert(
        "gaps",
        names,
        ((*key, count, digest(*key[1:4], "\0".join(key[4]))) for key, count in counts.items() if count),
    )
