"""Score whatever is waiting in one call. No request waits for a timer."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from nextmove.data.received import Received
from nextmove.serving.served import Answer, Outcome, Served

ROWS_A_BATCH, BYTES_A_BATCH = 256, 1 << 20
QUIET_TURNS = 4  # of the event loop, for requests that have arrived but are not yet parsed


class _Job(NamedTuple):
    served: Served
    request: Received
    size: int
    answer: asyncio.Future[Answer]


class Batcher:
    """`in_thread` is for slow work. For quick work, handing the GIL to and fro costs more than it saves."""

    def __init__(self, in_thread: bool, on_outcome: Callable[[Served, Outcome], None]) -> None:
        self._in_thread, self._on_outcome = in_thread, on_outcome
        self._waiting: list[_Job] = []
        self._task: asyncio.Task[None] | None = None

    def submit(self, served: Served, request: Received, size: int) -> asyncio.Future[Answer]:
        loop = asyncio.get_running_loop()
        self._waiting.append(job := _Job(served, request, size, loop.create_future()))
        if self._task is None or self._task.done():
            self._task = loop.create_task(self._drain())
        return job.answer

    async def _drain(self) -> None:
        while self._waiting:
            quiet = 0
            while quiet < QUIET_TURNS and (count := len(self._waiting)) < ROWS_A_BATCH:
                await asyncio.sleep(0)
                quiet = quiet + 1 if len(self._waiting) == count else 0
            jobs = self._next_batch()
            for job, answer in zip(jobs, await self._answers(jobs), strict=True):
                if job.answer.done():
                    continue
                if isinstance(answer, Exception):
                    job.answer.set_exception(answer)
                else:
                    job.answer.set_result(answer)
            await asyncio.sleep(0)

    def _next_batch(self) -> list[_Job]:
        """A request is answered by the model that was live when it came."""
        count = rows = size = 0
        for job in self._waiting:
            rows, size = rows + len(job.request.items), size + job.size
            if count and (
                job.served is not self._waiting[0].served or rows > ROWS_A_BATCH or size > BYTES_A_BATCH
            ):
                break
            count += 1
        jobs, self._waiting = self._waiting[:count], self._waiting[count:]
        return jobs

    async def _answers(self, jobs: list[_Job]) -> list[Answer | Exception]:
        served, requests = jobs[0].served, [job.request for job in jobs]
        try:
            if self._in_thread:
                outcome = await asyncio.to_thread(served.answer, requests)
            else:
                outcome = served.answer(requests)
            self._on_outcome(served, outcome)
        except Exception as error:
            return [error] if len(jobs) == 1 else [(await self._answers([job]))[0] for job in jobs]
        return outcome.answers
