"""The few pieces of protobuf that a span is made of.

A message is its fields one after another, so an attribute can be encoded once and used in many spans.
That is about twice as fast as building message objects. The field numbers come from the generated classes.
"""

import struct
from collections.abc import Callable
from functools import lru_cache

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span, Status

_BYTES = [bytes((number,)) for number in range(128)]
_double, _two_bytes, _three_bytes = (struct.Struct(layout).pack for layout in ("<d", "2B", "3B"))
_VARINT, _FIXED64, _SIZED = 0, 1, 2  # Protobuf's wire types.


def _tag(number: int, wire_type: int) -> bytes:
    return _BYTES[number << 3 | wire_type]


_BOOL_VALUE = _tag(AnyValue.BOOL_VALUE_FIELD_NUMBER, _VARINT)
_INT_VALUE = _tag(AnyValue.INT_VALUE_FIELD_NUMBER, _VARINT)
_DOUBLE_VALUE = _tag(AnyValue.DOUBLE_VALUE_FIELD_NUMBER, _FIXED64)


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
    return _BYTES[number << 3 | _SIZED] + varint(len(data)) + data


def text(number: int, value: str) -> bytes:
    return field(number, value.encode(errors="replace"))


Value = str | bool | int | float | tuple[str, ...]


def any_value(value: Value) -> bytes:
    if isinstance(value, bool):
        return _BOOL_VALUE + _BYTES[value]
    if isinstance(value, int):
        return _INT_VALUE + varint(value)
    if isinstance(value, float):
        return _DOUBLE_VALUE + _double(value)
    if isinstance(value, str):
        return text(AnyValue.STRING_VALUE_FIELD_NUMBER, value)
    items = (field(ArrayValue.VALUES_FIELD_NUMBER, any_value(item)) for item in value)
    return field(AnyValue.ARRAY_VALUE_FIELD_NUMBER, b"".join(items))


@lru_cache(maxsize=256)
def attribute_encoder(number: int, key: str) -> Callable[[Value | None], bytes]:
    """What encodes a KeyValue as field `number` of a message, or as nothing if there is no value."""

    encoded_key = text(KeyValue.KEY_FIELD_NUMBER, key)

    @lru_cache(maxsize=256, typed=True)
    def encode_any(value: Value) -> bytes:
        return field(number, encoded_key + field(KeyValue.VALUE_FIELD_NUMBER, any_value(value)))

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


# --- The fields of a Span

SPAN_ATTRIBUTES: int = Span.ATTRIBUTES_FIELD_NUMBER
EVENT_ATTRIBUTES: int = Span.Event.ATTRIBUTES_FIELD_NUMBER
INTERNAL = Span(kind=Span.SPAN_KIND_INTERNAL).SerializeToString()
CLIENT = Span(kind=Span.SPAN_KIND_CLIENT).SerializeToString()
FAILED = Span(status=Status(code=Status.STATUS_CODE_ERROR)).SerializeToString()

_TRACE_ID = _tag(Span.TRACE_ID_FIELD_NUMBER, _SIZED) + varint(16)
_SPAN_ID = _tag(Span.SPAN_ID_FIELD_NUMBER, _SIZED) + varint(8)
_PARENT_ID = _tag(Span.PARENT_SPAN_ID_FIELD_NUMBER, _SIZED) + varint(8)
_START = _tag(Span.START_TIME_UNIX_NANO_FIELD_NUMBER, _FIXED64)
_END = _tag(Span.END_TIME_UNIX_NANO_FIELD_NUMBER, _FIXED64)
_EVENT_TIME = _tag(Span.Event.TIME_UNIX_NANO_FIELD_NUMBER, _FIXED64)
_SPAN = _tag(ScopeSpans.SPANS_FIELD_NUMBER, _SIZED)
_time = struct.Struct("<cQ").pack


def name(value: str) -> bytes:
    return text(Span.NAME_FIELD_NUMBER, value)


def times(start: float, end: float) -> bytes:
    return _time(_START, nanoseconds(min(start, end))) + _time(_END, nanoseconds(end))


def event(title: str, time: float, attributes: bytes) -> bytes:
    body = _time(_EVENT_TIME, nanoseconds(time)) + text(Span.Event.NAME_FIELD_NUMBER, title) + attributes
    return field(Span.EVENTS_FIELD_NUMBER, body)


def span(trace_id: bytes, span_id: bytes, parent_id: bytes, fields: bytes) -> bytes:
    """A whole span, as a field of a ScopeSpans. A root has an empty `parent_id`."""
    body = b"".join((_TRACE_ID, trace_id, _SPAN_ID, span_id, parent_id and _PARENT_ID, parent_id, fields))
    return b"".join((_SPAN, varint(len(body)), body))


def trace_request(resource: bytes, scope: bytes, spans: bytes) -> bytes:
    scope_spans = field(
        ResourceSpans.SCOPE_SPANS_FIELD_NUMBER, field(ScopeSpans.SCOPE_FIELD_NUMBER, scope) + spans
    )
    resource_spans = field(ResourceSpans.RESOURCE_FIELD_NUMBER, resource) + scope_spans
    return field(ExportTraceServiceRequest.RESOURCE_SPANS_FIELD_NUMBER, resource_spans)
