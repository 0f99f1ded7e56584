"""The pieces of SQL that differ between SQLite and PostgreSQL, and a quick way to write many rows."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

import pydantic_core
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    ColumnElement,
    Connection,
    Executable,
    Table,
    Text,
    and_,
    any_,
    cast,
    exists,
    func,
    literal,
    literal_column,
    select,
    tuple_,
)
from sqlalchemy.dialects import postgresql, sqlite

from turnmeter.ledger.wide import LARGEST_INTEGER, Wide, for_sqlite, sqlite_addition
from turnmeter.model.times import QUARTER_HOUR, TimeRange

# SQLite's driver gives up the interpreter for each row of parameters, and then queues behind other threads.
_ROWS_AT_ONCE = 25
_T = TypeVar("_T")
Names = tuple[str, ...]


def to_json(value: object) -> str:
    return pydantic_core.to_json(value).decode()


def digest(text: str) -> int:
    """A stable hash that fits a signed 64-bit column."""
    data = text.encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def chunks(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def upsert(tx: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_*`."""
    return sqlite.insert(table) if tx.dialect.name == "sqlite" else postgresql.insert(table)


def among(tx: Connection, column: ColumnElement[Any], values: Iterable[Any]) -> ColumnElement[bool]:
    """`IN`, with the values as one parameter, so that any number of them takes one statement."""
    if tx.dialect.name == "sqlite":
        return column.in_(select(func.json_each(to_json(list(values))).table_valued("value")))
    return column == any_(literal(list(values), postgresql.ARRAY(column.type)))


def among_pairs(
    tx: Connection, first: ColumnElement[Any], second: ColumnElement[Any], pairs: Collection[tuple[Any, Any]]
) -> ColumnElement[bool]:
    """`among`, for a key of two columns."""
    if tx.dialect.name == "sqlite":
        pair = func.json_each(to_json(list(pairs))).table_valued("value").c.value
        rows = select(func.json_extract(pair, "$[0]"), func.json_extract(pair, "$[1]"))
    else:
        arrays = (
            literal([pair[index] for pair in pairs], postgresql.ARRAY(column.type))
            for index, column in enumerate((first, second))
        )
        rows = select(func.unnest(*arrays).table_valued("first", "second").render_derived())
    return tuple_(first, second).in_(rows)


def holds_any(tx: Connection, column: ColumnElement[Any], values: Collection[str]) -> ColumnElement[bool]:
    """Whether the JSON list in `column` holds one of `values`."""
    expand = func.json_each if tx.dialect.name == "sqlite" else func.json_array_elements_text
    return exists().where(expand(column).table_valued("value").c.value.in_(values))


def during(time: ColumnElement[Any], times: TimeRange) -> ColumnElement[bool]:
    return and_(time >= times.start, time < times.end)


def quarter_hour(tx: Connection, time: ColumnElement[Any]) -> ColumnElement[int]:
    """`quarter_hour_of` in SQL. A cast cuts a number short on SQLite, but rounds it on PostgreSQL."""
    quarters = time / literal_column(str(QUARTER_HOUR))
    whole = cast(quarters if tx.dialect.name == "sqlite" else func.floor(quarters), BigInteger)
    return whole * literal_column(str(QUARTER_HOUR))


