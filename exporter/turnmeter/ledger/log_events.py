"""What is kept of Parlant's traces until their turns are known."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, exists, false, func, null, select, true, update

from turnmeter.ledger.schema import follow_ups, signals
from turnmeter.ledger.sql import Writer, among, fetch, without_index

# --- The `signals` table: what log frames said of a trace, waiting for its turn to close

_stage = Writer(signals, skip=True)
_KIND = signals.c.signal[0].as_string().label("kind")


class NewLogEvent(NamedTuple):
    trace: str
    digest: int
    time: float
    signal: list[Any]


class StagedLogEvent(NamedTuple):
    pk: int
    time: float
    signal: list[Any]
    waiting: bool


class Heard(NamedTuple):
    """An outline of one trace's waiting log events."""

    kinds: frozenset[str] = frozenset()  # The first item of each.
    latest: float = 0


def stage(tx: Connection, server: str, new: Iterable[NewLogEvent]) -> None:
    """A digest that the trace has already had is left out."""
    _stage(tx, ({**each._asdict(), "server": server, "waiting": True} for each in new))


def waiting(tx: Connection, server: str) -> dict[str, Heard]:
    """By trace. This is asked every second, so the log events themselves stay in the database."""
    # Few log events are waiting, so their index is far better than that of the server.
    rows = (
        select(signals.c.trace, _KIND, signals.c.time)
        .where(signals.c.waiting == true(), without_index(signals.c.server) == server)
        .subquery()
    )
    found: dict[str, Heard] = {}
    latest = select(rows.c.trace, rows.c.kind, func.max(rows.c.time)).group_by(rows.c.trace, rows.c.kind)
    for trace, kind, time in tx.execute(latest):
        heard = found.get(trace, Heard())
        found[trace] = Heard(heard.kinds | {kind}, max(heard.latest, time))
    return found


def pending(tx: Connection, server: str, traces: Collection[str]) -> dict[str, list[StagedLogEvent]]:
    """These traces' log events, including those that stopped waiting for want of a session."""
    query = select(signals.c.trace, *(signals.c[name] for name in StagedLogEvent._fields)).where(
        signals.c.server == server, among(tx, signals.c.trace, traces), signals.c.signal.is_not(None)
    )
    found = defaultdict(list)
    for row in sorted(fetch(tx, query), key=itemgetter("pk")) if traces else ():
        found[row.pop("trace")].append(StagedLogEvent(**row))
    return dict(found)


def release(tx: Connection, staged: Collection[StagedLogEvent], *, stored: bool) -> None:
    """Ends their wait."""
    values: dict[str, Any] = {"waiting": false(), **({"signal": null()} if stored else {})}
    if staged:
        tx.execute(update(signals).where(among(tx, signals.c.pk, [row.pk for row in staged])).values(values))


# --- The `follow_ups` table: which traces carry on an earlier turn

_add = Writer(follow_ups, skip=True)


def turns_of(tx: Connection, server: str, traces: Collection[str]) -> dict[str, str]:
    """The id of the turn of each of these traces that is a follow-up."""
    c = follow_ups.c
    query = select(c.trace, c.turn).where(c.server == server, among(tx, c.trace, traces))
    return dict(tx.execute(query).all()) if traces else {}


def add(tx: Connection, server: str, turns: Mapping[str, str]) -> None:
    _add(tx, ({"server": server, "trace": trace, "turn": turn} for trace, turn in turns.items()))


def move_log_events(tx: Connection, server: str, turns: Mapping[str, str]) -> None:
    """Gives the follow-ups' log events to their turns. One that the turn has already is a repeat."""
    theirs = signals.alias()
    for trace, turn in turns.items():
        own = signals.c.server == server, signals.c.trace == trace
        repeat = exists().where(
            theirs.c.server == server, theirs.c.trace == turn, theirs.c.digest == signals.c.digest
        )
        tx.execute(update(signals).where(*own, ~repeat).values(trace=turn))
        tx.execute(delete(signals).where(*own))
