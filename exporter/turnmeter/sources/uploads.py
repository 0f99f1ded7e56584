"""Takes in request bodies for the sources that have a route: bounded in size, time and number."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from turnmeter.errors import TryLater, Unreadable

MAX_BODY_BYTES = 10 * 2**20  # As sent, and again after decompression.
ENCODINGS = ("identity", "gzip", "deflate")
SMALL_BODY_BYTES = 2**17
TINY_BODY_BYTES = 2**15
BODIES_AT_ONCE = 4  # Further large ones wait unread, so memory stays flat however many senders there are.
QUEUE_TIMEOUT = 10
_STALL = 0.8  # Of the wait in the queue, so that those behind a stalled upload get its place.
UPLOAD_TIMEOUT = 30
_T = TypeVar("_T")


class BodyTooLarge(Exception):
    """The sender should split the body."""


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise BodyTooLarge(f"it is over {limit / 2**20:g} MiB")


class Uploads:
    def __init__(
        self,
        limit: int = MAX_BODY_BYTES,
        at_once: int = BODIES_AT_ONCE,
        patience: float | None = None,
        fix: str = "Send it in parts.",
    ) -> None:
        """`patience` is how many seconds a body waits for its place. `fix` is for one that is too large."""
        self._limit, self._patience, self._fix = limit, patience, fix
        self._large_bodies, self._writes = asyncio.Semaphore(at_once), asyncio.Semaphore(at_once)

    async def take(
        self,
        request: Request,
        ingest: Callable[[bytes], _T],
        store_tiny: Callable[[bytes], Awaitable[_T]] | None = None,
    ) -> _T:
        """Calls `ingest` in a thread, with the body decompressed. It may raise Unreadable or BodyTooLarge.

        `store_tiny` takes its place for a body that is quick enough to be read in the event loop.
        """
        encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
        if encoding not in ENCODINGS:
            raise HTTPException(415, "Content-Encoding must be gzip or deflate, or be left out.")
        try:
            check_size(int(request.headers.get("content-length", 0)), self._limit)
            async with AsyncExitStack() as places:
                # The start of a body needs no place, so an upload that stalls there holds up nobody.
                body = io.BytesIO()
                chunks = request.stream()
                stall = (self._patience or QUEUE_TIMEOUT) * _STALL
                if not await _receive(chunks, body, SMALL_BODY_BYTES, stall):
                    await places.enter_async_context(place_among(self._large_bodies, self._patience))
                    await _receive(chunks, body, self._limit, stall)
                check_size(body.tell(), self._limit)
                if store_tiny and encoding == "identity" and body.tell() <= TINY_BODY_BYTES:
                    return await store_tiny(decompressed(body.getvalue(), encoding))
                await places.enter_async_context(place_among(self._writes, self._patience))
                data = body.getvalue()
                return await asyncio.to_thread(lambda: ingest(decompressed(data, encoding, self._limit)))
        except BodyTooLarge as error:
            raise HTTPException(413, f"The body is too large: {error}. {self._fix}") from None
        except TryLater as error:
            raise HTTPException(503, str(error), {"Retry-After": "5"}) from None
        except Unreadable as error:
            raise HTTPException(400, f"The body cannot be read, and nothing was stored: {error}.") from None


@asynccontextmanager
async def place_among(places: asyncio.Semaphore, patience: float | None = None) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(patience or QUEUE_TIMEOUT):
            await places.acquire()
    except TimeoutError:
        raise HTTPException(503, "Turnmeter is busy. Send this again.", {"Retry-After": "5"}) from None
    try:
        yield
    finally:
        places.release()


async def _receive(chunks: AsyncIterator[bytes], body: io.BytesIO, limit: int, stall: float) -> bool:
    """Reads until the body has ended or is over `limit`, and says whether it has ended."""
    try:
        async with asyncio.timeout(UPLOAD_TIMEOUT):
            while body.tell() <= limit:
                async with asyncio.timeout(stall):
                    if (chunk := await anext(chunks, None)) is None:
                        return True
                body.write(chunk)
    except (TimeoutError, ClientDisconnect):
        problem = f"The body stalled for {stall:g} seconds, or took over {UPLOAD_TIMEOUT}."
        raise HTTPException(408, problem, {"Connection": "close"}) from None
    return False


def decompressed(body: bytes, encoding: str, limit: int = MAX_BODY_BYTES) -> bytes:
    whole = True
    try:
        if encoding == "gzip":
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
        elif encoding == "deflate":
            inflater = zlib.decompressobj()
            body = inflater.decompress(body, limit + 1)
            whole = inflater.eof and not inflater.unused_data
    except (OSError, EOFError, zlib.error):
        whole = False
    check_size(len(body), limit)
    if not whole:
        raise Unreadable(f"it is not whole {encoding} data, as its Content-Encoding says")
    if body.startswith(b"\x1f\x8b"):
        raise Unreadable("it is compressed; add the header `Content-Encoding: gzip`")
    return body
