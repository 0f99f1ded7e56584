import asyncio
import logging
from contextlib import asynccontextmanager, nullcontext, suppress

import pytest

from turnmeter.errors import UserError
from turnmeter.jobs import Job, JobGroup
from turnmeter.service import scheduling
from turnmeter.service.scheduling import Scheduler

SOON, NEVER = 0.01, 10**6


class Leases:
    """Holds all but `others`."""

    def __init__(self, *others):
        self.others, self.claims, self.error = set(others), 0, None

    def claim(self, names):
        self.claims += 1
        if self.error:
            raise self.error.with_traceback(None)
        return frozenset(names) - self.others

    async def rounds(self, count=3):
        wanted = self.claims + count
        await until(lambda: self.claims >= wanted)


class Work:
    """Waits for `gate` in each run, and then raises `error` if there is one."""

    def __init__(self, blocked=False):
        self.started = self.finished = self.cancelled = 0
        self.gate, self.error = asyncio.Event(), None
        if not blocked:
            self.gate.set()

    async def __call__(self):
        self.started += 1
        try:
            await self.gate.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        if self.error:
            raise self.error.with_traceback(None)
        self.finished += 1

    async def runs(self, count=3):
        wanted = self.started + count
        await until(lambda: self.started >= wanted)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.002)


@asynccontextmanager
async def scheduled(leases, *jobs):
    task = asyncio.create_task(Scheduler(jobs, leases).run())
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


@pytest.fixture(autouse=True)
def quick_claims(monkeypatch):
    monkeypatch.setattr(scheduling, "_CLAIM_EVERY", SOON)
    monkeypatch.setattr(scheduling, "_GRACE", SOON)


async def test_a_job_runs_at_once_and_then_at_its_interval():
    often, seldom = Work(), Work()
    async with scheduled(Leases(), Job("often", SOON, often), Job("seldom", NEVER, seldom)):
        await often.runs(10)
    assert seldom.finished == 1


async def test_a_slow_job_neither_overlaps_itself_nor_holds_up_another(caplog):
    slow, other = Work(blocked=True), Work()
    async with scheduled(Leases(), Job("slow", SOON, slow), Job("other", SOON, other)):
        await other.runs(10)
        assert slow.started == 1
        slow.gate.set()
        await slow.runs()
    assert [record for record in caplog.records if record.levelno > logging.INFO] == []


async def test_jobs_follow_their_lease():
    leases, owner, sharer = Leases("checks"), Work(blocked=True), Work()
    async with scheduled(leases, Job("checks", NEVER, owner), Job("gauges", NEVER, sharer, lease="checks")):
        await leases.rounds()
        assert owner.started == sharer.started == 0
        leases.others = set()
        await until(lambda: owner.started and sharer.started)
        leases.others = {"checks"}
        await until(lambda: owner.cancelled)
        leases.others = set()
        await until(lambda: owner.started == sharer.started == 2)


async def test_a_claim_that_fails_stops_the_jobs_only_until_one_works(caplog):
    leases, work = Leases(), Work(blocked=True)
    async with scheduled(leases, Job("job", SOON, work)):
        await work.runs(1)
        leases.error = RuntimeError()
        await leases.rounds()
        await until(lambda: work.cancelled)
        leases.error = None
        await until(lambda: work.started == 2)
    assert caplog.text.count("Claiming leases failed") == 1


async def test_a_failure_is_logged_once_and_so_is_its_end(caplog):
    caplog.set_level(logging.INFO, "turnmeter")
    work = Work()
    work.error = ExceptionGroup("workers", [UserError("The ledger is locked.")])
    async with scheduled(Leases(), Job("checks", SOON, work)):
        await work.runs()
        work.error = None
        await work.runs()
    assert caplog.messages == [
        "checks failed and will be tried again. The ledger is locked.",
        "checks works again.",
    ]


async def test_a_fault_of_ours_is_logged_by_its_place_and_not_by_its_message(caplog):
    work = Work()
    work.error = KeyError("card 4111")
    async with scheduled(Leases(), Job("checks", SOON, work)):
        await work.runs()
    assert "KeyError" in caplog.text and "test_scheduling.py" in caplog.text and "4111" not in caplog.text


async def test_a_stop_cancels_a_group_s_jobs_and_lets_the_others_finish(monkeypatch):
    monkeypatch.setattr(scheduling, "_GRACE", 60)
    endless, sending = Work(blocked=True), Work(blocked=True)
    jobs = JobGroup("server", lambda: nullcontext([Job("poll", SOON, endless)])), Job("slack", SOON, sending)
    async with scheduled(Leases(), *jobs) as task:
        await until(lambda: endless.started and sending.started)
        task.cancel()
        await until(lambda: endless.cancelled)
        sending.gate.set()
        await until(task.done)
    assert (sending.started, sending.finished, sending.cancelled) == (1, 1, 0)


async def test_a_stop_cancels_a_job_that_hangs():
    work = Work(blocked=True)
    async with scheduled(Leases(), Job("slack", SOON, work)):
        await work.runs(1)
    assert work.cancelled == 1


async def test_a_group_s_state_lasts_as_long_as_its_lease():
    leases, work, steps = Leases(), Work(blocked=True), []

    @asynccontextmanager
    async def following():
        steps.append("opened")
        try:
            yield [Job("poll", NEVER, work)]
        finally:
            steps.append(f"closed after {work.cancelled}")

    async with scheduled(leases, JobGroup("server", following)):
        await work.runs(1)
        leases.others = {"server"}
        await until(lambda: len(steps) == 2)
        leases.others = set()
        await until(lambda: work.started == 2)
    assert steps == ["opened", "closed after 1", "opened", "closed after 2"]


async def test_a_job_can_choose_its_own_pause_and_can_do_without_a_lease():
    work = Work()
    async with scheduled(Leases("job"), Job("job", NEVER, work, lease=None, pause=lambda took: 0)):
        await work.runs(10)
    assert work.finished >= 9
