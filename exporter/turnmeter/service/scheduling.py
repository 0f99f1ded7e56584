"""Runs all periodic work with APScheduler, each job only while this replica holds its lease.

A job's next run is planned when its last one ends. So it never overlaps itself, it can choose its own pause,
and a clock that jumps ahead leaves no missed runs to catch up on.
"""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.date import DateTrigger

from turnmeter.jobs import Failures, Job, JobGroup
from turnmeter.ledger.leases import Leases
from turnmeter.outbound import backoff

_CLAIM_EVERY = 2
_GRACE = 2  # Seconds for a job to finish on the way out, so that a message in flight is not sent twice.
_LONGEST_BACKOFF = 5
_LONGEST_SEND = 40


class Scheduler:
    def __init__(self, jobs: Sequence[Job | JobGroup], leases: Leases) -> None:
        self._groups = [
            Job(group.name, 1, partial(self._run_group, group))
            for group in jobs
            if isinstance(group, JobGroup)
        ]
        self._jobs = [*self._groups, *(job for job in jobs if isinstance(job, Job))]
        self._leases, self._held = leases, frozenset[str]()
        self._finishing: Sequence[Job] = ()  # They have been replaced, and keep their leases until they end.
        self._active: dict[Job, Failures] = {}
        self._running: dict[Job, asyncio.Task[None]] = {}
        self._due: dict[Job, float] = {}  # When each waiting job should start, by the steady clock.
        self._claim_failures = Failures("Claiming leases")
        self._timer = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})

    async def run(self) -> None:
        """Runs until it is cancelled."""
        self._timer.start()
        # Leases are renewed outside APScheduler, and in a thread of their own. A renewal that waited for
        # the wall clock, or behind other work, would lose them.
        claims = ThreadPoolExecutor(1, "leases")
        try:
            while True:
                self._follow(await self._claim(claims))
                await asyncio.sleep(_CLAIM_EVERY)
        finally:
            claims.shutdown(wait=False)
            await self._stop()

    async def replace(self, old: Sequence[Job], new: Sequence[Job]) -> None:
        """The old jobs finish first, so that a message in flight is not sent twice."""
        self._jobs = [job for job in self._jobs if job not in old]
        for job in old:
            self._active.pop(job, None)
            self._due.pop(job, None)
        if tasks := [self._running[job] for job in old if job in self._running]:
            self._finishing = old
            for task in (await asyncio.wait(tasks, timeout=_LONGEST_SEND))[1]:
                task.cancel()
            await asyncio.wait(tasks)
        self._jobs, self._finishing = [*self._jobs, *new], ()
        self._follow(self._held)

    async def _claim(self, claims: ThreadPoolExecutor) -> frozenset[str]:
        names = sorted(
            {job.lease or job.name for job in (*self._jobs, *self._finishing) if job.lease is not None}
        )
        try:
            held = await asyncio.get_running_loop().run_in_executor(claims, self._leases.claim, names)
        except Exception as error:  # Otherwise every job would end, in a process that still looks healthy.
            self._claim_failures.add(error)
            return frozenset()
        self._claim_failures.clear()
        return held

    def _follow(self, held: frozenset[str]) -> None:
        self._held = held
        for job in self._jobs:
            if job.lease is None or (job.lease or job.name) in held:
                self._activate(job)
            else:
                self._deactivate(job)
        # APScheduler goes by the wall clock, and would wait out the whole of a jump backwards.
        for job, due in list(self._due.items()):
            if time.monotonic() > due + _CLAIM_EVERY / 4:
                self._plan(job, 0)

    def _activate(self, job: Job) -> None:
        if job not in self._active:
            self._active[job] = Failures(job.name)
            self._plan(job, 0)

    def _deactivate(self, job: Job) -> None:
        self._due.pop(job, None)
        if self._active.pop(job, None) and (task := self._running.get(job)):
            task.cancel()

    def _plan(self, job: Job, wait: float) -> None:
        self._due[job] = time.monotonic() + wait
        trigger = DateTrigger(datetime.now(UTC) + timedelta(seconds=wait), UTC)
        self._timer.add_job(self._start, trigger, [job], id=job.name, replace_existing=True)

    async def _start(self, job: Job) -> None:
        """A run gets a task of its own, since APScheduler has no way to cancel one job."""
        if job in self._due and job not in self._running:
            del self._due[job]
            self._running[job] = task = asyncio.create_task(self._run(job, self._active[job]))
            task.add_done_callback(partial(self._finish, job, time.monotonic()))

    async def _run(self, job: Job, failures: Failures) -> None:
        try:
            await job.run()
            failures.clear()
        except Exception as error:
            failures.add(error)

    def _finish(self, job: Job, began: float, task: asyncio.Task[None]) -> None:
        del self._running[job]
        if failures := self._active.get(job):
            took = time.monotonic() - began
            wait = job.pause(took) if job.pause else max(job.interval - took, job.interval / 10)
            if failures.count:
                first = min(job.interval, 0.5)
                wait = max(wait, backoff(failures.count, first=first, longest=_LONGEST_BACKOFF))
            self._plan(job, 0 if task.cancelled() else wait)  # A cancelled job has its lease back.

    async def _run_group(self, group: JobGroup) -> None:
        async with group.open() as jobs:
            try:
                for job in jobs:
                    self._activate(job)
                await asyncio.Event().wait()
            finally:
                for job in jobs:
                    self._deactivate(job)
                if tasks := [self._running[job] for job in jobs if job in self._running]:
                    await asyncio.wait(tasks)

    async def _stop(self) -> None:
        self._timer.pause()
        self._due.clear()
        for job in self._jobs:
            if job in self._groups:
                self._deactivate(job)
            else:
                self._active.pop(job, None)
        for timeout in (_GRACE, 3 * _GRACE):
            if self._running:
                await asyncio.wait(self._running.values(), timeout=timeout)
            for task in self._running.values():
                task.cancel()
        self._timer.shutdown()
