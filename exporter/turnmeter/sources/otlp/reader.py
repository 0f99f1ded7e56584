"""Reads an export of spans or logs into the facts of each. No content goes further than this.

A log becomes a row like a span's, so the two accounts of one request are merged as any duplicates are.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from pydantic_core import from_json

from turnmeter.config.settings import Otlp
from turnmeter.errors import BadRecord
from turnmeter.ledger.received_spans import ReceivedSpan
from turnmeter.ledger.sql import digest
from turnmeter.model.times import DAY
from turnmeter.model.usage import MAX_TOKENS, Assumption
from turnmeter.sources import fields
from turnmeter.sources.fields import EARLIEST_TIME
from turnmeter.sources.otlp import emitters
from turnmeter.sources.otlp.emitters import REQUEST_ROLES, Attributes, Emitter, Role
from turnmeter.sources.otlp.exports import hex_id
from turnmeter.sources.otlp.facts import Facts, Names, Request
from turnmeter.sources.otlp.messages import Events, PromptReader

_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d")
_BYTES_PER_TOKEN = 4
UNREAD = "A model request had no counts that can be read, and is unmetered. It came from"
_LOGS = 0  # They count as one instrumentation, so that two logs are never taken for one request.


class _Origin(NamedTuple):
    """What the spans or logs of one scope of one resource share."""

    scope: str
    emitter: Emitter
    instrument: int
    resource: Attributes
    facts: Facts


class ExportReader:
    def __init__(self, config: Otlp, secret: str) -> None:
        self._config, self._prompts = config, PromptReader(secret)

    def read(self, export: Message, now: float) -> Iterator[ReceivedSpan | BadRecord]:
        for resource, scope, records in _scopes(export):
            origin = self._origin(Attributes.of(resource.attributes), scope.name)
            for record in () if scope.name == emitters.OUR_SCOPE else records:
                try:
                    if isinstance(record, Span):
                        yield self._span(record, origin, now)
                    elif row := self._log(record, origin, now):
                        yield row
                except BadRecord as error:
                    yield BadRecord(f"{error} (from {_title(origin)})")

    def _origin(self, resource: Attributes, scope: str, emitter: Emitter | None = None) -> _Origin:
        names, emitter = self._names(resource), emitter or emitters.emitter_of(scope)
        if agent := emitter.agent:
            names = names._replace(agent=agent.name, release=names.release if agent.versioned else "")
        process = digest(repr(sorted(resource.items())))
        facts = Facts(resource=process, resource_names=names, service=resource.name([emitters.SERVICE]))
        return _Origin(scope, emitter, digest(f"{process} {scope}"), resource, facts)

    def _span(self, span: Span, origin: _Origin, now: float) -> ReceivedSpan:
        trace, span_id = hex_id(span.trace_id, 16), hex_id(span.span_id, 8)
        if not (trace and span_id):
            raise BadRecord("a span needs a trace id of 16 bytes and a span id of 8, which in JSON are hex")
        attributes = Attributes.of(span.attributes)
        role, names = _role(attributes, origin.emitter), self._names(attributes)
        if role in REQUEST_ROLES:
            events = [(each.name, Attributes.of(each.attributes)) for each in span.events]
            has_failed = span.status.code == Status.STATUS_CODE_ERROR
            dropped = span.dropped_attributes_count
            request = self._request(
                attributes, origin, has_failed, dropped, events, span.dropped_events_count
            )
            facts = self._facts(attributes, origin, request)
        elif role is Role.RUN:
            facts = self._facts(attributes, origin, Request(is_cut=emitters.CANCELLED in attributes))
        else:
            if origin.emitter.agent:  # Its user is named by the request's own span.
                names = names._replace(customer="", model=attributes.name(emitters.PLAIN_MODEL))
            facts = Facts(names, tool=attributes.name(emitters.TOOL) if role is Role.TOOL else "")
        end = _seconds(span.end_time_unix_nano, now) or now
        return ReceivedSpan(
            trace=trace,
            span=span_id,
            parent=hex_id(span.parent_span_id, 8),
            start=min(_seconds(span.start_time_unix_nano, now) or end, end),
            end=end,
            role=role.value,
            instrument=origin.instrument,
            input_tokens=_match_key(facts, origin) if role in REQUEST_ROLES else None,
            facts=facts,
            received=now,
        )

    def _log(self, record: LogRecord, origin: _Origin, now: float) -> ReceivedSpan | None:
        """None unless it tells of a model request, or of a coding agent's tool."""
        attributes = Attributes.of(record.attributes)
        name = attributes.name(["event.name"]) or record.event_name
        event = f"{name} {attributes.name(['event.kind'])}".strip()
        if origin.emitter is emitters.CONVENTIONAL and emitters.emitter_of(event).agent:
            origin = self._origin(origin.resource, origin.scope, emitters.emitter_of(event))
        agent, has_failed = (origin.emitter.agent, bool(attributes.first(("error.message", "error.type"))))
        if agent is None:
            names_model = attributes.first(emitters.MODEL + emitters.PLAIN_MODEL)
            role = _role(attributes, origin.emitter) if names_model else Role.OTHER
        elif event in agent.replies or event in agent.failures:
            is_repeat = agent.repeats_replies and not (has_failed or _like_counts(attributes))
            role = Role.OTHER if is_repeat else Role.REQUEST
            has_failed = has_failed or event in agent.failures
        else:
            role = Role.TOOL if event == agent.result or event in agent.starts else Role.OTHER
        if role in REQUEST_ROLES:
            request = self._request(attributes, origin, has_failed, record.dropped_attributes_count)
            facts = self._facts(attributes, origin, request)._replace(is_log=True)
        elif agent and role is Role.TOOL:
            size = _number(attributes.first(agent.result_size))
            facts = Facts(
                Names(session=attributes.name(emitters.SESSION)),
                tool=attributes.name(emitters.TOOL),
                result_tokens=None if size is None else max(round(size / _BYTES_PER_TOKEN), 1),
            )
        else:
            return None
        stamp = _log_time(record, attributes)
        end = _seconds(stamp, now) or now
        duration = min((_number(attributes.get("duration_ms")) or 0) / 1000, DAY) if facts.request else 0
        ids = [attributes.get(key) for key in ("event.sequence", "tool_use_id", "call_id", "duration_ms")]
        told = facts.names, facts.request and facts.request[:4], facts.tool
        own_id = _hex((event, stamp, record.span_id, ids, *told))
        # A coding agent's session takes the place of a trace. Any other log lies in the span that wrote it.
        session = facts.names.session or origin.facts.resource_names.session
        trace = _hex((agent.name, session)) if agent else hex_id(record.trace_id, 16)
        return ReceivedSpan(
            trace=trace or own_id,
            span=own_id,
            parent=trace if agent else hex_id(record.span_id, 8),
            start=end - duration,
            end=end,
            role=role.value,
            instrument=_LOGS,
            input_tokens=_match_key(facts, origin) if facts.request else None,
            facts=facts,
            received=now,
        )

    def _names(self, attributes: Attributes) -> Names:
        return Names(
            session=attributes.name(emitters.SESSION),
            agent=attributes.name(emitters.AGENT) or _in_metadata(attributes, emitters.AGENT_IN_METADATA),
            customer=attributes.name(emitters.CUSTOMER),
            release=attributes.name(emitters.RELEASE),
            own_session=attributes.name(self._config.session_attribute),
            own_customer=attributes.name(self._config.customer_attribute),
        )

    def _facts(self, attributes: Attributes, origin: _Origin, request: Request) -> Facts:
        names = self._names(attributes)
        if origin.emitter.agent:
            developer = Attributes(attributes | origin.resource).name(emitters.DEVELOPER)
            names = names._replace(agent="", customer=developer)
        return origin.facts._replace(names=names, request=request)

    def _request(
        self,
        attributes: Attributes,
        origin: _Origin,
        has_failed: bool,
        dropped: int,
        events: Events = (),
        dropped_events: int = 0,
    ) -> Request:
        agent = origin.emitter.agent
        provider = emitters.API_SUFFIX.sub("", attributes.name(emitters.PROVIDER).strip().lower())
        provider = "" if provider in emitters.NO_PROVIDERS else provider
        counts, assumptions = emitters.read_counts(attributes, origin.emitter, provider)
        sources = (attributes, *(own for _, own in events)) if has_failed else ()
        errors = [each.name([key]) for each in sources for key in emitters.ERROR]
        is_whole = not (dropped or dropped_events)
        request = Request(
            counts=counts,
            provider=provider,
            model=_model(attributes, origin.emitter),
            response_id=attributes.name(emitters.RESPONSE_ID),
            service_tier=attributes.name(emitters.SERVICE_TIER).lower(),
            # A stream's first event has the input, and one token of output.
            is_cut=has_failed or ((counts.output or 0) <= 1 and not attributes.first(emitters.FINISH)),
            is_refused=any(map(emitters.REFUSAL.search, errors)),
            has_failed=has_failed,
            assumptions=[*assumptions, *([Assumption.DROPPED.value] if dropped else ())],
            prompt=None if agent else self._prompts.read(attributes, events, is_whole=is_whole),
            unread="" if has_failed or counts.input is not None else _unread(attributes, origin),
        )
        if agent is None:
            return request
        return request._replace(
            provider=attributes.name(emitters.AGENT_PROVIDER).lower().removeprefix("firstparty")
            or agent.provider,
            response_id=attributes.name(["request_id"]),  # Its logs have no other id.
            service_tier=attributes.name(emitters.AGENT_TIER).lower().removeprefix("normal"),
            is_cut=has_failed or counts.input is None,
            is_aside=not (attributes.name(emitters.PURPOSE) or "main").startswith(emitters.CONVERSATIONS),
        )


