"""`POST /v1/traces`, as the OTLP specification has it."""

import logging
from collections.abc import Mapping
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.sources.otlp.source import Receiver
from turnmeter.sources.otlp.spans import JSON, PROTOBUF, encode
from turnmeter.sources.uploads import Uploads

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 20 * 2**20  # It is what a Collector takes.
_SCHEMAS = {PROTOBUF: {"type": "string", "format": "binary"}, JSON: {"type": "object"}}
_BODY = {"required": True, "content": {kind: {"schema": schema} for kind, schema in _SCHEMAS.items()}}


def traces_router(receiver: Receiver) -> APIRouter:
    router, uploads = APIRouter(), Uploads(MAX_BODY_BYTES, at_once=2)

    @router.post("/v1/traces", openapi_extra={"requestBody": _BODY})
    async def export_traces(request: Request) -> Response:
        """Takes OTLP over HTTP, and answers once the spans' usage is stored."""
        media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()

        def reply(status: int, message: Message, headers: Mapping[str, str] | None = None) -> Response:
            own = PROTOBUF if media_type == PROTOBUF else JSON
            return Response(encode(message, own), status, headers, own)

        if media_type not in (PROTOBUF, JSON):
            return reply(
                415, Status(message=f"Content-Type must be {PROTOBUF} or {JSON}. gRPC is not served.")
            )
        try:
            rejected = await uploads.take(request, partial(receiver.take, media_type=media_type))
        except HTTPException as error:
            return reply(error.status_code, Status(message=error.detail), error.headers)
        except LedgerUnavailable as error:
            log.warning("%s", error)
            return reply(503, Status(message="The ledger cannot be used just now."), {"Retry-After": "5"})
        answer = ExportTraceServiceResponse()
        if rejected:
            answer.partial_success.rejected_spans = len(rejected)
            answer.partial_success.error_message = "; ".join(list(dict.fromkeys(map(str, rejected)))[:3])
        return reply(200, answer)

    return router
