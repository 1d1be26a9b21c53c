"""Batch concurrent requests so that they share one piece of work, such as a commit."""

import asyncio
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

MOST_JOBS = 100  # in one batch
SMALL = 100  # rows; a larger request gains nothing from sharing, and would hold the others up
THREADS = 8
LONGEST_PAUSE = 0.025  # seconds

Key = TypeVar("Key", bound=Hashable)
Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass
class _Queue(Generic[Job, Result]):
    waiting: list[tuple[Job, asyncio.Future[Result | Exception]]] = field(default_factory=list)
    expected: int = 1  # the number of jobs that ends a pause
    full: asyncio.Event = field(default_factory=asyncio.Event)

    def add(self, job: Job) -> asyncio.Future[Result | Exception]:
        self.waiting.append((job, done := asyncio.get_running_loop().create_future()))
        if len(self.waiting) >= self.expected:
            self.full.set()
        return done

    async def pause(self, expected: int, seconds: float) -> None:
        self.expected = min(expected, MOST_JOBS)
        self.full.clear()
        if seconds and len(self.waiting) < self.expected:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self.full.wait()


class Batcher(Generic[Key, Job, Result]):
    """Runs `work` in a thread, for one batch of a key at a time.

    A batch starts after each of its jobs was handed in, so it sees all that was committed before.

    After a batch it pauses for `patience` times as long as that took, or until as many jobs wait
    as were under way when it ended. So a lone caller is never delayed, callers that send again at
    once fall into step, and a stream from many callers leaves the database free most of the time.
    """

    def __init__(
        self, work: Callable[[Key, list[Job]], Sequence[Result | Exception]], patience: float = 0
    ) -> None:
        self._work, self._patience, self._threads = work, patience, ThreadPoolExecutor(THREADS)
        self._queues: dict[Key, _Queue[Job, Result]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def submit(self, key: Key, job: Job, rows: int) -> Result:
        if rows > SMALL:
            [result] = await self._run(key, [job])
        else:
            if key not in self._queues:
                self._queues[key] = _Queue()
                self._tasks.add(task := asyncio.create_task(self._drain(key)))
                task.add_done_callback(self._tasks.discard)
            result = await self._queues[key].add(job)
        if isinstance(result, Exception):
            raise result
        return result

    async def _drain(self, key: Key) -> None:
        queue = self._queues[key]
        try:
            while batch := queue.waiting[:MOST_JOBS]:
                del queue.waiting[:MOST_JOBS]
                started = time.perf_counter()
                results = await self._run(key, [job for job, _ in batch])
                for (_, done), result in zip(batch, results, strict=True):
                    if not done.cancelled():
                        done.set_result(result)
                seconds = min(self._patience * (time.perf_counter() - started), LONGEST_PAUSE)
                await queue.pause(len(batch) + len(queue.waiting), seconds)
        finally:
            del self._queues[key]

    async def _run(self, key: Key, jobs: list[Job]) -> Sequence[Result | Exception]:
        try:
            return await asyncio.wrap_future(self._threads.submit(self._work, key, jobs))
        except Exception as error:
            return [error] * len(jobs)
