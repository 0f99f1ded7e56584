"""The `turns` table, and `retired_turns`, which remembers the turns that retention has removed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, false, func, select

from turnmeter.ledger import charges, properties, servers
from turnmeter.ledger.charges import StoredCharge
from turnmeter.ledger.schema.usage import retired_turns, sessions, turns
from turnmeter.ledger.sessions import totals_of
from turnmeter.ledger.sql import (
    Writer,
    all_but,
    among,
    among_pairs,
    digest,
    during,
    fetch,
    within,
    without_index,
)
from turnmeter.ledger.wide import sum_of
from turnmeter.model.findings import Finding
from turnmeter.model.shares import Kind, Replay, Share, dump_shares, load_shares, replays_in
from turnmeter.model.times import TimeRange
from turnmeter.model.tools import (
    ContextPart,
    DeclaredCharge,
    Sighting,
    ToolCall,
    dump_call,
    load_call,
    load_sighting,
)
from turnmeter.model.turns import TurnStats
from turnmeter.model.usage import Totals

_STATS = [turns.c[name] for name in TurnStats._fields]
_stats = itemgetter(*TurnStats._fields)


class TurnTools(NamedTuple):
    """A turn's tool activity (what was heard, and what has been booked from it) and its shares."""

    sightings: tuple[Sighting, ...] = ()
    warnings: tuple[Finding, ...] = ()  # Findings that no call implies.
    calls: tuple[ToolCall, ...] = ()
    found: tuple[tuple[str, str], ...] = ()  # The kind and tool of each finding that has been booked.
    shares: tuple[Share, ...] = ()
    declared: tuple[DeclaredCharge, ...] = ()
    context: tuple[ContextPart, ...] = ()

    @property
    def replays(self) -> list[Replay]:
        return replays_in(self.shares)

    def dump(self) -> dict[str, Any] | None:
        parts = self._asdict() | {
            "shares": dump_shares(self.shares),
            "calls": list(map(dump_call, self.calls)),
        }
        return {name: items for name, items in parts.items() if items} or None

    @classmethod
    def load(cls, stored: Mapping[str, Any] | None) -> "TurnTools":
        if not stored:
            return cls()
        return cls(
            sightings=tuple(map(load_sighting, stored.get("sightings", ()))),
            warnings=tuple(Finding(*item) for item in stored.get("warnings", ())),
            calls=tuple(map(load_call, stored.get("calls", ()))),
            found=tuple((kind, tool) for kind, tool in stored.get("found", ())),
            shares=(
                *(
                    Share(Kind.REPLAY, tool, "", tokens, cost=cost)
                    for tool, tokens, cost, *_ in stored.get("replays", ())
                ),
                *load_shares(stored.get("shares", ())),
            ),
            declared=tuple(DeclaredCharge(*item) for item in stored.get("declared", ())),
            context=tuple(ContextPart(*item) for item in stored.get("context", ())),
        )


@dataclass(slots=True, kw_only=True)
class TurnRow:
    """See the `turns` table."""

    number: int
    id: str
    start: float
    time: float
    stored_at: float
    totals: Totals = Totals()
    source: str | None = None
    main_model: str | None = None
    prompt_tokens: int | None = None
    history: bool = False
    warmup: bool = True
    ended: bool = False
    lower_bound: bool = False
    failed: bool = False
    compacted: bool = False
    cancelled: bool = False
    corrected: bool = False
    stop_reason: str | None = None
    message_tokens: int = 0
    late: int = 0
    thread: int = 0
    open_since: float | None = None
    tools: TurnTools = TurnTools()

    @property
    def closed(self) -> bool:
        return self.totals.turns > 0

    @property
    def unmetered(self) -> bool:
        """A turn that the agent stopped before any request has no usage, and lacks none."""
        return self.source is None and self.stop_reason is None

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "TurnRow":
        plain = {name: row[name] for name in _PLAIN}
        return cls(totals=totals_of(row), tools=TurnTools.load(row["tools"]), **plain)


_PLAIN = tuple(name for name in TurnRow.__slots__ if name not in ("totals", "tools"))


class _Placed(NamedTuple):
    session_pk: int
    turn: TurnRow
    tools: dict[str, Any] | None


_PATHS = {
    **within("turn", _PLAIN),
    **within("turn.totals", Totals._fields),
    "session_pk": "session_pk",
    "tools": "tools",
}
# A plain insert, so that the unique key on the id stops a turn being booked twice.
_insert = Writer(turns, paths=_PATHS)
_save = Writer(turns, replace=all_but(turns, "session_pk", "number", "id"), paths=_PATHS)


class TurnDetail(NamedTuple):
    turn: TurnRow
    charges: list[StoredCharge]