def without_index(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """The same value, as an expression. It keeps the planner from choosing an index of that column."""
    return column.concat("") if isinstance(column.type, Text) else column + 0


def fetch(tx: Connection, query: Executable) -> list[dict[str, Any]]:
    """The rows as plain dictionaries, which are quicker to read by name than SQLAlchemy's own."""
    result = tx.execute(query)
    names = list(map(str, result.keys()))
    return [dict(zip(names, row, strict=False)) for row in result.all()]


class Writer:
    """Inserts any number of rows with one statement, taking each value by its name.

    A row is a mapping from column names to values. With `paths` it is an object, and each column has the path
    to its attribute, such as `totals.cost`. That is quicker, and is for the tables that every turn writes.
    With `in_order`, a row is a tuple of the values of `columns`. The JSON columns that are named in `encoded`
    are given as text.

    Where the primary key exists already, `add` columns are summed, `peak` columns keep the larger value,
    `low` columns the smaller, and `replace` columns take the new one. With `skip`, a row that breaks any
    unique key is left out.
    The values go straight to the driver, which is about twice as fast as letting SQLAlchemy process each.
    """

    def __init__(
        self,
        table: Table,
        columns: Names = (),
        *,
        add: Names = (),
        peak: Names = (),
        low: Names = (),
        replace: Names = (),
        skip: bool = False,
        paths: Mapping[str, str] | None = None,
        in_order: bool = False,
        encoded: Names = (),
    ) -> None:
        """`columns` is all of them by default, but for a generated key. The first must never be null."""
        generated = None if replace else table.autoincrement_column
        names = columns or tuple(column.name for column in table.columns if column is not generated)
        self._table, self._names = table, names
        by_name = attrgetter(*(paths[name] for name in names)) if paths else itemgetter(*names)
        self._values: Callable[[Any], tuple[Any, ...]] = tuple if in_order else by_name
        self._json, self._flags, self._wide = (
            [
                at
                for at, name in enumerate(names)
                if isinstance(table.c[name].type, kind) and name not in encoded
            ]
            for kind in (JSON, Boolean, Wide)
        )
        self._add, self._peak, self._low, self._replace, self._skip = add, peak, low, replace, skip
        self._sql = cache(self._compile)

    def __call__(self, tx: Connection, rows: Iterable[object]) -> None:
        is_sqlite = tx.dialect.name == "sqlite"
        # The rows lie end to end, so that a column is every `width`th value.
        values, width = list(chain.from_iterable(map(self._values, rows))), len(self._names)
        if not values:
            return
        for index in self._json:
            values[index::width] = [None if each is None else to_json(each) for each in values[index::width]]
        for index in self._flags if is_sqlite else ():  # Its driver looks for an adapter for every boolean.
            values[index::width] = map(int, values[index::width])
        for index in self._wide if is_sqlite else ():
            if max(map(abs, filter(None, values[index::width])), default=0) > LARGEST_INTEGER:
                values[index::width] = map(for_sqlite, values[index::width])
        at_once = _ROWS_AT_ONCE if is_sqlite and len(values) > 3 * width else 1
        # The last group is filled up with rows of nulls, which the statement leaves out.
        size = width * at_once
        values += [None] * (-len(values) % size)
        groups = [tuple(values[start : start + size]) for start in range(0, len(values), size)]
        tx.exec_driver_sql(self._sql(is_sqlite, at_once), groups)

    def _compile(self, is_sqlite: bool, rows: int) -> str:
        row = f"({', '.join(['?' if is_sqlite else '%s'] * len(self._names))})"
        values = f"VALUES {', '.join([row] * rows)}"
        source = f"SELECT * FROM ({values}) WHERE column1 IS NOT NULL" if rows > 1 else values
        into = f'"{self._table.name}" ({_listed(self._names)})'
        return f"INSERT INTO {into} {source} {self._on_conflict(is_sqlite)}"

    def _on_conflict(self, is_sqlite: bool) -> str:
        table, updates = self._table, []
        for name in (*self._add, *self._peak, *self._low, *self._replace):
            old, value = f'"{table.name}"."{name}"', f'excluded."{name}"'
            if name in self._peak:
                value = f"{'max' if is_sqlite else 'greatest'}({old}, {value})"
            elif name in self._low:
                value = f"{'min' if is_sqlite else 'least'}({old}, {value})"
            elif name in self._add:
                is_wide = is_sqlite and isinstance(table.c[name].type, Wide)
                value = sqlite_addition(old, value) if is_wide else f"{old} + {value}"
            updates.append(f'"{name}" = {value}')
        if not updates:
            return "ON CONFLICT DO NOTHING" if self._skip else ""
        return f"ON CONFLICT ({_listed(table.primary_key.columns.keys())}) DO UPDATE SET {', '.join(updates)}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def all_but(table: Table, *names: str) -> Names:
    return tuple(column.name for column in table.columns if column.name not in names)


def within(path: str, names: Iterable[str]) -> dict[str, str]:
    """The `paths` of columns that are attributes of the object at `path`."""
    return {name: f"{path}.{name}" for name in names}
