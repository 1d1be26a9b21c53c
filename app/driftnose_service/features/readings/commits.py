"""Commit the readings of concurrent requests in one transaction."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from driftnose_service.core.errors import Refusal
from driftnose_service.core.roles import Caller
from driftnose_service.core.service import Service
from driftnose_service.features.predictions.serving import preload
from driftnose_service.features.readings.ingest import batch_of, store_readings, store_together
from driftnose_service.features.readings.schemas import ReadingIn, ReadingsIn, Stored

PATIENCE = 5  # so that many devices' posts leave the write lock to the worker most of the time


@dataclass(frozen=True)
class Pending:
    body: ReadingsIn
    caller: Caller


async def post(service: Service, project: str, body: ReadingsIn, caller: Caller) -> list[Stored]:
    """Returns once the readings are on disk."""
    batcher = service.batched(commit, PATIENCE)
    return await batcher.submit(project, Pending(body, caller), len(body.readings))


def commit(service: Service, project: str, posts: list[Pending]) -> list[list[Stored] | Exception]:
    """Store all posts together. If one is refused, roll back and retry each half separately."""
    try:
        return [*_store_all(service, project, posts)]
    except Refusal as refusal:
        if not (half := len(posts) // 2):
            return [refusal]
    return commit(service, project, posts[:half]) + commit(service, project, posts[half:])


def dry_run(service: Service, project: str, body: ReadingsIn, caller: Caller) -> None:
    """Raise what posting would raise, and store nothing."""
    with service.write(project, caller) as scope, scope.session.begin_nested() as savepoint:
        store_readings(scope, body)
        savepoint.rollback()


def _store_all(service: Service, project: str, posts: list[Pending]) -> list[list[Stored]]:
    merged: dict[tuple[str, Caller], list[ReadingIn]] = defaultdict(list)
    for one in posts:
        merged[one.body.device, one.caller] += one.body.readings
    if len(merged) > 1:  # many devices' models are not all cached, and loading needs no lock
        with service.read(project) as scope:
            preload(scope, [device for device, _ in merged])
    with service.write(project) as scope:
        batches = [batch_of(scope, *whose, readings) for whose, readings in merged.items()]
        stored = dict(zip(merged, map(iter, store_together(scope, batches)), strict=True))
    return [list(islice(stored[p.body.device, p.caller], len(p.body.readings))) for p in posts]
