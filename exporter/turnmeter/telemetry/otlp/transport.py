"""One attempt to hand an export request to a receiver, and what came of it.

The SDK's exporters are not used: they retry in memory, and report a partial rejection as a success.
"""

import asyncio
import base64
import json
import ssl
import zlib
from typing import NamedTuple, Protocol

import httpx
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from turnmeter import outbound
from turnmeter.clock import Clock
from turnmeter.errors import Rejected, TryLater
from turnmeter.outbound import MENDABLE, describe, new_tls_context, quoted, retry_after, tls_context
from turnmeter.telemetry.otlp.environment import OtlpSignal, Target

CHECK_HEADERS = "; check the key in OTEL_EXPORTER_OTLP_HEADERS"
_MAX_REPLY_BYTES = 2**16
_WINDOW_BITS = {"gzip": 31, "deflate": 15}
_CHECK_ENDPOINT = "; check OTEL_EXPORTER_OTLP_ENDPOINT"
_HINTS = {401: CHECK_HEADERS, 403: CHECK_HEADERS, 404: _CHECK_ENDPOINT, 405: _CHECK_ENDPOINT}


class TooLarge(Rejected):
    """Smaller requests may be accepted."""


class Unanswered(TryLater):
    """The request may have arrived all the same."""


class Accepted(NamedTuple):
    """The request was accepted, but for `rejected` of its items. Those must not be sent again."""

    rejected: int = 0
    message: str = ""

    @classmethod
    def decode(cls, body: bytes, target: Target) -> "Accepted":
        try:  # The replies of all signals are laid out alike.
            partial = ExportTraceServiceResponse.FromString(body).partial_success
        except DecodeError:
            return cls()
        return cls(partial.rejected_spans, quoted(partial.error_message, target.secrets))


class Transport(Protocol):
    async def send(self, request: bytes) -> Accepted:
        """Takes protobuf. Raises TryLater or Rejected, with a reason that is safe to show."""

    async def aclose(self) -> None: ...


def target_tls(target: Target) -> ssl.SSLContext:
    authority, certificate, key = map(target.variable, ("CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"))
    if key.value and not certificate.value:
        raise key.error(f"needs {certificate.name} as well")
    ca_file, setting = authority.file(), f"{authority.name}: the file"
    if not (path := certificate.file()):
        return tls_context(ca_file, setting)
    context = new_tls_context(ca_file, setting)
    try:  # With no password given, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(path, key.file(), password="")
    except ssl.SSLError:
        raise certificate.error(f"must be a PEM certificate with its unencrypted key in {key.name}") from None
    return context


class HttpTransport:
    def __init__(self, target: Target, clock: Clock) -> None:
        self._target, self._clock = target, clock
        headers = dict(target.headers)
        headers["content-type"] = f"application/{'json' if target.protocol == 'http/json' else 'x-protobuf'}"
        if target.compression != "none":
            headers["content-encoding"] = target.compression
        self._client = outbound.http_client(headers, target_tls(target), target.timeout)

    async def send(self, request: bytes) -> Accepted:
        content = await asyncio.to_thread(self._encode, request)
        try:
            # The client's own timeouts come first and say more, but a reply that trickles in escapes them.
            reply = await outbound.request(
                self._client,
                self._target.url,
                content,
                seconds=self._target.timeout + 1,
                max_bytes=_MAX_REPLY_BYTES,
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise TryLater(describe(error)) from None
        except (httpx.HTTPError, OSError) as error:
            raise Unanswered(describe(error)) from None
        self._check(reply)
        return self._accepted(reply.content)

    async def aclose(self) -> None:
        await self._client.aclose()

    def _encode(self, request: bytes) -> bytes:
        if self._target.protocol == "http/json":
            request = _as_json(request, self._target.signal)
        bits = _WINDOW_BITS.get(self._target.compression)
        return zlib.compress(request, 1, bits) if bits else request

    def _check(self, reply: outbound.Reply) -> None:
        status = reply.status
        words = quoted(_reason(reply), self._target.secrets) if status >= 400 else ""
        reason = f"it answered {status}{f' ({words})' if words else ''}{_HINTS.get(status, '')}"
        if status in (*MENDABLE, 429, 502, 503, 504):
            failure = Unanswered if status in (502, 504) else TryLater  # A gateway may have passed it on.
            raise failure(reason, retry_after(reply, self._clock()))
        if status >= 400:
            raise (TooLarge if status == 413 else Rejected)(reason)
        # Whatever this is, such as a sign-in page, it is no receiver and has refused nothing.
        if status >= 300:
            raise TryLater(f"it answered with a redirect{_CHECK_ENDPOINT}")
        if outbound.is_web_page(reply):
            raise TryLater(f"it answered with a web page{_CHECK_ENDPOINT}")

    def _accepted(self, body: bytes) -> Accepted:
        if not body.startswith(b"{"):
            return Accepted.decode(body, self._target)
        try:
            partial = json.loads(body)["partialSuccess"]
            rejected = int(partial.get("rejectedSpans") or partial.get("rejectedDataPoints") or 0)
            return Accepted(rejected, quoted(str(partial.get("errorMessage", "")), self._target.secrets))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            return Accepted()


def _reason(reply: outbound.Reply) -> str:
    """The specification has it in a `Status`, encoded as the request was. Gateways write what they like."""
    if "protobuf" not in reply.headers.get("content-type", ""):
        return outbound.reason_in(reply)
    try:
        return str(Status.FromString(reply.content).message)
    except DecodeError:
        return ""


def _as_json(request: bytes, signal: OtlpSignal) -> bytes:
    kind = ExportTraceServiceRequest if signal == "traces" else ExportMetricsServiceRequest
    document = MessageToDict(kind.FromString(request), use_integers_for_enums=True)
    for group in document.get("resourceSpans", ()):
        for span in (span for scope in group["scopeSpans"] for span in scope.get("spans", ())):
            for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[name] = base64.b64decode(span[name]).hex()  # OTLP departs from protobuf's JSON here.
    return json.dumps(document, separators=(",", ":")).encode()
