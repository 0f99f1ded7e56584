"""The pieces of SQL that differ between SQLite and PostgreSQL, and a quick way to write many rows."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache, partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Generic, TypeVar
from unicodedata import normalize

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from turnmeter.model.times import TimeRange

LARGEST_INTEGER = 2**63 - 1
_DIGITS = 38
_HALF = 2**32
Stored = int | float | bytes  # A float is what an overflow left in a ledger of format 0001.
# SQLite's driver gives up the interpreter for each row of parameters, and then queues behind other threads.
_ROWS_AT_ONCE = 25
_T = TypeVar("_T")
Names = tuple[str, ...]


# Whole numbers of any size, for money. Billionths of a dong pass 64 bits at about 360,000 dollars.
# PostgreSQL has a type for them. SQLite holds such a number as an integer while it fits, and otherwise as a
# blob of its digits, which sorts after every integer. Two functions of ours add those up.


def for_sqlite(number: int | None) -> int | bytes | None:
    return number if number is None or abs(number) <= LARGEST_INTEGER else b"%0*d" % (_DIGITS, number)


class Wide(sa.TypeDecorator[int]):
    impl = sa.BigInteger().with_variant(sa.Numeric(_DIGITS, 0), "postgresql")
    cache_ok = True

    @property
    def python_type(self) -> type[int]:
        return int

    def process_bind_param(self, value: int | None, dialect: sa.Dialect) -> int | bytes | None:
        return for_sqlite(value) if dialect.name == "sqlite" else value

    def process_result_value(self, value: Stored | Decimal | None, dialect: sa.Dialect) -> int | None:
        return None if value is None else int(value)


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("wide_add", 2, _add, deterministic=True)
    connection.create_function("wide_total", 3, _total, deterministic=True)


def _add(first: Stored, second: Stored) -> int | bytes | None:
    return for_sqlite(int(first) + int(second))


def _total(high: int | None, low: int | None, large: str | None) -> int | bytes | None:
    others = sum(int(Decimal(number)) for number in large.split(",")) if large else 0
    return for_sqlite((high or 0) * _HALF + (low or 0) + others)


def sqlite_addition(first: str, second: str) -> str:
    """SQLite's own sum is a float if either part is a blob, or if it overflows."""
    plain = f"{first} + {second}"
    return f"CASE WHEN typeof({plain}) = 'integer' THEN {plain} ELSE wide_add({first}, {second}) END"


class _WideSum(FunctionElement[int]):
    type = Wide()
    inherit_cache = True


@compiles(_WideSum, "sqlite")
def _sqlite_sum(element: _WideSum, compiler: SQLCompiler, **options: Any) -> str:
    """The upper and lower halves of the integers are summed apart, so that neither sum can overflow."""
    column = compiler.process(element.clauses, **options)
    fits = f"typeof({column}) = 'integer'"
    halves = (f"sum({column} {operator} {_HALF}) FILTER (WHERE {fits})" for operator in "/%")
    return f"wide_total({', '.join(halves)}, group_concat({column}) FILTER (WHERE NOT {fits}))"


def sum_of(column: sa.ColumnElement[int]) -> sa.ColumnElement[int]:
    """The exact sum of a column of whole numbers, which is 0 without rows."""
    if isinstance(column.type, Wide):
        return _WideSum(column)
    return sa.cast(sa.func.coalesce(sa.func.sum(column), 0), sa.BigInteger)


@compiles(_WideSum)
def _plain_sum(element: _WideSum, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce(sum({compiler.process(element.clauses, **options)}), 0)"


def rough_sum_of(column: sa.ColumnElement[int]) -> sa.ColumnElement[float]:
    """Quick, for ranking many groups. It is exact up to 15 digits."""
    return sa.func.coalesce(sa.func.sum(sa.cast(column, sa.Double)), 0.0)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def digest(text: str) -> int:
    """A stable hash that fits a signed 64-bit column."""
    data = text.encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True)


