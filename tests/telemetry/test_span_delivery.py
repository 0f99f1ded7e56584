import asyncio
import logging

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.backends import decode, scraped, span_usage, spans_of
from tests.support.facts import reading, turn
from tests.support.receivers import DROP, HANG, Answer
from turnmeter.model.times import HOUR
from turnmeter.telemetry import exporter

PASSING = [
    Answer(429),
    Answer(502),
    Answer(503),
    Answer(504),
    DROP,
    Answer(302, headers={"Location": "/sign-in"}),
    Answer(200, "\n<!DOCTYPE html><p>Sign in"),
]


def partial(rejected, message):
    return ExportTraceServiceResponse(
        partial_success={"rejected_spans": rejected, "error_message": message}
    ).SerializeToString()


@pytest.mark.parametrize("answer", PASSING, ids=lambda answer: answer.status)
async def test_spans_wait_through_a_passing_failure_and_keep_their_ids(rig, sink, clock, answer):
    rig.start(sink.url)
    rig.spend()
    sink.answer(answer)
    await rig.export("traces")
    assert (rig.waiting, rig.health("traces").failing_since) == (2, clock())
    await rig.export("traces", after=1)
    first, second = sink.requests
    assert first.body == second.body
    assert (rig.waiting, *rig.health("traces")[1:]) == (0, 2, 0, 0, clock(), None, None)


async def test_five_thousand_turns_outlast_a_stalled_receiver_and_a_restart(both, sink):
    both.start(sink.url, TIMEOUT=200)
    both.spend(10, turns=5000)
    sink.answer(HANG)
    await both.export("traces")
    assert "did not answer in time" in both.health("traces").problem
    sink.stop()
    await both.export("traces", after=60)
    assert "connection was refused" in both.health("traces").problem
    assert scraped(both.scrape(), "turnmeter_outbox_age_seconds") == 60
    assert scraped(both.scrape(), "turnmeter_exports_failing", signal="traces") == 1
    sink.start()
    both.start(TIMEOUT=60_000)
    await both.export("traces")
    spans = sink.spans
    assert (len(spans), span_usage(spans)["input_tokens"], both.waiting) == (10_000, 50_000, 0)
    assert max(len(request.body) for request in sink.requests) < 2_010_000


async def test_retry_after_is_honoured(rig, sink):
    rig.start(sink.url)
    rig.spend()
    sink.answer(429, headers={"Retry-After": "120"})
    for after in (0, 119):
        await rig.export("traces", after)
    assert len(sink.requests) == 1
    await rig.export("traces", after=1)
    assert len(sink.spans) == 2


async def test_a_clock_that_goes_back_does_not_stretch_a_pause(rig, sink):
    rig.start(sink.url)
    rig.spend()
    sink.answer(503)
    await rig.export("traces")
    await rig.export("traces", after=-1200)
    assert rig.waiting == 0


@pytest.mark.parametrize("status", [400, 500])
async def test_a_refusal_is_counted_logged_and_not_retried(rig, sink, caplog, status):
    rig.start(sink.url)
    rig.spend()
    sink.answer(status)
    for after in (0, 60):
        await rig.export("traces", after)
    assert len(sink.requests) == 1
    assert scraped(rig.scrape(), "turnmeter_exports_refused_total", signal="traces") == 2
    assert f"refused traces: it answered {status}" in caplog.text


@pytest.mark.parametrize(
    ("status", "body", "kind"),
    [
        (401, Status(message="the key k3y-s3cr3t is unknown").SerializeToString(), "application/x-protobuf"),
        (403, {"errors": ["the key k3y-s3cr3t is unknown"]}, "application/json"),
        (404, "the key k3y-s3cr3t is unknown\n", "text/plain"),
    ],
)
async def test_spans_wait_until_the_key_is_mended_and_the_log_has_the_reason(
    rig, sink, caplog, status, body, kind
):
    rig.start(sink.url, HEADERS="api-key=k3y-s3cr3t")
    working, sink.default = sink.default, Answer(status, body, {"Content-Type": kind})
    for _ in range(30):
        rig.spend()
        await rig.export("traces", 2)
    assert "the key *** is unknown" in caplog.text
    sink.default = working
    await rig.export("traces", 30)
    assert (len(sink.spans), rig.health("traces").refused, rig.waiting) == (60, 0, 0)


async def test_spans_expire_though_export_has_been_switched_off(rig, sink, clock):
    rig.start(sink.url)
    rig.spend()
    (expiry,) = rig.start(OTEL_SDK_DISABLED="true").jobs()
    clock.advance(3600)
    await expiry.run()
    assert (rig.waiting, scraped(rig.scrape(), "turnmeter_outbox_age_seconds")) == (2, 0)
    clock.advance(18 * 3600)
    await expiry.run()
    assert (rig.waiting, rig.health("traces").expired) == (0, 2)


async def test_a_receiver_that_refuses_everything_does_not_burn_the_backlog(rig, sink):
    rig.start(sink.url)
    rig.spend(turns=3000)
    sink.default = Answer(400)
    for _ in range(3):
        await rig.export("traces")
    assert len(sink.requests) == 1
    assert rig.waiting + rig.health("traces").refused == 6000 > rig.health("traces").refused


