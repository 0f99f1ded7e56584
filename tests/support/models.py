"""A scripted model endpoint on loopback that speaks OpenAI's and Anthropic's APIs.

It has a prefix cache and keeps its own bill, and shares no code with Turnmeter. Given tools, it always calls
the first of them by name.
"""

import contextlib
import hashlib
import json
import re
import threading
import zlib
from collections import Counter, deque
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

MODEL = "scripted-1"
PRICES = {"input": "2", "cache_read": "0.2", "cache_write": "2.5", "cache_write_1h": "4", "output": "10"}
OUTPUT_TOKENS = 40

# Faults. Any HTTP status is one too.
CUT = "cut"  # The connection drops halfway through the reply.
HANG = "hang"  # No reply comes.


class Use(NamedTuple):
    fresh: int
    read: int
    written: int
    output: int = OUTPUT_TOKENS

    @property
    def input(self):
        return self.fresh + self.read + self.written


def _text(part):
    """What the model reads of a part of the request: every key and value, in order."""
    if isinstance(part, list):
        return " ".join(map(_text, part))
    if not isinstance(part, dict):
        return str(part)
    if part.get("type") == "text":
        return part["text"]
    return " ".join(f"{key} {_text(value)}" for key, value in part.items() if key != "cache_control")


def _count(text):
    return len(re.findall(r"\d{1,3}| (?=\d)|[^\W\d]+|[^\w\s]+", text))


class ScriptedModel:
    def __init__(self):
        self.uses = []
        self.requests = []  # (headers, body), as they came.
        self.faults = deque()
        self.compress = False
        self._cache = set()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self._server.handle_error = lambda *_: None  # Clients hang up on purpose.
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def bill(self):
        """In the words of the ledger's totals. The cost is in billionths."""
        bill = Counter()
        for use in self.uses:
            rated = zip(use, ("input", "cache_read", "cache_write", "output"), strict=True)
            bill.update(
                requests=1,
                input_tokens=use.input,
                cache_read_tokens=use.read,
                cache_write_tokens=use.written,
                output_tokens=use.output,
                cost=int(sum(tokens * Decimal(PRICES[kind]) * 1000 for tokens, kind in rated)),
            )
        return dict(bill)

    def charge(self, body, *, marked):
        """OpenAI caches every prefix for nothing. Anthropic (`marked`) charges to cache up to a marker."""
        history = body.get("messages") or body.get("input", [])
        parts = [body.get("tools", []), body.get("system") or body.get("instructions") or ""]
        parts += history if isinstance(history, list) else [history]
        prefix, total, read, cached = hashlib.sha256(), 0, 0, 0
        with self._lock:
            for part in parts:
                text = _text(part)
                prefix.update(text.encode() + b"\0")
                total += _count(text)
                if prefix.digest() in self._cache:
                    read = total
                if not marked or '"cache_control":' in json.dumps(part):
                    self._cache.add(prefix.digest())
                    cached = total
            written = max(cached - read, 0) if marked else 0
            self.uses.append(use := Use(total - read - written, read, written))
            return use, len(self.uses)


def _tool(body):
    return min((tool.get("function", tool)["name"] for tool in body.get("tools", [])), default=None)


