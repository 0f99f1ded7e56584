"""Sets facts apart from what is derived from them, and keys spend by release and labels.

Each session's diagnosis becomes the checkpoint at its floor, and each turn is marked as counted and sent.
A migration must do the same thing for ever, so this one uses none of the package's other code.
"""

import base64
import hashlib
import struct
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import context, op

revision = "0005"
down_revision = "0004"

QUARTER, DAY, NOT_URGENT = 900, 86400, 10**7 * 86400
TOKENS = ["requests", "input_tokens", "cache_read_tokens", "cache_write_tokens"]
USAGE = [*TOKENS, "cache_write_1h_tokens", "output_tokens", "reasoning_tokens"]
SPEND = [*TOKENS, "output_tokens", "cost", "priced_charges", "unpriced_tokens", "estimated_cost"]
DETAILS = ["server", "agent_id", "release", "provider", "model", "labels"]
Row = Mapping[str, Any]


def upgrade() -> None:
    say: Callable[[str], None] = context.config.attributes["say"]
    say("Summing spend by release and labels.")
    rebuild_spend()
    say("Setting each turn's facts apart from its breakdown.")
    for name, profile in run("SELECT name, profile FROM servers").all():
        kept = {key: value for key, value in parsed(profile).items() if key != "merges"}
        update("servers", "name", [{"name": name, "profile": kept}])
    for name in ("last_place", "floor"):
        op.add_column("sessions", counter(name))
    for name, kind in {
        "changed_place": sa.BigInteger,
        "changed_at": sa.Double,
        "moved_to": sa.BigInteger,
    }.items():
        op.add_column("sessions", sa.Column(name, kind))
    op.add_column("sessions", sa.Column("withdrawn", sa.JSON(none_as_null=True)))
    create_index("ix_sessions_changed", "sessions", ["changed_at"], "changed_at IS NOT NULL")
    op.add_column("activity", sa.Column("moved_from", sa.JSON, nullable=False, server_default="[]"))
    run("UPDATE sessions SET floor = last_turn_number, last_place = 2 * last_turn_number")
    replays = count_first_replays()
    rebuild_turns()
    make_checkpoints(replays)
    for name in ("state", "revision"):
        op.drop_column("sessions", name)
    for rows in pages(
        "SELECT pk, facts FROM received_spans WHERE due IS NOT NULL AND {page}", "received_spans"
    ):
        update("received_spans", "pk", [{"pk": row["pk"], "facts": span_facts(row["facts"])} for row in rows])


def run(sql: str, **values: Any) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(sql), values)


def pages(sql: str, table: str, key: str = "pk", size: int = 2000) -> Iterator[Sequence[Any]]:
    """The query's rows, for one run of the table's keys at a time."""
    for first in range(0, run(f"SELECT coalesce(max(pk), 0) FROM {table}").scalar_one() + 1, size):
        yield run(sql.format(page=f"{key} >= {first} AND {key} < {first + size}")).mappings().all()


def table_for(name: str, row: Row) -> sa.TableClause:
    columns = (sa.column(key, sa.JSON if isinstance(row[key], dict | list | tuple) else None) for key in row)
    return sa.table(name, *columns)


def insert(name: str, rows: Sequence[Row]) -> None:
    if rows:
        op.get_bind().execute(table_for(name, rows[0]).insert(), list(rows))


def update(name: str, key: str, rows: Sequence[Row]) -> None:
    for row in rows:
        table = table_for(name, row)
        op.execute(table.update().where(table.c[key] == row[key]).values(dict(row)))


def counter(name: str) -> sa.Column[Any]:
    money = sa.BigInteger().with_variant(sa.Numeric(38, 0), "postgresql")
    return sa.Column(
        name, money if name.endswith("cost") else sa.BigInteger, nullable=False, server_default="0"
    )


def create_index(name: str, table: str, columns: list[str], condition: str) -> None:
    op.create_index(
        name, table, columns, sqlite_where=sa.text(condition), postgresql_where=sa.text(condition)
    )