@pytest.mark.parametrize(
    "body",
    [
        partial(1, "key s3cr3t-key\x1b[2J is over quota"),
        {"partialSuccess": {"rejectedSpans": "1", "errorMessage": "key s3cr3t-key\x1b[2J is over quota"}},
    ],
)
async def test_a_partial_rejection_is_counted_and_never_retried(rig, sink, caplog, body):
    rig.start(sink.url, HEADERS="authorization=Bearer%20s3cr3t-key")
    rig.spend()
    sink.answer(200, body)
    for after in (0, 60):
        await rig.export("traces", after)
    health = rig.health("traces")
    assert (len(sink.requests), health.accepted, health.refused) == (1, 1, 1)
    assert "key *** [2J is over quota" in health.problem
    assert health.problem in caplog.text


@pytest.mark.parametrize(
    "answer",
    [Answer(202, {}), Answer(200, "OK"), Answer(200, "{" * 10**6), Answer(200, partial(0, "use gzip"))],
    ids=["202", "text", "endless", "warning"],
)
async def test_other_good_replies_count_as_accepted(rig, sink, answer):
    rig.start(sink.url)
    rig.spend()
    sink.answer(answer)
    await rig.export("traces")
    assert (rig.health("traces").accepted, rig.health("traces").problem) == (2, None)


async def test_a_request_that_is_too_large_is_split(both, sink):
    both.start(sink.url)
    both.spend(10, turns=250)
    sink.default = lambda request: Answer(413 if len(request.body) > 30_000 else 200, b"")
    await both.export("traces")
    assert (len(sink.spans), span_usage(sink.spans)["input_tokens"]) == (500, 2500)
    assert (both.waiting, both.health("traces").refused) == (0, 0)


async def test_one_span_that_never_fits_is_refused_alone(rig, sink, clock):
    rig.start(sink.url)
    rig.spend(turns=3)
    rig.book(turn(clock()), session="odd", labels=tuple(f"{n:200}" for n in range(50)))
    sink.default = lambda request: Answer(413 if len(request.body) > 8000 else 200, b"")
    for after in (0, 60):
        await rig.export("traces", after)
    assert (len(sink.spans), rig.health("traces").refused, rig.waiting) == (6, 1, 0)


async def test_live_spans_go_ahead_of_a_backlog(rig, sink, clock):
    rig.start(sink.url)
    rig.book(*(turn(clock() - HOUR, reading()) for _ in range(2000)), session="before")
    rig.spend()
    rig.book(*(turn(clock() - HOUR, reading()) for _ in range(2000)), session="after")
    await rig.export("traces")
    first = spans_of(decode(sink.requests[0], "traces"))
    assert "s1" in {span.attributes["gen_ai.conversation.id"] for span in first}
    assert len(first) < 4000
    assert rig.waiting == 0


async def test_spans_expire_one_by_one_and_are_counted(both, sink, clock, caplog):
    both.start(sink.url)
    start = clock()
    both.spend(1)
    clock.advance(2 * HOUR)
    both.book(turn(start + 1, reading(10)), turn(clock(), reading(100)))
    await both.export("traces", after=17 * HOUR)
    assert span_usage(sink.spans)["input_tokens"] == 100
    assert scraped(both.scrape(), "turnmeter_exports_expired_total", signal="traces") == 4
    assert "2 spans grew too old" in caplog.text


async def test_an_outage_is_logged_once_and_so_is_its_end(rig, sink, caplog):
    caplog.set_level(logging.INFO, "turnmeter.telemetry.exporter")
    rig.start(sink.url)
    rig.spend()
    sink.answer(503, times=3)
    for _ in range(4):
        await rig.export("traces", after=60)
    assert [r.levelname for r in caplog.records if r.name.endswith("exporter")][2:] == ["WARNING", "INFO"]


async def test_two_replicas_that_send_the_same_spans_count_them_once(both, sink):
    replicas = both.start(sink.url, OTEL_METRICS_EXPORTER="none"), both.start()
    both.spend(turns=10)
    await asyncio.gather(*(replica.jobs()[0].run() for replica in replicas))
    assert both.health("traces").accepted == 20
    assert span_usage(sink.spans)["input_tokens"] == 10_000


async def test_a_stalled_signal_does_not_hold_up_the_other_or_the_shutdown(rig, sink, monkeypatch):
    monkeypatch.setattr(exporter, "_FLUSH_SECONDS", 2)
    rig.start(sink.url, TIMEOUT=600_000)
    for signal in ("traces", "metrics"):
        await rig.export(signal)
    rig.spend()
    sink.default = lambda request: HANG if "metrics" in request.path else Answer(body=b"")
    await rig.exporter.aclose()
    assert len(sink.spans) == 2


async def test_a_replica_without_the_job_does_not_flush(rig, sink):
    rig.start(sink.url)
    rig.spend()
    await rig.exporter.aclose()
    assert (sink.requests, rig.waiting) == ([], 2)


async def test_a_signal_that_is_switched_off_is_no_longer_failing(rig, sink):
    rig.start(sink.url)
    rig.spend()
    sink.answer(503)
    await rig.export("traces")
    assert [job.name for job in rig.start(OTEL_SDK_DISABLED="TRUE").jobs()] == ["span expiry"]
    assert (rig.health("traces").failing_since, rig.waiting) == (None, 2)
