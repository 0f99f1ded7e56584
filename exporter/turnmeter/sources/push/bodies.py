"""Checks a request body against the limits before any of it is booked."""

import gzip
import io
import zlib
from itertools import islice

from turnmeter.booking.intake import Entry, Unreadable
from turnmeter.errors import BadRecord
from turnmeter.sources import fields
from turnmeter.sources.push.entries import MAX_RECORD_LENGTH, read_entries

MAX_BODY_BYTES = 10 * 2**20  # As sent, and again after decompression.
MAX_RECORDS = 10_000
ENCODINGS = ("identity", "gzip", "deflate")


class BodyTooLarge(Exception):
    """The sender should split the body."""


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise BodyTooLarge(f"it is over {MAX_BODY_BYTES // 2**20} MiB")


def read_body(body: bytes, encoding: str = "identity") -> list[Entry]:
    body = _decompressed(body, encoding)
    entries = list(islice(read_entries(io.BufferedReader(io.BytesIO(body))), MAX_RECORDS + 1))
    if len(entries) > MAX_RECORDS:
        raise BodyTooLarge(f"it has more than {MAX_RECORDS:,} records")
    if not entries and b"[" not in body:
        raise Unreadable("it is empty")
    if entries and not any(map(_may_be_json, entries)):
        raise Unreadable("no line of it is valid JSON")
    return entries


def _decompressed(body: bytes, encoding: str) -> bytes:
    whole = True
    try:
        if encoding == "gzip":
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BODY_BYTES + 1)
        elif encoding == "deflate":
            inflater = zlib.decompressobj()
            body = inflater.decompress(body, MAX_BODY_BYTES + 1)
            whole = inflater.eof and not inflater.unused_data
    except (OSError, EOFError, zlib.error):
        whole = False
    check_size(len(body))
    if not whole:
        raise Unreadable(f"it is not whole {encoding} data, as its Content-Encoding says")
    if body.startswith(b"\x1f\x8b"):
        raise Unreadable("it is compressed; add the header `Content-Encoding: gzip`")
    return body


def _may_be_json(entry: Entry) -> bool:
    try:
        fields.loads(entry.text)
    except BadRecord:
        return len(entry.text) > MAX_RECORD_LENGTH
    return True
