"""Sends spans and metrics from the ledger to an OTLP receiver, until they are accepted."""

import asyncio
import logging
import math
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans, Span

from turnmeter.config.settings import CoreSettings
from turnmeter.errors import Rejected, TryLater, UserError
from turnmeter.jobs import Job
from turnmeter.ledger import exports, properties
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.exports import Bundle, Checkpoint, SeriesKey
from turnmeter.model.times import MINUTE, Clock
from turnmeter.outbound import backoff
from turnmeter.telemetry.metrics import Point
from turnmeter.telemetry.otlp import environment
from turnmeter.telemetry.otlp import transport as otlp
from turnmeter.telemetry.otlp.environment import Target
from turnmeter.telemetry.otlp.transport import Accepted, Envelope, TooLarge, Transport
from turnmeter.telemetry.snapshot import snapshot
from turnmeter.telemetry.spans import MAX_SPAN_AGE

MAX_POINT_AGE = 55 * MINUTE  # Datadog takes points of up to an hour.
log = logging.getLogger(__name__)
ExportResult = Accepted | TryLater | Rejected
ITEMS = {"traces": "spans", "metrics": "data points"}


class Plan(NamedTuple):
    points: list[Point]
    checkpoints: dict[SeriesKey, Checkpoint]  # To store before sending.
    expired: int  # Points that may or may not have arrived, and are now too old to send again.


def plan_deltas(totals: Iterable[Point], checkpoints: dict[SeriesKey, Checkpoint], began: float) -> Plan:
    """Each point is a total less what the receiver has. `began` is when this ledger first exported deltas.

    A point is written down before it is sent. If no reply comes, the same point goes again with the same
    times, which a back end takes for a repeat. If it surely did not arrive, it is folded into the next one.
    """
    points, changed, expired = [], {}, 0
    for total in totals:
        metric, labels, slots, _, now = total
        if metric.kind == "gauge":
            points.append(total)
            continue
        key = metric.name, labels
        checkpoint = checkpoints.get(key) or _first_checkpoint(total, began)
        if checkpoint.offered and checkpoint.offered_time and now - checkpoint.offered_time > MAX_POINT_AGE:
            expired += checkpoint.offered != checkpoint.accepted
            checkpoint = Checkpoint(checkpoint.offered, checkpoint.offered_time)
        if not checkpoint.offered and _is_due(total, checkpoint, is_new=key not in checkpoints):
            checkpoint = checkpoint._replace(offered=list(slots), offered_time=now)
        if checkpoint.offered and checkpoint.offered_time:
            pairs = zip(checkpoint.offered, checkpoint.accepted, strict=True)
            rise = [max(new - old, 0) for new, old in pairs]
            points.append(Point(metric, labels, rise, checkpoint.accepted_time, checkpoint.offered_time))
            checkpoint = checkpoint._replace(attempts=checkpoint.attempts + 1)
        if checkpoint != checkpoints.get(key):
            changed[key] = checkpoint
    return Plan(points, changed, expired)


def _first_checkpoint(total: Point, began: float) -> Checkpoint:
    """What a series counted long before deltas were switched on stays out: it would show as a spike."""
    if (total.start or began) < began - MAX_POINT_AGE:
        return Checkpoint(list(total.slots), total.time)
    return Checkpoint([0] * len(total.slots), total.start or began)


def _is_due(total: Point, checkpoint: Checkpoint, *, is_new: bool) -> bool:
    if list(total.slots) == checkpoint.accepted:  # Datadog bills each series that is sent, even as a zero.
        return False
    # A receiver overwrites a point with another of the same second.
    return is_new or int(total.time) != int(checkpoint.accepted_time)


def open_transport(target: Target, clock: Clock) -> Transport:
    if target.protocol != "grpc":
        return otlp.HttpTransport(target, clock)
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
        reason = outcome.message.rstrip(".") or "it gave no reason"
        return f"{receiver} refused some {target.signal}: {reason}."
    return None


def _expire_bundles(keys: Sequence[int], tx: Transaction) -> None:
    expire(tx, "traces", exports.remove(tx, keys))


