import asyncio
import threading

from driftnose_service.core import batching
from driftnose_service.core.batching import Batcher


def test_a_pause_ends_when_every_caller_is_back(monkeypatch):
    monkeypatch.setattr(batching, "LONGEST_PAUSE", 3600)
    batches, begun, released = [], threading.Event(), threading.Event()

    def work(_, jobs):
        batches.append("".join(sorted(jobs)))
        begun.set()
        released.wait(30)
        return jobs

    async def call(batcher, name, times):
        for _ in range(times):
            assert await batcher.submit("project", name, 1) == name

    async def scene():
        batcher = Batcher(work, patience=1e12)
        early = asyncio.create_task(call(batcher, "a", 3))
        await asyncio.to_thread(begun.wait, 30)
        late = asyncio.create_task(call(batcher, "b", 2))
        await asyncio.sleep(0)
        released.set()
        await asyncio.wait_for(asyncio.gather(early, late), 30)
        await asyncio.wait_for(call(Batcher(work, patience=1e12), "c", 2), 30)

    asyncio.run(scene())
    assert batches == ["a", "ab", "ab", "c", "c"]
