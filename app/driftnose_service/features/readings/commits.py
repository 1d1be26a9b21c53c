"""Commit the readings of concurrent requests in one transaction."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice

from driftnose_service.core.errors import Refusal
from driftnose_service.core.roles import Caller
from driftnose_service.core.service import Service
from driftnose_service.features.readings.ingest import store_readings
from driftnose_service.features.readings.schemas import ReadingIn, ReadingsIn, Stored


@dataclass(frozen=True)
class Pending:
    body: ReadingsIn
    caller: Caller


async def post(service: Service, project: str, body: ReadingsIn, caller: Caller) -> list[Stored]:
    """Returns once the readings are on disk."""
    return await service.batched(commit).submit(project, Pending(body, caller), len(body.readings))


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
    stored = {}
    with service.write(project) as scope:
        for (device, caller), readings in merged.items():
            body = ReadingsIn.model_construct(device=device, readings=readings)
            stored[device, caller] = iter(store_readings(replace(scope, caller=caller), body))
    return [list(islice(stored[p.body.device, p.caller], len(p.body.readings))) for p in posts]
