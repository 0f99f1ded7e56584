"""The `turns` table, and `retired_turns`, which remembers the turns that retention has removed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Select, and_, delete, func, select

from turnmeter.ledger import charges, properties, schema, sql
from turnmeter.ledger.schema import retired_turns, sessions, turns
from turnmeter.ledger.sessions import totals_of
from turnmeter.model.times import TimeRange
from turnmeter.model.turns import UNKNOWN_THREAD, Breakdown, Turn, TurnStats
from turnmeter.model.usage import Totals

_c = turns.c
_STATS = [_c[name] for name in TurnStats.__struct_fields__]
_PLAIN = Turn.__struct_fields__[: Turn.__struct_fields__.index("totals")]
_COLUMNS = ("session_pk", *_PLAIN, *Totals._fields, "facts", "breakdown")
_TURN = sql.as_json(*_c[_PLAIN], sql.as_json(*_c[Totals._fields]), sql.Raw(_c.facts), sql.Raw(_c.breakdown))
_read = sql.Reader(tuple[int, Turn], sql.as_json(_c.session_pk, _TURN))
_read_stats = sql.Reader(
    tuple[int, int, int, TurnStats],
    sql.as_json(*_c["session_pk", "place", "position"], sql.as_json(*_STATS)),
)
_plain = attrgetter(*_PLAIN)
_breakdown = msgspec.json.Decoder(Breakdown).decode
_insert = sql.Writer(turns, _COLUMNS)
_KEY = ("session_pk", "number")
_set_breakdown = sql.Writer(
    turns, ("breakdown", "thread", "replayed_tokens", "replay_cost", *_KEY), update=True
)
_set_position = sql.Writer(turns, ("position", *_KEY), update=True)

SessionTurn = tuple[int, Turn]  # With the key of its session.


class UnsettledTurn(NamedTuple):
    """A turn that is open, or that has had log events since it closed."""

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


# --- For the pipeline


def _load(tx: Connection, query: Select[str]) -> list[SessionTurn]:
    found = _read(tx, query)
    spent = charges.of_turns(tx, [(pk, turn.number) for pk, turn in found])
    for pk, turn in found:
        turn.charges = tuple(spent[pk, turn.number])
    return found


def with_ids(tx: Connection, keys: Collection[tuple[int, str]]) -> list[SessionTurn]:
    """A turn is given by its session's key and its id."""
    # With `IN`, SQLite would read every turn of each session.
    wanted = sql.table_of(tx, (_c.session_pk, _c.id), keys)
    named = and_(_c.session_pk == wanted.c.c0, _c.id == wanted.c.c1)
    return _load(tx, _read.query.join_from(wanted, turns, named)) if keys else []


def with_numbers(tx: Connection, keys: Collection[tuple[int, int]]) -> list[SessionTurn]:
    """A turn is given by its session's key and its number."""
    return _load(tx, _read.query.where(sql.among_pairs(tx, _c.session_pk, _c.number, keys)))


def in_places(tx: Connection, ranges: Collection[tuple[int, int, int]]) -> defaultdict[int, list[Turn]]:
    """Each range is a session's key with a first and a last place. The turns come as they happened."""
    wanted = sql.table_of(tx, (_c.session_pk, _c.place, _c.place), ranges)
    within = and_(_c.session_pk == wanted.c.c0, _c.place.between(wanted.c.c1, wanted.c.c2))
    found = defaultdict(list)
    for pk, turn in _load(tx, _read.query.join_from(wanted, turns, within)):
        found[pk].append(turn)
    for own in found.values():
        own.sort(key=attrgetter("place", "id"))
    return found


def place_after(tx: Connection, session_pk: int, first: int, count: int) -> int:
    """The place that ends a run of `count` turns from the place `first`."""
    query = select(_c.place).where(_c.session_pk == session_pk, _c.place >= first)
    return tx.scalar(query.order_by(_c.place).offset(count - 1).limit(1)) or sql.LARGEST_INTEGER


def totals_from(tx: Connection, session_pk: int, place: int) -> Totals:
    (row,) = sql.fetch(tx, select(*_sums()).where(_c.session_pk == session_pk, _c.place >= place))
    return totals_of(row)


