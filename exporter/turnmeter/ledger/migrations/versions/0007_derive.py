"""Sets facts apart from what is derived from them, and keys spend by release and labels.

Each session's diagnosis becomes the checkpoint at its floor, and each turn is marked as counted and sent.
A migration must do the same thing for ever, so this one uses none of the package's other code.
"""

import base64
import hashlib
import struct
import time
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from alembic import context, op

revision = "0007"  # The numbers between were never released.
down_revision = "0003"

QUARTER, DAY, NOT_URGENT = 900, 86400, 10**7 * 86400
TOKENS = ["requests", "input_tokens", "cache_read_tokens", "cache_write_tokens"]
USAGE = [*TOKENS, "cache_write_1h_tokens", "output_tokens", "reasoning_tokens"]
SPEND = [*TOKENS, "output_tokens", "cost", "priced_charges", "unpriced_tokens", "estimated_cost"]
DETAILS = ["server", "agent_id", "release", "provider", "model", "labels"]
SHARE = ["server", "release", "model", "kind", "name"]
SHARE_KEYS = {"agent": ["agent_id"], "customer": ["customer", "agent_id", "labels"]}
OLD_PARTS = {name: name for name in ("instructions", "messages", "replies")}
OLD_PARTS |= {"results": "replay", "output": "output", "lost": "loss"}
Row = Mapping[str, Any]


def upgrade() -> None:
    say: Callable[[str], None] = context.config.attributes["say"]
    note_retention()
    op.create_table(
        "refusals",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("rule", "subject")),
        sa.Column("session_pk", sa.BigInteger, primary_key=True),
        sa.Column("requests", sa.BigInteger, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
    )
    say("Summing spend by release and labels.")
    rebuild_spend()
    say("Setting each turn's facts apart from its breakdown.")
    for name, profile in run("SELECT name, profile FROM servers").all():
        kept = {key: value for key, value in parsed(profile).items() if key != "merges"}
        update("servers", "name", [{"name": name, "profile": kept}])
    for name in ("last_place", "floor"):
        op.add_column("sessions", counter(name))
    for name in ("changed_place", "changed_at", "moved_to"):
        op.add_column("sessions", sa.Column(name, sa.Double if name == "changed_at" else sa.BigInteger))
    op.add_column("sessions", sa.Column("withdrawn", sa.JSON(none_as_null=True)))
    create_index("ix_sessions_changed", "sessions", ["changed_at"], "changed_at IS NOT NULL")
    op.add_column("activity", sa.Column("moved_from", sa.JSON, nullable=False, server_default="[]"))
    run("UPDATE sessions SET floor = last_turn_number, last_place = 2 * last_turn_number")
    rebuild_turns(Shares())
    for name in ("state", "revision"):
        op.drop_column("sessions", name)
    waiting = "SELECT pk, facts FROM received_spans WHERE due IS NOT NULL AND {page}"
    for rows in pages(waiting, "received_spans"):
        update("received_spans", "pk", [{"pk": row["pk"], "facts": span_facts(row["facts"])} for row in rows])


def note_retention() -> None:
    # A new ledger has no currency yet. One in use may have been kept for any length of time.
    run("INSERT INTO properties SELECT 'retention', 'inf' FROM properties WHERE name = 'currency'")
    # Earlier versions removed the oldest turns first, so none that is gone was later than any that is left.
    bounds = "SELECT (SELECT max(last_time) FROM sessions WHERE retired_turns > 0), min(time) FROM turns"
    thinned, earliest = run(bounds).one()
    if thinned is not None:
        until = thinned if earliest is None else min(thinned, earliest - 0.001)
        run("INSERT INTO properties VALUES ('expired_until', :time)", time=str(until))
    op.drop_index("ix_sessions_thinned", "sessions")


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
    kind = money if name.endswith("cost") else sa.BigInteger
    return sa.Column(name, kind, nullable=False, server_default="0")


