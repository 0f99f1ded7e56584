"""Carries exchanges from the application to Turnmeter on two threads, in bounded memory.

One thread turns exchanges into records. The other sends, so that an outage never makes content pile up.
"""

import contextlib
import http.client
import json
import os
import random
import threading
from collections import deque
from collections.abc import Callable
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from turnmeter.client.exchanges import Endpoint, Exchange, record_of
from turnmeter.client.log import Warnings, guarded
from turnmeter.client.prompts import Api, Describer

TIMEOUT = 15
_API = "/api/v1/"
_ADVICE = {
    401: "pass its `ingest_token` or `api_token` as Meter(token=...), or set TURNMETER_INGEST_TOKEN",
    403: "it needs an `api_token` to take usage at this address",
    404: "check the URL",
}
MAX_EXCHANGE_BYTES = 64 * 2**20
MAX_RECORD_BYTES = 32 * 2**20
BATCH_RECORDS = 500
BATCH_BYTES = 900_000  # Within what a proxy lets through by default, and Turnmeter's limit on one record.
LINGER = 0.2  # Seconds that a record waits for company.
HAND_OVER = 0.5  # The longest that a request waits for its record, where it has to.
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 15
Post = Callable[[list[bytes]], list[str]]
_chance = random.Random()  # The shared one may have been seeded by the application.
_encode = json.JSONEncoder(separators=(",", ":"), default=str).encode


