"""Finds the usage in a provider's reply, streamed or not."""

import base64
import contextlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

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


def objects(items: object) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
