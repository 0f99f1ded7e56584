"""Stamps each charge with who spent it, and replaces the one wide roll-up with narrow ones.

Format 0001 knew only a session's latest agent, customer and labels, so its charges take those.
A migration must do the same thing for ever, so this one uses none of the package's other code.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import context, op

revision = "0002"
down_revision = "0001"

QUARTER, DAY = 900, 86400
SPEND = (
    "requests", "input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "cost",
    "priced_charges", "unpriced_tokens",
)  # fmt: skip
TOOL_USE = (
    "calls", "kept_calls", "result_tokens", "kept_tokens", "replayed_tokens", "replay_cost",
    "unpriced_replayed_tokens", "max_tokens", "max_payload_bytes", "findings",
)  # fmt: skip
STANDING = "'silent_server', 'unpriced_usage', 'failing_export', 'failing_destination'"
PUSH_PROFILE = {"name": "push", "merges": {"push": "unique"}}
PARLANT_PROFILE = {
    "name": "parlant",
    "merges": {"record": "final", "metadata": "running_total", "logs": "additive", "follow_up": "extra"},
    "turn_is_request": False,
    "has_history": True,
    "has_trace_ids": True,
    "has_lifespans": True,
    "has_payload_cap": True,
    "sdk_services": ["built-in", "local"],
}
COLUMNS = ", ".join(SPEND)
SUMS = ", ".join(f"sum({name})" for name in SPEND)
CHARGE_SUMS = """
    sum(requests) AS requests, sum(input_tokens) AS input_tokens, sum(cache_read_tokens) AS cache_read_tokens,
    sum(cache_write_tokens) AS cache_write_tokens, sum(output_tokens) AS output_tokens,
    coalesce(sum(cost), 0) AS cost, count(cost) AS priced_charges,
    sum(CASE WHEN cost IS NULL THEN input_tokens + output_tokens ELSE 0 END) AS unpriced_tokens
