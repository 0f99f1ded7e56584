"""`POST /api/v1/usage`."""

from collections.abc import Iterable

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from turnmeter.sources.push.bodies import read_body
from turnmeter.sources.push.intake import Intake, IntakeResult
from turnmeter.sources.push.merging import Merger
from turnmeter.sources.uploads import Uploads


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
        **{
            name: {"type": "string"}
            for name in ("id", "session", "agent", "customer", "release", "provider", "model", "service_tier")
        },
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


def _receipt(results: Iterable[IntakeResult]) -> UsageReceipt:
    receipt = UsageReceipt()
    for result in results:
        receipt.accepted += result.accepted
        receipt.duplicates += result.duplicates
        receipt.rejected += [
            RejectedRecord(index=each.position, error=each.error) for each in result.rejected
        ]
    return receipt


def usage_router(intake: Intake) -> APIRouter:
    router, uploads, merger = APIRouter(), Uploads(), Merger(intake)

    def book(body: bytes) -> UsageReceipt:
        return _receipt(intake.take(read_body(body)))

    async def book_tiny(body: bytes) -> UsageReceipt:
        return _receipt([await merger.book(read_body(body))])

    @router.post("/api/v1/usage", openapi_extra={"requestBody": _BODY})
    async def push_usage(request: Request) -> UsageReceipt:
        """Books one record, an array of them or JSON Lines, and answers once they are stored."""
        return await uploads.take(request, book, book_tiny)

    return router
