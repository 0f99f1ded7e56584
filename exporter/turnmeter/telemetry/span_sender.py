"""Drains the outbox of spans. A bundle leaves it only once the receiver has answered for it."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans, Span

from turnmeter.errors import TryLater
from turnmeter.ledger import span_outbox
from turnmeter.ledger.database import Transaction
from turnmeter.ledger.span_outbox import Bundle
from turnmeter.telemetry.otlp.transport import Accepted, TooLarge
from turnmeter.telemetry.sender import ExportResult, OtlpSender, expire
from turnmeter.telemetry.spans import MAX_SPAN_AGE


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
            await self._write(lambda tx: expire(tx, "traces", span_outbox.remove(tx, expired)))
            return True
        if stale := {key: bundle for key, bundle in bundles.items() if bundle.oldest < cutoff}:
            await self._write(partial(self._trim, stale, cutoff))
            return True
        if not bundles:
            return False
        payload = b"".join(bundle.payload for bundle in bundles.values())
        outcome = await self._send(self._envelope.spans(payload))
        if isinstance(outcome, TooLarge) and sum(bundle.spans for bundle in bundles.values()) > 1:
            self._max_bytes = min(self._max_bytes, len(payload) // 2)
            if len(bundles) == 1:
                await self._write(partial(_halve, *bundles.popitem()))
            return True
        await self._write(partial(self._settle, list(bundles), outcome))
        return more and isinstance(outcome, Accepted)

    def _read(self, cutoff: float) -> tuple[Sequence[int], dict[int, Bundle], bool]:
        with self._ledger.read() as tx:
            if expired := span_outbox.older_than(tx, cutoff):
                return expired, {}, True
            # Less after each failure, in case the link is too slow for a full request.
            return (), *span_outbox.next_bundles(tx, self._max_bytes >> min(self._failures, 4))

    def _settle(self, keys: list[int], outcome: ExportResult, tx: Transaction) -> None:
        self._account(tx, outcome, 0 if isinstance(outcome, TryLater) else span_outbox.remove(tx, keys))
        if isinstance(outcome, TooLarge):  # One span was to blame, and says nothing of the usual limit.
            self._max_bytes = SpanSender._max_bytes

    def _trim(self, bundles: dict[int, Bundle], cutoff: float, tx: Transaction) -> None:
        """Drops the spans that are too old from bundles that hold younger ones too."""
        for key, bundle in bundles.items():
            young = [span for span in _spans(bundle) if _end(span) >= cutoff]
            if span_outbox.remove(tx, [key]):
                span_outbox.enqueue(tx, [_rebundle(bundle, young)] if young else [])
                expire(tx, "traces", bundle.spans - len(young))


def _halve(key: int, bundle: Bundle, tx: Transaction) -> None:
    spans, middle = _spans(bundle), bundle.spans // 2
    if span_outbox.remove(tx, [key]):
        span_outbox.enqueue(tx, [_rebundle(bundle, spans[:middle]), _rebundle(bundle, spans[middle:])])


def _spans(bundle: Bundle) -> list[Span]:
    return list(ScopeSpans.FromString(bundle.payload).spans)


def _end(span: Span) -> float:
    return span.end_time_unix_nano / 1e9


def _rebundle(bundle: Bundle, spans: list[Span]) -> dict[str, Any]:
    ends, payload = list(map(_end, spans)), ScopeSpans(spans=spans).SerializeToString()
    return bundle._replace(oldest=min(ends), newest=max(ends), spans=len(spans), payload=payload).packed()
