"""Whole numbers of any size, for money. Billionths of a dong pass 64 bits at about 360,000 dollars.

PostgreSQL has a type for them. SQLite holds such a number as an integer while it fits, and otherwise as a
blob of its digits, which sorts after every integer. Two functions of ours add those up.
"""

import sqlite3
from decimal import Decimal
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Dialect, Numeric, TypeDecorator, cast, func
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

LARGEST_INTEGER = 2**63 - 1
_DIGITS = 38
_HALF = 2**32

Stored = int | float | bytes  # A float is what an overflow left in a ledger of format 0001.


def for_sqlite(number: int | None) -> int | bytes | None:
    return number if number is None or abs(number) <= LARGEST_INTEGER else b"%0*d" % (_DIGITS, number)


class Wide(TypeDecorator[int]):
    impl = BigInteger().with_variant(Numeric(_DIGITS, 0), "postgresql")
    cache_ok = True

    @property
    def python_type(self) -> type[int]:
        return int

    def process_bind_param(self, value: int | None, dialect: Dialect) -> int | bytes | None:
        return for_sqlite(value) if dialect.name == "sqlite" else value

    def process_result_value(self, value: Stored | Decimal | None, dialect: Dialect) -> int | None:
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


@compiles(_WideSum)
def _numeric_sum(element: _WideSum, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce(sum({compiler.process(element.clauses, **options)}), 0)"


@compiles(_WideSum, "sqlite")
def _sqlite_sum(element: _WideSum, compiler: SQLCompiler, **options: Any) -> str:
    """The upper and lower halves of the integers are summed apart, so that neither sum can overflow."""
    column = compiler.process(element.clauses, **options)
    fits = f"typeof({column}) = 'integer'"
    halves = (f"sum({column} {operator} {_HALF}) FILTER (WHERE {fits})" for operator in "/%")
    return f"wide_total({', '.join(halves)}, group_concat({column}) FILTER (WHERE NOT {fits}))"


def sum_of(column: ColumnElement[int]) -> ColumnElement[int]:
    """The exact sum of a column of whole numbers, which is 0 without rows."""
    if isinstance(column.type, Wide):
        return _WideSum(column)
    return cast(func.coalesce(func.sum(column), 0), BigInteger)


class _RoughSum(FunctionElement[float]):
    type = Numeric(asdecimal=False)
    inherit_cache = True


@compiles(_RoughSum)
def _plain_sum(element: _RoughSum, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce(sum({compiler.process(element.clauses, **options)}), 0)"


@compiles(_RoughSum, "sqlite")
def _sqlite_total(element: _RoughSum, compiler: SQLCompiler, **options: Any) -> str:
    return f"total({compiler.process(element.clauses, **options)})"


def rough_sum_of(column: ColumnElement[int]) -> ColumnElement[float]:
    """Quick, for ranking many groups. It is exact up to 15 digits."""
    return _RoughSum(column)
