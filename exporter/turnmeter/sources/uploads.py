"""Takes in request bodies for the sources that have a route: bounded in size, time and number."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from turnmeter.booking.intake import Unreadable

MAX_BODY_BYTES = 10 * 2**20  # As sent, and again after decompression.
ENCODINGS = ("identity", "gzip", "deflate")
BODIES_AT_ONCE = 4  # The others wait unread, so memory stays flat however many senders there are.
QUEUE_TIMEOUT = 10
UPLOAD_TIMEOUT = 30
_T = TypeVar("_T")


class BodyTooLarge(Exception):
    """The sender should split the body."""


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise BodyTooLarge(f"it is over {MAX_BODY_BYTES // 2**20} MiB")


class Uploads:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(BODIES_AT_ONCE)

    async def take(self, request: Request, book: Callable[[bytes], _T]) -> _T:
        """Calls `book` in a thread, with the body decompressed. It may raise Unreadable or BodyTooLarge."""
        encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
        if encoding not in ENCODINGS:
            raise HTTPException(415, "Content-Encoding must be gzip or deflate, or be left out.")
        try:
            check_size(int(request.headers.get("content-length", 0)))
            async with self._place():
                body = await asyncio.to_thread(decompressed, await _receive(request), encoding)
                return await asyncio.to_thread(book, body)
        except BodyTooLarge as error:
            raise HTTPException(413, f"The body is too large: {error}. Send it in parts.") from None
        except Unreadable as error:
            raise HTTPException(400, f"The body cannot be read, and nothing was booked: {error}.") from None

    @asynccontextmanager
    async def _place(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(QUEUE_TIMEOUT):
                await self._places.acquire()
        except TimeoutError:
            raise HTTPException(503, "Turnmeter is busy. Send this again.", {"Retry-After": "5"}) from None
        try:
            yield
        finally:
            self._places.release()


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


def decompressed(body: bytes, encoding: str) -> bytes:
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
