"""What sending spans and sending metrics share: pacing, and keeping count."""

import asyncio
import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable

from turnmeter.clock import Clock
from turnmeter.errors import Rejected, TryLater
from turnmeter.ledger import exports
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.outbound import backoff
from turnmeter.telemetry.otlp.environment import Target
from turnmeter.telemetry.otlp.messages import Envelope
from turnmeter.telemetry.otlp.over_http import HttpTransport
from turnmeter.telemetry.otlp.transport import Accepted, Transport

log = logging.getLogger(__name__)

ExportResult = Accepted | TryLater | Rejected
ITEMS = {"traces": "spans", "metrics": "data points"}


def open_transport(target: Target, clock: Clock) -> Transport:
    if target.protocol != "grpc":
        return HttpTransport(target, clock)
    from turnmeter.telemetry.otlp.over_grpc import GrpcTransport

    return GrpcTransport(target)


async def attempt(transport: Transport, request: bytes) -> ExportResult:
    try:
        return await transport.send(request)
    except (TryLater, Rejected) as failure:
        return failure


def problem_of(outcome: ExportResult, target: Target) -> str | None:
    receiver = f"The OTLP receiver {target.host}"
    if isinstance(outcome, TryLater):
        return f"{receiver} is not taking {target.signal}: {outcome}."
    if isinstance(outcome, Rejected):
        return f"{receiver} refused {target.signal}: {outcome}."
    if outcome.rejected > 0:
        return (
            f"{receiver} refused some {target.signal}: {outcome.message.rstrip('.') or 'it gave no reason'}."
        )
    return None


def expire(tx: Transaction, signal: str, items: int) -> None:
    if items:
        exports.count(tx, signal, expired=items)
        log.warning("%s %s grew too old to send, and were dropped.", items, ITEMS[signal])


class OtlpSender(ABC):
    """Each signal has its own, so one that fails does not hold up the other."""

    def __init__(self, ledger: Ledger, target: Target, envelope: Envelope, clock: Clock) -> None:
        self.target = target
        self._ledger, self._envelope, self._clock = ledger, envelope, clock
        self._transport = open_transport(target, clock)
        self._running = asyncio.Lock()
        self._last_run = self._paused_at = self._paused_until = -math.inf
        self._failures = 0
        self._logged: str | None = None

    @abstractmethod
    async def _export(self) -> None: ...

    async def run(self) -> None:
        async with self._running:
            try:
                # A clock that is set back ends a pause, rather than stretch it.
                if not self._paused_at <= self._clock() < self._paused_until:
                    await self._export()
            finally:
                self._last_run = self._clock()

    async def flush(self) -> None:
        """A replica that does not hold the job leaves it to the one that does."""
        if self._running.locked() or self._clock() - self._last_run < 2 * self.target.interval + 30:
            await self.run()

    async def aclose(self) -> None:
        await self._transport.aclose()

    async def _send(self, request: bytes) -> ExportResult:
        return await attempt(self._transport, request)

    async def _write(self, change: Callable[[Transaction], object]) -> None:
        await self._ledger.write_in_thread(exports.EXPORT_SCOPE, change)

    def _account(self, tx: Transaction, outcome: ExportResult, items: int) -> None:
        """Counts and logs what came of a request with that many items, and pauses after a failure."""
        now, problem = self._clock(), problem_of(outcome, self.target)
        if isinstance(outcome, Accepted):
            self._failures, refused = 0, min(max(outcome.rejected, 0), items)
        else:
            # After a refusal too, so that a broken receiver does not burn a whole backlog at once.
            self._failures += 1
            asked = outcome.retry_after if isinstance(outcome, TryLater) else None
            self._paused_at, self._paused_until = (
                now,
                now + max(asked or 0, backoff(self._failures, longest=30)),
            )
            refused = items
        if not isinstance(outcome, TryLater):
            exports.count(tx, self.target.signal, accepted=items - refused, refused=refused)
        exports.note_attempt(tx, self.target.signal, now, problem)
        self._log(outcome, problem, refused)

    def _log(self, outcome: ExportResult, problem: str | None, refused: int) -> None:
        remark = outcome.message if isinstance(outcome, Accepted) else None
        news = problem or (f"The OTLP receiver {self.target.host} warns: {remark}" if remark else None)
        if problem and not isinstance(outcome, TryLater):
            log.warning("%s Refused %s: %s.", problem, ITEMS[self.target.signal], refused)
        elif news and news != self._logged:
            log.warning("%s%s", news, " Turnmeter will try again." if problem else "")
        elif self._logged and not news:
            log.info("The OTLP receiver %s is taking %s again.", self.target.host, self.target.signal)
        self._logged = news
