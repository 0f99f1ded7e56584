"""One request to a model with its reply, and the record that is made of them."""

import base64
import contextlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from turnmeter.client.log import guarded
from turnmeter.client.prompts import Api, Describer, objects
from turnmeter.client.sessions import Session

# --- Whether a request is billed, and by whom, as its URL tells


class Endpoint(NamedTuple):
    api: Api
    model: str | None  # Where the cloud's URL has it in place of the body.
    route: str = ""  # Of an unknown API: its path, with `{id}` for each id.

    @property
    def may_repeat(self) -> bool:
        """A request about an existing object may show usage that was billed when that was made."""
        return "{id}" in self.route


_PATHS = (
    (Api.CHAT, re.compile(r"/chat/completions$")),
    (Api.RESPONSES, re.compile(r"/responses$")),
    (Api.MESSAGES, re.compile(r"/v1/messages$")),
    (Api.MESSAGES, re.compile(r"/model/(?P<model>.+)/invoke(-with-response-stream)?$")),
    (Api.MESSAGES, re.compile(r"/models/(?!count-tokens)(?P<model>[^/:]+):(rawP|streamRawP)redict$")),
    (Api.PLAIN, re.compile(r"/(embeddings|completions|responses/compact)$")),
)

_WORD = re.compile(r"([a-z]{1,20}([_-][a-z]{1,20})?|v[0-9][a-z0-9]{0,8})?")
_AZURE_MODEL = re.compile(r"/deployments/[^/]+")

# Who owns each host, by its id in the price catalog.
HOSTS = {
    "amazonaws.com": "aws",
    "api.aws": "aws",
    "anthropic.com": "anthropic",
    "azure.com": "azure",
    "cerebras.ai": "cerebras",
    "deepseek.com": "deepseek",
    "fireworks.ai": "fireworks",
    "googleapis.com": "google",
    "grok.com": "x-ai",
    "groq.com": "groq",
    "mistral.ai": "mistral",
    "moonshot.ai": "moonshotai",
    "moonshot.cn": "moonshotai",
    "openai.com": "openai",
    "openrouter.ai": "openrouter",
    "perplexity.ai": "perplexity",
    "together.ai": "together",
    "together.xyz": "together",
    "x.ai": "x-ai",
}
# Whom a client of each class buys from, whatever host it is pointed at.
CLOUDS = {"Bedrock": "aws", "Vertex": "google", "Azure": "azure", "Foundry": "azure"}
_REGION = re.compile(
    r"^([a-z]{2})\.api\.(?:openai\.com|x\.ai|grok\.com)/|/projects/[^/]+/locations/([a-z0-9-]+)/"
)


def endpoint_of(path: str) -> Endpoint:
    for api, pattern in _PATHS:
        if match := pattern.search(path):
            return Endpoint(api, match.groupdict().get("model"))
    route = "/".join(
        part if _WORD.fullmatch(part) else "{id}" for part in _AZURE_MODEL.sub("", path).split("/")
    )
    return Endpoint(Api.UNKNOWN, None, route)


def usual_provider(client_classes: Iterable[type], sdk: str) -> str:
    names = [kind.__name__ for kind in client_classes if kind.__module__.partition(".")[0] == sdk]
    return next((cloud for word, cloud in CLOUDS.items() if any(word in name for name in names)), sdk)


def provider_of(host: str, usual: str) -> str:
    """The provider that owns `host`, or else the one that the client is made for."""
    if host.startswith("aws-external-anthropic."):  # Anthropic's own service, at its own prices.
        return "anthropic"
    return HOSTS.get(".".join(host.split(".")[-2:]), usual)


def region_of(host: str, path: str) -> str | None:
    match = _REGION.search(host + path)
    return match and (match[1] or match[2])


# --- The usage in a reply, streamed or not

_EVENT_END = re.compile(rb"\r?\n\r?\n")
_USAGE = re.compile(rb'"usage"\s*:\s*\{')  # A quotation mark inside a JSON string is escaped, so never text.
_BEDROCK_FRAME = re.compile(rb'\{"bytes":"([A-Za-z0-9+/=]*+)"')
_SERVER_TOOLS = {
    "web_search_call": "web_search_requests",
    "file_search_call": "file_search_requests",
    "code_interpreter_call": "code_execution_requests",
    "image_generation_call": "image_generation_requests",
}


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


# --- The record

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