def expire(tx: Transaction, signal: str, items: int) -> None:
    if items:
        exports.count(tx, signal, expired=items)
        log.warning("%s %s grew too old to send, and were dropped.", items, ITEMS[signal])


class OtlpSender(ABC):
    """Each signal has its own, so one that fails does not hold up the other."""

    def __init__(
        self, ledger: Ledger, target: Target, envelope: Envelope, clock: Clock, settings: CoreSettings
    ) -> None:
        self.target, self._settings = target, settings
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
            self._paused_at = now
            self._paused_until = now + max(asked or 0, backoff(self._failures, longest=30))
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


class SpanSender(OtlpSender):
    _max_bytes = 2_000_000  # Half of gRPC's usual limit. It falls if a request proves too large.

    async def _export(self) -> None:
        while await self._step():
            pass

    async def _step(self) -> bool:
        """Whether to go on at once."""
        cutoff = self._clock() - MAX_SPAN_AGE
        expired, bundles, more = await asyncio.to_thread(self._read, cutoff)
        if expired:
            await self._write(partial(_expire_bundles, expired))
            return True
        if stale := {key: bundle for key, bundle in bundles.items() if bundle.oldest < cutoff}:
            await self._write(partial(self._trim, stale, cutoff))
            return True
        if not bundles:
            return False
        payload = b"".join(bundle.payload for bundle in bundles.values())
        outcome = await attempt(self._transport, self._envelope.spans(payload))
        if isinstance(outcome, TooLarge) and sum(bundle.spans for bundle in bundles.values()) > 1:
            self._max_bytes = min(self._max_bytes, len(payload) // 2)
            if len(bundles) == 1:
                await self._write(partial(_halve, *bundles.popitem()))
            return True
        await self._write(partial(self._settle, list(bundles), outcome))
        return more and isinstance(outcome, Accepted)

    def _read(self, cutoff: float) -> tuple[Sequence[int], dict[int, Bundle], bool]:
        with self._ledger.read() as tx:
            if expired := exports.older_than(tx, cutoff):
                return expired, {}, True
            # Less after each failure, in case the link is too slow for a full request.
            return (), *exports.next_bundles(tx, self._max_bytes >> min(self._failures, 4))

    def _settle(self, keys: list[int], outcome: ExportResult, tx: Transaction) -> None:
        self._account(tx, outcome, 0 if isinstance(outcome, TryLater) else exports.remove(tx, keys))
        if isinstance(outcome, TooLarge):  # One span was to blame, and says nothing of the usual limit.
            self._max_bytes = SpanSender._max_bytes

    def _trim(self, bundles: dict[int, Bundle], cutoff: float, tx: Transaction) -> None:
        """Drops the spans that are too old from bundles that hold younger ones too."""
        for key, bundle in bundles.items():
            young = [span for span in _spans(bundle) if _end(span) >= cutoff]
            if exports.remove(tx, [key]):
                exports.enqueue(tx, [_rebundle(bundle, young)] if young else [])
                expire(tx, "traces", bundle.spans - len(young))


def _halve(key: int, bundle: Bundle, tx: Transaction) -> None:
    spans, middle = _spans(bundle), bundle.spans // 2
    if exports.remove(tx, [key]):
        exports.enqueue(tx, [_rebundle(bundle, spans[:middle]), _rebundle(bundle, spans[middle:])])


def _spans(bundle: Bundle) -> list[Span]:
    return list(ScopeSpans.FromString(bundle.payload).spans)


def _end(span: Span) -> float:
    return span.end_time_unix_nano / 1e9


def _rebundle(bundle: Bundle, spans: list[Span]) -> Bundle:
    ends, payload = list(map(_end, spans)), ScopeSpans(spans=spans).SerializeToString()
    return bundle._replace(oldest=min(ends), newest=max(ends), spans=len(spans), payload=payload)


class MetricSender(OtlpSender):
    def _encode(self, points: list[Point]) -> bytes:
        return self._envelope.metrics(points, self._settings.currency, delta=self.target.delta)

    async def _export(self) -> None:
        waiting = list(otlp.batches(await asyncio.to_thread(self._collect)))
        while waiting:
            batch = waiting.pop(0)
            outcome = await attempt(self._transport, await asyncio.to_thread(self._encode, batch))
            if isinstance(outcome, TooLarge) and (middle := len(batch) // 2):
                waiting[:0] = batch[:middle], batch[middle:]
                continue
            unsent = []
            if isinstance(outcome, TryLater):
                unsent, waiting = [point for rest in waiting for point in rest], []
            await self._write(partial(self._settle, batch, outcome, unsent))

    def _collect(self) -> list[Point]:
        # Under the write lock, totals and checkpoints agree even if two replicas run this job at once.
        with self._ledger.write(exports.EXPORT_SCOPE) as tx:
            now = self._clock()
            began = float(properties.setdefault(tx, "metrics_since", str(now)))
            points = snapshot(tx, self._settings, now)
            totals = [point._replace(start=point.start or began, time=now) for point in points]
            if not self.target.delta:
                return totals
            began = float(properties.setdefault(tx, "deltas_since", str(now)))
            plan = plan_deltas(totals, exports.all_checkpoints(tx), began)
            exports.store(tx, plan.checkpoints)
            expire(tx, "metrics", plan.expired)
            return plan.points

    def _settle(
        self, batch: list[Point], outcome: ExportResult, unsent: list[Point], tx: Transaction
    ) -> None:
        self._account(tx, outcome, len(batch))
        if not self.target.delta:
            return
        if isinstance(outcome, Accepted):
            exports.accept(tx, _offers(batch))
        else:
            exports.withdraw(tx, _offers(unsent if isinstance(outcome, otlp.Unanswered) else batch + unsent))


def _offers(points: list[Point]) -> list[tuple[SeriesKey, float]]:
    return [
        ((point.metric.name, point.labels), point.time) for point in points if point.metric.kind != "gauge"
    ]


_FLUSH_SECONDS = 3


class Exporter:
    def __init__(self, ledger: Ledger, settings: CoreSettings, clock: Clock) -> None:
        """Blocks for a moment. A signal whose variables cannot be used is failing, and stops nothing else."""
        self._ledger, self._clock = ledger, clock
        self._senders: dict[environment.OtlpSignal, OtlpSender] = {}
        warnings: list[str] = []
        wanted = [
            signal for signal in environment.SIGNALS if environment.is_exported(signal, warnings.append)
        ]
        with ledger.write(exports.EXPORT_SCOPE) as tx:
            properties.put(tx, exports.SPANS_WANTED, "yes" if "traces" in wanted else "no")
            # One id for every replica and restart, so that a back end sees one writer of each series.
            instance_id = properties.setdefault(tx, "instance_id", str(uuid.uuid4()))
            for signal in environment.SIGNALS:
                (exports.count if signal in wanted else exports.switch_off)(tx, signal)
            for signal in wanted:
                try:
                    target = environment.target_of(signal, warnings.append)
                    envelope = Envelope(instance_id, warnings.append)
                    kind = SpanSender if signal == "traces" else MetricSender
                    self._senders[signal] = kind(ledger, target, envelope, clock, settings)
                    log.info("Exporting %s.", target)
                except UserError as error:
                    problem = f"OTLP {signal} cannot be exported. {error}."
                    exports.note_attempt(tx, signal, clock(), problem)
                    log.error("%s", problem)
        for warning in dict.fromkeys(warnings):
            log.warning("%s", warning)

    def jobs(self) -> list[Job]:
        own = [Job(f"export:{name}", each.target.interval, each.run) for name, each in self._senders.items()]
        return own if "traces" in self._senders else [*own, Job("span expiry", MINUTE, self._expire_spans)]

    async def _expire_spans(self) -> None:
        """While nothing sends them, spans still wait their usual time, in case that is a mistake."""
        before = self._clock() - MAX_SPAN_AGE
        while old := await self._ledger.read_in_thread(partial(exports.older_than, time=before)):
            await self._ledger.write_in_thread(exports.EXPORT_SCOPE, partial(_expire_bundles, old))

    async def aclose(self) -> None:
        """Tries a short last flush. Whatever it leaves is in the ledger for the next start."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                flushes = (sender.flush() for sender in self._senders.values())
                await asyncio.gather(*flushes, return_exceptions=True)
        for sender in self._senders.values():
            await sender.aclose()