class NotTaken(Exception):
    """Nothing is known to be stored. Sending again is safe, since each record keeps its id."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class Address(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        url = url.strip()
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise ValueError("Write Turnmeter's URL like http://127.0.0.1:9464")
        path = parts.path.rstrip("/").removesuffix(f"{_API}usage") + _API
        secure = parts.scheme == "https"
        return cls(secure, parts.hostname, parts.port or (443 if secure else 80), path)


def token_in_environment() -> str:
    return (os.environ.get("TURNMETER_INGEST_TOKEN") or os.environ.get("TURNMETER_API_TOKEN", "")).strip()


def call(
    address: Address, token: str | None, route: str, lines: list[bytes] | None, timeout: float
) -> tuple[bytes, http.client.HTTPMessage]:
    """Posts the lines, or gets the route. Follows no redirect, which could leak the token."""
    kind = http.client.HTTPSConnection if address.secure else http.client.HTTPConnection
    headers = {"Content-Type": "application/x-ndjson"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    try:
        with contextlib.closing(kind(address.host, address.port, timeout=timeout)) as connection:
            connection.request(
                "POST" if lines else "GET", address.path + route, b"\n".join(lines or ()), headers
            )
            response = connection.getresponse()
            body = response.read(2**20)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise NotTaken(getattr(error, "strerror", None) or type(error).__name__) from None
    if response.status != 200:
        advice = f": {_ADVICE[response.status]}" if response.status in _ADVICE else ""
        raise NotTaken(f"HTTP {response.status}{advice}", response.status)
    return body, response.headers


def post(address: Address, token: str | None, lines: list[bytes]) -> list[str]:
    """Returns why each rejected record was rejected."""
    body, _ = call(address, token, "usage", lines, TIMEOUT)
    try:
        return [str(rejection["error"]) for rejection in json.loads(body)["rejected"]]
    except (ValueError, LookupError, TypeError):
        raise NotTaken("something else answers at that address") from None


class Pipeline:
    def __init__(self, post: Post, key: bytes, queue_size: int, is_safe: Callable[[], bool]) -> None:
        """`is_safe` says whether `save` will be called before the process ends."""
        self._is_safe, self._is_behind = is_safe, False
        self.dropped = 0
        self.pending = 0  # Finished, and neither taken nor dropped yet.
        self._queued = 0  # Ever.
        self._post, self._describer, self._queue_size = post, Describer(key), queue_size
        self._warn = Warnings().once
        # The garbage collector can finish an exchange anywhere, even under this lock, so it is reentrant.
        self._changed = threading.Condition(threading.RLock())
        self._open: set[Exchange] = set()
        self._exchanges: SimpleQueue[tuple[Exchange, int] | None] = SimpleQueue()
        self._records: deque[bytes] = deque()
        self._exchange_bytes = self._record_bytes = 0
        self._attempts = self._failed_attempt = 0
        self._flushes: list[int] = []  # For each waiting flush, how many attempts came before it.
        self._stopped = False

    def start(self) -> None:
        for work in (self._describe_all, self._send_all):
            threading.Thread(target=work, name="turnmeter", daemon=True).start()

    def begin(self, exchange: Exchange) -> None:
        if not self._stopped:
            self._open.add(exchange)

    def finish(self, exchange: Exchange) -> None:
        """Does nothing the second time."""
        try:
            self._open.remove(exchange)
        except KeyError:
            return
        exchange.end()
        exchange.use.has_ended = True
        with self._changed:
            if self._exchange_bytes > MAX_EXCHANGE_BYTES // 2:
                exchange.request = b""  # Usage matters more than the diagnosis.
            if self.pending >= self._queue_size or self._exchange_bytes > MAX_EXCHANGE_BYTES:
                self._overflow()
                return
            self.pending += 1
            self._queued += 1
            self._exchange_bytes += exchange.size
            self._exchanges.put((exchange, exchange.size))

    def flush(self, timeout: float) -> bool:
        """Waits for what has finished by now, and gives up as soon as a fresh attempt fails."""

        def is_sent() -> bool:
            return self.pending <= self._queued - queued

        with self._changed:
            attempts, queued = self._attempts, self._queued
            self._flushes.append(attempts)
            self._changed.notify_all()
            try:
                self._changed.wait_for(
                    lambda: is_sent() or self._failed_attempt > attempts or self._stopped, timeout
                )
            finally:
                self._flushes.remove(attempts)
            return is_sent()

    @guarded
    def hand_over(self) -> None:
        """A process that could end unheard waits for each record, unless Turnmeter is behind."""
        if not (self._is_safe() or self._is_behind):
            self._is_behind = not self.flush(HAND_OVER)
            if self._is_behind:
                self._warn("Turnmeter is behind, so usage will be lost if this process is ended now.")

    def save(self, timeout: float, *, is_last: bool) -> None:
        for exchange in list(self._open) if is_last else ():
            self.finish(exchange)
        if not (self._stopped or (self.flush(timeout) and not self.dropped)):
            verb = "did not get" if is_last else "has not yet got"
            self._warn(f"Turnmeter {verb} the usage of %d request(s).", self.pending + self.dropped)

    def close(self, timeout: float) -> None:
        self.save(timeout, is_last=True)
        with self._changed:
            self._stopped = True
            self._exchanges.put(None)
            self._changed.notify_all()

    def forsake(self) -> None:
        """Makes the streams that a forked child inherits leave this pipeline, and its lock, alone."""
        self._open.clear()

    def _overflow(self) -> None:
        self.dropped += 1
        self._warn("The queue for Turnmeter is full, so usage is being dropped. `Meter.dropped` counts it.")

    def _describe_all(self) -> None:
        while item := self._exchanges.get():
            exchange, size = item
            line = self._line(exchange)
            exchange.request, exchange.reply = b"", bytearray()  # The application's reply may outlive them.
            with self._changed:
                self._exchange_bytes -= size
                if line is None:
                    self.pending -= 1
                elif self._record_bytes <= MAX_RECORD_BYTES:
                    self._record_bytes += len(line)
                    self._records.append(line)
                else:
                    self.pending -= 1
                    self._overflow()
                self._changed.notify_all()

    def _line(self, exchange: Exchange) -> bytes | None:
        record = record_of(exchange, self._describer)
        counts = (record["usage"] or {}).items()
        exchange.use.tokens = sum(
            count for name, count in counts if type(count) is int and "total" not in name
        )
        if exchange.endpoint.api is Api.UNKNOWN and not self._counts(record, exchange.endpoint):
            return None
        if record["usage"] is None and exchange.forgot_usage_option:
            self._warn(
                "A chat stream had no usage, so Turnmeter shows it as unmetered. "
                'Pass stream_options={"include_usage": True}.'
            )
        line = _encode(record)
        # The prompt is nearly all of a record. Without it, a long outage still loses no usage.
        if len(line) > BATCH_BYTES or self._record_bytes > MAX_RECORD_BYTES * 3 // 4:
            line = _encode(record | {"prompt": None})
        return line.encode()

    def _counts(self, record: dict[str, Any], endpoint: Endpoint) -> bool:
        """Whether the reply of an unknown route is a turn. Usage that cannot be metered is reported."""
        if record["usage"] is None:
            return False
        if endpoint.may_repeat:
            self._warn(f"A reply from {endpoint.route} has usage that may be a repeat, so it is not metered.")
            return False
        if not record["usage"].keys() & {"prompt_tokens", "input_tokens"}:
            self._warn(
                f"A reply from {endpoint.route} has usage that is not in tokens, so it shows as unmetered."
            )
            record["usage"] = None
        return True

    def _send_all(self) -> None:
        pause, limit = LINGER, BATCH_RECORDS
        while batch := self._next_batch(pause, limit):
            try:
                errors = self._post(batch)
            except NotTaken as refusal:
                if refusal.status == 413 and len(batch) > 1:
                    pause, limit = 0, len(batch) // 2
                    continue
                if refusal.status != 413:
                    self._note_failure(refusal)
                    pause = min(max(pause * _chance.uniform(1.5, 2.5), FIRST_PAUSE), LONGEST_PAUSE)
                    continue
                errors = [str(refusal)]
            self._settle(batch, errors)
            pause = 0 if self._records else LINGER

    def _next_batch(self, pause: float, limit: int) -> list[bytes]:
        """The oldest records, which stay queued until they are taken. Empty when it is time to stop."""
        with self._changed:
            self._changed.wait_for(lambda: self._records or self._stopped)
            self._changed.wait_for(lambda: self._is_awaited() or self._stopped, pause)
            if self._stopped:
                return []
            self._attempts += 1
            batch: list[bytes] = []
            size = 0
            for line in islice(self._records, limit):
                size += len(line) + 1
                if batch and size > BATCH_BYTES:
                    break
                batch.append(line)
            return batch

    def _is_awaited(self) -> bool:
        return any(attempts >= self._failed_attempt for attempts in self._flushes)

    def _note_failure(self, refusal: NotTaken) -> None:
        self._warn(f"Turnmeter is not taking usage ({refusal}). It is kept and will be sent again.")
        with self._changed:
            self._failed_attempt = self._attempts
            self._changed.notify_all()

    def _settle(self, batch: list[bytes], errors: list[str]) -> None:
        if errors:
            self._warn("Turnmeter rejected a record (%s). `Meter.dropped` counts them.", errors[0])
        with self._changed:
            for _ in batch:
                self._record_bytes -= len(self._records.popleft())
            self.pending -= len(batch)
            self._is_behind &= self.pending > 0
            self.dropped += len(errors)
            self._changed.notify_all()