def chunks(items: Iterable[_T], size: int) -> Iterator[list[_T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def upsert(tx: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_*`."""
    return sqlite.insert(table) if tx.dialect.name == "sqlite" else postgresql.insert(table)


def among(tx: sa.Connection, column: sa.ColumnElement[Any], values: Iterable[Any]) -> sa.ColumnElement[bool]:
    """`IN`, with the values as one parameter, so that any number of them takes one statement."""
    if len(values := list(values)) == 1:
        return sa.and_(column == values[0])
    if tx.dialect.name == "sqlite":
        return column.in_(sa.select(sa.func.json_each(to_json(values)).table_valued("value")))
    return column == sa.any_(sa.literal(values, postgresql.ARRAY(column.type)))


def table_of(
    tx: sa.Connection, columns: Sequence[sa.ColumnElement[Any]], rows: Collection[Sequence[Any]]
) -> sa.Subquery:
    """The rows as one parameter. Their columns are `c0`, `c1` and so on, with the types of `columns`."""
    names = [f"c{index}" for index in range(len(columns))]
    if tx.dialect.name == "sqlite":
        row = sa.func.json_each(to_json(list(rows))).table_valued("value").c.value
        values = (sa.func.json_extract(row, f"$[{at}]").label(name) for at, name in enumerate(names))
        return sa.select(*values).subquery()
    arrays = (
        sa.literal([column.type.python_type(row[index]) for row in rows], postgresql.ARRAY(column.type))
        for index, column in enumerate(columns)
    )
    return sa.select(sa.func.unnest(*arrays).table_valued(*names).render_derived()).subquery()


def among_pairs(
    tx: sa.Connection,
    first: sa.ColumnElement[Any],
    second: sa.ColumnElement[Any],
    pairs: Collection[tuple[Any, Any]],
) -> sa.ColumnElement[bool]:
    """`among`, for a key of two columns."""
    return sa.tuple_(first, second).in_(sa.select(table_of(tx, (first, second), pairs)))


def holds_any(
    tx: sa.Connection, column: sa.ColumnElement[Any], values: Collection[str]
) -> sa.ColumnElement[bool]:
    """Whether the JSON list in `column` holds one of `values`."""
    return sa.exists().where(_elements(tx, column).in_(values))


def first_of(tx: sa.Connection, column: sa.ColumnElement[Any], prefix: str) -> sa.ColumnElement[str]:
    """The first text in the JSON list that starts with `prefix`, or an empty one."""
    each = _elements(tx, column)
    first = sa.select(each).where(sa.func.substr(each, 1, len(prefix)) == prefix).limit(1)
    return sa.func.coalesce(first.scalar_subquery(), "")


def _elements(tx: sa.Connection, column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    expand = sa.func.json_each if tx.dialect.name == "sqlite" else sa.func.json_array_elements_text
    return expand(column).table_valued("value").c.value


def contains(text: str, *columns: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    """Whether any has the text, in any case. SQLite's LIKE knows only the cases of ASCII."""
    if text.isascii():
        return sa.or_(*(column.icontains(text, autoescape=True) for column in columns))
    cases = ({each, each.lower(), each.upper()} for each in normalize("NFC", text))
    pattern = "".join(f"({'|'.join(map(re.escape, each))})" for each in cases)
    return sa.or_(*(column.regexp_match(pattern) for column in columns))


def columns_for(names: Names, table: sa.Table, worked_out: Mapping[str, Any]) -> list[sa.Label[Any]]:
    """The table's columns of these names, but for those that are worked out."""
    return [(worked_out[name] if name in worked_out else table.c[name]).label(name) for name in names]


def during(time: sa.ColumnElement[Any], times: TimeRange) -> sa.ColumnElement[bool]:
    return sa.and_(time >= times.start, time < times.end)


def without_index(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """The same value, as an expression. It keeps the planner from choosing an index of that column."""
    return column.concat("") if isinstance(column.type, sa.Text) else column + 0


def fetch(tx: sa.Connection, query: sa.Executable) -> list[dict[str, Any]]:
    """The rows as plain dictionaries, which are quicker to read by name than SQLAlchemy's own."""
    result = tx.execute(query)
    names = list(map(str, result.keys()))
    return [dict(zip(names, row, strict=False)) for row in result.all()]


class _AsJson(FunctionElement[str]):
    type = sa.Text()
    inherit_cache = True


class Raw(FunctionElement[str]):
    """A text column that holds JSON."""

    type = sa.JSON()
    inherit_cache = True


def as_json(*parts: sa.ColumnElement[Any]) -> sa.ColumnElement[str]:
    """A JSON array of the parts, which may be such arrays themselves. `Reader` makes a record of it."""
    return _AsJson(*parts)


@compiles(Raw)
def _raw(element: Raw, compiler: SQLCompiler, **options: Any) -> str:
    text = compiler.process(element.clauses, **options)
    return text if compiler.dialect.name == "sqlite" else f"CAST({text} AS json)"


@compiles(_AsJson)
def _json_array(element: _AsJson, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_build_array({compiler.process(element.clauses, **options)})"


@compiles(_AsJson, "sqlite")
def _sqlite_array(element: _AsJson, compiler: SQLCompiler, **options: Any) -> str:
    """SQLite's own `json_array` would round times to 15 digits, and refuse the blobs of wide numbers."""
    form, values = _sqlite_form(element, partial(compiler.process, **options))
    return f"printf('{form}', {', '.join(values)})"


def _sqlite_form(
    part: sa.ColumnElement[Any], sql: Callable[[sa.ColumnElement[Any]], str]
) -> tuple[str, list[str]]:
    """A format for `printf`, and its values."""
    if isinstance(part, _AsJson):
        inner = [_sqlite_form(each, sql) for each in part.clauses]
        return f"[{','.join(form for form, _ in inner)}]", [value for _, own in inner for value in own]
    value = sql(part)
    form = {sa.Double: "%!.17g", sa.Integer: "%d", sa.BigInteger: "%d"}.get(type(part.type), "%s")
    if isinstance(part.type, sa.String):
        return form, [f"json_quote({value})"]
    if isinstance(part.type, Wide):
        value = f"iif(typeof({value}) = 'blob', ltrim({value}, '0'), {value})"
    if getattr(part, "nullable", True):
        return "%s", [f"iif({sql(part)} IS NULL, 'null', printf('{form}', {value}))"]
    return form, [value]


class Reader(Generic[_T]):
    """Reads many records at once, in no order.

    SQLite's driver gives up the interpreter for every column of every row, and then queues behind other
    threads. So the database writes all the rows as one JSON text, and msgspec makes the records.
    """

    def __init__(self, kind: type[_T], record: sa.ColumnElement[str]) -> None:
        self._decode = msgspec.json.Decoder(list[kind], strict=False).decode  # type: ignore[valid-type]
        self.query = sa.select(sa.cast(record, sa.Text).label("record"))

    def __call__(self, tx: sa.Connection, query: sa.Select[str]) -> list[_T]:
        """`query` is `self.query`, with its conditions."""
        text = tx.scalar(sa.select(sa.func.aggregate_strings(query.subquery().c.record, ",")))
        return self._decode(f"[{text or ''}]")


class Writer:
    """Writes any number of rows with one statement.

    A row is a tuple of the values of `columns`, or a mapping from their names.

    Where the primary key exists already, `add` columns are summed, `peak` columns keep the larger value,
    `low` columns the smaller, and `replace` columns take the new one. With `skip`, a row that breaks any
    unique key is left out. With `update`, every row exists already, and `columns` ends in the primary key.
    The values go straight to the driver, which is about twice as fast as letting SQLAlchemy process each.
    """

    def __init__(
        self,
        table: sa.Table,
        columns: Names = (),
        *,
        add: Names = (),
        peak: Names = (),
        low: Names = (),
        replace: Names = (),
        skip: bool = False,
        update: bool = False,
    ) -> None:
        """`columns` is all of them by default, but for a generated key. The first must never be null."""
        generated = None if replace else table.autoincrement_column
        names = columns or tuple(column.name for column in table.columns if column is not generated)
        self._table, self._names = table, names
        self._by_name, self._update = itemgetter(*names), update
        self._json, self._flags, self._wide = (
            [at for at, name in enumerate(names) if isinstance(table.c[name].type, kind)]
            for kind in (sa.JSON, sa.Boolean, Wide)
        )
        self._add, self._peak, self._low, self._replace, self._skip = add, peak, low, replace, skip
        self._sql = cache(self._compile)

    def __call__(self, tx: sa.Connection, rows: Iterable[tuple[Any, ...] | Mapping[str, Any]]) -> None:
        is_sqlite = tx.dialect.name == "sqlite"
        # The rows lie end to end, so that a column is every `width`th value.
        given: list[Any] = list(rows)
        tuples = map(self._by_name, given) if given and isinstance(given[0], Mapping) else given
        values, width = list(chain.from_iterable(tuples)), len(self._names)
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
        if self._update:
            given = [f"given.column{at + 1}" if is_sqlite else "%s" for at in range(len(self._names))]
            pairs = [f'"{name}" = {value}' for name, value in zip(self._names, given, strict=True)]
            key, joined = len(self._table.primary_key), f"FROM ({values}) AS given" if is_sqlite else ""
            changes, same = ", ".join(pairs[:-key]), " AND ".join(pairs[-key:])
            return f'UPDATE "{self._table.name}" SET {changes} {joined} WHERE {same}'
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
