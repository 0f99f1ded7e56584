import asyncio
import random

import pytest

from tests.support.backends import decode, points_of, samples, total
from tests.support.facts import reading, result, settings, turn
from tests.support.receivers import DROP, HANG, Answer
from turnmeter.model.times import DAY, HOUR
from turnmeter.telemetry.metrics import METRICS

DELTA = {"METRICS_TEMPORALITY_PREFERENCE": "delta"}


def tokens(points):
    return [p for p in points if p.name == "turnmeter.tokens" and p.labels["kind"] == "uncached_input"]


def heard(requests):
    return [point for request in requests for point in points_of(decode(request, "metrics"))]


async def test_otlp_and_the_scrape_show_the_same(rig, sink, clock):
    rig.settings = settings(servers=[{"url": "localhost:8800"}])
    rig.start(sink.url)
    rig.book(turn(clock(), reading(1000, 50, cached=800), tool_events=(result("local:big", 3400, clock()),)))
    clock.advance(60)
    text = rig.scrape()
    await rig.export("metrics")
    assert len(sink.points) > 30
    for point in sink.points:
        name = METRICS[point.name].prometheus_name
        labels = dict.fromkeys(METRICS[point.name].labels, "") | point.labels
        assert samples(text, name + ("_sum" if point.buckets else ""), **labels) == [(labels, point.value)]
        if point.buckets:
            counts = [value for _, value in samples(text, f"{name}_bucket", **labels)]
            assert counts == [sum(point.buckets[: n + 1]) for n in range(len(point.buckets))]
    units = {m.name: m.unit for m in sink.messages("metrics")[0].resource_metrics[0].scope_metrics[0].metrics}
    assert units["turnmeter.cost"] == "{USD}"


async def test_cumulative_series_keep_their_start_and_writer_across_restarts(both, sink, clock):
    began = clock()
    for amount in (10, 15):
        both.start(sink.url)
        both.spend(amount)
        await both.export("metrics", after=60)
    first, second = tokens(sink.points)
    assert [(p.value, p.start, p.delta) for p in (first, second)] == [(10, began, False), (25, began, False)]
    assert first.resource == second.resource
    assert first.resource["service.name"] == "turnmeter"


async def test_deltas_survive_a_restart_and_none_is_zero(both, sink):
    both.start(sink.url, **DELTA)
    for amount in (10, 15):
        both.spend(amount)
        await both.export("metrics", after=60)
    both.start()
    await both.export("metrics", after=60)
    both.spend(5)
    await both.export("metrics", after=60)
    points = tokens(sink.points)
    assert [(point.value, point.delta) for point in points] == [(10, True), (15, True), (5, True)]
    assert all(point.value or any(point.buckets) for point in sink.points if point.delta)
    assert [point.start for point in points[1:]] == [point.time for point in points[:-1]]
    histograms = [point for point in sink.points if point.name == "turnmeter.turn.input_tokens"]
    assert [(point.value, sum(point.buckets)) for point in histograms] == [(10, 1), (15, 1), (5, 1)]


@pytest.mark.parametrize("lost", [DROP, Answer(504)], ids=["dropped", "gateway"])
async def test_after_a_lost_reply_the_same_point_goes_again(both, sink, lost):
    both.start(sink.url, **DELTA)
    both.spend(10)
    sink.answer(lost)
    sink.answer(503)  # Which says nothing of the first attempt.
    await both.export("metrics", after=60)
    both.spend(15)
    both.start()
    for _ in range(3):
        await both.export("metrics", after=60)
    first, second, third, fourth = tokens(heard(sink.requests))
    assert first == second == third
    assert (third.value, fourth.value, fourth.start) == (10, 15, third.time)