def _chat(body, use, number):
    usage = {
        "prompt_tokens": use.input,
        "completion_tokens": use.output,
        "total_tokens": use.input + use.output,
        "prompt_tokens_details": {"cached_tokens": use.read},
        "completion_tokens_details": {"reasoning_tokens": 10},
    }
    message, reason = {"role": "assistant", "content": "{}"}, "stop"
    if tool := _tool(body):
        call = {"index": 0, "id": f"call_{number}", "type": "function"}
        calls = [call | {"function": {"name": tool, "arguments": "{}"}}]
        message, reason = {"role": "assistant", "tool_calls": calls}, "tool_calls"
    head = {"id": "chatcmpl-same", "object": "chat.completion", "created": 1, "model": body["model"]}
    chunk = head | {"object": "chat.completion.chunk", "usage": None}
    events = [
        chunk | {"choices": [{"index": 0, "delta": message}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]
    if body.get("stream_options", {}).get("include_usage"):
        events.append(chunk | {"choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return head | {"choices": [choice], "usage": usage}, [*events, "[DONE]"]


def _responses(body, use, number):
    usage = {
        "input_tokens": use.input,
        "input_tokens_details": {"cached_tokens": use.read, "cache_write_tokens": 0},
        "output_tokens": use.output,
        "output_tokens_details": {"reasoning_tokens": 10},
        "total_tokens": use.input + use.output,
    }
    text = {"type": "output_text", "text": "{}", "annotations": []}
    item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [text]}
    if tool := _tool(body):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": tool, "arguments": "{}"}
    begun = {"id": f"resp_{number}", "object": "response", "model": body["model"], "created_at": 1}
    begun |= {"status": "in_progress", "output": [], "usage": None}
    whole = begun | {"status": "completed", "output": [item], "usage": usage}
    events = [
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [event | {"sequence_number": n} for n, event in enumerate(events)]


def _messages(body, use, number):
    usage = {
        "input_tokens": use.fresh,
        "cache_read_input_tokens": use.read,
        "cache_creation_input_tokens": use.written,
        "cache_creation": {"ephemeral_5m_input_tokens": use.written, "ephemeral_1h_input_tokens": 0},
        "output_tokens": use.output,
    }
    block, reason = {"type": "text", "text": "{}"}, "end_turn"
    if tool := _tool(body):
        block, reason = {"type": "tool_use", "id": f"toolu_{number}", "name": tool, "input": {}}, "tool_use"
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body.get("model", MODEL)}
    last = {"input_tokens": None, "cache_read_input_tokens": use.read, "output_tokens": use.output}
    return head | {"content": [block], "stop_reason": reason, "usage": usage}, [
        {"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": last},
        {"type": "message_stop"},
    ]


def _embeddings(body, use, number):
    usage = {"prompt_tokens": use.input, "total_tokens": use.input}
    return {"data": [{"index": 0, "embedding": [0.5]}], "model": body["model"], "usage": usage}, []


def _event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


_ROUTES = {
    "/chat/completions": _chat,
    "/responses": _responses,
    "/embeddings": _embeddings,
    "/v1/messages": _messages,
    "awPredict": _messages,
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        model, path = self.server.model, self.path.partition("?")[0]
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        model.requests.append((dict(self.headers), raw))
        fault = model.faults.popleft() if model.faults else None
        script = next((script for end, script in _ROUTES.items() if path.endswith(end)), None)
        if fault == HANG:
            model._stopping.wait()
        elif isinstance(fault, int):
            self._send(fault, "application/json", ['{"error": {"message": "scripted"}}'])
        elif script is None:  # Counting tokens and the like, which cost nothing.
            self._send(200, "application/json", ['{"input_tokens": 7}'])
        else:
            body = json.loads(raw)
            use, number = model.charge(body, marked=script is _messages)
            if script is _embeddings:
                model.uses[number - 1] = use = Use(use.input, 0, 0, 0)
            whole, events = script(body, use, number)
            if body.get("stream"):
                self._send(200, "text/event-stream", list(map(_event, events)), fault)
            else:
                text = json.dumps(whole)
                self._send(200, "application/json", [text[:20], text[20:]], fault)

    def _send(self, status, content_type, pieces, fault=None):
        packer = zlib.compressobj(wbits=31) if self.server.model.compress else None
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Retry-After-Ms", "1")
        if packer:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        chunks = [piece.encode() for piece in pieces]
        if packer:
            chunks = [packer.compress(chunk) + packer.flush(zlib.Z_SYNC_FLUSH) for chunk in chunks]
            chunks[-1] += packer.flush()
        self.close_connection = fault == CUT
        with contextlib.suppress(OSError):
            for chunk in chunks[: len(chunks) // 2] if fault == CUT else [*chunks, b""]:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