"""
AGENT_KEY = "CASE WHEN agent_id = '' THEN agent ELSE agent_id END"


def upgrade() -> None:
    say: Callable[[str], None] = context.config.attributes["say"]
    steps = (
        ("changing the tables", change_tables),
        ("stamping the charges", stamp_charges),
        ("summing by agent", sum_by_agent),
        ("summing by session, customer and label", sum_by_session),
        ("summing by tool", sum_by_tool),
        ("carrying over the alerts", carry_alerts),
    )
    for number, (what, step) in enumerate(steps, 1):
        say(f"Step {number} of {len(steps)}: {what}.")
        step()
    op.drop_table("spend")
    insert("properties", [{"name": "timezone", "value": context.config.attributes["timezone"]}])


# --- Tools for the steps


def run(sql: str, **values: Any) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(sql), values)


def is_sqlite() -> bool:
    return op.get_bind().dialect.name == "sqlite"


def insert(table: str, rows: Iterable[dict[str, Any]]) -> None:
    remaining, mark = iter(rows), "?" if is_sqlite() else "%s"
    while some := list(islice(remaining, 5000)):
        names = list(some[0])
        statement = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join([mark] * len(names))})"
        op.get_bind().exec_driver_sql(statement, [tuple(row[name] for name in names) for row in some])


def pages(query: str, key: str, last: int, size: int) -> Iterator[Sequence[Any]]:
    """The rows of `query`, for `size` values of `key` at a time, so that memory stays flat."""
    for first in range(0, last + 1, size):
        yield run(f"{query} AND {key} >= :first AND {key} < :next", first=first, next=first + size).all()


def last_session() -> int:
    return int(run("SELECT coalesce(max(pk), 0) FROM sessions").scalar_one())


def digest(*parts: str) -> int:
    data = "\0".join(parts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def quarter(column: str) -> str:
    quarters = f"{column} / {QUARTER}" if is_sqlite() else f"floor({column} / {QUARTER})"
    return f"(CAST({quarters} AS BIGINT) * {QUARTER})"


def day_finder() -> Callable[[float], int]:
    """Returns what gives the start of the day that holds a time."""
    zone = ZoneInfo(context.config.attributes["timezone"])

    @cache
    def day_of(quarter: int) -> int:
        day = datetime.fromtimestamp(quarter, zone).date()
        midnights = (
            datetime(d.year, d.month, d.day, tzinfo=zone).timestamp() for d in (day + timedelta(1), day)
        )
        return int(next(midnight for midnight in midnights if midnight <= quarter))

    return lambda time: day_of(int(time // QUARTER) * QUARTER)


def counters(*names: str) -> list[sa.Column[Any]]:
    money = sa.BigInteger().with_variant(sa.Numeric(38, 0), "postgresql")
    return [
        sa.Column(name, money if name.endswith("cost") else sa.BigInteger, nullable=False, server_default="0")
        for name in names
    ]


def text(name: str) -> sa.Column[Any]:
    if name == "labels":
        return sa.Column(name, sa.JSON, nullable=False, server_default="[]")
    return sa.Column(name, sa.Text, nullable=False, server_default="")


def create_rollup(name: str, key: str, details: str, amounts: Sequence[str], *, timed: bool = True) -> None:
    numbers = ("label_filter", "session_pk", "bucket")
    primary: list[sa.Column[Any]] = [
        sa.Column(part, sa.BigInteger if part in numbers else sa.Text) for part in key.split()
    ]
    primary += [sa.Column("width", sa.Integer), sa.Column("start", sa.BigInteger)] if timed else []
    primary += [sa.Column("digest", sa.BigInteger)] if details else []
    op.create_table(
        name,
        *primary,
        *(
            sa.Column(part, sa.JSON if part == "labels" else sa.Text, nullable=False)
            for part in details.split()
        ),
        *counters(*amounts),
        sa.PrimaryKeyConstraint(*(column.name for column in primary), name=f"pk_{name}"),
        sqlite_with_rowid=False,
    )
    if timed:
        op.create_index(f"ix_{name}_width_start", name, ["width", "start"])


# --- The steps


def change_tables() -> None:
    for table, old, new in (
        ("sessions", "trend", "state"),
        ("alerts", "fires", "notification_count"),
        ("deliveries", "news", "revision"),
        ("deliveries", "told", "sent_count"),
        ("deliveries", "owes_end", "needs_resolve"),
        ("deliveries", "memo", "external_ref"),
    ):
        run(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    stamp = ("agent", "agent_id", "customer", "release", "labels")
    flags = (
        sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())
        for name in ("cumulative", "announces_end")
    )
    added: dict[str, list[sa.Column[Any]]] = {
        "servers": [
            sa.Column("profile", sa.JSON, nullable=False, server_default="{}"),
            *counters("recovered_turns"),
        ],
        "sessions": [text("release"), *counters("revision"), sa.Column("last_event", sa.BigInteger)],
        "turns": [sa.Column("stop_reason", sa.Text)],
        "charges": [*map(text, ("server", *stamp, "service_tier", "request_id"))],
        "tools": counters("findings"),
        "alerts": [sa.Column("agent_id", sa.Text), *flags, sa.Column("when_idle", sa.Text)],
    }
    for table, columns in added.items():
        for column in columns:
            op.add_column(table, column)
    op.drop_index("ix_sessions_customer_last_time", "sessions")
    if not is_sqlite():
        widen_money()
    servers = sa.table("servers", sa.column("name"), sa.column("profile", sa.JSON))
    op.get_bind().execute(servers.update().values(profile=PARLANT_PROFILE))
    op.get_bind().execute(servers.update().where(servers.c.name == "push").values(profile=PUSH_PROFILE))

    op.create_table(
        "activity",
        sa.Column("pk", sa.BigInteger().with_variant(sa.Integer, "sqlite")),
        sa.Column("session_pk", sa.BigInteger, nullable=False),
        *map(text, stamp),
        sa.Column("models", sa.JSON, nullable=False),
        sa.Column("since", sa.Double),
        sa.Column("until", sa.Double),
        sa.PrimaryKeyConstraint("pk", name="pk_activity"),
    )
    op.create_table(
        "follow_ups",
        sa.Column("server", sa.Text),
        sa.Column("trace", sa.Text),
        sa.Column("turn", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("server", "trace", name="pk_follow_ups"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "label_filters",
        sa.Column("id", sa.BigInteger, autoincrement=False),
        sa.Column("labels", sa.JSON, nullable=False),
        sa.Column("ready", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_label_filters"),
    )
    op.create_table(
        "delta_checkpoints",
        sa.Column("metric", sa.Text),
        sa.Column("labels", sa.Text),
        sa.Column("accepted", sa.JSON, nullable=False),
        sa.Column("accepted_time", sa.Double, nullable=False),
        sa.Column("offered", sa.JSON),
        sa.Column("offered_time", sa.Double),
        *counters("attempts"),
        sa.PrimaryKeyConstraint("metric", "labels", name="pk_delta_checkpoints"),
        sqlite_with_rowid=False,
    )
    run("INSERT INTO delta_checkpoints SELECT * FROM delta_marks")
    op.drop_table("delta_marks")
    create_rollup("spend_by_agent", "label_filter", "server agent_id provider model", SPEND)
    create_rollup("spend_by_customer", "label_filter customer", "server agent_id", SPEND)
    create_rollup("spend_by_release", "release", "server agent_id", SPEND)
    create_rollup("spend_by_label", "label", "server agent_id", SPEND)
    create_rollup("spend_by_session", "session_pk", "server agent_id customer release labels", SPEND)
    create_rollup("agent_names", "agent_id", "server agent", ["last_used"], timed=False)
    create_rollup("tool_days", "server tool", "", TOOL_USE)
    create_rollup("tool_sizes", "server tool bucket", "", ["results", "tokens"])
    op.create_index("ix_agent_names_agent", "agent_names", ["agent"])


def widen_money() -> None:
    """SQLite's columns can hold any number as they are."""
    totals = "cost reported_cost estimated_cost lower_bound_cost replay_cost"
    for table, names in {
        **dict.fromkeys(("servers", "sessions", "turns"), totals),
        **dict.fromkeys(("charges", "findings"), "cost"),
        "tools": "replay_cost",
        "alerts": 'value worst "limit"',
        "metric_totals": "value",
    }.items():
        run(
            f"ALTER TABLE {table} " + ", ".join(f"ALTER {name} TYPE NUMERIC(38, 0)" for name in names.split())
        )