def _scopes(export: Message) -> list[tuple[Any, Any, Any]]:
    """Each scope with its resource, and with its spans or logs."""
    if isinstance(export, ExportTraceServiceRequest):
        return [(r.resource, own.scope, own.spans) for r in export.resource_spans for own in r.scope_spans]
    resources = export.resource_logs if isinstance(export, ExportLogsServiceRequest) else ()
    return [(r.resource, own.scope, own.log_records) for r in resources for own in r.scope_logs]


def _role(attributes: Attributes, emitter: Emitter) -> Role:
    if any(attributes.get(key) in values for key, values in emitters.UNBILLED.items()):
        return Role.OTHER
    if (cached := emitter.cached_reply) and re.search(cached[1], str(attributes.get(cached[0]))):
        return Role.OTHER
    has_counts = attributes.first(emitters.COUNTS["input"]) not in (None, 0)
    names_model = attributes.first(emitters.MODEL) is not None
    for key in emitters.OPERATION:
        if isinstance(operation := attributes.get(key), str) and (role := emitters.ROLES.get(operation)):
            if role is Role.RUN and emitters.CANCELLED not in attributes and has_counts:
                return Role.UNSURE  # It is a sum, unless its requests have no spans.
            return Role.OTHER if role is Role.RUN and not names_model else role
    if has_counts or names_model:
        return Role.UNSURE
    # An emitter that we do not know may have names of its own for both the model and the counts.
    is_stranger = (
        not emitter.agent and attributes.first(emitters.PLAIN_MODEL[:-1]) and _like_counts(attributes)
    )
    return Role.UNSURE if is_stranger else Role.OTHER


