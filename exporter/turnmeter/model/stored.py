"""Reads and writes records that the ledger stores as JSON lists.

A list takes a fraction of the room of an object. A new field goes last and has a default, so an older ledger
still loads.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import starmap
from operator import attrgetter
from typing import Any, TypeVar

_T = TypeVar("_T")


def from_lists(kind: type[_T], stored: Sequence[Sequence[Any]]) -> list[_T]:
    """`kind` is a NamedTuple or a dataclass."""
    return list(starmap(kind, stored))


def from_rows(kind: type[_T], stored: Iterable[Sequence[Any]]) -> dict[str, _T]:
    """A row is a name and then a record."""
    return {row[0]: kind(*row[1:]) for row in stored}


def to_lists(kind: type, records: Iterable[object]) -> list[tuple[Any, ...]]:
    return list(map(_values_of(kind), records))


def to_rows(kind: type, records: Mapping[str, object]) -> list[tuple[Any, ...]]:
    values_of = _values_of(kind)
    return [(name, *values_of(record)) for name, record in records.items()]


@cache
def _values_of(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    return attrgetter(*kind.__match_args__)
