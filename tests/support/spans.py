"""Spans as agent frameworks send them, and a service on a fake clock to send them to."""

import itertools
import json
from dataclasses import dataclass, field

from opentelemetry.exporter.otlp.proto.common._internal import _encode_key_value
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.web import Site
from turnmeter.sources.otlp.source import SpanWriter

PROTOBUF = {"Content-Type": "application/x-protobuf"}
_ids = itertools.count(1)


@dataclass
class Span:
    start: float
    end: float
    attributes: dict
    parent: "Span | None" = None
    scope: str = "pydantic-ai"
    resource: dict = field(default_factory=lambda: {"service.name": "shop"})
    events: tuple = ()
    failed: bool = False
    dropped: int = 0
    id: int = field(default_factory=lambda: next(_ids))

    @property
    def trace(self):
        return self.parent.trace if self.parent else self.id


def chat(start, input=1000, output=40, read=0, session="s", more=None, seconds=1, **options):
    """In the GenAI conventions. What is None is left out."""
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "acme",
        "gen_ai.request.model": "large",
        "gen_ai.conversation.id": session,
        "gen_ai.usage.input_tokens": input,
        "gen_ai.usage.output_tokens": output,
        "gen_ai.usage.cache_read.input_tokens": read if input else None,
    }
    return Span(start, start + seconds, attributes | (more or {}), **options)


def tool(start, name, more=None, seconds=0.5, **options):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return Span(start, start + seconds, attributes | (more or {}), **options)


def run_of(start, end, agent, more=None, **options):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
    return Span(start, end, attributes | (more or {}), **options)


def messages(question, *results):
    """A conversation in which each tool has been called, and has answered with its text."""
    listed = [{"role": "user", "parts": [{"type": "text", "content": question}]}]
    for number, (name, text) in enumerate(results):
        listed += [
            {"role": "assistant", "parts": [{"type": "tool_call", "id": f"c{number}", "name": name}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": f"c{number}", "response": text}]},
        ]
    return {"gen_ai.input.messages": json.dumps(listed)}


def _attributes(given):
    return [_encode_key_value(key, value) for key, value in given.items() if value is not None]


def export(spans):
    request = ExportTraceServiceRequest()
    for (resource, scope), some in itertools.groupby(spans, lambda span: (span.resource, span.scope)):
        group = request.resource_spans.add(resource={"attributes": _attributes(resource)})
        scoped = group.scope_spans.add(scope={"name": scope})
        for span in some:
            scoped.spans.add(
                trace_id=span.trace.to_bytes(16),
                span_id=span.id.to_bytes(8),
                parent_span_id=span.parent.id.to_bytes(8) if span.parent else b"",
                name=str(span.attributes.get("gen_ai.operation.name", "span")),
                start_time_unix_nano=int(span.start * 1e9),
                end_time_unix_nano=int(span.end * 1e9),
                attributes=_attributes(span.attributes),
                events=[{"name": name, "attributes": _attributes(own)} for name, own in span.events],
                status={"code": 2 * span.failed},
                dropped_attributes_count=span.dropped,
            )
    return request


class Tracing(Site):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.restart()

    def restart(self):
        self.keeper.started = self.clock()
        self.writer = SpanWriter(self.keeper)

    def send(self, *spans, wait=0):
        reply = self.client.post("/v1/traces", content=export(spans).SerializeToString(), headers=PROTOBUF)
        assert (reply.status_code, reply.content) == (200, b"")
        return self.wait(wait)

    def wait(self, seconds=60):
        """Returns the summary."""
        self.clock.advance(seconds)
        while self.writer.store_some():
            pass
        return self.get("/api/v1/summary")

    def sessions(self):
        return {each["id"]: each for each in self.get("/api/v1/sessions")["items"]}

    def tools(self):
        return {
            each["tool"]: (each["calls"], each["max_tokens"]) for each in self.get("/api/v1/tools")["items"]
        }


def counts(totals):
    return tuple(totals[name] for name in ("requests", "input_tokens", "cache_read_tokens", "output_tokens"))
