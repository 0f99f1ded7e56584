"""Takes pushed usage."""

import asyncio
import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from turnmeter.booking.intake import Entry, Intake, Unreadable
from turnmeter.sources.push.bodies import ENCODINGS, BodyTooLarge, check_size, read_body
from turnmeter.sources.push.records import read_record
from turnmeter.web.context import Context, Ctx

BODIES_AT_ONCE = 4  # The others wait unread, so memory stays flat however many senders there are.
QUEUE_TIMEOUT = 10
UPLOAD_TIMEOUT = 30

router = APIRouter()


class RejectedRecord(BaseModel):
    index: int = Field(description="The record's place in the body, from 0. Blank lines do not count.")
    error: str


class UsageReceipt(BaseModel):
    accepted: int = 0
    duplicates: int = 0
    rejected: list[RejectedRecord] = []


_RECORD = {
    "type": "object",
    "required": ["id", "session", "model", "usage"],
    "properties": {
        **{name: {"type": "string"} for name in ("id", "session", "agent", "customer", "provider", "model")},
        "time": {"type": ["string", "number"], "description": "ISO 8601, or epoch seconds"},
        "usage": {"type": ["object", "null"], "description": "The provider's own object, untouched"},
        "labels": {"type": "array", "items": {"type": "string"}},
        "tool_results": {"type": "array", "items": {"type": "object", "required": ["tool"]}},
        "prompt": {"type": "object"},
        "duration_seconds": {"type": "number"},
        "lower_bound": {"type": "boolean"},
        "failed": {"type": "boolean"},
    },
}
_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": {"oneOf": [_RECORD, {"type": "array", "items": _RECORD}]}},
        "application/x-ndjson": {"schema": {"type": "string"}},
    },
}


@router.post("/usage", openapi_extra={"requestBody": _BODY})
async def push_usage(request: Request, context: Ctx) -> UsageReceipt:
    """Books one record, an array of them or JSON Lines, and answers once they are stored."""
    encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
    if encoding not in ENCODINGS:
        raise HTTPException(415, "Content-Encoding must be gzip or deflate, or be left out.")
    try:
        check_size(int(request.headers.get("content-length", 0)))
        async with _place(request):
            entries = await asyncio.to_thread(read_body, await _receive(request), encoding)
            return await asyncio.to_thread(_book, context, entries)
    except BodyTooLarge as error:
        raise HTTPException(413, f"The body is too large: {error}. Send it in parts.") from None
    except Unreadable as error:
        raise HTTPException(400, f"The body cannot be read, and nothing was booked: {error}.") from None


@asynccontextmanager
async def _place(request: Request) -> AsyncIterator[None]:
    state = request.app.state
    if not hasattr(state, "usage_places"):
        state.usage_places = asyncio.Semaphore(BODIES_AT_ONCE)
    try:
        async with asyncio.timeout(QUEUE_TIMEOUT):
            await state.usage_places.acquire()
    except TimeoutError:
        raise HTTPException(503, "Turnmeter is busy. Send this again.", {"Retry-After": "5"}) from None
    try:
        yield
    finally:
        state.usage_places.release()


async def _receive(request: Request) -> bytes:
    body = io.BytesIO()
    try:
        async with asyncio.timeout(UPLOAD_TIMEOUT):
            async for chunk in request.stream():
                body.write(chunk)
                check_size(body.tell())
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The body did not arrive whole within {UPLOAD_TIMEOUT} seconds.") from None
    return body.getvalue()


def _book(context: Context, entries: list[Entry]) -> UsageReceipt:
    receipt = UsageReceipt()
    for result in Intake(context.ledger, context.bookkeeper, context.clock, read_record).take(entries):
        receipt.accepted += result.accepted
        receipt.duplicates += result.duplicates
        receipt.rejected += [
            RejectedRecord(index=each.position, error=each.error) for each in result.rejected
        ]
    return receipt