class UnsettledTurn(NamedTuple):
    """A turn that is open, or that has had log signals since it closed."""

    id: str
    session: str
    open_since: float | None
    ended: bool
    warmup: bool
    cancelled: bool
    source: str | None
    followed: bool  # Its session has a later turn.


class ClosedTurn(NamedTuple):
    time: float
    session_pk: int
    stats: TurnStats


# --- For bookings


def _with_charges(tx: Connection, query: Select[Any]) -> list[tuple[int, TurnDetail]]:
    """Each turn comes with the key of its session."""
    rows = fetch(tx, query)
    booked = charges.of_turns(tx, [(row["session_pk"], row["number"]) for row in rows])
    return [
        (row["session_pk"], TurnDetail(TurnRow.of(row), booked[row["session_pk"], row["number"]]))
        for row in rows
    ]


def with_ids(tx: Connection, keys: Collection[tuple[int, str]]) -> list[tuple[int, TurnDetail]]:
    """A turn is given by its session's key and its id."""
    if not keys:
        return []
    return _with_charges(tx, select(turns).where(among_pairs(tx, turns.c.session_pk, turns.c.id, keys)))


def with_numbers(tx: Connection, keys: Collection[tuple[int, int]]) -> list[tuple[int, TurnDetail]]:
    """A turn is given by its session's key and its number."""
    return _with_charges(tx, select(turns).where(among_pairs(tx, turns.c.session_pk, turns.c.number, keys)))


def retired(tx: Connection, keys: Collection[tuple[int, str]]) -> list[tuple[int, str]]:
    """Those of the turns that were booked once, and that retention has removed."""
    by_digest = {(pk, digest(turn_id)): (pk, turn_id) for pk, turn_id in keys}
    if not by_digest:
        return []
    wanted = among_pairs(tx, retired_turns.c.session_pk, retired_turns.c.id_digest, by_digest)
    return [
        by_digest[row.session_pk, row.id_digest] for row in tx.execute(select(retired_turns).where(wanted))
    ]


def booked_ids(tx: Connection, server: str, session: str, ids: Collection[str]) -> set[str]:
    """Those of the ids that are turns of this session, and that retention has left."""
    query = select(turns.c.id).join_from(sessions, turns, sessions.c.pk == turns.c.session_pk)
    return set(
        tx.scalars(
            query.where(sessions.c.server == server, sessions.c.id == session, among(tx, turns.c.id, ids))
        )
    )


def save_turns(tx: Connection, rows: Iterable[tuple[int, TurnRow]], *, new: bool) -> None:
    """Each turn comes with the key of its session."""
    (_insert if new else _save)(
        tx, (_Placed(session_pk, turn, turn.tools.dump()) for session_pk, turn in rows)
    )


def unsettled(tx: Connection, server: str, traces: Collection[str] = ()) -> dict[str, UnsettledTurn]:
    """The server's open turns, oldest first, and those of `traces` that it has and that are not history."""
    worked_out = {"session": sessions.c.id, "followed": turns.c.number < sessions.c.last_turn_number}
    query = (
        select(
            *(
                (worked_out[name] if name in worked_out else turns.c[name]).label(name)
                for name in UnsettledTurn._fields
            )
        )
        .join_from(turns, sessions, sessions.c.pk == turns.c.session_pk)
        # The query must start from the few turns that are wanted, not from every session of the server.
        .where(without_index(sessions.c.server) == server)
    )
    rows = fetch(tx, query.where(turns.c.open_since > 0).order_by(turns.c.open_since).limit(5000))
    if traces:
        rows += fetch(tx, query.where(among(tx, turns.c.id, traces), turns.c.history == false()))
    return {row["id"]: UnsettledTurn(**row) for row in rows}


# --- For the rules


def latest_stats(tx: Connection, pks: Collection[int], count: int) -> dict[int, list[TurnStats]]:
    """The closed ones among each session's last `count` turns, in the order in which they happened."""
    if not pks:
        return {}
    found: dict[int, list[TurnStats]] = {pk: [] for pk in pks}
    recent = and_(turns.c.session_pk == sessions.c.pk, turns.c.number > sessions.c.last_turn_number - count)
    query = (
        select(sessions.c.pk, sessions.c.server, turns.c.turns, *_STATS)
        .outerjoin_from(sessions, turns, recent)  # An outer join makes the database start from the sessions.
        .where(among(tx, sessions.c.pk, pks))
        .order_by(sessions.c.pk, turns.c.number)
    )
    unordered: dict[int, str] = {}
    for pk, server, is_closed, *values in tx.execute(query).all():
        if is_closed:
            own, stats = found[pk], TurnStats._make(values)
            if own and own[-1].time > stats.time:
                unordered[pk] = server
            own.append(stats)
    known = servers.all_servers(tx) if unordered else {}
    for pk, server in unordered.items():
        # Other sources give their turns in order, and then the times differ only by their clocks.
        if known[server].profile.turn_is_request:
            found[pk].sort(key=attrgetter("time"))
    return found


