"""Our span encoder against protobuf's generated classes."""

from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span, Status

from turnmeter.telemetry.otlp import wire

numbers = st.integers(-(2**63), 2**63 - 1) | st.integers(0, 2**22)
values = st.text() | st.booleans() | numbers | st.floats(allow_nan=False) | st.lists(st.text()).map(tuple)
pairs = st.dictionaries(st.text(), values, max_size=4)
seconds = st.integers(0, 4 * 10**9)
span_ids = st.binary(min_size=8, max_size=8)


def generated(value):
    if isinstance(value, tuple):
        return AnyValue(array_value=ArrayValue(values=map(generated, value)))
    kind = {str: "string_value", bool: "bool_value", int: "int_value", float: "double_value"}[type(value)]
    return AnyValue(**{kind: value})


def key_values(attributes):
    return [KeyValue(key=key, value=generated(value)) for key, value in attributes.items()]


def encoded(number, attributes):
    return b"".join(wire.attribute_encoder(number, key)(value) for key, value in attributes.items())


@given(
    st.binary(min_size=16, max_size=16), span_ids, st.just(b"") | span_ids, st.text(), seconds, pairs, pairs
)
def test_a_request_decodes_to_what_the_generated_classes_build(
    trace, own, parent, name, start, on_span, on_event
):
    fields = wire.name(name) + wire.CLIENT + wire.times(start, start + 2) + wire.FAILED
    fields += encoded(wire.SPAN_ATTRIBUTES, on_span)
    fields += wire.event(name, start + 1, encoded(wire.EVENT_ATTRIBUTES, on_event))
    resource, scope = Resource(attributes=key_values(on_span)), InstrumentationScope(name=name)
    request = wire.trace_request(
        resource.SerializeToString(), scope.SerializeToString(), wire.span(trace, own, parent, fields)
    )

    span = Span(
        trace_id=trace,
        span_id=own,
        parent_span_id=parent,
        name=name,
        kind=Span.SPAN_KIND_CLIENT,
        start_time_unix_nano=start * 10**9,
        end_time_unix_nano=(start + 2) * 10**9,
        attributes=key_values(on_span),
        events=[Span.Event(name=name, time_unix_nano=(start + 1) * 10**9, attributes=key_values(on_event))],
        status=Status(code=Status.STATUS_CODE_ERROR),
    )
    expected = ResourceSpans(resource=resource, scope_spans=[ScopeSpans(scope=scope, spans=[span])])
    assert ExportTraceServiceRequest.FromString(request) == ExportTraceServiceRequest(
        resource_spans=[expected]
    )