def create_index(name: str, table: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def create_rollup(name: str, key: list[str], details: list[str], amounts: list[str]) -> None:
    op.create_table(
        name,
        *(sa.Column(part, sa.BigInteger if part == "labelled" else sa.Text) for part in key),
        sa.Column("width", sa.Integer),
        *(sa.Column(part, sa.BigInteger) for part in ("start", "digest")),
        *(sa.Column(part, sa.JSON if part == "labels" else sa.Text, nullable=False) for part in details),
        *map(counter, amounts),
        sa.PrimaryKeyConstraint(*key, "width", "start", "digest", name=f"pk_{name}"),
        sqlite_with_rowid=False,
    )
    op.create_index(f"ix_{name}_width_start", name, ["width", "start"])


def wide(number: int) -> int | bytes:
    return b"%038d" % number if abs(number) >= 2**63 and op.get_bind().dialect.name == "sqlite" else number


def parsed(value: Any) -> Any:
    return msgspec.json.decode(value) if isinstance(value, str) else value


def digest(*names: str | Sequence[str]) -> int:
    joined = "\0".join(name if isinstance(name, str) else "\0".join(name) for name in names)
    hashed = hashlib.blake2b(joined.encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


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
    create_rollup("spend_by_agent", ["labelled"], DETAILS, SPEND)
    create_rollup("spend_by_customer", ["labelled", "customer"], DETAILS, SPEND)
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
        insert(name, [spend_row(key, each) for key, each in sums.items() if key[0] == name and any(each)])


def charge_sums(start: int, end: int) -> Iterator[Row]:
    """By quarter of an hour. They are added up here, since SQLite cannot sum a cost beyond 64 bits."""
    names, groups = ["customer", *DETAILS], defaultdict(list)
    keys = ", ".join([*names[:-1], "CAST(labels AS TEXT)"])
    query = f"SELECT time, cost, estimated, {', '.join(SPEND[:5])}, {keys} FROM charges"
    for when, cost, estimated, *rest in run(f"{query} WHERE time >= {start} AND time < {end}"):
        money, unpriced = int(cost or 0), 0 if cost is not None else rest[1] + rest[4]
        amounts = *rest[:5], money, cost is not None, unpriced, money if estimated else 0
        groups[int(when // QUARTER) * QUARTER, *rest[5:]].append(amounts)
    for key, parts in groups.items():
        yield dict(zip(["quarter", *names, *SPEND], [*key, *map(sum, zip(*parts, strict=True))], strict=True))


def spend_row(key: tuple[Any, ...], amounts: list[int]) -> Row:
    _, (width, start), customer, *details = key
    return {
        **dict(zip(["customer"], customer, strict=False)),
        "labelled": int(bool(details[-1])),
        "width": width,
        "start": start,
        "digest": digest(*details),
        **dict(zip(DETAILS, details, strict=True)),
        **dict(zip(SPEND, map(wide, amounts), strict=True)),
    }


# --- Turns and sessions


class Shares:
    """Sums the shares by day. Days that have no turn left come from the old sums, without customers."""

    def __init__(self) -> None:
        self._sums = defaultdict[tuple[Any, ...], list[int]](lambda: [0, 0])
        self._days = sorted(run(f"SELECT DISTINCT start FROM spend_by_agent WHERE width = {DAY}").scalars())
        first = run("SELECT min(time) FROM turns").scalar()
        for name, (key, *more) in SHARE_KEYS.items():
            create_rollup(f"shares_by_{name}", [key], [*SHARE, *more], ["tokens", "cost"])
        old = f"WHERE width = {DAY} AND start < {self._day(first) if first else NOT_URGENT}"
        for row in run(f"SELECT * FROM parts_by_agent {old}").mappings():
            for part, kind in OLD_PARTS.items():
                names = row["agent_id"], row["server"], "", "", kind, ""
                self._add("agent", row["start"], names, row[f"{part}_tokens"], row[f"{part}_cost"])
        for row in run(f"SELECT * FROM tool_days {old}").mappings():
            tokens = row["first_send_tokens"] + row["replayed_tokens"]
            cost = int(row["first_send_cost"]) + int(row["replay_cost"])
            for tool, sign in ((row["tool"], 1), ("", -1)):
                names = "", row["server"], "", "", "replay", tool
                self._add("agent", row["start"], names, sign * tokens, sign * cost)
        op.drop_table("parts_by_agent")

    def _day(self, when: float) -> int:
        return int(self._days[max(bisect_right(self._days, when) - 1, 0)]) if self._days else 0

    def _add(self, table: str, day: int, names: tuple[Any, ...], tokens: int, cost: Any) -> None:
        sums = self._sums[table, day, names]
        sums[:] = sums[0] + tokens, sums[1] + int(cost or 0)

    def add_turn(self, server: str, breakdown: Sequence[Any]) -> None:
        _, agent, release, customer, labels, when, shares, *_ = breakdown
        day = self._day(when)
        for kind, name, model, tokens, *_, cost in shares:
            if kind not in ("cap", "trim"):
                names = server, release, model, "replay" if kind == "first" else kind, name
                self._add("agent", day, (agent, *names), tokens, cost)
                self._add("customer", day, (customer, *names, agent, tuple(labels)), tokens, cost)

    def write(self) -> None:
        for table, (key, *more) in SHARE_KEYS.items():
            columns, rows = [key, *SHARE, *more], []
            for (own, day, names), (tokens, cost) in self._sums.items():
                if own == table and (tokens or cost):
                    row = dict(
                        zip(columns, names, strict=True), width=DAY, start=day, digest=digest(*names[1:])
                    )
                    row |= {"labels": text(names[-1])} if more else {}
                    rows.append(row | {"tokens": tokens, "cost": wide(cost)})
            if rows:
                upsert = (
                    f"INSERT INTO shares_by_{table} AS s ({', '.join(rows[0])})"
                    f" VALUES (:{', :'.join(rows[0])}) ON CONFLICT ({columns[0]}, width, start, digest)"
                    " DO UPDATE SET tokens = s.tokens + excluded.tokens, cost = s.cost + excluded.cost"
                )
                op.get_bind().execute(sa.text(upsert), rows)
        self._sums.clear()


def rebuild_turns(shares: Shares) -> None:
    """SQLite stores rows of this size better with a rowid, which takes a new table."""
    old = sa.Table("turns", sa.MetaData(), autoload_with=op.get_bind())
    kept = [column for column in old.columns if column.name not in ("tools", "late")]
    names = ", ".join(f'"{column.name}"' for column in kept)
    for index in old.indexes:
        op.drop_index(str(index.name), "turns")
    op.rename_table("turns", "old_turns")
    if op.get_bind().dialect.name != "sqlite":
        run("ALTER INDEX pk_turns RENAME TO pk_old_turns")
    defaults = {each.name: getattr(each.server_default, "arg", None) for each in kept}
    op.create_table(
        "turns",
        *(sa.Column(c.name, c.type, nullable=c.nullable, server_default=defaults[c.name]) for c in kept),
        sa.Column("stored_at", sa.Double, nullable=False),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("facts", sa.Text, nullable=False),
        sa.Column("breakdown", sa.Text),
        sa.PrimaryKeyConstraint("session_pk", "number", name="pk_turns"),
    )
    op.create_table(
        "checkpoints",
        sa.Column("session_pk", sa.BigInteger, primary_key=True),
        sa.Column("slot", sa.Integer, primary_key=True),
        sa.Column("place", sa.BigInteger, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )
    # An open turn was never diagnosed, so it goes above its session's floor.
    # History may have been imported a moment ago, so its age counts from now.
    copy = sa.text(
        f"INSERT INTO turns ({names}, stored_at, place, position, facts, breakdown) SELECT {names},"
        f" CASE WHEN history THEN {time.time()} ELSE time END, :place, number, :facts, :breakdown"
        " FROM old_turns WHERE session_pk = :session_pk AND number = :number"
    )
    query = "SELECT sessions.*, profile FROM sessions JOIN servers ON name = server WHERE {page}"
    for sessions in pages(query, "sessions", size=100):
        by_pk, charges = {session["pk"]: session for session in sessions}, defaultdict(list)
        some = f"session_pk >= {min(by_pk, default=0)} AND session_pk <= {max(by_pk, default=0)}"
        spent = run(f"SELECT * FROM charges WHERE {some} ORDER BY session_pk, turn_number, pk")
        for charge in spent.mappings():
            charges[charge["session_pk"], charge["turn_number"]].append(charge)
        rows, states = [], dict[int, list[Any]]()
        for turn in run(f"SELECT * FROM old_turns WHERE {some} ORDER BY session_pk, number").mappings():
            session = by_pk[pk := turn["session_pk"]]
            facts, breakdown = new_turn(turn, session, charges[pk, turn["number"]])
            place = turn["number"] + (0 if turn["turns"] else session["floor"])
            rows.append({**turn, "place": place, "facts": text(facts), "breakdown": text(breakdown)})
            states[pk] = states.get(pk) or new_state(session)
            add_to_state(states[pk], turn, charges[pk, turn["number"]])
            shares.add_turn(session["server"], breakdown)
        if rows:
            op.get_bind().execute(copy, rows)
        shares.write()
        floors = ({"session_pk": pk, "slot": -1, "place": by_pk[pk]["floor"]} for pk in states)
        insert("checkpoints", [row | {"state": text(states[row["session_pk"]])} for row in floors])
        run(f"DELETE FROM old_turns WHERE {some}")  # SQLite can then use that room for the next ones.
    op.drop_table("old_turns")
    for columns in (["stored_at"], ["time"], ["session_pk", "id"], ["session_pk", "place", "position"]):
        op.create_index(f"ix_turns_{'_'.join(columns)}", "turns", columns, unique="id" in columns)
    false = "0" if op.get_bind().dialect.name == "sqlite" else "false"
    create_index("ix_turns_live", "turns", ["id"], f"history = {false} AND place < {2**40}")
    create_index("ix_turns_open", "turns", ["open_since"], "open_since IS NOT NULL")
    run(
        "UPDATE sessions SET changed_place = floor + 1, changed_at = :time"
        " WHERE pk IN (SELECT session_pk FROM turns WHERE open_since IS NOT NULL)",
        time=NOT_URGENT,
    )


def new_turn(turn: Any, session: Row, charges: Sequence[Any]) -> tuple[Row, list[Any]]:
    """Its facts and its breakdown."""
    tools, owner = parsed(turn["tools"]) or {}, charges[0] if charges else session
    closed, labels = bool(turn["turns"]), parsed(owner["labels"])
    # A retriever's result is now worked out from the context.
    retrievers = {name for kind, name, _ in tools.get("context", ()) if kind == "retriever"}
    sightings = [each for each in tools.get("sightings", ()) if each[1] not in retrievers]
    facts = {
        "calls": tools.get("calls"),
        "context": tools.get("context"),
        "warnings": tools.get("warnings"),
        "counted": None if closed else tools.get("found"),
        "owner": not charges and [*(owner[n] for n in ("agent", "agent_id", "customer", "release")), labels],
        "notes": (sightings or tools.get("declared")) and [sightings, tools.get("declared", [])],
    }
    # Format 0001 knew of a replay neither the model nor how it was billed.
    model, cached = turn["main_model"] or "", turn["cache_read_tokens"] / (turn["input_tokens"] or 1)
    shares = [
        ["replay", tool, model, n, int(n * cached), 0, cost] for tool, n, cost, *_ in tools.get("replays", ())
    ]
    for kind, name, own, *figures in tools.get("shares", ()):
        model = model if own is None else own or turn["main_model"] or ""
        shares += [[kind, name, model, *figures]] if kind != "model" else []
    counted = [
        [c["provider"], c["model"], [c[n] for n in USAGE], c["cost"] and int(c["cost"]), c["origin"]]
        for c in charges
    ]
    is_measured = closed and bool(turn["source"] and charges)
    exported = [counted, closed, is_measured, bool(turn["compacted"]), turn["late"]]
    names = owner["agent_id"] or owner["agent"], owner["release"], owner["customer"], labels
    breakdown = [turn["session_pk"], *names, turn["time"], shares, tools.get("calls", []), exported]
    return {name: value for name, value in facts.items() if value}, breakdown


def new_state(session: Row) -> list[Any]:
    old, profile = parsed(session["state"]) or {}, parsed(session["profile"])
    # Under its first name, a baseline also had eight fields that a thread has now.
    old.setdefault("prompts", [each[:5] + each[13:] for each in old.get("baselines", ())])
    lists = (old.get(part, ()) for part in ("holdings", "prompts", "breaks", "context"))
    named = ({name: rest for name, *rest in each} for each in lists)
    threads, sums = [each[:3] + each[4:] for each in old.get("threads", ())], old.get("parts") or [0] * 10
    parts = {
        kind: [kind, "", *sums[2 * at : 2 * at + 2]] for at, kind in enumerate([*OLD_PARTS.values()][:5])
    }
    for at, name in ((2, "replayed_tokens"), (3, "replay_cost")):  # Format 0001's replays were in no part.
        parts["replay"][at] = max(parts["replay"][at], int(session[name]))
    kind = profile.get("turn_is_request", True), profile.get("is_traced", False)
    results, messages = old.get("results", []), old.get("message_tokens", 0)
    return [*kind, session["floor"], *named, threads, results, parts, messages, {}]


def add_to_state(state: list[Any], turn: Any, charges: Sequence[Any]) -> None:
    """It now knows what each model has cost."""
    for charge in (each for each in charges if turn["turns"] and each["cost"] and each["input_tokens"]):
        key = f"{charge['provider']}:{charge['model']}".removeprefix(":")
        use = state[-1].setdefault(key, [[0] * 6, turn["number"], 0])
        use[0], use[2] = [sum + int(charge[n]) for sum, n in zip(use[0], SPEND, strict=False)], turn["number"]


def span_facts(stored: Any) -> list[Any]:
    """A waiting span's prompt takes the short form in which turns keep theirs."""

    def short(numbers: Sequence[int]) -> str:
        return base64.b64encode(struct.pack(f">{len(numbers)}H", *(n & 0xFFFF for n in numbers))).decode()

    *facts, request = parsed(stored)
    if request and request[-1]:
        size, count, system, tools, messages, results, answered, ran, asks = request[-1]
        held = {tool: sum(tokens for name, tokens, _ in results if name == tool) for tool, _, _ in results}
        heads = (head and zlib.crc32(head.encode()) for head in (system, tools))
        hashes = short([zlib.crc32(message.encode()) for message in messages[:512]])
        new = [{"tool": tool, "tokens": tokens} for tool, tokens, at in results if at >= answered]
        sizes = short([tokens for _, tokens, _ in results])
        request[-1] = [size or 0, count or len(messages), *heads, hashes, held, sizes, new, ran, asks]
    return [*facts, request]
