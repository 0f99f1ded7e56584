"""Runs jobs with APScheduler, each only while this replica holds its lease."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from turnmeter.jobs import Failures, Job
from turnmeter.ledger.leases import Leases

_CLAIM_EVERY = 2
_GRACE = 2  # Seconds for a job to finish on the way out, so that a message in flight is not sent twice.


def _lease(job: Job) -> str:
    return job.lease or job.name


class _Every(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own interval lists each run that a clock jump passed over, which can take hours."""

    def __init__(self, seconds: float) -> None:
        self._interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        planned = (previous_fire_time or now) + self._interval
        return planned if planned > now else now + self._interval


class Scheduler:
    def __init__(self, jobs: Sequence[Job], leases: Leases) -> None:
        self._jobs, self._leases = jobs, leases
        self._held: frozenset[str] = frozenset()
        self._running: dict[Job, asyncio.Task[None]] = {}
        self._failures = {job: Failures(job.name) for job in jobs}
        self._claim_failures = Failures("Claiming leases")
        # `_start` prevents overlaps itself, and without APScheduler's warning.
        defaults = {"misfire_grace_time": None, "max_instances": 100}
        self._timer = AsyncIOScheduler(timezone=UTC, job_defaults=defaults)

    async def run(self) -> None:
        """Until it is cancelled."""
        for job in self._jobs:
            self._timer.add_job(self._start, _Every(job.interval), [job], id=job.name)
        self._timer.start()
        # A thread of its own: a claim that waited behind other work would lose the leases.
        claims = ThreadPoolExecutor(1, "leases")
        try:
            while True:
                self._follow(await self._claim(claims))
                await asyncio.sleep(_CLAIM_EVERY)
        finally:
            claims.shutdown(wait=False)
            await self._stop()

    async def _claim(self, claims: ThreadPoolExecutor) -> frozenset[str]:
        names = sorted(set(map(_lease, self._jobs)))
        try:
            held = await asyncio.get_running_loop().run_in_executor(claims, self._leases.claim, names)
        except Exception as error:  # Otherwise every job would end, in a process that still looks healthy.
            self._claim_failures.add(error)
            return frozenset()
        self._claim_failures.clear()
        return held

    def _follow(self, held: frozenset[str]) -> None:
        gained, self._held = held - self._held, held
        now = datetime.now(UTC)
        for job in self._jobs:
            timer, task = self._timer.get_job(job.name), self._running.get(job)
            if _lease(job) not in held:
                if task and not task.cancelling():
                    task.cancel()
            # APScheduler goes by the wall clock, and would wait out a jump backwards.
            elif _lease(job) in gained or timer.next_run_time > now + timedelta(seconds=job.interval + 1):
                timer.modify(next_run_time=now)
        self._timer.wakeup()  # It may have gone to sleep by a clock that has since been put right.

    async def _start(self, job: Job) -> None:
        if _lease(job) in self._held and job not in self._running:
            self._running[job] = task = asyncio.create_task(self._run(job))
            task.add_done_callback(lambda _: self._running.pop(job))

    async def _run(self, job: Job) -> None:
        try:
            await job.run()
            self._failures[job].clear()
        except Exception as error:
            self._failures[job].add(error)

    async def _stop(self) -> None:
        self._held = frozenset()
        self._timer.pause()
        await asyncio.sleep(0)  # Lets the starts that are under way see that they are too late.
        self._timer.shutdown()
        for job, task in self._running.items():
            if job.endless:
                task.cancel()
        for timeout in (_GRACE, 3 * _GRACE):
            if self._running:
                await asyncio.wait(self._running.values(), timeout=timeout)
            for task in self._running.values():
                task.cancel()
