"""Cuts a request body into records, and checks their number before any is booked."""

import io
from itertools import islice

from turnmeter.errors import BadRecord, Unreadable
from turnmeter.sources import fields
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, RecordText, read_entries
from turnmeter.sources.uploads import BodyTooLarge

MAX_RECORDS = 10_000


def read_body(body: bytes) -> list[RecordText]:
    entries = list(islice(read_entries(io.BufferedReader(io.BytesIO(body))), MAX_RECORDS + 1))
    if len(entries) > MAX_RECORDS:
        raise BodyTooLarge(f"it has more than {MAX_RECORDS:,} records")
    if not entries and b"[" not in body:
        raise Unreadable("it is empty")
    if entries and all(map(_json_problem, entries)):
        raise Unreadable(
            f"no line of it is valid JSON. Line {entries[0].line} is {_json_problem(entries[0])}"
        )
    return entries


def _json_problem(entry: RecordText) -> str | None:
    """A record that is too long has been cut short, so it cannot be judged."""
    try:
        fields.loads(entry.text)
    except BadRecord as error:
        return None if len(entry.text) > MAX_RECORD_LENGTH else str(error)
    return None
