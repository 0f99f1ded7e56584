"""OTLP over HTTP, as its specification has it."""

from collections.abc import Mapping
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status

from turnmeter.pipeline.store import Store
from turnmeter.sources.otlp.exports import JSON, PROTOBUF, SIGNALS, Signal, encode
from turnmeter.sources.otlp.source import Receiver
from turnmeter.sources.uploads import Uploads

PATHS = tuple(f"/v1/{signal.name}" for signal in SIGNALS)
PATIENCE = 3  # Seconds. An exporter gives up after ten, and must have time to try again.
SMALLER_EXPORTS = (
    "Lower the sender's OTEL_BSP_MAX_EXPORT_BATCH_SIZE or OTEL_BLRP_MAX_EXPORT_BATCH_SIZE, "
    "or raise `otlp.max_export_size`."
)
WRONG_PATH = (
    "It was sent to a path other than /v1/traces, /v1/logs or /v1/metrics. In the sender, the endpoint of "
    "one signal must end in its path, and OTEL_EXPORTER_OTLP_ENDPOINT must not."
)
_SCHEMAS = {PROTOBUF: {"type": "string", "format": "binary"}, JSON: {"type": "object"}}
_BODY = {"required": True, "content": {kind: {"schema": schema} for kind, schema in _SCHEMAS.items()}}


def is_export(request: Request) -> bool:
    """It may have been sent to the wrong path."""
    path = request.scope["path"].rstrip("/")
    return request.method == "POST" and (path.endswith(PATHS) or _media_type(request) == PROTOBUF)


def refuse(request: Request, status: int, text: str, headers: Mapping[str, str] | None = None) -> Response:
    if status == 408:  # An exporter would not try again.
        status, headers = 503, {**(headers or {}), "Retry-After": "1"}
    request.app.state.context.store.problems.refused(404 if status == 405 else status, text)
    return _reply(request, status, Status(message=text), headers)


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _reply(
    request: Request, status: int, message: Message, headers: Mapping[str, str] | None = None
) -> Response:
    own = PROTOBUF if _media_type(request) == PROTOBUF else JSON
    return Response(encode(message, own), status, headers, own)


def otlp_router(store: Store) -> APIRouter:
    router, receiver = APIRouter(), Receiver(store)
    uploads = Uploads(store.settings.otlp.max_export_size, at_once=2, patience=PATIENCE, fix=SMALLER_EXPORTS)

    def serve(signal: Signal) -> None:
        @router.post(f"/v1/{signal.name}", name=f"export_{signal.name}", openapi_extra={"requestBody": _BODY})
        async def export(request: Request) -> Response:
            """Takes OTLP over HTTP, and answers once its usage is stored. Metrics are dropped."""
            if (media_type := _media_type(request)) not in (PROTOBUF, JSON):
                raise HTTPException(415, f"Content-Type must be {PROTOBUF} or {JSON}.")
            reply = await uploads.take(request, partial(receiver.take, signal, media_type=media_type))
            return _reply(request, 200, reply)

    for signal in SIGNALS:
        serve(signal)
    return router
