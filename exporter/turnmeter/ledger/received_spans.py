"""The `received_spans` table."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, delete, func, or_, select

from turnmeter.clock import DAY, MINUTE
from turnmeter.ledger.schema.spans import received_spans
from turnmeter.ledger.sql import Writer, among

_c, _own = received_spans.c, received_spans.alias("own")
_LINKS_KEPT = 15 * MINUTE  # It is more than any request waits.
_REQUESTS_KEPT = DAY


class ReceivedSpan(NamedTuple):
    """See the `received_spans` table."""

    trace: str
    span: str
    parent: str
    start: float
    end: float
    role: str
    instrument: int
    input_tokens: int | None
    facts: Sequence[Any]
    received: float
    due: float | None = None
    outcome: Sequence[str] | None = None
    pk: int = 0

    @property
    def expires(self) -> float:
        return self.received + (
            _LINKS_KEPT if self.input_tokens is None and self.role != "run" else _REQUESTS_KEPT
        )


_PATHS = {column.name: column.name for column in received_spans.c}
_add = Writer(received_spans, skip=True, paths=_PATHS)
_save = Writer(received_spans, replace=("facts", "due", "outcome"), paths=_PATHS)
_SPANS = select(*(_c[name] for name in ReceivedSpan._fields))


def add(tx: Connection, spans: Iterable[ReceivedSpan]) -> None:
    """A span that is there already is left out."""
    _add(tx, spans)


def save(tx: Connection, spans: Iterable[ReceivedSpan]) -> None:
    _save(tx, spans)


def has_overdue(tx: Connection, now: float, count: int) -> bool:
    return tx.scalar(select(_c.due).where(_c.due <= now).offset(count).limit(1)) is not None


def due_traces(tx: Connection, now: float, limit: int) -> list[str]:
    """One for each span that is due, or that is so far from due that the clock has been set back."""
    for condition in (_c.due <= now, _c.due > now + _LINKS_KEPT):
        if found := tx.scalars(select(_c.trace).where(condition).order_by(_c.due).limit(limit)).all():
            return list(found)
    return []


def around(tx: Connection, traces: Collection[str], skew: float) -> list[ReceivedSpan]:
    """All that bears on what waits in these traces, with the spans in other traces that may be its copies."""
    found = _alike(tx, _waiting_in(tx, traces), skew)
    if found:  # Each of them may be the copy of another span already.
        found += _alike(tx, among(tx, _own.c.pk, {span.pk for span in found}), skew)
    waits = (
        select(_own.c.trace, func.min(_own.c.start).label("since"))
        .where(_waiting_in(tx, {*traces, *(span.trace for span in found if span.due)}))
        .group_by(_own.c.trace)
        .subquery()
    )
    # An ancestor ends after its descendants, so of a long trace's past only the unread tools are needed.
    needed = or_(
        _c.end >= waits.c.since - skew, and_(_c.role == "tool", _c.outcome.is_(None)), _c.parent == ""
    )
    return found + _load(tx, _SPANS.join_from(waits, received_spans, _c.trace == waits.c.trace).where(needed))


def _waiting_in(tx: Connection, traces: Collection[str]) -> ColumnElement[bool]:
    # The sum keeps SQLite from choosing the index on `due`, which would read every waiting span.
    return and_(among(tx, _own.c.trace, traces), _own.c.due + 0 > 0)


def _alike(tx: Connection, chosen: ColumnElement[bool], skew: float) -> list[ReceivedSpan]:
    """What other instrumentations sent with the same input, and at about the same time."""
    alike = and_(
        _c.input_tokens == _own.c.input_tokens,
        _c.end >= _own.c.start - skew,
        _c.end <= _own.c.end + 10 * skew,
        _c.instrument != _own.c.instrument,
    )
    copies = select(_c.pk).join_from(_own, received_spans, alike).where(chosen)
    return _load(tx, _SPANS.where(_c.pk.in_(copies.correlate(None))))


def _load(tx: Connection, query: Select[Any]) -> list[ReceivedSpan]:
    return list(map(ReceivedSpan._make, tx.execute(query).all()))


def are_waiting(tx: Connection, pks: Collection[int]) -> bool:
    return tx.scalar(select(_c.pk).where(among(tx, _c.pk, pks), _c.outcome.is_not(None)).limit(1)) is None


def prune(tx: Connection, now: float, limit: int) -> int:
    """Nothing goes while a span is overdue, since after an outage that may need the others."""
    if has_overdue(tx, now - MINUTE, 0):
        return 0
    old = select(_c.pk).where(_c.expires < now, _c.due.is_(None)).limit(limit)
    return tx.execute(delete(received_spans).where(_c.pk.in_(old))).rowcount
