"""The numbers in a usage object, by their meaning."""

import re
from collections import Counter, defaultdict
from decimal import Decimal
from functools import lru_cache
from typing import Any

from turnmeter.errors import BadRecord
from turnmeter.sources import fields
from turnmeter.sources.usage.vocabulary import CONTAINERS, IGNORED_GROUPS, MEANINGS, NOT_COUNTS, TIMINGS

MAX_ITEMS = 100
_DEEPEST = 4
_DIGITS = re.compile("[0-9]{1,20}")
_CAPITAL = re.compile("(?<=[a-z0-9])(?=[A-Z])")
_FIELD_NAME = re.compile(r"[\w.\[\]-]{1,96}", re.ASCII)
_ITEM_COUNTS = ("token_count", "tokens", "input_tokens")


@lru_cache(maxsize=512)
def snake_case(key: str) -> str:
    return _CAPITAL.sub("_", key).lower()


def count(value: object, field: str) -> int:
    """Also from digits in quotes, as protobuf's JSON and data warehouses write 64-bit numbers."""
    return fields.count(int(value) if type(value) is str and _DIGITS.fullmatch(value) else value, field)


class Fields:
    """An object with keys in a REST API's spelling or an SDK's. Null is the same as absent."""

    def __init__(self, value: object, path: str) -> None:
        self.path = path
        self.given = {
            snake_case(key[:64]): (key, item)
            for key, item in fields.mapping(value, path).items()
            if item is not None
        }

    def __contains__(self, key: str) -> bool:
        return key in self.given

    def get(self, key: str) -> Any:
        return self.given.get(key, (key, None))[1]

    def field(self, key: str) -> tuple[Any, str]:
        """A value, and its path as the sender spelled it."""
        spelled, value = self.given.get(key, (key, None))
        return value, f"{self.path}.{spelled}"

    def word(self, key: str) -> str:
        value = self.get(key)
        return fields.name(*self.field(key)).strip().lower() if isinstance(value, str) and value else ""

    def part(self, key: str) -> "Fields":
        return Fields(*self.field(key))

    def parts(self, key: str) -> list["Fields"]:
        if key not in self.given:
            return []
        items, path = self.field(key)
        if not isinstance(items, list) or len(items) > MAX_ITEMS:
            raise BadRecord(f"{path} must be a list of at most {MAX_ITEMS} objects")
        return [Fields(item, f"{path}[{n}]") for n, item in enumerate(items)]


class Counts:
    def __init__(self, usage: Fields) -> None:
        self.path = usage.path
        self.of: defaultdict[str, int] = defaultdict(int)  # A meaning is a key even if its count is zero.
        self.paths: set[str] = set()  # Of every count that is understood, and of every group.
        self.unknown: list[str] = []  # The fields that hold another number than zero, as they were spelled.
        self.add(usage)

    def add(self, group: Fields, prefix: str = "") -> None:
        for key, (spelled, value) in group.given.items():
            if not prefix and key in NOT_COUNTS:
                continue
            path, is_group = prefix + key, isinstance(value, (dict, list))
            is_count = path in MEANINGS and not (is_group and key in CONTAINERS)
            if not is_count and (is_group or (not prefix and key in CONTAINERS)):
                self._add_group(group, key, path if prefix else CONTAINERS.get(key, key))
            else:
                self._take(path, value, f"{group.path}.{spelled}")

    def _add_group(self, parent: Fields, key: str, name: str) -> None:
        value, spelled = parent.field(key)
        self.paths.add(name)
        if name.count(".") >= _DEEPEST:
            self._doubt(name, spelled)
        elif not isinstance(value, list):
            self.add(parent.part(key), f"{name}.")
        elif name in CONTAINERS.values() or name == "cache_details":
            sums: Counter[str] = Counter()
            for item in parent.parts(key):
                kind = item.word("modality") or item.word("ttl") or "text"
                sums[kind] += max(count(*item.field(each)) for each in _ITEM_COUNTS)
            for kind, tokens in sums.items():
                self._take(f"{name}.{kind}", tokens, f"{spelled}.{kind}")
        else:
            for item in value[:MAX_ITEMS]:
                if isinstance(item, dict):
                    self.add(Fields(item, f"{spelled}[]"), f"{name}[].")
                else:
                    self._take(f"{name}[]", item, spelled)

    def _take(self, path: str, value: object, spelled: str) -> None:
        if meaning := MEANINGS.get(path):
            self.of[meaning] = max(self.of[meaning], count(value, spelled))
            self.paths.add(path)
        elif meaning is None and _is_positive(value):
            self._doubt(path, spelled)

    def _doubt(self, path: str, spelled: str) -> None:
        if not (path.startswith(IGNORED_GROUPS) or path.endswith(TIMINGS)):
            # A key that is no plain name could be anything, so it is not kept.
            self.unknown.append(spelled if _FIELD_NAME.fullmatch(spelled) else "usage")


def _is_positive(value: object) -> bool:
    if isinstance(value, str):
        return bool(_DIGITS.fullmatch(value) and int(value))
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool) and value > 0
