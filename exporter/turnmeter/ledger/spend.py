"""Sums of charges over a range of time, by the turns' own times.

Whole days and quarters of an hour come from the `spend` rollup, and only the edges from `charges`. A range
on quarter hours, as every calendar period is, therefore stays exact after retention.
"""

import json
import math
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Text, case, cast, func, select

from turnmeter.clock import DAY
from turnmeter.config.rules import Match
from turnmeter.ledger.schema.usage import QUARTER_HOUR, SPEND_SUMS, charges, sessions, spend

Dimension = Literal["server", "agent", "agent_id", "provider", "model"]
EVERYTHING = Match()
_END_OF_TIME = 10**7 * DAY


class Spend(NamedTuple):
    requests: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    cost: int = 0  # Of what is priced.
    priced_charges: int = 0
    unpriced_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def known_cost(self) -> int | None:
        return self.cost if self.priced_charges else None

    def plus(self, other: "Spend") -> "Spend":
        return Spend._make(map(operator.add, self, other))


UNPRICED_TOKENS = case((charges.c.cost.is_(None), charges.c.input_tokens + charges.c.output_tokens), else_=0)
_CHARGE_SUMS: tuple[ColumnElement[Any], ...] = (  # The fields of a Spend, from `charges`.
    *(func.coalesce(func.sum(charges.c[name]), 0) for name in SPEND_SUMS[:-2]),
    func.count(charges.c.cost),
    func.sum(UNPRICED_TOKENS),
)
SESSION_LABELS = cast(sessions.c.labels, Text)  # PostgreSQL cannot group by JSON.


def quarter_hour_of(time: float) -> int:
    """Its start. A sum from there needs only the rollup."""
    return int(time // QUARTER_HOUR) * QUARTER_HOUR


def spend_by(
    tx: Connection,
    by: Sequence[Dimension],
    start: float,
    end: float | None = None,
    *,
    match: Match = EVERYTHING,
) -> dict[tuple[str, ...], Spend]:
    """What was spent from `start` until before `end`, or since `start`, by these columns."""
    names = [*by, *(() if match == EVERYTHING else ("server", "agent", "agent_id", "labels"))]
    sums: defaultdict[tuple[str, ...], Spend] = defaultdict(Spend)
    for width, first, last in _pieces(start, _END_OF_TIME if end is None else end, (DAY, QUARTER_HOUR)):
        query = _rollup(names, width, first, last) if width else _edge(names, first, last)
        for row in tx.execute(query):
            key, traits, amounts = row[: len(by)], row[len(by) : len(names)], row[len(names) :]
            if amounts[-1] is None:  # A sum over no rows.
                continue
            if not traits or match.covers(traits[0], traits[1], traits[2], json.loads(traits[3])):
                sums[key] = sums[key].plus(Spend._make(map(int, amounts)))
    return dict(sums)


def _pieces(start: float, end: float, widths: tuple[int, ...]) -> Iterator[tuple[int, float, float]]:
    """Covers a range with the widest rows that fit. Width 0 is what no row fits."""
    if start >= end:
        return
    if not widths:
        yield 0, start, end
        return
    width, narrower = widths[0], widths[1:]
    first, last = math.ceil(start / width) * width, math.floor(end / width) * width
    if first < last:
        yield from _pieces(start, first, narrower)
        yield width, first, last
        yield from _pieces(last, end, narrower)
    else:
        yield from _pieces(start, end, narrower)


def _rollup(names: Sequence[str], width: int, start: float, end: float) -> Select[Any]:
    columns = [spend.c[name] for name in names]
    return (
        select(*columns, *(func.sum(spend.c[name]) for name in SPEND_SUMS))
        .where(spend.c.width == width, spend.c.start >= start, spend.c.start < end)
        .group_by(*columns)
    )


def _edge(names: Sequence[str], start: float, end: float) -> Select[Any]:
    # Summing by session first joins each session once, and keeps the planner on the index of times.
    keys = (charges.c.session_pk, charges.c.provider, charges.c.model)
    parts = (
        select(*keys, *(column.label(name) for name, column in zip(SPEND_SUMS, _CHARGE_SUMS, strict=True)))
        .where(charges.c.time >= start, charges.c.time < end)
        .group_by(*keys[::-1])
        .subquery()
    )
    own = {"labels": SESSION_LABELS, "provider": parts.c.provider, "model": parts.c.model}
    columns = [own[name] if name in own else sessions.c[name] for name in names]
    return (
        select(*columns, *(func.sum(parts.c[name]) for name in SPEND_SUMS))
        .join_from(parts, sessions, sessions.c.pk == parts.c.session_pk)
        .group_by(*columns)
    )
