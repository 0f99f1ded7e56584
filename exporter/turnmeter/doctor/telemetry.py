"""Checks that each OTLP receiver takes what Turnmeter would send it."""

import time
import uuid
from contextlib import aclosing
from urllib.parse import urlsplit

from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans

from turnmeter import __version__, jobs
from turnmeter.errors import UserError
from turnmeter.jobs import CheckResult
from turnmeter.model.sessions import Owner, SourceProfile
from turnmeter.model.turns import Facts, Turn, TurnNews
from turnmeter.model.usage import Totals
from turnmeter.telemetry.exporter import attempt, open_transport, problem_of
from turnmeter.telemetry.metrics import BUILD_INFO, Point
from turnmeter.telemetry.otlp import environment
from turnmeter.telemetry.otlp.environment import Target
from turnmeter.telemetry.otlp.transport import Envelope
from turnmeter.telemetry.spans import add_turn


async def check_receivers(send_test: bool) -> list[CheckResult]:
    """Sends each receiver an empty request or, with `send_test`, one span and one data point."""
    warnings: list[str] = []
    results = []
    for signal in environment.SIGNALS:
        try:
            if environment.is_exported(signal, warnings.append):
                environment.resource_attributes(warnings.append)
                results += await _check_receiver(environment.target_of(signal, warnings.append), send_test)
        except UserError as error:
            results.append(jobs.problem(str(error)))
    results += (jobs.warning(warning, "Correct it, or unset it for Turnmeter.") for warning in warnings)
    off = jobs.ok("OTLP export is off. OTEL_EXPORTER_OTLP_ENDPOINT switches it on.")
    return list(dict.fromkeys(results)) or [off]


async def _check_receiver(target: Target, send_test: bool) -> list[CheckResult]:
    request = _test_request(target, with_sample=send_test)
    async with aclosing(open_transport(target, time.time)) as transport:
        problem = problem_of(await attempt(transport, request), target)
    if problem:
        results = [jobs.problem(problem, _port_hint(target))]
    else:
        found = "a test was accepted" if send_test else "it answers"
        results = [jobs.ok(f"OTLP {target}: {found}.")]
    if target.signal == "metrics" and "dd-api-key" in target.headers and not target.delta:
        fix = "Set OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=delta."
        results.append(jobs.problem("Datadog's intake refuses cumulative metrics.", fix))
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
