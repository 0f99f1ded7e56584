"""OTLP export, as the service and the doctor use it."""

import asyncio
import logging
import time
import uuid
from collections.abc import Sequence
from contextlib import aclosing, suppress
from functools import partial
from urllib.parse import urlsplit

from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans

from turnmeter import __version__
from turnmeter.clock import MINUTE, Clock
from turnmeter.config.settings import CoreSettings
from turnmeter.errors import UserError
from turnmeter.jobs import CheckResult, Job
from turnmeter.ledger import exports, properties, span_outbox
from turnmeter.ledger.database import Ledger, Transaction
from turnmeter.model.sessions import Owner, SourceProfile
from turnmeter.model.turns import Facts, Turn, TurnNews
from turnmeter.model.usage import Totals
from turnmeter.telemetry.metrics import BUILD_INFO, Point
from turnmeter.telemetry.otlp.environment import (
    SIGNALS,
    OtlpSignal,
    Target,
    is_exported,
    resource_attributes,
    target_of,
)
from turnmeter.telemetry.otlp.messages import Envelope
from turnmeter.telemetry.senders import (
    MetricSender,
    OtlpSender,
    SpanSender,
    attempt,
    expire,
    open_transport,
    problem_of,
)
from turnmeter.telemetry.spans import MAX_SPAN_AGE, add_turn

log = logging.getLogger(__name__)

_FLUSH_SECONDS = 3


class Exporter:
    def __init__(self, ledger: Ledger, settings: CoreSettings, clock: Clock) -> None:
        """Blocks for a moment. A signal whose variables cannot be used is failing, and stops nothing else."""
        self._ledger, self._clock = ledger, clock
        self._senders: dict[OtlpSignal, OtlpSender] = {}
        warnings: list[str] = []
        wanted = [signal for signal in SIGNALS if is_exported(signal, warnings.append)]
        with ledger.write(exports.EXPORT_SCOPE) as tx:
            properties.put(tx, exports.SPANS_WANTED, "yes" if "traces" in wanted else "no")
            # One id for every replica and restart, so that a back end sees one writer of each series.
            instance_id = properties.setdefault(tx, "instance_id", str(uuid.uuid4()))
            for signal in SIGNALS:
                (exports.count if signal in wanted else exports.switch_off)(tx, signal)
            for signal in wanted:
                try:
                    target, envelope = (
                        target_of(signal, warnings.append),
                        Envelope(instance_id, warnings.append),
                    )
                    self._senders[signal] = (
                        SpanSender(ledger, target, envelope, clock)
                        if signal == "traces"
                        else MetricSender(ledger, target, envelope, clock, settings)
                    )
                    log.info("Exporting %s.", _summary(target))
                except UserError as error:
                    problem = f"OTLP {signal} cannot be exported. {error}."
                    exports.note_attempt(tx, signal, clock(), problem)
                    log.error("%s", problem)
        for warning in dict.fromkeys(warnings):
            log.warning("%s", warning)

    def jobs(self) -> list[Job]:
        jobs = [Job(f"export:{name}", each.target.interval, each.run) for name, each in self._senders.items()]
        return jobs if "traces" in self._senders else [*jobs, Job("span expiry", MINUTE, self._expire_spans)]

    async def _expire_spans(self) -> None:
        """While nothing sends them, spans still wait their usual time, in case that is a mistake."""
        before = self._clock() - MAX_SPAN_AGE
        while old := await self._ledger.read_in_thread(partial(span_outbox.older_than, time=before)):
            await self._ledger.write_in_thread(exports.EXPORT_SCOPE, partial(_expire, old))

    async def aclose(self) -> None:
        """Tries a short last flush. Whatever it leaves is in the ledger for the next start."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                await asyncio.gather(
                    *(sender.flush() for sender in self._senders.values()), return_exceptions=True
                )
        for sender in self._senders.values():
            await sender.aclose()


def _expire(bundles: Sequence[int], tx: Transaction) -> None:
    expire(tx, "traces", span_outbox.remove(tx, bundles))


async def check_receivers(send_test: bool) -> list[CheckResult]:
    """Sends each receiver an empty request or, with `send_test`, one span and one data point."""
    warnings: list[str] = []
    results = []
    for signal in SIGNALS:
        try:
            if is_exported(signal, warnings.append):
                resource_attributes(warnings.append)
                results += await _check_receiver(target_of(signal, warnings.append), send_test)
        except UserError as error:
            results.append(CheckResult("problem", str(error)))
    results += (
        CheckResult("warning", warning, "Correct it, or unset it for Turnmeter.") for warning in warnings
    )
    return list(dict.fromkeys(results)) or [
        CheckResult("ok", "OTLP export is off. OTEL_EXPORTER_OTLP_ENDPOINT switches it on.")
    ]


def _summary(target: Target) -> str:
    return f"{target.signal} to {target.host} over {target.protocol}{', as deltas' if target.delta else ''}"


async def _check_receiver(target: Target, send_test: bool) -> list[CheckResult]:
    request = _test_request(target, with_sample=send_test)
    async with aclosing(open_transport(target, time.time)) as transport:
        problem = problem_of(await attempt(transport, request), target)
    if problem:
        results = [CheckResult("problem", problem, _port_hint(target))]
    else:
        results = [
            CheckResult(
                "ok", f"OTLP {_summary(target)}: {'a test was accepted' if send_test else 'it answers'}."
            )
        ]
    if target.signal == "metrics" and "dd-api-key" in target.headers and not target.delta:
        fix = "Set OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=delta."
        results.append(CheckResult("problem", "Datadog's intake refuses cumulative metrics.", fix))
    return results


def _port_hint(target: Target) -> str:
    port, is_grpc = urlsplit(target.url).port, target.protocol == "grpc"
    if port == (4318 if is_grpc else 4317):
        usual = "http/protobuf" if is_grpc else "grpc"
        return f"Port {port} usually speaks {usual}: set OTEL_EXPORTER_OTLP_PROTOCOL={usual}."
    return f"Check {target.variable('ENDPOINT').name} and the receiver's own log."


def _test_request(target: Target, *, with_sample: bool) -> bytes:
    """Neither sample holds usage, so a test changes no sum."""
    now, envelope = time.time(), Envelope("doctor")
    if target.signal == "metrics":
        point = Point(BUILD_INFO, (__version__, ""), (1,), now, now)
        return envelope.metrics([point] if with_sample else [], "", delta=target.delta)
    turn = Turn(
        number=1, id=uuid.uuid4().hex, start=now, time=now, stored_at=now, place=1, position=1, warmup=False
    )
    turn.totals, turn.facts = Totals(unmetered_turns=1), Facts(owner=Owner(agent="turnmeter-doctor"))
    news = TurnNews(session="turnmeter-doctor", turn=turn, closing=True)
    scope = ScopeSpans()
    if with_sample:
        add_turn(scope, news, "doctor", SourceProfile("doctor"), "")
    return envelope.spans(scope.SerializeToString())
