"""A scriptable HTTP receiver on loopback: a fake Slack, webhook or PagerDuty.

with Receiver() as slack:
    slack.answer(429, headers={"Retry-After": "2"})  # Once; after that, `slack.default`.
    ...                                              # Send to `slack.url`, with any path.
    assert "session-cap" in slack.accepted[0].json["text"]
"""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.ports import bound_socket


@dataclass
class Answer:
    status: int = 200
    body: object = "ok"  # Text or bytes; anything else is sent as JSON.
    headers: dict = field(default_factory=dict)


DROP = Answer(0)  # Reads the request and closes the connection.
HANG = Answer(-1)  # Reads the request and says nothing until the receiver stops.


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    time: float
    status: int = 0  # What it was answered.

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        receiver = self.server.receiver
        body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(body) < length:  # The sender was killed half way, and no real receiver would take this.
            return
        answer = receiver._take(Request(self.command, self.path, self.headers, body, time.time()))
        if answer is HANG:
            receiver._stopped.wait()
        if answer.status <= 0:
            return
        content = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
        content = content.encode() if isinstance(content, str) else content
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(content), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _handle

    def log_message(self, *_):
        pass


class Receiver:
    """`default` is an `Answer`, or a function from a `Request` to one. It can be changed at any time."""

    def __init__(self, default=None, tls=None):
        self.default = default or Answer()
        self.requests = []
        self._held = bound_socket()
        self.port = self._held.getsockname()[1]
        self._tls = tls
        self._script = deque()
        self._lock = threading.Lock()
        self._server = None

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    @property
    def accepted(self):
        """The requests that were answered with a 2xx status."""
        return [request for request in self.requests if 200 <= request.status < 300]

    def answer(self, status=200, body="ok", headers=None, times=1):
        """Queues an answer, which may also be `DROP` or `HANG`, ahead of the default."""
        answer = status if isinstance(status, Answer) else Answer(status, body, headers or {})
        self._script.extend([answer] * times)

    def _take(self, request):
        with self._lock:
            answer = self._script.popleft() if self._script else self.default
            answer = answer(request) if callable(answer) else answer
            request.status = answer.status
            self.requests.append(request)
            return answer

    def start(self):
        """Listens; after `stop`, on the same port again."""
        self._stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.receiver = self
        self._server.handle_error = lambda *_: None  # A client that hangs up is no fault of ours.
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        """From now on connections are refused."""
        if self._server:
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
        self._held.close()


def slack_api():
    """A `default` that answers like `chat.postMessage`, with a new `ts` each time."""
    count = iter(range(1, 10**6))
    return lambda _request: Answer(body={"ok": True, "channel": "C1", "ts": f"1796119200.{next(count):06}"})
