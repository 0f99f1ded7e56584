"""Reads an export into the facts of each span."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from pydantic_core import from_json

from turnmeter.config.settings import Otlp
from turnmeter.errors import BadRecord, Unreadable
from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.ledger.sql import digest
from turnmeter.model.usage import Assumption
from turnmeter.sources import fields
from turnmeter.sources.fields import EARLIEST_TIME
from turnmeter.sources.otlp import dialects
from turnmeter.sources.otlp.dialects import REQUEST_ROLES, Attributes, Role, as_dict, first, name
from turnmeter.sources.otlp.facts import Counts, Facts, Names, Request
from turnmeter.sources.otlp.messages import PromptReader

_KNOWN = {key for keys in dialects.COUNTS.values() for key in keys}
_MOST_UNKNOWN = 3
PROTOBUF, JSON = "application/x-protobuf", "application/json"
# JavaScript cuts long text in the middle of a pair, and protobuf would refuse the whole export for it.
_SURROGATES = re.compile(rb"(\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)
_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d")


def read_counts(attributes: Attributes, scope: str) -> Counts:
    """Raises BadRecord for a count that makes no sense."""
    found = {name: _count(first(attributes, keys), name) for name, keys in dialects.COUNTS.items()}
    if isinstance(text := attributes.get(dialects.USAGE_REPR), str):
        for count, key in dialects.COUNTS_IN_REPR.items():
            if found[count] is None and (number := re.search(rf"'{key}': (\d{{1,15}})", text)):
                found[count] = _count(number[1], count)
    total = found.pop("total")
    if not any(found.values()):  # A failed request can have zeros.
        return Counts()
    counts = Counts(**found)
    if scope.startswith(dialects.OMITS_ZEROS):
        counts = counts._replace(read=counts.read or 0, write=counts.write or 0)
    inputs, cached = counts.input or 0, (counts.read or 0) + max(counts.write or 0, counts.hourly or 0)
    output, reasoning = counts.output or 0, counts.reasoning or 0
    if cached > inputs or scope.startswith(dialects.INPUT_WITHOUT_CACHE) or total == inputs + cached + output:
        inputs += cached
    if reasoning > output or (reasoning and total == inputs + output + reasoning):
        counts = counts._replace(output=output + reasoning)
    return counts._replace(input=inputs)


def _count(value: object, name: str) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        value = int(value)
    return None if value is None else fields.count(value, f"the count of {name} tokens")


def unknown_counts(attributes: Attributes) -> Iterator[str]:
    """An assumption for each count that may have a price of its own."""
    unknown = [
        key
        for key, value in attributes.items()
        if key.startswith(dialects.USAGE_PREFIXES) and key not in _KNOWN and value not in (0, "0", "", None)
    ]
    priced = [key for key in unknown if key.isprintable() and not dialects.HARMLESS_COUNT.search(key)]
    return (Assumption.FIELD.about(key[:80]) for key in priced[:_MOST_UNKNOWN])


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


class _Origin(NamedTuple):
    """What the spans of one scope of one resource share."""

    scope: str
    instrument: int
    facts: Facts


class SpanReader:
    def __init__(self, config: Otlp, secret: str) -> None:
        self._config, self._prompts = config, PromptReader(secret)

    def read(self, export: ExportTraceServiceRequest, now: float) -> Iterator[ReceivedSpan | BadRecord]:
        for group in export.resource_spans:
            attributes = as_dict(group.resource.attributes)
            facts = Facts(
                resource=digest(repr(sorted(attributes.items()))),
                resource_names=self._names(attributes),
                service=name(attributes, [dialects.SERVICE]),
            )
            for scoped in group.scope_spans:
                origin = _Origin(scoped.scope.name, digest(f"{facts.resource} {scoped.scope.name}"), facts)
                for span in () if origin.scope == dialects.OUR_SCOPE else scoped.spans:
                    try:
                        yield self._span(span, origin, now)
                    except BadRecord as error:
                        yield error

    def _span(self, span: Span, origin: _Origin, now: float) -> ReceivedSpan:
        trace, span_id = hex_id(span.trace_id, 16), hex_id(span.span_id, 8)
        if not (trace and span_id):
            raise BadRecord("a span needs a trace id of 16 bytes and a span id of 8, which in JSON are hex")
        attributes = as_dict(span.attributes)
        role, names = _role(attributes), self._names(attributes)
        if role in REQUEST_ROLES:
            facts = origin.facts._replace(names=names, request=self._request(span, attributes, origin.scope))
        elif role is Role.RUN:
            facts = origin.facts._replace(
                names=names, request=Request(is_cut=dialects.CANCELLED in attributes)
            )
        else:
            facts = Facts(names, tool=name(attributes, dialects.TOOL) if role is Role.TOOL else "")
        end = span.end_time_unix_nano / 1e9 if span.end_time_unix_nano > EARLIEST_TIME * 10**9 else now
        start = span.start_time_unix_nano / 1e9
        return ReceivedSpan(
            trace=trace,
            span=span_id,
            parent=hex_id(span.parent_span_id, 8),
            start=start if EARLIEST_TIME < start < end else end,
            end=end,
            role=role.value,
            instrument=origin.instrument,
            input_tokens=(facts.request.counts.input or 0)
            if facts.request and role in REQUEST_ROLES
            else None,
            facts=facts,
            received=now,
        )

    def _names(self, attributes: Attributes) -> Names:
        return Names(
            session=name(attributes, dialects.SESSION),
            agent=name(attributes, dialects.AGENT) or _in_metadata(attributes, dialects.AGENT_IN_METADATA),
            customer=name(attributes, dialects.CUSTOMER),
            release=name(attributes, dialects.RELEASE),
            own_session=name(attributes, self._config.session_attribute),
            own_customer=name(attributes, self._config.customer_attribute),
        )

    def _request(self, span: Span, attributes: Attributes, scope: str) -> Request:
        counts = read_counts(attributes, scope)
        events = [(each.name, as_dict(each.attributes)) for each in span.events]
        has_failed = span.status.code == Status.STATUS_CODE_ERROR
        errors = (
            [name(each, dialects.ERROR) for each in (attributes, *(own for _, own in events))]
            if has_failed
            else []
        )
        provider = dialects.API_SUFFIX.sub("", name(attributes, dialects.PROVIDER).strip().lower())
        is_whole = not (span.dropped_attributes_count or span.dropped_events_count)
        return Request(
            counts=counts,
            provider="" if provider in dialects.NO_PROVIDERS else provider,
            model=_model(attributes, scope),
            response_id=name(attributes, dialects.RESPONSE_ID),
            service_tier=name(attributes, dialects.SERVICE_TIER).lower(),
            # A stream's first event has the input, and one token of output.
            is_cut=has_failed or ((counts.output or 0) <= 1 and not first(attributes, dialects.FINISH)),
            is_refused=any(map(dialects.REFUSAL.search, errors)),
            has_failed=has_failed,
            assumptions=[
                *unknown_counts(attributes),
                *([Assumption.DROPPED.value] if span.dropped_attributes_count else ()),
            ],
            prompt=self._prompts.read(attributes, events, is_whole=is_whole),
        )


def _role(attributes: dict[str, Any]) -> Role:
    if any(attributes.get(key) in values for key, values in dialects.UNBILLED.items()):
        return Role.OTHER
    for key in dialects.OPERATION:
        if isinstance(operation := attributes.get(key), str) and (role := dialects.ROLES.get(operation)):
            return Role.OTHER if role is Role.RUN and not first(attributes, dialects.MODEL) else role
    return Role.OTHER if first(attributes, dialects.COUNTS["input"]) is None else Role.UNSURE


def _model(attributes: Attributes, scope: str) -> str:
    model = name(attributes, dialects.MODEL).strip()
    if not scope.startswith(dialects.UNSTEADY_MODEL):
        return model
    asked = name(attributes, dialects.ASKED_MODEL) or _in_metadata(attributes, dialects.MODEL_IN_METADATA)
    return asked if asked and _DATE.fullmatch(model.removeprefix(asked)) else model


def _in_metadata(attributes: Attributes, key: str) -> str:
    """It can be long, or cut short, so it is searched and not parsed."""
    metadata = attributes.get(dialects.METADATA)
    if isinstance(metadata, str) and (found := re.search(rf'"{key}": ?("[^"]{{1,1500}}")', metadata)):
        with suppress(ValueError):
            return name({key: from_json(found[1])}, [key])
    return ""
