"""`POST /api/v1/usage`."""

import asyncio
import io
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from turnmeter.errors import BadRecord, Unreadable
from turnmeter.sources import fields
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, RecordText, read_entries
from turnmeter.sources.push.source import BATCH_RECORDS, Intake, IntakeResult
from turnmeter.sources.uploads import BodyTooLarge, Uploads, place_among

MAX_RECORDS = 10_000


def read_body(body: bytes) -> list[RecordText]:
    entries = list(islice(read_entries(io.BufferedReader(io.BytesIO(body))), MAX_RECORDS + 1))
    if len(entries) > MAX_RECORDS:
        raise BodyTooLarge(f"it has more than {MAX_RECORDS:,} records")
    if not entries and b"[" not in body:
        raise Unreadable("it is empty")
    if entries and all(map(_json_problem, entries)):
        first = entries[0]
        raise Unreadable(f"no line of it is valid JSON. Line {first.line} is {_json_problem(first)}")
    return entries


def _json_problem(entry: RecordText) -> str | None:
    """A record that is too long has been cut short, so it cannot be judged."""
    try:
        fields.loads(entry.text)
    except BadRecord as error:
        return None if len(entry.text) > MAX_RECORD_LENGTH else str(error)
    return None


@dataclass(eq=False)
class _Push:
    entries: Sequence[RecordText]
    result: IntakeResult | None = None


class Merger:
    """No push waits for others to come. Those that come during a commit go into the next one together."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._writing = intake, asyncio.Semaphore(1)
        self._waiting: list[_Push] = []

    async def ingest(self, entries: Sequence[RecordText]) -> IntakeResult:
        """Returns once they are stored. If a shared commit fails, the other pushes in it try again."""
        self._waiting.append(own := _Push(entries))
        try:
            async with place_among(self._writing):
                while own.result is None:
                    await self._store_next()
                return own.result
        finally:
            self._waiting.remove(own)

    async def _store_next(self) -> None:
        pushes = [push for push in self._waiting if push.result is None]
        fitting = bisect_right(list(accumulate(len(push.entries) for push in pushes)), BATCH_RECORDS)
        pushes = pushes[: max(fitting, 1)]
        results = await asyncio.to_thread(self._intake.store_together, [push.entries for push in pushes])
        for push, result in zip(pushes, results, strict=True):
            push.result = result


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

    def ingest(body: bytes) -> UsageReceipt:
        return _receipt(intake.take(read_body(body)))

    async def store_tiny(body: bytes) -> UsageReceipt:
        return _receipt([await merger.ingest(read_body(body))])

    @router.post("/api/v1/usage", openapi_extra={"requestBody": _BODY})
    async def push_usage(request: Request) -> UsageReceipt:
        """Takes one record, an array of them or JSON Lines, and answers once they are stored."""
        return await uploads.take(request, ingest, store_tiny)

    return router