def parsed(value: Any) -> Any:
    return msgspec.json.decode(value) if isinstance(value, str) else value


def digest(names: str) -> int:
    return int.from_bytes(
        hashlib.blake2b(names.encode(errors="surrogatepass"), digest_size=8).digest(), signed=True
    )


def text(value: object) -> str:
    return msgspec.json.encode(value).decode()


# --- Spend


def rebuild_spend() -> None:
    """The old sums knew models or labels, never both. So expired labelled spend has no model."""
    for name in ("spend_by_customer", "spend_by_release", "label_filters"):
        op.drop_table(name)
    run("CREATE TABLE old_spend AS SELECT * FROM spend_by_agent WHERE label_filter = 0")
    op.create_index("ix_old_spend", "old_spend", ["start"])
    op.drop_table("spend_by_agent")
    for name, key in {"spend_by_agent": [], "spend_by_customer": ["customer"]}.items():
        op.create_table(
            name,
            sa.Column("labelled", sa.BigInteger),
            *(sa.Column(part, sa.Text) for part in key),
            sa.Column("width", sa.Integer),
            *(sa.Column(part, sa.BigInteger) for part in ("start", "digest")),
            *(sa.Column(part, sa.JSON if part == "labels" else sa.Text, nullable=False) for part in DETAILS),
            *map(counter, SPEND),
            sa.PrimaryKeyConstraint("labelled", *key, "width", "start", "digest", name=f"pk_{name}"),
            sqlite_with_rowid=False,
        )
        op.create_index(f"ix_{name}_width_start", name, ["width", "start"])
    days = sorted(run(f"SELECT DISTINCT start FROM old_spend WHERE width = {DAY}").scalars())
    for start in days:
        sum_day(start, [*days, 10**7 * DAY][bisect_right(days, start)])
    for name in ("old_spend", "spend_by_stamp"):
        op.drop_table(name)


def sum_day(start: int, end: int) -> None:
    sums: defaultdict[tuple[Any, ...], list[int]] = defaultdict(lambda: [0] * len(SPEND))
    blank = {"release": "", "provider": "", "model": "", "labels": "[]"}

    def add(table: str, period: tuple[int, int], row: Row, sign: int, *unknown: str) -> None:
        names = {**blank, **row, **{name: blank[name] for name in unknown}}
        customer = (row["customer"],) if table == "spend_by_customer" else ()
        key = table, period, customer, *(names[name] for name in DETAILS[:-1]), tuple(parsed(names["labels"]))
        sums[key] = [total + sign * int(row[name]) for total, name in zip(sums[key], SPEND, strict=True)]

    def rows(table: str, condition: str) -> Iterable[Any]:
        return run(f"SELECT * FROM {table} WHERE {condition}").mappings()

    day, of_day = (DAY, start), f"width = {DAY} AND start = {start}"
    for row in rows("old_spend", f"start >= {start} AND start < {end}"):
        add("spend_by_agent", (row["width"], row["start"]), row, 1)
    quarters = {key[1] for key in sums}
    for row in rows("spend_by_stamp", of_day):
        add("spend_by_customer", day, row, 1)
        add("spend_by_agent", day, row, 1)
        add("spend_by_agent", day, row, -1, "release")
    for row in rows("spend_by_session", f"{of_day} AND CAST(labels AS TEXT) <> '[]'"):
        for table in ("spend_by_agent", "spend_by_customer"):
            add(table, day, row, 1)
    for row in charge_sums(start, end):
        quarter = QUARTER, row["quarter"]
        add("spend_by_customer", quarter, row, 1, "labels")
        if row["release"] and quarter in quarters:
            add("spend_by_agent", quarter, row, 1, "labels")
            add("spend_by_agent", quarter, row, -1, "release", "labels")
        for table in ("spend_by_agent", "spend_by_customer") if parsed(row["labels"]) else ():
            add(table, quarter, row, 1)
            add(table, day, row, 1)
            add(table, day, row, -1, "provider", "model")
    for name in ("spend_by_agent", "spend_by_customer"):
        insert(
            name,
            [spend_row(key, amounts) for key, amounts in sums.items() if key[0] == name and any(amounts)],
        )


