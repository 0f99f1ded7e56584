"""Runs all periodic work, each job only while this replica holds its lease.

A job is one task that runs and then pauses by the steady clock. So it never overlaps itself, it can be
cancelled when its lease is lost, and a wall clock that jumps changes nothing.
"""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from turnmeter.jobs import Failures, Job, JobGroup
from turnmeter.ledger.leases import Leases
from turnmeter.outbound import backoff

_CLAIM_EVERY = 2
_GRACE = 2  # Seconds for a job to finish on the way out, so that a message in flight is not sent twice.
_LONGEST_BACKOFF = 5
_LONGEST_SEND = 40


class _Running(NamedTuple):
    task: asyncio.Task[None]
    last_run: asyncio.Event  # Once it is set, the job does not run again.


class Scheduler:
    def __init__(self, jobs: Sequence[Job | JobGroup], leases: Leases) -> None:
        groups = [group for group in jobs if isinstance(group, JobGroup)]
        self._groups = [Job(group.name, 1, partial(_run_group, group)) for group in groups]
        self._jobs = [*self._groups, *(job for job in jobs if isinstance(job, Job))]
        self._leases, self._held = leases, frozenset[str]()
        self._running: dict[Job, _Running] = {}

    async def run(self) -> None:
        """Runs until it is cancelled."""
        # Leases are renewed in a thread of their own. To wait behind other work would lose them.
        claims, failures = ThreadPoolExecutor(1, "leases"), Failures("Claiming leases")
        try:
            while True:
                # A job that was replaced keeps its lease until it has ended.
                jobs = (*self._jobs, *self._running)
                names = {job.lease or job.name for job in jobs if job.lease is not None}
                try:
                    self._held = await asyncio.wrap_future(claims.submit(self._leases.claim, sorted(names)))
                    failures.clear()
                except Exception as error:  # Otherwise all jobs would end, in a process that looks healthy.
                    self._held = frozenset()
                    failures.add(error)
                self._follow_leases()
                await asyncio.sleep(_CLAIM_EVERY)
        finally:
            claims.shutdown(wait=False)
            await asyncio.gather(self._end(self._groups, grace=0), self._end(self._jobs, grace=_GRACE))

    async def replace(self, old: Sequence[Job], new: Sequence[Job]) -> None:
        """The old jobs finish first, so that a message in flight is not sent twice."""
        self._jobs = [job for job in self._jobs if job not in old]
        await self._end(old, grace=_LONGEST_SEND)
        self._jobs += new
        self._follow_leases()

    def _follow_leases(self) -> None:
        self._running = {job: each for job, each in self._running.items() if not each.task.done()}
        for job in self._jobs:
            allowed = job.lease is None or (job.lease or job.name) in self._held
            if allowed and job not in self._running:
                last_run = asyncio.Event()
                self._running[job] = _Running(asyncio.create_task(_repeat(job, last_run)), last_run)
            elif not allowed and job in self._running and not self._running[job].task.cancelling():
                self._running[job].task.cancel()

    async def _end(self, jobs: Sequence[Job], grace: float) -> None:
        if running := [self._running[job] for job in jobs if job in self._running]:
            for each in running:
                each.last_run.set()
            tasks = [each.task for each in running]
            for task in (await asyncio.wait(tasks, timeout=grace))[1]:
                task.cancel()
            await asyncio.wait(tasks, timeout=3 * _GRACE)


async def _repeat(job: Job, last_run: asyncio.Event) -> None:
    failures = Failures(job.name)
    while not last_run.is_set():
        began = time.monotonic()
        try:
            await job.run()
            failures.clear()
        except Exception as error:
            failures.add(error)
        took = time.monotonic() - began
        pause = job.pause(took) if job.pause else max(job.interval - took, job.interval / 10)
        if failures.count:
            first = min(job.interval, 0.5)
            pause = max(pause, backoff(failures.count, first=first, longest=_LONGEST_BACKOFF))
        with suppress(TimeoutError):
            async with asyncio.timeout(pause):
                await last_run.wait()


async def _run_group(group: JobGroup) -> None:
    async with group.open() as jobs, asyncio.TaskGroup() as tasks:
        for job in jobs:
            tasks.create_task(_repeat(job, asyncio.Event()))