async def test_a_job_that_is_cancelled_in_flight_counts_as_a_lost_reply(rig, sink):
    rig.start(sink.url, **DELTA)
    rig.spend(10)
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()
    sink.default = lambda _: loop.call_soon_threadsafe(arrived.set) and HANG
    job = asyncio.create_task(rig.export("metrics", after=60))
    await arrived.wait()
    job.cancel()
    sink.default = Answer(body=b"")
    await rig.export("metrics", after=60)
    first, second = tokens(heard(sink.requests))
    assert first == second


@pytest.mark.parametrize("status", [None, 403, 503], ids=["down", "refused", "busy"])
async def test_what_surely_did_not_arrive_is_carried_through_a_long_outage(rig, sink, clock, status):
    rig.start(sink.url, **DELTA)
    sink.answer(status, times=4) if status else sink.stop()
    await rig.export("metrics")
    for _ in range(3):
        rig.spend(10)
        await rig.export("metrics", after=HOUR)
    if not status:
        sink.start()
    await rig.export("metrics", after=60)
    assert [(point.value, point.time) for point in tokens(sink.points)] == [(30, clock())]


async def test_a_point_in_doubt_expires_rather_than_count_twice(rig, sink, clock, caplog):
    rig.start(sink.url, **DELTA)
    rig.spend(10)
    sink.answer(DROP)
    await rig.export("metrics", after=60)
    rig.spend(15)
    await rig.export("metrics", after=HOUR)
    assert [(point.value, point.time) for point in tokens(sink.points)] == [(15, clock())]
    assert rig.health("metrics").expired > 0
    assert "data points grew too old" in caplog.text


async def test_no_two_deltas_share_a_second(rig, sink):
    rig.start(sink.url, **DELTA)
    for after in (60, 0.2, 1):
        rig.spend(10)
        await rig.export("metrics", after)
    assert [point.value for point in tokens(sink.points)] == [10, 20]


async def test_switching_deltas_on_sends_no_spike(rig, sink):
    rig.spend(1_000_000)
    rig.start(sink.url, **DELTA)
    await rig.export("metrics", after=30 * DAY)
    rig.spend(10)
    await rig.export("metrics", after=60)
    assert total(sink.points, "turnmeter.tokens") == total(sink.points, "turnmeter.turn.input_tokens") == 10


@pytest.mark.parametrize("limit", [512 * 1024, 100_000])
async def test_many_series_fit_the_receivers_limit(rig, sink, clock, limit):
    rig.start(sink.url, **DELTA)
    for agent in range(10):
        usages = [reading(1, model=f"acme:{model:x>200}") for model in range(40)]
        rig.book(turn(clock(), *usages), session=f"s{agent}", agent=f"{agent:é>100}")
    sink.default = lambda request: Answer(413 if len(request.body) > limit else 200, b"")
    await rig.export("metrics", after=60)
    assert len(sink.accepted) > 1
    assert (len(sink.accepted) == len(sink.requests)) == (limit == 512 * 1024)
    assert total(sink.points, "turnmeter.tokens") == 400


async def test_deltas_add_up_under_any_mix_of_faults_and_replicas(both, sink):
    chance, stored, booked = random.Random(7), [], 0

    def receive(request):
        answer = chance.choice([Answer(body=b"")] * 3 + [DROP, Answer(504), Answer(503), Answer(400)])
        if answer.status == 200 or (answer.status in (0, 504) and chance.random() < 0.5):
            stored.append(request)
        return answer

    sink.default = receive
    replicas = both.start(sink.url, OTEL_TRACES_EXPORTER="none", **DELTA), both.start()
    for _ in range(25):
        booked += (amount := chance.randrange(1000))
        both.spend(amount)
        both.clock.advance(60)
        await asyncio.gather(*(replica.jobs()[0].run() for replica in replicas[: chance.randint(1, 2)]))
    sink.default = lambda request: stored.append(request) or Answer(body=b"")
    for _ in range(2):
        await both.export("metrics", after=60)
    assert total(heard(stored), "turnmeter.tokens") == booked
    assert total(heard(stored), "turnmeter.turn.input_tokens") == booked
