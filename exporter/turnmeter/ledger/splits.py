"""Spend, split by any of its keys. A question that has no exact answer is refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    Subquery,
    Table,
    case,
    func,
    literal,
    select,
    union_all,
)

from turnmeter.clock import DAY
from turnmeter.errors import UserError
from turnmeter.ledger import properties, rollups, spend, turns
from turnmeter.ledger.charges import spend_columns, spend_of
from turnmeter.ledger.rollups import Calendar
from turnmeter.ledger.schema.rollups import GAPS, SPEND_BY_AGENT, SPEND_BY_CUSTOMER
from turnmeter.ledger.schema.usage import charges
from turnmeter.ledger.sql import among, during, rough_sum_of, sum_of
from turnmeter.model.times import ALL_TIME, END_OF_TIME, QUARTER_HOUR, Key, SpendQuery, TimeRange
from turnmeter.model.usage import Spend

Group = tuple[Any, ...]  # The values of a split's columns. A day is the time at which it starts.
_COLUMNS: dict[Key, tuple[str, ...]] = {"agent": ("agent_id",), "model": ("provider", "model")}
_RANKING = ("cost", "unpriced_tokens")
_by_agent, _by_customer = SPEND_BY_AGENT.table, SPEND_BY_CUSTOMER.table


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
        self.columns = [name for key in query.by for name in _COLUMNS.get(key, (key,))]
        stored = rollups.calendar(tx)
        self._days = stored if stored.zone.key == zone.key else Calendar(zone, END_OF_TIME)
        agent = query.filters.get("agent")
        self._agent_ids = spend.agent_ids(tx, [agent] if agent else [])
        self._reads_all = False
        self._pieces = list(self._plan())

    def sums(self, only: Collection[Group] | None = None) -> Iterator[tuple[Group, Spend]]:
        """In the order of days, and then the most expensive first. It streams.

        With `only`, it has just the groups that begin with one of those.
        """
        if not self._pieces or (only is not None and not only):
            return
        length = len(next(iter(only))) if only else 0
        rows = self._rows(Spend._fields, only)
        sums = {name: sum_of(rows.c[name]).label(name) for name in Spend._fields}
        query = self._ranked(rows, sums).execution_options(yield_per=1000)
        for row in self._tx.execute(query).mappings():
            group = tuple(row[name] for name in self.columns)
            # What an upgrade could not tell the model of has rows that cancel out.
            if any(spent := spend_of(dict(row))) and (only is None or group[:length] in only):
                yield group, spent

    def page(self, limit: int, skip: int) -> list[tuple[Group, Spend]]:
        if "customer" not in self.columns or not self._pieces:
            return list(self.sums())[skip : skip + limit]
        # Exact sums take too long for tens of thousands of customers, so those on the page are found first.
        rows = self._rows(_RANKING)
        query = self._ranked(rows, {name: rough_sum_of(rows.c[name]).label(name) for name in _RANKING})
        found = self._tx.execute(query.limit(limit).offset(skip))
        return list(self.sums({tuple(row[: len(self.columns)]) for row in found}))

    def gaps(self, only: Collection[Group] | None = None) -> set[Group]:
        """The groups that have a turn which was cut short or lacks usage. That may have been of any model."""
        columns = [name for name in self.columns if name not in _COLUMNS["model"]]
        conditions, times = self._matching(GAPS.table, only), self._query.times
        if "day" in columns:  # The rows of all time would be whole days, even those of another time zone.
            times = TimeRange(max(times.start, DAY), times.end)
        return spend.groups_with_gaps(self._tx, columns, times, self._days, *conditions)

    def _plan(self) -> Iterator[_Piece]:
        tx, query = self._tx, self._query
        asked = {*query.by, *query.filters}
        table = _by_customer if "customer" in asked else _by_agent
        is_detailed = bool(asked & {"customer", "release"})
        if (extent := spend.spend_extent(tx, DAY)) is None:
            return
        whole = TimeRange(extent[0], self._days.day_of(extent[1] + 2 * DAY).end)
        times = TimeRange(max(query.times.start, whole.start), min(query.times.end, whole.end))
        if is_detailed and "model" in asked:
            since = float(properties.get(tx, properties.MODELS_SINCE) or 0)
            if times.start < since:
                raise Unanswerable(
                    "Which models a customer or a release used is known only since "
                    f"{self._date(since)}, as retention had removed older turns "
                    "when the ledger was upgraded. "
                    "Start after that day, or leave out the model."
                )
        # The rows are in the order of customers, so reading them all spares a sort.
        self._reads_all = table is _by_customer and (times.end - times.start) * 4 > whole.end - whole.start
        if times == whole and "day" not in query.by:
            yield _Piece(table, DAY, ALL_TIME)
        elif times.start < times.end:
            for width, part in spend.pieces_of(times, self._days):
                has_rows = width == DAY or (width == QUARTER_HOUR and not is_detailed)
                piece = _Piece(table, width, part) if has_rows else _Piece(charges, 0, part)
                self._check(piece)
                yield piece

    def _check(self, piece: _Piece) -> None:
        if piece.width == DAY or not turns.may_lack_turns(self._tx, piece.times.start):
            return
        quarters = spend.spend_extent(self._tx, QUARTER_HOUR)
        if not (piece.width and quarters and quarters[0] <= piece.times.start):
            is_in_zone = piece.times.start >= self._days.since
            fix = (
                "Give whole days."
                if is_in_zone
                else "Those days were cut in another `timezone`, so start later."
            )
            raise Unanswerable(
                "Retention has left only the sums of whole days around "
                f"{self._date(piece.times.start)}. {fix}"
            )

    def _date(self, time: float) -> str:
        return f"{datetime.fromtimestamp(time, self._days.zone):%Y-%m-%d}"

    def _rows(self, amounts: Sequence[str], only: Collection[Group] | None = None) -> Subquery:
        parts = []
        for piece in self._pieces:
            table, figures = piece.table, spend_columns(piece.table)
            keys = {name: self._day(piece) if name == "day" else table.c[name] for name in self.columns}
            conditions = self._matching(table, only) + (
                spend.rows_within(table, piece.width, piece.times, by_index=not self._reads_all)
                if piece.width
                else [during(table.c.time, piece.times)]
            )
            conditions += [table.c.labelled == 0] if piece.width else []
            chosen = keys | {name: figures[name] for name in amounts}
            parts.append(select(*(column.label(name) for name, column in chosen.items())).where(*conditions))
        return union_all(*parts).subquery()

    def _day(self, piece: _Piece) -> ColumnElement[Any]:
        if piece.width == DAY:
            return piece.table.c.start
        time, days = piece.table.c["start" if piece.width else "time"], [self._days.day_of(piece.times.start)]
        while days[-1].end < piece.times.end:
            days.append(self._days.day_of(days[-1].end))
        return case(*((time < day.end, literal(int(day.start), BigInteger)) for day in days))

    def _matching(self, table: Table, only: Collection[Group] | None) -> list[ColumnElement[bool]]:
        conditions: list[ColumnElement[bool]] = []
        for key, value in self._query.filters.items():
            if key == "agent":
                conditions.append(table.c.agent_id.in_(self._agent_ids))
            elif key in table.c:
                conditions.append(spend.is_model(table, value) if key == "model" else table.c[key] == value)
        for name, values in zip(self.columns, zip(*only or (), strict=True), strict=False):
            if name in table.c:
                conditions.append(among(self._tx, table.c[name], set(values)))
        return conditions

    def _ranked(self, rows: Subquery, sums: Mapping[str, ColumnElement[Any]]) -> Select[Any]:
        keys = [rows.c[name] for name in self.columns]
        by_day = [rows.c.day] if "day" in self.columns else []
        query = select(*keys, *sums.values()).group_by(*keys).having(func.count() > 0)
        return query.order_by(*by_day, *(sums[name].desc() for name in _RANKING), *keys)
