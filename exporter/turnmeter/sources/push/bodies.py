"""Cuts a request body into records, and checks their number before any is booked."""

import io
from itertools import islice

from turnmeter.booking.intake import RecordText, Unreadable
from turnmeter.errors import BadRecord
from turnmeter.sources import fields
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, read_entries
from turnmeter.sources.uploads import BodyTooLarge

MAX_RECORDS = 10_000


def read_body(body: bytes) -> list[RecordText]:
    entries = list(islice(read_entries(io.BufferedReader(io.BytesIO(body))), MAX_RECORDS + 1))
    if len(entries) > MAX_RECORDS:
        raise BodyTooLarge(f"it has more than {MAX_RECORDS:,} records")
    if not entries and b"[" not in body:
        raise Unreadable("it is empty")
    if entries and not any(map(_may_be_json, entries)):
        raise Unreadable("no line of it is valid JSON")
    return entries


def _may_be_json(entry: RecordText) -> bool:
    try:
        fields.loads(entry.text)
    except BadRecord:
        return len(entry.text) > MAX_RECORD_LENGTH
    return True