def _like_counts(attributes: Attributes) -> list[str]:
    return [key for key in attributes if emitters.LIKE_A_COUNT.fullmatch(key)]


def _unread(attributes: Attributes, origin: _Origin) -> str:
    keys = _like_counts(attributes) or [key for key in attributes if re.fullmatch(r"[\w.:-]{1,60}", key)]
    return f"{UNREAD} {_title(origin)}. Its keys: {', '.join(keys[:8])}"


def _title(origin: _Origin) -> str:
    return f"the scope {origin.scope[:80]!r} of the service {origin.facts.service[:80]!r}"


def _match_key(facts: Facts, origin: _Origin) -> int:
    """Duplicates are looked for among the rows that have the same one."""
    if (agent := origin.emitter.agent) and not agent.counts_in_spans:
        return digest(facts.names.session)
    return (facts.request.counts.input or 0) if facts.request else 0


def _hex(parts: object) -> str:
    return digest(repr(parts)).to_bytes(8, signed=True).hex()


def _number(value: object) -> float | None:
    with suppress(ValueError):
        if isinstance(value, str | int | float) and 0 <= float(value) <= MAX_TOKENS:
            return float(value)
    return None


def _log_time(record: LogRecord, attributes: Attributes) -> int:
    with suppress(BadRecord):
        return record.time_unix_nano or round(fields.timestamp(attributes.get("event.timestamp"), "") * 1e9)
    return record.observed_time_unix_nano


def _seconds(stamp: int, now: float) -> float:
    """Some senders write another unit than nanoseconds. Only one of them can give a time near the present."""
    seconds = next((stamp / unit for unit in (1e9, 1e6, 1e3, 1) if stamp / unit > EARLIEST_TIME), 0)
    if stamp and not 0 < seconds <= now + DAY:
        raise BadRecord("its time is before 2001 or more than a day ahead; check the sender's clock")
    return seconds


def _model(attributes: Attributes, emitter: Emitter) -> str:
    model = attributes.name(emitters.MODEL + emitters.PLAIN_MODEL).strip()
    if not emitter.unsteady_model:
        return model
    asked = attributes.name(emitters.ASKED_MODEL) or _in_metadata(attributes, emitters.MODEL_IN_METADATA)
    return asked if asked and _DATE.fullmatch(model.removeprefix(asked)) else model


def _in_metadata(attributes: Attributes, key: str) -> str:
    """It can be long, or cut short, so it is searched and not parsed."""
    metadata = attributes.get(emitters.METADATA)
    if isinstance(metadata, str) and (found := re.search(rf'"{key}": ?("[^"]{{1,1500}}")', metadata)):
        with suppress(ValueError):
            return emitters.as_name(from_json(found[1]))
    return ""
