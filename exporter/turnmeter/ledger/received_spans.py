"""The `received_spans` table."""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, delete, or_, select

from turnmeter.ledger.schema import received_spans
from turnmeter.ledger.sql import Reader, Writer, among, among_pairs, as_json, table_of
from turnmeter.model.times import DAY, END_OF_TIME, MINUTE

_c, _own = received_spans.c, received_spans.alias("own")
_LINKS_KEPT = 15 * MINUTE  # It is more than any request waits.
_REQUESTS_KEPT = DAY
_MARGIN = 200  # Spans of a long trace that are read on each side of those that are due.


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
    outcome: Sequence[Any] | None = None
    pk: int = 0

    @property
    def expires(self) -> float:
        is_link = self.input_tokens is None and self.role != "run"
        return self.received + (_LINKS_KEPT if is_link else _REQUESTS_KEPT)


_add = Writer(received_spans, (*ReceivedSpan._fields[:-1], "expires"), skip=True)
_save = Writer(received_spans, ("facts", "due", "outcome", "pk"), update=True)
_load = Reader(ReceivedSpan, as_json(*_c[ReceivedSpan._fields]))
_SPANS = _load.query


def add(tx: Connection, spans: Iterable[ReceivedSpan]) -> None:
    """A span that is there already is left out."""
    _add(tx, ((*span[:-1], span.expires) for span in spans))


def save(tx: Connection, spans: Iterable[ReceivedSpan]) -> None:
    _save(tx, ((span.facts, span.due, span.outcome, span.pk) for span in spans))


def has_overdue(tx: Connection, now: float, count: int) -> bool:
    return tx.scalar(select(_c.due).where(_c.due <= now).offset(count).limit(1)) is not None


def due(tx: Connection, now: float, limit: int) -> list[ReceivedSpan]:
    """Those that are due, or so far from it that the clock was set back. No trace holds up the others."""
    for condition in (_c.due <= now, _c.due > now + _LINKS_KEPT):
        waiting = select(_c.trace).where(condition).order_by(_c.due).limit(limit // 10)
        if first := set(tx.scalars(waiting)):
            others = set(tx.scalars(waiting.where(_c.trace.not_in(first))))
            # The sum keeps SQLite from choosing the index on `due`, which would read every waiting span.
            is_due = or_(_c.due + 0 <= now, _c.due + 0 > now + _LINKS_KEPT)
            query = _SPANS.where(is_due).order_by(_c.due, _c.end)
            batches = (query.where(among(tx, _c.trace, traces)).limit(limit) for traces in (first, others))
            return [span for batch in batches for span in _load(tx, batch)]
    return []


def around(
    tx: Connection, spans: Sequence[ReceivedSpan], skew: float, unnamed: Container[str]
) -> list[ReceivedSpan]:
    """These spans, with all that bears on them: their duplicates, their neighbours and their ancestors.

    In the `unnamed` traces, an earlier span may be the only one that names the session.
    """
    duplicates = _alike(tx, spans, skew)
    duplicates += _alike(tx, duplicates, skew)  # Each of them may be the duplicate of another span already.
    extents = _extents([*spans, *duplicates], lambda span: (span.trace,))
    wanted = table_of(tx, (_c.trace, _c.start, _c.end), extents)
    ends = select(_own.c.end).where(_own.c.trace == wanted.c.c0).offset(_MARGIN).limit(1)
    first = ends.where(_own.c.end < wanted.c.c1).order_by(_own.c.end.desc()).scalar_subquery()
    last = ends.where(_own.c.end > wanted.c.c2).order_by(_own.c.end).scalar_subquery()
    limits = tx.execute(select(wanted.c.c0, wanted.c.c1, first, last)).all()
    bounds = [
        (trace, max(0 if trace in unnamed else start - skew, first or 0), last or END_OF_TIME)
        for trace, start, first, last in limits
    ]
    window = table_of(tx, (_c.trace, _c.end, _c.end), bounds)
    # An ancestor ends after its descendants, so of a trace's past only the unread tools are needed.
    is_unread = and_(_c.role == "tool", _c.outcome.is_(None))
    needed = or_(and_(_c.end <= window.c.c2, or_(_c.end >= window.c.c1, is_unread)), _c.parent == "")
    others = _SPANS.join_from(window, received_spans, _c.trace == window.c.c0)
    new = [*spans, *_load(tx, others.where(needed, ~among(tx, _c.pk, [span.pk for span in spans])))]
    found = {span[:2]: span for span in (*duplicates, *new)}
    while parents := {(span.trace, span.parent) for span in new if span.parent} - found.keys():
        new = _load(tx, _SPANS.where(among_pairs(tx, _c.trace, _c.span, parents)))
        found |= {span[:2]: span for span in new}
    return list(found.values())


def _extents(
    spans: Iterable[ReceivedSpan], key: Callable[[ReceivedSpan], tuple[Any, ...]]
) -> list[tuple[Any, ...]]:
    """Each key, followed by the first start and the last end of its spans."""
    times: dict[tuple[Any, ...], tuple[float, float]] = {}
    for span in spans:
        start, end = times.get(name := key(span), (span.start, span.end))
        times[name] = min(start, span.start), max(end, span.end)
    return [name + extent for name, extent in times.items()]


def _alike(tx: Connection, spans: Iterable[ReceivedSpan], skew: float) -> list[ReceivedSpan]:
    """What other instrumentations sent with the same input, and at about the same time."""
    requests = (span for span in spans if span.input_tokens is not None)
    extents = _extents(requests, lambda span: (span.input_tokens, span.instrument, int(span.end // MINUTE)))
    if not extents:
        return []
    own = table_of(tx, (_c.input_tokens, _c.instrument, _c.pk, _c.start, _c.end), extents)
    near = _c.end.between(own.c.c3 - skew, own.c.c4 + 10 * skew)
    alike = and_(_c.input_tokens == own.c.c0, _c.instrument != own.c.c1, near)
    return _load(tx, _SPANS.join_from(own, received_spans, alike))


def are_unchanged(tx: Connection, spans: Collection[ReceivedSpan]) -> bool:
    """Whether their outcomes are still as they were read."""
    outcomes = {span.pk: span.outcome for span in spans}
    return dict(tx.execute(select(_c.pk, _c.outcome).where(among(tx, _c.pk, outcomes))).all()) == outcomes


def prune(tx: Connection, now: float, limit: int) -> int:
    """Nothing goes while a span is overdue, since after an outage that may need the others."""
    if has_overdue(tx, now - MINUTE, 0):
        return 0
    old = select(_c.pk).where(_c.expires < now, _c.due.is_(None)).limit(limit)
    return tx.execute(delete(received_spans).where(_c.pk.in_(old))).rowcount
