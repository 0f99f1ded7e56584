"""Writes many rows at once, on either database.

Statements are compiled once and rows go to the driver as tuples, which is about twice as fast as letting
SQLAlchemy process each value. JSON columns are encoded here.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import pydantic_core
from sqlalchemy import JSON, Boolean, Connection, Table, bindparam, case
from sqlalchemy.dialects import postgresql, sqlite

# SQLite's driver gives up the interpreter for each statement, and then queues behind other threads for it.
_ROWS_AT_ONCE = 25
_T = TypeVar("_T")
Names = tuple[str, ...]


def to_json(value: object) -> str:
    return pydantic_core.to_json(value).decode()


def chunks(items: Iterable[_T], size: int = 500) -> Iterator[list[_T]]:
    """For `IN` lists, which have a limit."""
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def upsert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_*`. `dialect` is `tx.dialect.name`."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


class Writer:
    """Inserts rows whose values are in the order of `columns`, which must be the table's order.

    Where the primary key exists already, `add` columns are summed, `peak` columns keep the larger value
    and `replace` columns take the new one. With `skip`, a row that breaks any unique key is left out.
    """

    def __init__(
        self,
        table: Table,
        columns: Names | None = None,
        *,
        add: Names = (),
        peak: Names = (),
        replace: Names = (),
        skip: bool = False,
    ) -> None:
        self.columns = columns or tuple(table.columns.keys())
        self._table, self._add, self._peak, self._replace, self._skip = table, add, peak, replace, skip
        self._json, self._flags = (
            [index for index, name in enumerate(self.columns) if isinstance(table.c[name].type, kind)]
            for kind in (JSON, Boolean)
        )
        self._sql = cache(self._compile)

    def __call__(self, tx: Connection, rows: Iterable[Sequence[Any]]) -> None:
        dialect = tx.dialect.name
        prepared = self._prepare(rows, dialect)
        if dialect == "sqlite" and (whole := len(prepared) // _ROWS_AT_ONCE * _ROWS_AT_ONCE):
            groups = [tuple(chain(*group)) for group in chunks(prepared[:whole], _ROWS_AT_ONCE)]
            tx.exec_driver_sql(self._sql(dialect, _ROWS_AT_ONCE), groups)
            prepared = prepared[whole:]
        if prepared:
            tx.exec_driver_sql(self._sql(dialect, 1), prepared)

    def _prepare(self, rows: Iterable[Sequence[Any]], dialect: str) -> list[tuple[Any, ...]]:
        columns: list[Iterable[Any]] = list(zip(*rows, strict=True))
        for index in self._json if columns else ():
            columns[index] = [None if value is None else to_json(value) for value in columns[index]]
        for index in self._flags if columns and dialect == "sqlite" else ():
            columns[index] = map(int, columns[index])  # Its driver looks for an adapter for every boolean.
        return list(zip(*columns, strict=True))

    def _compile(self, dialect: str, rows: int) -> str:
        old = self._table.c
        insert = upsert(dialect, self._table).values({name: bindparam(name) for name in self.columns})
        new = insert.excluded
        updates: dict[str, Any] = {
            **{name: old[name] + new[name] for name in self._add},
            **{name: case((new[name] > old[name], new[name]), else_=old[name]) for name in self._peak},
            **{name: new[name] for name in self._replace},
        }
        if updates:
            insert = insert.on_conflict_do_update(index_elements=self._table.primary_key, set_=updates)
        elif self._skip:
            insert = insert.on_conflict_do_nothing()
        target = sqlite.dialect() if dialect == "sqlite" else postgresql.dialect(paramstyle="format")  # type: ignore[no-untyped-call]
        compiled = insert.inline().compile(dialect=target)
        if tuple(compiled.positiontup or ()) != self.columns:
            raise ValueError(f"columns are not in the order of the table {self._table.name}")
        places = f"({', '.join('?' * len(self.columns))})"
        return str(compiled).replace(places, ", ".join([places] * rows))
