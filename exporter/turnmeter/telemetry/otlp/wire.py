"""The few pieces of protobuf that a span is made of.

A message is its fields one after another, so an attribute can be encoded once and used in many spans.
That is several times faster than building message objects.
"""

import struct
from functools import lru_cache

_BYTES = [bytes((number,)) for number in range(128)]
_double = struct.Struct("<d").pack


def nanoseconds(time: float) -> int:
    return min(max(round(time * 1e6) * 1000, 0), 2**63 - 1)


def varint(number: int) -> bytes:
    if 0 <= number < 128:
        return _BYTES[number]
    number &= 2**64 - 1
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def field(number: int, data: bytes) -> bytes:
    """A string, bytes or message field with a number below 16."""
    return _BYTES[number << 3 | 2] + varint(len(data)) + data


def text(number: int, value: str) -> bytes:
    return field(number, value.encode(errors="replace"))


Value = str | bool | int | float | tuple[str, ...]


def any_value(value: Value) -> bytes:
    if isinstance(value, bool):
        return b"\x10" + _BYTES[value]
    if isinstance(value, int):
        return b"\x18" + varint(value)
    if isinstance(value, float):
        return b"\x21" + _double(value)
    if isinstance(value, str):
        return text(1, value)
    return field(5, b"".join(field(1, text(1, item)) for item in value))


@lru_cache(maxsize=256)
def _head(number: int, key: str, size: int) -> bytes:
    """All of an attribute but the `size` bytes of its value."""
    return field(number, text(1, key) + field(2, bytes(size)))[:-size]


@lru_cache(maxsize=4096, typed=True)
def attribute(number: int, key: str, value: Value | None) -> bytes:
    """A KeyValue as field `number` of a message, or nothing if there is no value."""
    if value is None:
        return b""
    encoded = any_value(value)
    return _head(number, key, len(encoded)) + encoded
