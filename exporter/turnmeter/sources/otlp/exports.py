"""Decodes the body of an OTLP export, and encodes the replies."""

import base64
import re

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from turnmeter.errors import BadRecord, Unreadable
from turnmeter.sources import fields

PROTOBUF, JSON = "application/x-protobuf", "application/json"

# JavaScript cuts long text in the middle of a pair, and protobuf would refuse the whole export for it.
_SURROGATES = re.compile(rb"(\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def decode(body: bytes, media_type: str) -> ExportTraceServiceRequest:
    """Its errors quote nothing, since a body may hold content."""
    export = ExportTraceServiceRequest()
    try:
        if media_type == PROTOBUF:
            export.ParseFromString(body)
        else:
            document = fields.loads(_SURROGATES.sub(lambda found: found[1] or rb"\ufffd", body))
            if not isinstance(document, dict):
                raise Unreadable("it is not a JSON object")
            json_format.ParseDict(document, export, ignore_unknown_fields=True)
    except BadRecord as error:
        raise Unreadable(f"it is {error}") from None
    except (DecodeError, json_format.ParseError, TypeError, OverflowError, SystemError):
        raise Unreadable(f"it is not an export of spans in {media_type}") from None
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