def insert(tx: Connection, server: str, new: Sequence[SessionTurn]) -> None:
    """The unique key on the id stops a turn being stored twice."""
    rows = (
        (
            pk,
            *_plain(turn),
            *turn.totals,
            sql.to_json(turn.facts),
            turn.breakdown and sql.to_json(turn.breakdown),
        )
        for pk, turn in new
    )
    _insert(tx, rows)
    charges.insert_charges(tx, server, new)


def remove(tx: Connection, keys: Collection[tuple[int, int]]) -> None:
    """With their charges."""
    for table, number in ((schema.charges, "turn_number"), (turns, "number")) if keys else ():
        tx.execute(delete(table).where(sql.among_pairs(tx, table.c.session_pk, table.c[number], keys)))


def save_derived(tx: Connection, changed: Iterable[SessionTurn], renumbered: Iterable[SessionTurn]) -> None:
    rows = (
        (
            sql.to_json(turn.breakdown),
            turn.thread,
            turn.totals.replayed_tokens,
            turn.totals.replay_cost,
            pk,
            turn.number,
        )
        for pk, turn in changed
    )
    _set_breakdown(tx, rows)
    _set_position(tx, ((turn.position, pk, turn.number) for pk, turn in renumbered))


def expired(tx: Connection, keys: Collection[tuple[int, str]]) -> list[tuple[int, str]]:
    """Those of the turns that were stored once, and that retention has removed."""
    by_digest = {(pk, sql.digest(turn_id)): (pk, turn_id) for pk, turn_id in keys}
    if not by_digest:
        return []
    wanted = sql.among_pairs(tx, retired_turns.c.session_pk, retired_turns.c.id_digest, by_digest)
    return [
        by_digest[row.session_pk, row.id_digest] for row in tx.execute(select(retired_turns).where(wanted))
    ]


def stored_ids(tx: Connection, server: str, session: str, ids: Collection[str]) -> set[str]:
    """Those of the ids that are turns of this session, and that retention has left."""
    query = select(_c.id).join_from(sessions, turns, sessions.c.pk == _c.session_pk)
    return set(
        tx.scalars(
            query.where(sessions.c.server == server, sessions.c.id == session, sql.among(tx, _c.id, ids))
        )
    )


def unsettled(tx: Connection, server: str, traces: Collection[str] = ()) -> dict[str, UnsettledTurn]:
    """The server's open turns, oldest first, and those of `traces` that it has and that are not history."""
    worked_out = {"session": sessions.c.id, "followed": _c.number < sessions.c.last_turn_number}
    query = (
        select(*sql.columns_for(UnsettledTurn._fields, turns, worked_out))
        .join_from(turns, sessions, sessions.c.pk == _c.session_pk)
        # The query must start from the few turns that are wanted, not from every session of the server.
        .where(sql.without_index(sessions.c.server) == server)
    )
    rows = sql.fetch(tx, query.where(_c.open_since > 0).order_by(_c.open_since).limit(5000))
    if traces:
        rows += sql.fetch(tx, query.where(sql.among(tx, _c.id, traces), schema.is_live))
    return {row["id"]: UnsettledTurn(**row) for row in rows}


# --- For the rules


def latest_stats(tx: Connection, pks: Collection[int], count: int) -> dict[int, list[TurnStats]]:
    """The closed ones among each session's last `count` turns, in the order in which they happened.

    Turns whose thread is not known yet are left out. The rules hear of them again once it is.
    """
    found: dict[int, list[TurnStats]] = {pk: [] for pk in pks}
    own = turns.alias("own")
    first = select(own.c.place).where(own.c.session_pk == sessions.c.pk).order_by(own.c.place.desc())
    since = func.coalesce(first.offset(max(count - 1, 0)).limit(1).scalar_subquery(), 0)
    query = (
        _read_stats.query
        # An outer join makes the database start from the sessions.
        .outerjoin_from(sessions, turns, and_(_c.session_pk == sessions.c.pk, _c.place >= since))
        .where(sql.among(tx, sessions.c.pk, pks))
        .where(func.coalesce(_c.turns, 0) > 0, func.coalesce(_c.thread, 0) != UNKNOWN_THREAD)
    )
    for pk, _, _, stats in sorted(_read_stats(tx, query), key=itemgetter(0, 1, 2)) if pks and count else ():
        found[pk].append(stats)
    return found


