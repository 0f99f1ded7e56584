"""OTLP's three signals, and their two encodings."""

import base64
import re
from types import ModuleType
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from turnmeter.errors import BadRecord, Unreadable
from turnmeter.sources import fields

PROTOBUF, JSON = "application/x-protobuf", "application/json"
# Protobuf would refuse a whole export for either of these. JavaScript cuts long text in the middle of a
# pair, and writes any whole number as an integer, however large.
_SURROGATES = re.compile(rb"(\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_HUGE = re.compile(rb'"intValue"(?=\s*:\s*"?-?(?:\d{20}|9[2-9]\d{17}|[\d.]+[eE]\+?(?:19|[2-9]\d|\d{3})))')


class Signal(NamedTuple):
    name: str
    request: type[Message]
    response: Any
    rejected: str  # The field of `partial_success` that counts what was rejected.
    service: str  # In gRPC.

    @classmethod
    def of(cls, name: str, module: ModuleType, rejected: str) -> "Signal":
        (service,) = module.DESCRIPTOR.services_by_name.values()
        request, response = (getattr(module, f"Export{service.name}{end}") for end in ("Request", "Response"))
        return cls(name, request, response, rejected, service.full_name)


SIGNALS = (
    Signal.of("traces", traces, "rejected_spans"),
    Signal.of("logs", logs, "rejected_log_records"),
    Signal.of("metrics", metrics, "rejected_data_points"),
)


def decode(signal: Signal, body: bytes, media_type: str) -> Message:
    """Its errors quote nothing, since a body may hold content."""
    export = signal.request()
    try:
        if media_type == PROTOBUF:
            export.ParseFromString(body)
        else:
            body = _HUGE.sub(b'"doubleValue"', _SURROGATES.sub(lambda found: found[1] or rb"\ufffd", body))
            if not isinstance(document := fields.loads(body), dict):
                raise Unreadable("it is not a JSON object")
            json_format.ParseDict(document, export, ignore_unknown_fields=True)
    except BadRecord as error:
        raise Unreadable(f"it is {error}") from None
    except (DecodeError, json_format.ParseError, TypeError, OverflowError, SystemError):
        raise Unreadable(f"it is not an export of {signal.name} in {media_type}") from None
    return export


def hex_id(decoded: bytes, size: int) -> str:
    """Empty if it is no id. OTLP's JSON has ids in hex, which protobuf's parser has taken for base64."""
    if len(decoded) == size * 3 // 2:
        text = base64.b64encode(decoded).decode().lower()
        return text if re.fullmatch("0*[1-9a-f][0-9a-f]*", text) else ""
    return decoded.hex() if len(decoded) == size and any(decoded) else ""


def encode(reply: Message, media_type: str) -> bytes:
    if media_type == PROTOBUF:
        return reply.SerializeToString()
    return json_format.MessageToJson(reply, indent=None).encode()
