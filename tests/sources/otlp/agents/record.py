"""Records the files beside this one from the real agents: `python -m tests.sources.otlp.agents.record`.

Prompts, files and what describes the machine are replaced. Of Codex's hundreds of spans, only those that lead
to usage or name the session are kept.
"""

import json
import re
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from tests.support.coding_agents import AGENTS, provider, run_agent
from turnmeter.sources.otlp.exports import SIGNALS, decode, hex_id

CONTENT = "SECRET CONTENT"
_IS_CONTENT = re.compile(
    r"text|instructions|definitions|description|arg|output$|prompt$|messages|cwd|path|release"
)
_OF_MACHINE = re.compile(r"(host|process|os|code|thread|auth|server)\.|_ns$")
_SPANS = {
    "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA": "1",
    "OTEL_TRACES_EXPORTER": "otlp",
}


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Content-Length" not in self.headers and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        signal = next(each for each in SIGNALS if self.path.endswith(each.name))
        self.server.exports[signal.name].MergeFrom(decode(signal, body, self.headers["Content-Type"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


def clean(holder):
    kept = [each for each in holder.attributes if not _OF_MACHINE.search(each.key) and each.value.ByteSize()]
    for each in kept:
        text = each.value.string_value
        if text and not text.isdigit() and (_IS_CONTENT.search(each.key) or len(text) > 70 or "/" in text):
            each.value.string_value = CONTENT
    del holder.attributes[:]
    holder.attributes.extend(kept)


def needed(spans):
    by_id, ids = {span.span_id: span for span in spans}, set()
    for span in spans:
        wanted = any(
            each.key.startswith("gen_ai.") or each.key == "conversation.id" for each in span.attributes
        )
        while wanted and span:
            ids.add(span.span_id)
            span = by_id.get(span.parent_span_id)
    return ids


def as_json(record):
    clean(record)
    record.ClearField("events" if hasattr(record, "events") else "body")
    sizes = {"traceId": (record.trace_id, 16), "spanId": (record.span_id, 8)}
    sizes["parentSpanId"] = getattr(record, "parent_span_id", b""), 8
    return MessageToDict(record) | {key: hex_id(*own) for key, own in sizes.items() if own[0]}


def record(agent, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as receiver, provider(folder) as stub:
        receiver.exports = exports = {signal.name: signal.request() for signal in SIGNALS}
        threading.Thread(target=receiver.serve_forever, daemon=True).start()

        def with_spans(text):
            again = text.replace("otel.exporter", "otel.trace_exporter").replace("/v1/logs", "/v1/traces")
            return (
                text + again
                if agent == "codex"
                else text.replace('"logPrompts": false', '"logPrompts": true')
            )

        url = f"http://127.0.0.1:{receiver.server_port}"
        run_agent(agent, folder, stub, url, "none", env=_SPANS, change=with_spans).check_returncode()
        receiver.shutdown()
    groups = exports["traces"].resource_spans
    ids = needed([span for group in groups for scoped in group.scope_spans for span in scoped.spans])
    rows = []
    for signal, some, scopes, records in (
        ("logs", exports["logs"].resource_logs, "scope_logs", "log_records"),
        ("traces", groups, "scope_spans", "spans"),
    ):
        clean(some[0].resource)
        listed = [
            [scoped.scope.name, as_json(each)]
            for group in some
            for scoped in getattr(group, scopes)
            for each in getattr(scoped, records)
            if signal == "logs" or each.span_id in ids
        ]
        rows += [[signal, MessageToDict(some[0].resource)], *listed]
    return [dict(stub.bill), *rows]


if __name__ == "__main__":
    for name in AGENTS:
        with tempfile.TemporaryDirectory() as scratch:
            lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in record(name, Path(scratch)))
            Path(__file__).with_name(f"{name}.jsonl").write_text("".join(lines))
