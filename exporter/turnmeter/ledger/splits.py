"""Spend, split by any of its keys. A question that has no exact answer is refused."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Table, or_, select, union_all

from turnmeter.errors import UserError
from turnmeter.ledger import properties, rollups, schema, sql, turns
from turnmeter.ledger.charges import spend_columns, spend_of
from turnmeter.ledger.rollups import Calendar
from turnmeter.ledger.schema import charges
from turnmeter.ledger.spend import (
    agent_ids,
    count_gaps,
    is_model,
    is_narrow,
    pieces_of,
    rows_within,
    spend_extent,
)
from turnmeter.ledger.sql import among
from turnmeter.model.queries import Key, SpendQuery
from turnmeter.model.times import ALL_TIME, DAY, END_OF_TIME, QUARTER_HOUR, Period, TimeRange, period_of
from turnmeter.model.usage import Spend

Group = tuple[Any, ...]  # The values of a split's columns. A day or a month is the time at which it starts.
_COLUMNS: dict[Key, tuple[str, ...]] = {"agent": ("agent_id",), "model": ("provider", "model")}
_by_agent, _by_customer, _gaps = (
    schema.SPEND_BY_AGENT.table,
    schema.SPEND_BY_CUSTOMER.table,
    schema.GAPS.table,
)
_PERIODS: tuple[Period, ...] = ("day", "month")
_RANKING = ("cost", "unpriced_tokens", "priced_charges", "requests")  # A group with none of them is empty.


class Unanswerable(UserError):
    """The ledger no longer has the detail that an exact answer needs."""


class _Piece(NamedTuple):
    table: Table
    width: int  # Of its rows. It is 0 for charges.
    times: TimeRange


class Split:
    """One question, with the rows that answer it."""

    def __init__(self, tx: Connection, query: SpendQuery, zone: ZoneInfo) -> None:
        self._tx, self._query = tx, query
        self.columns = [*dict.fromkeys(name for key in query.by for name in _COLUMNS.get(key, (key,)))]
        self._periods = [name for name in _PERIODS if name in query.by]
        stored = rollups.calendar(tx)
        self._days = stored if stored.zone.key == zone.key else Calendar(zone, END_OF_TIME)
        agent = query.filters.get("agent")
        self._agent_ids = agent_ids(tx, [agent] if agent else [])
        self._by_index = True
        self._pieces = list(self._plan())

    def sums(self, only: Collection[Group] | None = None) -> Iterator[tuple[Group, Spend]]:
        """In the order of days, and then the most expensive first. It streams.

        With `only`, it has just the groups that begin with one of those.
        """
        if not self._pieces or (only is not None and not only):
            return
        length = len(next(iter(only))) if only else 0
        rows = self._rows(Spend._fields, only)
        sums = {name: sql.sum_of(rows.c[name]).label(name) for name in Spend._fields}
        query = self._ranked(rows, sums).execution_options(yield_per=1000)
        for row in self._tx.execute(query).mappings():
            group = tuple(row[name] for name in self.columns)
            if only is None or group[:length] in only:
                yield group, spend_of(dict(row))

    def page(self, limit: int, skip: int) -> list[tuple[Group, Spend]]:
        if "customer" not in self.columns or not self._pieces:
            return list(self.sums())[skip : skip + limit]
        # Exact sums take too long for tens of thousands of customers, so those on the page are found first.
        rows = self._rows(_RANKING)
        query = self._ranked(rows, {name: sql.rough_sum_of(rows.c[name]).label(name) for name in _RANKING})
        found = self._tx.execute(query.limit(limit).offset(skip))
        return list(self.sums({tuple(row[: len(self.columns)]) for row in found}))

    def gaps(self, only: Collection[Group] | None = None) -> Counter[Group]:
        """How many turns of each group were cut short or lack usage. They may have been of any model."""
        names, times = [name for name in self.columns if name not in _COLUMNS["model"]], self._query.times
        if self._periods:  # The rows of all time would be whole days, even those of another time zone.
            times = TimeRange(max(times.start, DAY), times.end)
        keys = [_gaps.c.start if name in _PERIODS else self._key(_gaps, name) for name in names]
        found, conditions = Counter[Group](), self._matching(_gaps, only)
        for values, count in count_gaps(self._tx, keys, times, self._days, *conditions).items():
            own = dict(zip(names, values, strict=True))
            own |= {name: int(period_of(name, own[name], self._days.zone).start) for name in self._periods}
            found[tuple(own.values())] += count
        return found

    def _plan(self) -> Iterator[_Piece]:
        tx, query = self._tx, self._query
        asked = {*query.by, *query.filters}
        table = _by_customer if "customer" in asked else _by_agent
        is_detailed = bool(asked & {"customer", "release", "label"})
        if (extent := spend_extent(tx, DAY)) is None:
            return
        whole = TimeRange(extent[0], self._days.day_of(extent[1] + 2 * DAY).end)
        times = TimeRange(max(query.times.start, whole.start), min(query.times.end, whole.end))
        if is_detailed and asked & {"model", "provider"}:
            since = float(properties.get(tx, properties.MODELS_SINCE) or 0)
            if times.start < since:
                raise Unanswerable(
                    "Which models a customer or a release used is known only since "
                    f"{self._date(since)}, as retention had removed older turns "
                    "when the ledger was upgraded. "
                    "Start after that day, or leave out the model."
                )
        self._by_index = table is _by_agent or is_narrow(tx, times)
        if times == whole and not self._periods:
            yield _Piece(table, DAY, ALL_TIME)
        elif times.start < times.end:
            for width, part in pieces_of(times, self._days):
                has_rows = width == DAY or (width == QUARTER_HOUR and not is_detailed)
                piece = _Piece(table, width, part) if has_rows else _Piece(charges, 0, part)
                self._check(piece)
                yield piece

    def _check(self, piece: _Piece) -> None:
        if piece.width == DAY or not turns.may_lack_turns(self._tx, piece.times.start):
            return
        extents = (spend_extent(self._tx, width) for width in (DAY, QUARTER_HOUR))
        first_day, first = (extent[0] if extent else END_OF_TIME for extent in extents)
        if not (piece.width and (first <= piece.times.start or first < first_day + DAY)):
            fix, day = "Give whole days.", self._date(piece.times.start)
            if piece.times.start < self._days.since:
                fix = "Those days were cut in another `timezone`, so start later."
            raise Unanswerable(f"Retention has left only the sums of whole days around {day}. {fix}")

    def _date(self, time: float) -> str:
        return f"{datetime.fromtimestamp(time, self._days.zone):%Y-%m-%d}"

    def _rows(self, amounts: Sequence[str], only: Collection[Group] | None = None) -> sa.Subquery:
        parts = []
        for piece in self._pieces:
            table, figures = piece.table, spend_columns(piece.table)
            keys: dict[str, Any] = {name: self._period(piece, name) for name in self._periods}
            keys = {name: keys[name] if name in keys else self._key(table, name) for name in self.columns}
            within = rows_within(table, piece.width, piece.times, by_index=self._by_index)
            conditions = self._matching(table, only) + within
            added = keys | {name: figures[name] for name in amounts}
            wanted = [(added, [table.c.labelled == 0] if piece.width else [])]
            if piece.width and "label" in keys:  # Labelled spend moves from the rows that ignore labels.
                taken = keys | {"label": sa.literal("")} | {name: -figures[name] for name in amounts}
                wanted += [(chosen, [table.c.labelled == 1]) for chosen in (added, taken)]
            for chosen, which in wanted:
                columns = (column.label(name) for name, column in chosen.items())
                parts.append(select(*columns).where(*conditions, *which))
        return union_all(*parts).subquery()

    def _key(self, table: Table, name: str) -> ColumnElement[Any]:
        prefix = self._query.label_prefix
        return sql.first_of(self._tx, table.c.labels, prefix) if name == "label" else table.c[name]

    def _period(self, piece: _Piece, name: Period) -> ColumnElement[Any]:
        if piece.width == DAY and name == "day":
            return piece.table.c.start
        time, zone = piece.table.c["start" if piece.width else "time"], self._days.zone
        periods = [period_of(name, piece.times.start, zone)]
        while periods[-1].end < piece.times.end:
            periods.append(period_of(name, periods[-1].end, zone))
        return sa.case(*((time < each.end, sa.literal(int(each.start), sa.BigInteger)) for each in periods))

    def _matching(self, table: Table, only: Collection[Group] | None) -> list[ColumnElement[bool]]:
        conditions: list[ColumnElement[bool]] = []
        for key, value in self._query.filters.items():
            if key == "agent":
                conditions.append(table.c.agent_id.in_(self._agent_ids))
            elif key in table.c:
                conditions.append(is_model(table, value) if key == "model" else table.c[key] == value)
        for name, values in zip(self.columns, zip(*only or (), strict=True), strict=False):
            if name in table.c:
                conditions.append(among(self._tx, table.c[name], set(values)))
        return conditions

    def _ranked(self, rows: sa.Subquery, sums: Mapping[str, ColumnElement[Any]]) -> sa.Select[Any]:
        keys = [rows.c[name] for name in self.columns]
        # Rows cancel out where all spend has labels, and where an upgrade could not tell the model.
        has_spend = or_(*(sums[name] != 0 for name in _RANKING))
        query = select(*keys, *sums.values()).group_by(*keys).having(has_spend)
        periods = (rows.c[name] for name in self._periods)
        return query.order_by(*periods, *(sums[name].desc() for name in _RANKING), *keys)
