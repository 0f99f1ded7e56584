"""The `checkpoints` table: saved states from which a session's diagnosis can be taken up again."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, and_, delete, exists, func, or_, select

from turnmeter.ledger.schema import checkpoints, sessions, turns
from turnmeter.ledger.sql import Writer, among, table_of

FLOOR = -1  # The slot of the state at a session's floor, which cannot be worked out again.
_c = checkpoints.c
save = Writer(checkpoints, replace=("place", "state"))


class Checkpoint(NamedTuple):
    session_pk: int
    slot: int
    place: int
    state: str


def before(tx: Connection, places: Mapping[int, int]) -> dict[int, Checkpoint]:
    """For each session's key, its last checkpoint before that place, or else the one at its floor."""
    wanted, own = table_of(tx, (_c.session_pk, _c.place), places.items()), checkpoints.alias("own")
    usable = own.c.session_pk == wanted.c.c0, or_(own.c.place < wanted.c.c1, own.c.slot == FLOOR)
    last = select(func.max(own.c.slot)).where(*usable).scalar_subquery()
    query = select(checkpoints).join_from(
        wanted, checkpoints, and_(_c.session_pk == wanted.c.c0, _c.slot == last)
    )
    return {row.session_pk: Checkpoint(*row) for row in tx.execute(query)}


def drop_outdated(tx: Connection, pks: Collection[int]) -> None:
    """Those that follow a turn which has changed."""
    changed = select(sessions.c.changed_place).where(sessions.c.pk == _c.session_pk).scalar_subquery()
    tx.execute(
        delete(checkpoints).where(among(tx, _c.session_pk, pks), _c.place >= changed, _c.slot != FLOOR)
    )


def drop_expired(tx: Connection, pks: Collection[int]) -> None:
    """Those from before a session's floor, and all those of a session that has no turn left."""
    floor = select(sessions.c.floor).where(sessions.c.pk == _c.session_pk).scalar_subquery()
    expired = or_(_c.place < floor, ~exists().where(turns.c.session_pk == _c.session_pk))
    tx.execute(delete(checkpoints).where(among(tx, _c.session_pk, pks), expired))
