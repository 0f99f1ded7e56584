"""Spans that wait for the receiver, in ready-encoded bundles."""

import zlib
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, func, select

from turnmeter.ledger.schema.telemetry import span_outbox
from turnmeter.ledger.sql import Writer

_MAX_BUNDLES = 500  # In one request; they are named in an IN list.
_insert = Writer(span_outbox)


class Bundle(NamedTuple):
    """See the `span_outbox` table. The payload is not compressed."""

    queued: float
    oldest: float
    newest: float
    spans: int
    payload: bytes

    def packed(self) -> dict[str, Any]:
        """Its row. Compressing takes a while, so it is done before the write lock is taken."""
        return self._asdict() | {"size": len(self.payload), "payload": zlib.compress(self.payload, 1)}


def enqueue(tx: Connection, bundles: Iterable[Mapping[str, Any]]) -> None:
    """Takes what `Bundle.packed` gives."""
    _insert(tx, bundles)


def next_bundles(tx: Connection, max_bytes: int) -> tuple[dict[int, Bundle], bool]:
    """By key, what fits in `max_bytes` but at least one; and whether more may wait.

    The newest go first, so that no backlog holds up what is happening now.
    """
    rows = span_outbox.c
    waiting = tx.execute(select(rows.pk, rows.size).order_by(rows.newest.desc()).limit(_MAX_BUNDLES)).all()
    if not waiting:
        return {}, False
    fitting = max(1, bisect_right(list(accumulate(row.size for row in waiting)), max_bytes))
    chosen = select(span_outbox).where(rows.pk.in_([row.pk for row in waiting[:fitting]])).order_by(rows.pk)
    bundles = {
        row.pk: Bundle(
            queued=row.queued,
            oldest=row.oldest,
            newest=row.newest,
            spans=row.spans,
            payload=zlib.decompress(row.payload),
        )
        for row in tx.execute(chosen)
    }
    return bundles, fitting < len(waiting) or fitting == _MAX_BUNDLES


def remove(tx: Connection, keys: Sequence[int]) -> int:
    """The number of spans removed, which leaves out any that another replica has settled."""
    return sum(
        tx.scalars(delete(span_outbox).where(span_outbox.c.pk.in_(keys)).returning(span_outbox.c.spans))
    )


def older_than(tx: Connection, time: float) -> Sequence[int]:
    """The keys of some bundles in which every span ended before `time`."""
    return tx.scalars(select(span_outbox.c.pk).where(span_outbox.c.newest < time).limit(_MAX_BUNDLES)).all()


def backlog(tx: Connection) -> tuple[int, float | None]:
    """How many spans wait, and since when."""
    spans, since = tx.execute(select(func.sum(span_outbox.c.spans), func.min(span_outbox.c.queued))).one()
    return int(spans or 0), since
