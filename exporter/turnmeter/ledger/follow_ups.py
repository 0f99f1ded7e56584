"""The `follow_ups` table: which traces carry on an earlier turn."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, delete, exists, select, update

from turnmeter.ledger.schema.usage import follow_ups, signals
from turnmeter.ledger.sql import Writer, among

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
