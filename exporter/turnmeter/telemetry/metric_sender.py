"""Sends a snapshot of the metrics, as totals or as deltas."""

import asyncio
from functools import partial

from turnmeter.clock import Clock
from turnmeter.config.settings import CoreSettings
from turnmeter.errors import TryLater
from turnmeter.ledger import delta_checkpoints, exports, properties
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.ledger.series import SeriesKey
from turnmeter.telemetry import delta
from turnmeter.telemetry.metrics import Point
from turnmeter.telemetry.otlp.environment import Target
from turnmeter.telemetry.otlp.messages import Envelope, batches
from turnmeter.telemetry.otlp.transport import Accepted, TooLarge, Unanswered
from turnmeter.telemetry.sender import ExportResult, OtlpSender, expire
from turnmeter.telemetry.snapshot import snapshot


class MetricSender(OtlpSender):
    def __init__(
        self, ledger: Ledger, target: Target, envelope: Envelope, clock: Clock, settings: CoreSettings
    ) -> None:
        super().__init__(ledger, target, envelope, clock)
        self._settings = settings
        self._encode = partial(envelope.metrics, currency=settings.currency, delta=target.delta)

    async def _export(self) -> None:
        waiting = list(batches(await asyncio.to_thread(self._collect)))
        while waiting:
            batch = waiting.pop(0)
            outcome = await self._send(await asyncio.to_thread(self._encode, batch))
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
            totals = [
                point._replace(start=point.start or began, time=now)
                for point in snapshot(tx, self._settings, now)
            ]
            if not self.target.delta:
                return totals
            plan = delta.plan(
                totals,
                delta_checkpoints.all_checkpoints(tx),
                float(properties.setdefault(tx, "deltas_since", str(now))),
            )
            delta_checkpoints.store(tx, plan.checkpoints)
            expire(tx, "metrics", plan.expired)
            return plan.points

    def _settle(
        self, batch: list[Point], outcome: ExportResult, unsent: list[Point], tx: Transaction
    ) -> None:
        self._account(tx, outcome, len(batch))
        if not self.target.delta:
            return
        if isinstance(outcome, Accepted):
            delta_checkpoints.accept(tx, _offers(batch))
        else:
            delta_checkpoints.withdraw(
                tx, _offers(unsent if isinstance(outcome, Unanswered) else batch + unsent)
            )


def _offers(points: list[Point]) -> list[tuple[SeriesKey, float]]:
    return [
        ((point.metric.name, point.labels), point.time) for point in points if point.metric.kind != "gauge"
    ]