def stamp_charges() -> None:
    say, last = context.config.attributes["say"], last_session()
    size = max(last // 10 + 1, 2000)
    for first in range(0, last + 1, size):
        if first:
            say(f"  {first * 100 // (last + 1)}% of the sessions are done.")
        # A pushed turn is one request, and its id is that request's.
        run(
            """
            UPDATE charges SET server = s.server, agent = s.agent, customer = s.customer, labels = s.labels,
                agent_id = CASE WHEN s.agent_id = '' THEN s.agent ELSE s.agent_id END,
                request_id = CASE WHEN s.server <> 'push' THEN '' ELSE coalesce(
                    (SELECT id FROM turns WHERE session_pk = s.pk AND number = charges.turn_number), '') END
            FROM sessions s
            WHERE s.pk = charges.session_pk AND charges.session_pk >= :first AND charges.session_pk < :next
            """,
            first=first,
            next=first + size,
        )


def sum_by_agent() -> None:
    """Charges go by their stamps. What retention has removed is known from the old roll-up alone."""
    day_of = day_finder()
    days: defaultdict[int, list[int]] = defaultdict(list)
    for start in run(f"SELECT DISTINCT start FROM spend WHERE width = {QUARTER}").scalars().all():
        days[day_of(start)].append(start)
    for day, quarters in days.items():
        within = {"first": min(quarters), "next": max(quarters) + QUARTER}
        stamped = by_agent(run(
            f"SELECT {quarter('time')}, server, provider, model, agent_id, {CHARGE_SUMS} FROM charges"
            " WHERE time >= :first AND time < :next GROUP BY 1, 2, 3, 4, 5",
            **within,
        ))  # fmt: skip
        booked = by_agent(run(
            f"SELECT start, server, provider, model, {AGENT_KEY}, {SUMS} FROM spend"
            f" WHERE width = {QUARTER} AND start >= :first AND start < :next GROUP BY 1, 2, 3, 4, 5",
            **within,
        ))  # fmt: skip
        rows: dict[tuple[Any, ...], list[int]] = {}
        for group in booked.keys() | stamped.keys():
            start, server, provider, model = group
            for agent, sums in (*stamped[group].items(), *retired(booked[group], stamped[group])):
                for place in ((QUARTER, start), (DAY, day)):
                    key = (*place, server, agent, provider, model)
                    rows[key] = plus(rows.get(key), sums)
        names = ("width", "start", "server", "agent_id", "provider", "model", *SPEND)
        insert(
            "spend_by_agent",
            (
                dict(zip(names, (*key, *sums), strict=True), label_filter=0, digest=digest(*key[2:]))
                for key, sums in rows.items()
            ),
        )
    named = run(f"""
        SELECT server, agent_id, agent, max(time) FROM (
            SELECT server, {AGENT_KEY} AS agent_id, agent, start AS time FROM spend WHERE width = {QUARTER}
            UNION ALL SELECT server, {AGENT_KEY}, agent, last_time FROM sessions WHERE last_time IS NOT NULL
        ) AS seen GROUP BY 1, 2, 3
    """).all()
    insert(
        "agent_names",
        (
            {
                "agent_id": key,
                "digest": digest(server, name),
                "server": server,
                "agent": name,
                "last_used": int(time * 1000),
            }
            for server, key, name, time in named
        ),
    )


def by_agent(rows: Iterable[Any]) -> defaultdict[tuple[Any, ...], dict[str, list[int]]]:
    groups: defaultdict[tuple[Any, ...], dict[str, list[int]]] = defaultdict(dict)
    for start, server, provider, model, agent, *sums in rows:
        groups[start, server, provider, model][agent] = list(map(int, sums))
    return groups


def plus(first: Sequence[int] | None, second: Sequence[int], sign: int = 1) -> list[int]:
    return [a + sign * b for a, b in zip(first or [0] * len(second), second, strict=True)]


def retired(booked: dict[str, list[int]], stamped: dict[str, list[int]]) -> list[tuple[str, list[int]]]:
    """What the old roll-up has beyond the charges, by agent, for one model in one quarter of an hour."""
    rests = dict(booked)
    for agent, sums in stamped.items():
        rests[agent] = plus(rests.get(agent), sums, -1)
    if any(amount < 0 for sums in rests.values() for amount in sums):
        # A session changed hands, so its charges now have another agent. Only the sum of the rests is known.
        rests = {
            max(rests, key=rests.__getitem__): [sum(column) for column in zip(*rests.values(), strict=True)]
        }
    return [(agent, sums) for agent, sums in rests.items() if any(sums)]


def sum_by_session() -> None:
    """What retention has removed of a session goes on the day on which the session began."""
    day_of = day_finder()
    run("CREATE TEMPORARY TABLE owners (pk BIGINT PRIMARY KEY, whole BIGINT, owner BIGINT, first_day BIGINT)")
    run("CREATE TEMPORARY TABLE owner_labels (pk BIGINT, label TEXT)")
    run("CREATE TEMPORARY TABLE days (quarter BIGINT PRIMARY KEY, day BIGINT)")
    query = (
        f"SELECT pk, server, {AGENT_KEY} AS agent, customer, CAST(labels AS TEXT) AS labels, first_time"
        " FROM sessions WHERE first_time IS NOT NULL"
    )
    for page in pages(query, "pk", last_session(), 20_000):
        labels = {row.pk: json.loads(row.labels) for row in page}
        insert(
            "owners",
            (
                {
                    "pk": row.pk,
                    "whole": digest(row.server, row.agent, row.customer, "", "\0".join(labels[row.pk])),
                    "owner": digest(row.server, row.agent),
                    "first_day": day_of(row.first_time),
                }
                for row in page
            ),
        )
        insert("owner_labels", ({"pk": pk, "label": label} for pk, own in labels.items() for label in own))
    run(
        f"CREATE TEMPORARY TABLE parts AS SELECT session_pk, {quarter('time')} AS quarter, {CHARGE_SUMS}"
        " FROM charges GROUP BY 1, 2"
    )
    quarters = run("SELECT DISTINCT quarter FROM parts").scalars().all()
    insert("days", ({"quarter": start, "day": day_of(start)} for start in quarters))
    negated = ", ".join(f"-{name}" for name in SPEND)
    run(f"""
        CREATE TEMPORARY TABLE session_days AS
        SELECT session_pk, day, {", ".join(f"sum({name}) AS {name}" for name in SPEND)} FROM (
            SELECT session_pk, day, {COLUMNS} FROM parts JOIN days USING (quarter)
            UNION ALL SELECT pk, first_day, {COLUMNS} FROM sessions JOIN owners USING (pk)
                WHERE retired_turns > 0
            UNION ALL SELECT session_pk, first_day, {negated} FROM parts JOIN owners ON pk = session_pk
                WHERE session_pk IN (SELECT pk FROM sessions WHERE retired_turns > 0)
        ) AS pieces GROUP BY 1, 2
    """)
    described = f"""
        JOIN (SELECT pk, server, {AGENT_KEY} AS agent_id, customer, labels FROM sessions) AS s
            ON s.pk = session_pk
        JOIN owners ON owners.pk = session_pk
    """
    run(f"""
        INSERT INTO spend_by_session
            (session_pk, width, start, digest, server, agent_id, customer, release, labels, {COLUMNS})
        SELECT session_pk, {DAY}, day, whole, server, agent_id, customer, '', labels, {COLUMNS}
        FROM session_days {described}
    """)
    for width, start, source in ((QUARTER, "quarter", "parts"), (DAY, "day", "session_days")):
        run(f"""
            INSERT INTO spend_by_customer
                (label_filter, width, customer, start, digest, server, agent_id, {COLUMNS})
            SELECT 0, {width}, customer, {start}, owner, server, agent_id, {SUMS} FROM {source} {described}
            WHERE customer <> '' GROUP BY 3, 4, 5, 6, 7
        """)
    run(f"""
        INSERT INTO spend_by_label (width, label, start, digest, server, agent_id, {COLUMNS})
        SELECT {DAY}, label, day, owner, server, agent_id, {SUMS} FROM session_days {described}
        JOIN owner_labels ON owner_labels.pk = session_pk GROUP BY 2, 3, 4, 5, 6
    """)
    for table in ("owners", "owner_labels", "days", "parts", "session_days"):
        run(f"DROP TABLE {table}")


def sum_by_tool() -> None:
    """Days can be told only for the turns that retention has left."""
    day_of = day_finder()
    days: defaultdict[tuple[str, str, int], dict[str, int]] = defaultdict(lambda: dict.fromkeys(TOOL_USE, 0))
    sizes: defaultdict[tuple[str, str, int, int], dict[str, int]] = defaultdict(
        lambda: {"results": 0, "tokens": 0}
    )
    query = (
        "SELECT server, time, CAST(tools AS TEXT) FROM turns JOIN sessions ON pk = session_pk"
        " WHERE tools IS NOT NULL"
    )
    for page in pages(query, "session_pk", last_session(), 1000):
        for server, time, stored in page:
            day, used = day_of(time), json.loads(stored)
            for tool, _, _, _, tokens, payload_bytes, _, kept in used.get("calls", ()):
                row, tokens = days[server, tool, day], tokens or 0
                row["calls"] += 1
                row["kept_calls"] += kept
                row["result_tokens"] += tokens
                row["kept_tokens"] += tokens * kept
                row["max_tokens"] = max(row["max_tokens"], tokens)
                row["max_payload_bytes"] = max(row["max_payload_bytes"], payload_bytes or 0)
                if tokens:
                    bucket = sizes[server, tool, day, 1 << (tokens - 1).bit_length()]
                    bucket["results"] += 1
                    bucket["tokens"] += tokens
            for tool, tokens, cost in used.get("replays", ()):
                row = days[server, tool, day]
                row["replayed_tokens"] += tokens
                row["replay_cost"] += cost or 0
                row["unpriced_replayed_tokens"] += tokens if cost is None else 0
    of_tools = "tool <> '' AND kind <> 'oversized_variable'"
    found = run(
        f"SELECT server, tool, {quarter('time')}, count(*) FROM findings WHERE {of_tools} GROUP BY 1, 2, 3"
    )
    for server, tool, start, count in found.all():
        days[server, tool, day_of(start)]["findings"] += count
    for table, sums in (("tool_days", days), ("tool_sizes", sizes)):
        names = ("server", "tool", "start", "bucket")
        insert(table, (dict(zip(names, key, strict=False), width=DAY, **row) for key, row in sums.items()))
    run(f"""
        INSERT INTO tools (server, tool, findings)
        SELECT server, tool, sum(count) FROM finding_totals WHERE {of_tools} GROUP BY 1, 2
        ON CONFLICT (server, tool) DO UPDATE SET findings = excluded.findings
    """)


def carry_alerts() -> None:
    run(f"""
        UPDATE alerts SET
            cumulative = (kind = 'spend' AND "window" IS NULL),
            announces_end = ("window" IS NOT NULL OR kind IN ({STANDING})),
            when_idle = CASE
                WHEN "window" IS NOT NULL OR kind IN ({STANDING}) THEN NULL
                WHEN kind = 'finding' THEN 'ended'
                WHEN kind <> 'spend' OR per IN ('session', 'customer') THEN 'idle' END,
            agent_id = (SELECT {AGENT_KEY} FROM sessions WHERE pk = alerts.session_pk)
    """)
    # An agent's alert was known by the agent's name. It must be found by the id now, or it would fire again.
    live = run(
        "SELECT id, rule, key, name FROM alerts WHERE per = 'agent' AND key IS NOT NULL"
        " ORDER BY fired_at DESC"
    )
    for alert in live.all():
        agent_id = run(
            f"SELECT {AGENT_KEY} FROM spend WHERE width = {DAY} AND agent = :name"
            " GROUP BY 1 ORDER BY max(start) DESC, sum(cost) DESC LIMIT 1",
            name=alert.name,
        ).scalar() or alert.name  # fmt: skip
        key = alert.key.removesuffix(alert.name) + agent_id
        # A renamed agent can have an alert under each name. The later takes the id; the other runs out.
        taken = run(
            "SELECT id FROM alerts WHERE key = :key AND rule = :rule", key=key, rule=alert.rule
        ).scalar()
        if taken in (None, alert.id):
            run(
                "UPDATE alerts SET key = :key, agent_id = :agent WHERE id = :id",
                key=key,
                agent=agent_id,
                id=alert.id,
            )
        else:
            run("UPDATE alerts SET agent_id = NULL WHERE id = :id", id=alert.id)

    models = defaultdict(list)
    queued = "IN (SELECT session_pk FROM changes)"
    for pk, provider, model in run(
        f"SELECT DISTINCT session_pk, provider, model FROM charges WHERE session_pk {queued}"
    ):
        models[pk].append(f"{provider}:{model}" if provider else model)
    sessions = run(
        "SELECT pk AS session_pk, agent, agent_id, customer, CAST(labels AS TEXT) AS labels FROM sessions"
        f" WHERE pk {queued} ORDER BY pk"
    ).all()
    insert("activity", ({**row._mapping, "models": json.dumps(models[row.session_pk])} for row in sessions))
    op.drop_table("changes")
