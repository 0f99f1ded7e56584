"""One request to a model with its reply, and the record that is made of them."""

import base64
import contextlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from turnmeter.client.endpoints import Api, Endpoint
from turnmeter.client.log import guarded
from turnmeter.client.prompts import Describer
from turnmeter.client.sessions import Session

_EVENT_END = re.compile(rb"\r?\n\r?\n")
_USAGE = re.compile(rb'"usage"\s*:\s*\{')  # A quotation mark inside a JSON string is escaped, so never text.
_BEDROCK_FRAME = re.compile(rb'\{"bytes":"([A-Za-z0-9+/=]*+)"')
_SERVER_TOOLS = {
    "web_search_call": "web_search_requests",
    "file_search_call": "file_search_requests",
    "code_interpreter_call": "code_execution_requests",
    "image_generation_call": "image_generation_requests",
}
MAX_REPLY_BYTES = 64 * 2**20
_THIN_FROM = 2**18


@dataclass(slots=True)
class Reply:
    model: str | None = None
    usage: dict[str, Any] | None = None
    service_tier: str | None = None
    server_tool_use: Counter[str] = field(default_factory=Counter)  # What OpenAI bills but does not count.
    partial: bool = False  # The stream stopped before its last count.
    failed: bool = False
    calls: dict[str, str] = field(default_factory=dict)  # The tools that it called, by call id.


def thinned(stream: bytes) -> bytes:
    """The start of an event stream, cut down to its first and last counts and its unfinished event."""
    *events, rest = _EVENT_END.split(stream)
    counts = [event for event in events if _USAGE.search(event)]
    del counts[1:-2]
    return b"\n\n".join([*counts, rest])


def read_reply(body: bytes, content_type: str) -> Reply:
    reply = Reply()
    for text in _documents(body, content_type):
        with contextlib.suppress(ValueError):  # The last one may have been cut.
            if isinstance(document := json.loads(text), dict):
                _take(reply, document)
    return reply


def _documents(body: bytes, content_type: str) -> Iterator[bytes]:
    if "amazon.eventstream" in content_type:
        yield from filter(_USAGE.search, map(base64.b64decode, _BEDROCK_FRAME.findall(body)))
    elif body.lstrip().startswith(b"{"):  # Some servers label their streams wrongly, so the body decides.
        yield body
    else:
        for event in filter(_USAGE.search, _EVENT_END.split(body)):
            yield b"\n".join(line[5:] for line in event.splitlines() if line.startswith(b"data:"))


def _take(reply: Reply, document: dict[str, Any]) -> None:
    kind = document.get("type")
    inner = document.get("message" if kind == "message_start" else "response")
    if isinstance(inner, dict):
        document = inner
    reply.model = document.get("model") or reply.model
    reply.failed = document.get("status") == "failed"
    if isinstance(tier := document.get("service_tier"), str):
        reply.service_tier = tier
    if output := objects(document.get("output")):
        reply.server_tool_use = Counter(filter(None, map(_billed_call, output)))
    for item in output:
        if "call_id" in item and "name" in item:
            reply.calls[str(item["call_id"])] = item["name"]

    # Kimi puts a stream's usage in its last choice, and Groq under a key of its own.
    holders = [document, *objects(document.get("choices"))[:1], *objects([document.get("x_groq")])]
    for usage in objects([holder.get("usage") for holder in holders])[:1]:
        if kind == "message_delta":  # Running totals, which leave out what has not changed.
            usage = {**(reply.usage or {}), **{key: n for key, n in usage.items() if n is not None}}
        reply.usage = usage or reply.usage
        reply.partial = kind == "message_start"


def _billed_call(item: dict[str, Any]) -> str | None:
    """Opening a page that a search has found is free."""
    action = objects([item.get("action")])
    if item.get("status") == "failed" or (action and action[0].get("type") != "search"):
        return None
    return _SERVER_TOOLS.get(str(item.get("type")))


def objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


@dataclass(eq=False, slots=True)
class Exchange:
    """Holds the bytes as they were sent, so the application is free to change its messages."""

    session: Session
    provider: str
    endpoint: Endpoint
    request: bytes
    region: str | None = None
    service_tier: str | None = None  # Bedrock states it in a header.
    start: float = field(default_factory=time.monotonic)
    duration: float = 0
    time: float = 0
    reply: bytearray = field(default_factory=bytearray)
    content_type: str = ""
    decode: Callable[[bytes], Iterator[bytes]] | None = None  # Set if the reply is compressed.
    failed: bool = False
    _thin_at: int = _THIN_FROM

    @property
    def size(self) -> int:
        return len(self.request) + len(self.reply)

    @property
    def forgot_usage_option(self) -> bool:
        is_chat_stream = self.endpoint.api is Api.CHAT and "event-stream" in self.content_type
        return is_chat_stream and b'"include_usage":true' not in self.request.replace(b" ", b"")

    def feed(self, chunk: bytes) -> None:
        if len(self.reply) < MAX_REPLY_BYTES:
            self.reply += chunk
        if len(self.reply) > self._thin_at and self.decode is None and "event-stream" in self.content_type:
            self.reply = bytearray(thinned(bytes(self.reply)))
            self._thin_at = 2 * len(self.reply) + _THIN_FROM  # One huge event is not searched over and over.

    def end(self) -> None:
        self.duration, self.time = time.monotonic() - self.start, time.time()

    def decoded_reply(self) -> bytes:
        if self.decode is None:
            return bytes(self.reply)
        decoded = bytearray()
        with contextlib.suppress(Exception):  # What came before a cut still counts.
            for chunk in self.decode(bytes(self.reply)):
                decoded += chunk
                if len(decoded) > MAX_REPLY_BYTES:
                    break
        return bytes(decoded)


def record_of(exchange: Exchange, describer: Describer) -> dict[str, Any]:
    """Each step may fail on something unforeseen. The record then has what the steps before it found."""
    session = exchange.session
    record: dict[str, Any] = {
        "id": os.urandom(12).hex(),  # Some servers give every reply the same id.
        "session": session.id,
        "agent": session.agent,
        "customer": session.customer,
        "labels": session.labels,
        "release": session.release,
        "provider": exchange.provider,
        "model": exchange.endpoint.model,
        "inference_region": exchange.region,
        "service_tier": exchange.service_tier,
        "time": exchange.time,
        "duration_seconds": round(exchange.duration, 6),
        "usage": None,
    }
    _add_reply(record, exchange, describer)
    _add_request(record, exchange, describer)
    record["model"] = record["model"] or "unknown"
    return record


@guarded
def _add_reply(record: dict[str, Any], exchange: Exchange, describer: Describer) -> None:
    reply = read_reply(exchange.decoded_reply(), exchange.content_type)
    record["model"] = record["model"] or reply.model
    record |= {"usage": reply.usage, "lower_bound": reply.partial, "failed": exchange.failed or reply.failed}
    record["service_tier"] = reply.service_tier or record["service_tier"]
    record["server_tool_use"] = reply.server_tool_use or None
    describer.note_calls(reply.calls)


@guarded
def _add_request(record: dict[str, Any], exchange: Exchange, describer: Describer) -> None:
    if exchange.request:
        request, api = json.loads(exchange.request), exchange.endpoint.api
        record["model"] = record["model"] or request.get("model")
        if isinstance(asked := request.get("service_tier"), str):
            record["service_tier"] = record["service_tier"] or asked
        if api not in (Api.PLAIN, Api.UNKNOWN):
            record |= describer.describe(exchange.session.id, api, request, len(exchange.request))
