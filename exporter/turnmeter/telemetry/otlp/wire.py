"""The few pieces of protobuf that a span is made of.

A message is its fields one after another, so an attribute can be encoded once and used in many spans.
That is several times faster than building message objects.
"""

import struct
from collections.abc import Callable
from functools import lru_cache

_BYTES = [bytes((number,)) for number in range(128)]
_double, _two_bytes, _three_bytes = (struct.Struct(layout).pack for layout in ("<d", "2B", "3B"))


def nanoseconds(time: float) -> int:
    return min(max(round(time * 1e6) * 1000, 0), 2**63 - 1)


def varint(number: int) -> bytes:
    if 0 <= number < 128:
        return _BYTES[number]
    if 0 <= number < 2**14:
        return _two_bytes(number & 127 | 128, number >> 7)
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
def attribute_encoder(number: int, key: str) -> Callable[[Value | None], bytes]:
    """What encodes a KeyValue as field `number` of a message, or as nothing if there is no value."""

    @lru_cache(maxsize=256, typed=True)
    def encode_any(value: Value) -> bytes:
        return field(number, text(1, key) + field(2, any_value(value)))

    # Most values are counts and amounts that never repeat, and differ from these only in their last bytes.
    two, three, fraction = encode_any(2**7)[:-2], encode_any(2**14)[:-3], encode_any(0.5)[:-8]

    def encode(value: Value | None) -> bytes:
        if value is None:
            return b""
        if type(value) is int and 2**7 <= value < 2**21:
            if value < 2**14:
                return two + _two_bytes(value & 127 | 128, value >> 7)
            return three + _three_bytes(value & 127 | 128, value >> 7 & 127 | 128, value >> 14)
        return fraction + _double(value) if type(value) is float else encode_any(value)

    return encode