def charge_sums(start: int, end: int) -> Iterator[Row]:
    """By quarter of an hour. They are added up here, since SQLite cannot sum a cost beyond 64 bits."""
    names, groups = ["customer", *DETAILS], defaultdict(list)
    keys = ", ".join([*names[:-1], "CAST(labels AS TEXT)"])
    query = f"SELECT time, cost, estimated, {', '.join(SPEND[:5])}, {keys} FROM charges"
    for time, cost, estimated, *rest in run(f"{query} WHERE time >= {start} AND time < {end}"):
        money, unpriced = int(cost or 0), 0 if cost is not None else rest[1] + rest[4]
        amounts = *rest[:5], money, cost is not None, unpriced, money if estimated else 0
        groups[int(time // QUARTER) * QUARTER, *rest[5:]].append(amounts)
    for key, parts in groups.items():
        yield dict(zip(["quarter", *names, *SPEND], [*key, *map(sum, zip(*parts, strict=True))], strict=True))


def spend_row(key: tuple[Any, ...], amounts: list[int]) -> Row:
    _, (width, start), customer, *details = key
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    return {
        **dict(zip(["customer"], customer, strict=False)),
        "labelled": int(bool(details[-1])),
        "width": width,
        "start": start,
        "digest": digest("\0".join([*details[:-1], "\0".join(details[-1])])),
        **dict(zip(DETAILS, details, strict=True)),
        **{
            name: b"%038d" % n if is_sqlite and abs(n) >= 2**63 else n
            for name, n in zip(SPEND, amounts, strict=True)
        },
    }


# --- Turns and sessions


def count_first_replays() -> dict[int, list[int]]:
    """Format 0001's replays were in no part of the bill. Returns their tokens and cost by session."""
    days = sorted(run(f"SELECT DISTINCT start FROM spend_by_agent WHERE width = {DAY}").scalars())
    by_session, by_agent = (
        defaultdict[int, list[int]](lambda: [0, 0]),
        defaultdict[Any, list[int]](lambda: [0, 0]),
    )
    for pk, time, tools, server, agent_id in run(
        "SELECT t.session_pk, t.time, tools, server, agent_id FROM turns t JOIN charges ON pk ="
        " (SELECT min(pk) FROM charges WHERE session_pk = t.session_pk AND turn_number = number)"
        """ WHERE CAST(tools AS TEXT) LIKE '%"replays"%' OR CAST(tools AS TEXT) LIKE '%[["replay",%'"""
    ):
        stored, day = parsed(tools), days[max(bisect_right(days, time) - 1, 0)]
        for _, tokens, cost, *_ in [
            *stored.get("replays", ()),
            *(each[2:4] + each[6:] for each in modelless(stored)),
        ]:
            periods = (DAY, day), (QUARTER, int(time // QUARTER) * QUARTER)
            for sums in (by_session[pk], *(by_agent[agent_id, server, *period] for period in periods)):
                sums[:] = sums[0] + tokens, sums[1] + (cost or 0)
    for (agent_id, server, width, start), (tokens, cost) in by_agent.items():
        run(
            "INSERT INTO parts_by_agent AS p"
            " (agent_id, server, width, start, digest, results_tokens, results_cost)"
            " VALUES (:agent, :server, :width, :start, :digest, :tokens, :cost)"
            " ON CONFLICT (agent_id, width, start, digest) DO UPDATE SET"
            " results_tokens = p.results_tokens + :tokens, results_cost = p.results_cost + :cost",
            agent=agent_id,
            server=server,
            width=width,
            start=start,
            digest=digest(server),
            tokens=tokens,
            cost=cost,
        )
    return by_session


def modelless(tools: Row) -> list[list[Any]]:
    """A new price turned such replays into shares. They come first, and only the first names its model."""
    shares = tools.get("shares", [])
    return list(takewhile(lambda share: not share[2], shares))


def rebuild_turns() -> None:
    """SQLite stores rows of this size better with a rowid, which takes a new table."""
    old = sa.Table("turns", sa.MetaData(), autoload_with=op.get_bind())
    kept = [column for column in old.columns if column.name not in ("tools", "late")]
    names = ", ".join(f'"{column.name}"' for column in kept)
    for index in old.indexes:
        op.drop_index(str(index.name), "turns")
    op.rename_table("turns", "old_turns")
    if op.get_bind().dialect.name != "sqlite":
        run("ALTER INDEX pk_turns RENAME TO pk_old_turns")
    op.create_table(
        "turns",
        *(
            sa.Column(
                column.name,
                column.type,
                nullable=column.nullable and column.name != "stored_at",
                server_default=getattr(column.server_default, "arg", None),
            )
            for column in kept
        ),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("facts", sa.Text, nullable=False),
        sa.Column("breakdown", sa.Text),
        sa.PrimaryKeyConstraint("session_pk", "number", name="pk_turns"),
    )
    # An open turn was never diagnosed, so it goes above its session's floor.
    copy = sa.text(
        f"INSERT INTO turns ({names}, place, position, facts, breakdown)"
        f" SELECT {names}, :place, number, :facts, :breakdown FROM old_turns"
        " WHERE session_pk = :session_pk AND number = :number"
    )
    for sessions in pages("SELECT * FROM sessions WHERE {page}", "sessions", size=100):
        by_pk, charges = {session["pk"]: session for session in sessions}, defaultdict(list)
        some = f"session_pk >= {min(by_pk, default=0)} AND session_pk <= {max(by_pk, default=0)}"
        for charge in run(
            f"SELECT * FROM charges WHERE {some} ORDER BY session_pk, turn_number, pk"
        ).mappings():
            charges[charge["session_pk"], charge["turn_number"]].append(charge)
        rows = [
            new_turn(turn, by_pk[turn["session_pk"]], charges[turn["session_pk"], turn["number"]])
            for turn in run(f"SELECT * FROM old_turns WHERE {some}").mappings()
        ]
        if rows:
            op.get_bind().execute(copy, rows)
        run(f"DELETE FROM old_turns WHERE {some}")  # SQLite can then use that room for the next ones.
    op.drop_table("old_turns")
    for columns in (["stored_at"], ["time"], ["session_pk", "id"], ["session_pk", "place", "position"]):
        op.create_index(f"ix_turns_{'_'.join(columns)}", "turns", columns, unique="id" in columns)
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    create_index(
        "ix_turns_live", "turns", ["id"], f"history = {0 if is_sqlite else 'false'} AND place < {2**40}"
    )
    create_index("ix_turns_open", "turns", ["open_since"], "open_since IS NOT NULL")
    run(
        "UPDATE sessions SET changed_place = floor + 1, changed_at = :time"
        " WHERE pk IN (SELECT session_pk FROM turns WHERE open_since IS NOT NULL)",
        time=NOT_URGENT,
    )


def new_turn(turn: Any, session: Row, charges: Sequence[Any]) -> Row:
    tools, owner, closed = (
        parsed(turn["tools"]) or {},
        charges[0] if charges else session,
        bool(turn["turns"]),
    )
    # A retriever's result is now worked out from the context.
    retrievers = {name for kind, name, _ in tools.get("context", ()) if kind == "retriever"}
    sightings = [each for each in tools.get("sightings", ()) if each[1] not in retrievers]
    facts = {
        "calls": tools.get("calls"),
        "context": tools.get("context"),
        "warnings": tools.get("warnings"),
        "counted": None if closed else tools.get("found"),
        "owner": not charges
        and [*(owner[n] for n in ("agent", "agent_id", "customer", "release")), parsed(owner["labels"])],
        "notes": (sightings or tools.get("declared")) and [sightings, tools.get("declared", [])],
    }
    # Format 0001 knew of a replay neither the model nor how it was billed.
    model, cached = turn["main_model"] or "", turn["cache_read_tokens"] / (turn["input_tokens"] or 1)
    shares = [
        ["replay", tool, model, n, int(n * cached), 0, cost] for tool, n, cost, *_ in tools.get("replays", ())
    ]
    for kind, name, own, *figures in tools.get("shares", ()):
        model = model if own is None else own or turn["main_model"] or ""
        shares.append([kind, name, model, *figures])
    counted = [
        [
            each["provider"],
            each["model"],
            [each[name] for name in USAGE],
            each["cost"] and int(each["cost"]),
            each["origin"],
        ]
        for each in charges
    ]
    exported = [
        counted,
        closed,
        closed and bool(turn["source"] and charges),
        bool(turn["compacted"]),
        turn["late"],
    ]
    credited = [turn["session_pk"], owner["agent_id"] or owner["agent"], owner["release"], turn["time"]]
    return {
        "session_pk": turn["session_pk"],
        "number": turn["number"],
        "place": turn["number"] + (0 if closed else session["floor"]),
        "facts": text({name: value for name, value in facts.items() if value}),
        "breakdown": text([*credited, shares, tools.get("calls", []), exported]),
    }


def make_checkpoints(replays: Mapping[int, list[int]]) -> None:
    op.create_table(
        "checkpoints",
        sa.Column("session_pk", sa.BigInteger),
        sa.Column("slot", sa.Integer),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("session_pk", "slot", name="pk_checkpoints"),
    )
    query = (
        "SELECT pk, floor, state, profile FROM sessions JOIN servers ON name = server"
        " WHERE last_turn_number > retired_turns AND {page}"
    )
    for rows in pages(query, "sessions"):
        new = [
            {
                "session_pk": row["pk"],
                "slot": -1,
                "place": row["floor"],
                "state": new_state(row, replays[row["pk"]]),
            }
            for row in rows
        ]
        insert("checkpoints", new)


def new_state(row: Row, replayed: list[int]) -> str:
    old, profile = parsed(row["state"]) or {}, parsed(row["profile"])
    # Under its first name, a baseline also had eight fields that a thread has now.
    old.setdefault("prompts", [each[:5] + each[13:] for each in old.get("baselines", ())])
    named = (
        {name: rest for name, *rest in old.get(part, ())}
        for part in ("holdings", "prompts", "breaks", "context")
    )
    kind = profile.get("turn_is_request", True), profile.get("is_traced", False)
    parts = old.setdefault("parts", [0] * 14)
    parts[6:8] = parts[6] + replayed[0], parts[7] + replayed[1]
    lists = (old.get(part, []) for part in ("threads", "results", "parts"))
    return text(
        [*kind, row["floor"], *named, *lists, old.get("message_tokens", 0), old.get("model_change", [])]
    )


def span_facts(stored: Any) -> list[Any]:
    """A waiting span's prompt takes the short form in which turns keep theirs."""

    def short(numbers: Sequence[int]) -> str:
        return base64.b64encode(struct.pack(f">{len(numbers)}H", *(n & 0xFFFF for n in numbers))).decode()

    *facts, request = parsed(stored)
    if request and request[-1]:
        size, count, system, tools, messages, results, answered, ran, asks = request[-1]
        held = {tool: sum(tokens for name, tokens, _ in results if name == tool) for tool, _, _ in results}
        request[-1] = [
            *(size or 0, count or len(messages)),
            *(head and zlib.crc32(head.encode()) for head in (system, tools)),
            short([zlib.crc32(message.encode()) for message in messages[:512]]),
            *(held, short([tokens for _, tokens, _ in results])),
            *(
                [{"tool": tool, "tokens": tokens} for tool, tokens, at in results if at >= answered],
                ran,
                asks,
            ),
        ]
    return [*facts, request]