def _closed(tx: Connection, *conditions: ColumnElement[bool]) -> Iterator[ClosedTurn]:
    query = select(turns.c.session_pk, *_STATS).where(turns.c.turns > 0, *conditions)
    for row in tx.execute(query.order_by(turns.c.time, turns.c.number)):
        yield ClosedTurn(row.time, row.session_pk, TurnStats._make(_stats(row._mapping)))


def closed_between(tx: Connection, times: TimeRange) -> Iterator[ClosedTurn]:
    return _closed(tx, during(turns.c.time, times))


def closed_before(tx: Connection, pks: Collection[int], time: float) -> Iterator[ClosedTurn]:
    return _closed(tx, among(tx, turns.c.session_pk, pks), without_index(turns.c.time) < time)


def time_after(tx: Connection, start: float, count: int) -> float | None:
    """A time by which about `count` turns have ended since `start`. None if there are fewer."""
    return tx.scalars(
        select(turns.c.time).where(turns.c.time > start).order_by(turns.c.time).offset(count).limit(1)
    ).first()


# --- For people


def number_range(tx: Connection, session_pk: int) -> range:
    """From the first turn number that retention has left to the last."""
    numbers = select(turns.c.number).where(turns.c.session_pk == session_pk).limit(1)
    first = tx.scalar(numbers.order_by(turns.c.number))
    last = tx.scalar(numbers.order_by(turns.c.number.desc()))
    return range(0) if first is None or last is None else range(first, last + 1)


def from_number(tx: Connection, session_pk: int, first: int, limit: int) -> list[TurnDetail]:
    query = select(turns).where(turns.c.session_pk == session_pk, turns.c.number >= first)
    return [detail for _, detail in _with_charges(tx, query.order_by(turns.c.number).limit(limit))]


def usage_from(tx: Connection, session_pk: int, first: int) -> Totals:
    """The cost and tokens of a session's turns from the number `first` on."""
    names = ("cost", "input_tokens", "output_tokens")
    query = select(*(sum_of(turns.c[name]) for name in names))
    row = tx.execute(query.where(turns.c.session_pk == session_pk, turns.c.number >= first)).one()
    return Totals(**dict(zip(names, map(int, row), strict=True)))


def has_live_turn(tx: Connection, server: str) -> bool:
    """Whether a turn has closed that is neither history nor a warm-up."""
    live = turns.c.turns > 0, ~turns.c.history, ~turns.c.warmup, sessions.c.server == server
    query = select(turns.c.number).join(sessions, sessions.c.pk == turns.c.session_pk).where(*live)
    return tx.scalar(query.limit(1)) is not None


# --- For `report --since`. These read every turn since a time, so no route may use them.


def _sums() -> list[ColumnElement[Any]]:
    return [sum_of(turns.c[name]).label(name) for name in Totals._fields]


def totals_within(tx: Connection, times: TimeRange) -> tuple[Totals, int]:
    """The totals, and the number of sessions."""
    count = func.count(turns.c.session_pk.distinct()).label("sessions")
    (row,) = fetch(tx, select(*_sums(), count).where(during(turns.c.time, times)))
    return totals_of(row), row["sessions"]


def totals_by_session(tx: Connection, times: TimeRange) -> Iterator[tuple[int, Totals]]:
    """The most expensive session in that time comes first. It streams."""
    query = (
        select(turns.c.session_pk, *_sums()).where(during(turns.c.time, times)).group_by(turns.c.session_pk)
    )
    query = query.order_by(sum_of(turns.c.cost).desc(), turns.c.session_pk.desc())
    for row in tx.execute(query.execution_options(yield_per=1000)).mappings():
        yield row["session_pk"], totals_of(dict(row))


def tools_within(tx: Connection, times: TimeRange) -> Iterator[tuple[str, TurnTools]]:
    """The tool activity of each turn that has any, with its server."""
    query = select(sessions.c.server, turns.c.tools).join(sessions, sessions.c.pk == turns.c.session_pk)
    query = query.where(during(turns.c.time, times), turns.c.tools.is_not(None))
    for row in tx.execute(query.execution_options(yield_per=1000)):
        yield row.server, TurnTools.load(row.tools)


def may_lack_turns(tx: Connection, since: float) -> bool:
    """Whether retention may have removed turns of that time or later."""
    return since <= float(properties.get(tx, properties.EXPIRED_UNTIL) or -1)
