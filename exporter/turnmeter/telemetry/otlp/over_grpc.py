"""OTLP over gRPC. Imported only when it is chosen, since gRPC takes a good deal of memory."""

from contextlib import suppress

import grpc
from google.protobuf.message import DecodeError
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode

from turnmeter.errors import Rejected, TryLater
from turnmeter.model.times import HOUR
from turnmeter.outbound import USER_AGENT, quoted
from turnmeter.telemetry.otlp.environment import Target
from turnmeter.telemetry.otlp.transport import CHECK_HEADERS, Accepted, TooLarge, Unanswered, target_tls

_SERVICES = {"traces": "trace.v1.TraceService", "metrics": "metrics.v1.MetricsService"}
_COMPRESSIONS = {"gzip": grpc.Compression.Gzip, "deflate": grpc.Compression.Deflate}
_OPTIONS = (("grpc.primary_user_agent", USER_AGENT), ("grpc.max_reconnect_backoff_ms", 5000))
_PASSING = (
    StatusCode.CANCELLED,
    StatusCode.DEADLINE_EXCEEDED,
    StatusCode.ABORTED,
    StatusCode.OUT_OF_RANGE,
    StatusCode.UNAVAILABLE,
    StatusCode.DATA_LOSS,
)
_MENDABLE = (
    StatusCode.UNAUTHENTICATED,
    StatusCode.PERMISSION_DENIED,
    StatusCode.NOT_FOUND,
    StatusCode.UNIMPLEMENTED,
)
_HINTS = {StatusCode.UNAUTHENTICATED: CHECK_HEADERS, StatusCode.PERMISSION_DENIED: CHECK_HEADERS}


class GrpcTransport:
    def __init__(self, target: Target) -> None:
        target_tls(target)  # This checks the files, which gRPC would only do on connecting.
        self._target = target
        self._credentials = _credentials(target) if target.url.startswith("https:") else None
        self._metadata = tuple(
            (name, value.encode() if name.endswith("-bin") else value)
            for name, value in target.headers.items()
        )
        self._channel: grpc.aio.Channel | None = None

    async def send(self, request: bytes) -> Accepted:
        self._channel = self._channel or self._connect()  # Only now: it belongs to the running loop.
        method = f"/opentelemetry.proto.collector.{_SERVICES[self._target.signal]}/Export"
        export: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(method)
        try:
            body = await export(request, timeout=self._target.timeout, metadata=self._metadata)
        except grpc.aio.AioRpcError as error:
            raise _failure(error, self._target) from None
        return Accepted.decode(body, self._target)

    async def aclose(self) -> None:
        if self._channel:
            await self._channel.close(None)

    def _connect(self) -> grpc.aio.Channel:
        host, compression = self._target.host, _COMPRESSIONS.get(self._target.compression)
        if self._credentials:
            return grpc.aio.secure_channel(host, self._credentials, _OPTIONS, compression)
        return grpc.aio.insecure_channel(host, _OPTIONS, compression)


def _credentials(target: Target) -> grpc.ChannelCredentials:
    paths = [target.variable(name).file() for name in ("CERTIFICATE", "CLIENT_KEY", "CLIENT_CERTIFICATE")]
    authority, key, certificate = (path.read_bytes() if path else None for path in paths)
    return grpc.ssl_channel_credentials(authority, key or certificate, certificate)


def _failure(error: grpc.aio.AioRpcError, target: Target) -> TryLater | Rejected:
    code, details, delay = error.code(), (error.details() or "").lower(), _retry_delay(error)
    words = quoted(error.details() or "", target.secrets)
    reason = f"it answered {code.name}{f' ({words})' if words else ''}{_HINTS.get(code, '')}"
    never_connected = details.startswith(("failed to connect", "dns resolution", "errors res"))
    if code == StatusCode.UNAVAILABLE and never_connected:
        return TryLater(
            "the TLS handshake failed; check its certificate, or write http:// for plain gRPC"
            if "handshake" in details
            else "no gRPC connection could be made"
        )
    if code == StatusCode.DEADLINE_EXCEEDED:
        return Unanswered("it did not answer in time")
    if code in _PASSING:
        return Unanswered(reason, delay)
    if code in _MENDABLE or (code == StatusCode.RESOURCE_EXHAUSTED and delay is not None):
        return TryLater(reason, delay)
    is_too_large = code == StatusCode.RESOURCE_EXHAUSTED and "larger" in details
    return TooLarge(reason) if is_too_large else Rejected(reason)


def _retry_delay(error: grpc.aio.AioRpcError) -> float | None:
    status = dict(tuple(error.trailing_metadata() or ())).get("grpc-status-details-bin", b"")
    info = RetryInfo()
    with suppress(DecodeError):
        if any(detail.Unpack(info) for detail in Status.FromString(status).details):
            return float(min(max(info.retry_delay.seconds + info.retry_delay.nanos / 1e9, 0), HOUR))
    return None
