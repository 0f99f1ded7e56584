"""Lets small pushes that arrive together share one commit, which is most of what each would cost."""

import asyncio
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from turnmeter.sources.push.entries import RecordText
from turnmeter.sources.push.intake import BATCH_RECORDS, Intake, IntakeResult
from turnmeter.sources.uploads import place_among


@dataclass(eq=False)
class _Push:
    entries: Sequence[RecordText]
    result: IntakeResult | None = None


class Merger:
    """No push waits for others to come. Those that come during a commit go into the next one together."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._booking = intake, asyncio.Semaphore(1)
        self._waiting: list[_Push] = []

    async def book(self, entries: Sequence[RecordText]) -> IntakeResult:
        """Returns once they are stored. If a shared commit fails, the other pushes in it try again."""
        self._waiting.append(own := _Push(entries))
        try:
            async with place_among(self._booking):
                while own.result is None:
                    await self._book_next()
                return own.result
        finally:
            self._waiting.remove(own)

    async def _book_next(self) -> None:
        pushes = [push for push in self._waiting if push.result is None]
        fitting = bisect_right(list(accumulate(len(push.entries) for push in pushes)), BATCH_RECORDS)
        pushes = pushes[: max(fitting, 1)]
        results = await asyncio.to_thread(self._intake.book_together, [push.entries for push in pushes])
        for push, result in zip(pushes, results, strict=True):
            push.result = result
