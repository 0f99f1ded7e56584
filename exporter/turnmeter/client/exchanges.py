"""One request to a model with its reply, and the record that is made of them."""

import contextlib
import json
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from turnmeter.client.endpoints import Api, Endpoint
from turnmeter.client.log import guarded
from turnmeter.client.prompts import Describer
from turnmeter.client.replies import read_reply, thinned
from turnmeter.client.sessions import Session

MAX_REPLY_BYTES = 64 * 2**20
_THIN_FROM = 2**18


@dataclass(eq=False, slots=True)
class Use:
    """All that the brake keeps of a request."""

    model: str = ""  # As the request names it.
    has_ended: bool = False
    tokens: int | None = None  # Roughly, once its reply has been read.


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
    use: Use = field(default_factory=Use)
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
