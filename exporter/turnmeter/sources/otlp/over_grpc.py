"""OTLP over gRPC, through the same receiver as HTTP."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc
from fastapi import HTTPException

from turnmeter.errors import TryLater, Unreadable, UserError
from turnmeter.ledger.database import LedgerUnavailable
from turnmeter.pipeline.store import Store
from turnmeter.sources.otlp.exports import PROTOBUF, SIGNALS, Signal
from turnmeter.sources.otlp.route import PATIENCE, SMALLER_EXPORTS
from turnmeter.sources.otlp.source import Receiver
from turnmeter.sources.uploads import UPLOAD_TIMEOUT, place_among

log = logging.getLogger(__name__)
_AT_ONCE = 3  # Further exports wait unread.
_CODES = {
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    503: grpc.StatusCode.UNAVAILABLE,
}
Call = grpc.aio.ServicerContext[bytes, bytes]


@asynccontextmanager
async def serving_grpc(store: Store, admit: Callable[[str], None]) -> AsyncIterator[None]:
    """`admit` is given the `authorization` header, and raises HTTPException to refuse it."""
    config, receiver, places = store.settings.otlp, Receiver(store), asyncio.Semaphore(_AT_ONCE)

    async def take(signal: Signal, call: Call) -> bytes:
        admit(str(dict(call.invocation_metadata() or ()).get("authorization", "")))
        try:
            async with place_among(places, PATIENCE):
                async with asyncio.timeout(UPLOAD_TIMEOUT):
                    body = await call.read()
                if not isinstance(body, bytes):  # gRPC has ended the call itself, and does not say why.
                    limit = f"{config.max_export_size / 2**20:g} MiB"
                    raise HTTPException(413, f"It was over {limit}, or its sender gave up. {SMALLER_EXPORTS}")
                return (await asyncio.to_thread(receiver.take, signal, body, PROTOBUF)).SerializeToString()
        except Unreadable as error:
            raise HTTPException(400, f"It cannot be read, and nothing was stored: {error}.") from None
        except LedgerUnavailable as error:
            log.warning("%s", error)
            raise HTTPException(503, "The ledger cannot be used just now.") from None
        except (TryLater, TimeoutError) as error:
            raise HTTPException(503, str(error) or "The export took too long to arrive.") from None

    async def export(signal: Signal, _: object, call: Call) -> bytes:
        try:
            return await take(signal, call)
        except HTTPException as error:
            store.problems.refused(error.status_code, error.detail)
            await call.abort(_CODES[error.status_code], error.detail)

    options = {"grpc.max_receive_message_length": config.max_export_size, "grpc.so_reuseport": 0}
    server = grpc.aio.server(options=list(options.items()))
    for signal in SIGNALS:
        # On the wire a plain call is a stream of one message. A stream can be refused before it is read.
        method: Any = grpc.stream_unary_rpc_method_handler(partial(export, signal))
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(signal.service, {"Export": method})]
        )
    try:
        server.add_insecure_port(str(config.grpc_listen))
    except RuntimeError:
        raise UserError(
            f"Cannot listen for gRPC on {config.grpc_listen}: the port is in use, or that is no address of "
            "this machine. Choose another with --otlp-grpc HOST:PORT."
        ) from None
    await server.start()
    try:
        yield
    finally:
        await server.stop(grace=3)