def _closed(tx: Connection, *conditions: ColumnElement[bool]) -> Iterator[ClosedTurn]:
    query = select(_c.session_pk, *_STATS).where(_c.turns > 0, *conditions)
    for row in tx.execute(query.order_by(_c.time, _c.number)):
        yield ClosedTurn(row.time, row.session_pk, TurnStats(*row[1:]))


def closed_between(tx: Connection, times: TimeRange) -> Iterator[ClosedTurn]:
    return _closed(tx, sql.during(_c.time, times))


def closed_before(tx: Connection, pks: Collection[int], time: float) -> Iterator[ClosedTurn]:
    return _closed(tx, sql.among(tx, _c.session_pk, pks), sql.without_index(_c.time) < time)


def time_after(tx: Connection, start: float, count: int) -> float | None:
    """A time by which about `count` turns have ended since `start`. None if there are fewer."""
    return tx.scalars(select(_c.time).where(_c.time > start).order_by(_c.time).offset(count).limit(1)).first()


# --- For people


def positions(tx: Connection, session_pk: int) -> range:
    """From the first position that retention has left to the last."""
    query = select(func.min(_c.position), func.max(_c.position))
    first, last = tx.execute(query.where(_c.session_pk == session_pk)).one()
    return range(0) if first is None else range(first, last + 1)


def from_position(tx: Connection, session_pk: int, first: int, limit: int) -> list[Turn]:
    query = _read.query.where(_c.session_pk == session_pk, _c.position >= first)
    found = _load(tx, query.order_by(_c.place, _c.position).limit(limit))
    return sorted((turn for _, turn in found), key=attrgetter("place", "position"))


def has_live_turn(tx: Connection, server: str) -> bool:
    """Whether a turn has closed that is neither history nor a warm-up."""
    live = _c.turns > 0, ~_c.history, ~_c.warmup, sessions.c.server == server
    query = select(_c.number).join(sessions, sessions.c.pk == _c.session_pk).where(*live)
    return tx.scalar(query.limit(1)) is not None


# --- These read every turn of a range, so a route may use them only for parts of a day


def _sums() -> list[ColumnElement[Any]]:
    return [sql.sum_of(_c[name]).label(name) for name in Totals._fields]


def totals_within(tx: Connection, times: TimeRange) -> tuple[Totals, int]:
    """The totals, and the number of sessions."""
    count = func.count(_c.session_pk.distinct()).label("sessions")
    (row,) = sql.fetch(tx, select(*_sums(), count).where(sql.during(_c.time, times)))
    return totals_of(row), row["sessions"]


def totals_by_session(tx: Connection, times: TimeRange) -> Iterator[tuple[int, Totals]]:
    """The most expensive session in that time comes first. It streams."""
    query = select(_c.session_pk, *_sums()).where(sql.during(_c.time, times)).group_by(_c.session_pk)
    query = query.order_by(sql.sum_of(_c.cost).desc(), _c.session_pk.desc())
    for row in tx.execute(query.execution_options(yield_per=1000)).mappings():
        yield row["session_pk"], totals_of(dict(row))


def breakdowns_within(
    tx: Connection, times: TimeRange, *conditions: ColumnElement[bool]
) -> Iterator[tuple[str, Breakdown]]:
    """Each comes with its server."""
    query = select(sessions.c.server, _c.breakdown).join(sessions, sessions.c.pk == _c.session_pk)
    query = query.where(sql.during(_c.time, times), _c.breakdown.is_not(None), *conditions)
    for row in tx.execute(query.execution_options(yield_per=1000)):
        yield row.server, _breakdown(row.breakdown)


def may_lack_turns(tx: Connection, since: float) -> bool:
    """Whether retention may have removed turns of that time or later."""
    return since <= float(properties.get(tx, properties.EXPIRED_UNTIL) or -1)
