"""Reads records that the ledger stores as JSON lists.

A list takes a fraction of the room of an object. A new field goes last and has a default, so an older ledger
still loads. An older replica, during an upgrade, ignores the fields that it does not know.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

_T = TypeVar("_T")


def from_list(kind: type[_T], values: Sequence[Any]) -> _T:
    """`kind` is a NamedTuple or a dataclass."""
    try:
        return kind(*values)
    except TypeError:
        return kind(*values[: len(kind.__match_args__)])  # type: ignore[attr-defined]
