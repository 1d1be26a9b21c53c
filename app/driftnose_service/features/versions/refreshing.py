"""Ask for a refresh now, and wait for the worker to finish it."""

import asyncio
import time

from anyio.to_thread import run_sync
from pydantic import BaseModel, Field
from sqlalchemy import bindparam, select

from driftnose_service.core import lifecycle
from driftnose_service.core.errors import NotFound, Unavailable
from driftnose_service.core.fields import DEFAULT_DEVICE, Body, DeviceName, examples
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Service
from driftnose_service.features.predictions.serving import inherited_version
from driftnose_service.storage.documents import VerdictName
from driftnose_service.storage.tables import DeviceTable, ProjectTable

# Polls take time from the worker, so they are dense only around the expected end.
SHORTEST_PAUSE, LONGEST_PAUSE = 0.002, 1.0  # seconds
WAITED_SHARE, REMAINING_SHARE = 0.02, 0.3

_PROGRESS = (
    select(DeviceTable.learned_revision, DeviceTable.outcome, DeviceTable.served_version)
    .add_columns(DeviceTable.failed_revision, DeviceTable.error)
    .join(ProjectTable)
    .where(ProjectTable.name == bindparam("project"), DeviceTable.name == bindparam("device"))
)


class RefreshIn(Body):
    model_config = examples({"device": "default"})

    device: DeviceName = DEFAULT_DEVICE


class RefreshOut(BaseModel):
    model_version: int | None = Field(description="The version that is served now.")
    verdict: VerdictName = Field(
        description="What became of the latest candidate. `pinned`: it passed, but a pin holds."
    )
    reasons: list[str]


async def refresh_now(service: Service, project: str, device: str) -> RefreshOut:
    revision, expected = await run_sync(_request, service, project, device)
    started = time.monotonic()
    while not (outcome := await run_sync(_outcome, service, project, device, revision)):
        waited = time.monotonic() - started
        if waited > service.config.refresh_timeout_seconds:
            raise Unavailable(f"the refresh is not done after {waited:.0f} s; it goes on meanwhile")
        pause = max(SHORTEST_PAUSE, WAITED_SHARE * waited, REMAINING_SHARE * (expected - waited))
        await asyncio.sleep(min(pause, LONGEST_PAUSE))
    return outcome


def _request(service: Service, project: str, name: str) -> tuple[int, float]:
    """Make the device due at once, if it is behind.

    Returns the revision to wait for, and the seconds that this will take if it must be a fit.
    """
    with service.write(project) as scope:
        device = get_device(scope, name)
        lifecycle.refresh_requested(scope, device)
    service.wake_worker()
    must_fit = not lifecycle.only_readings_came(device)
    return device.revision, (device.refresh_seconds or 0) if must_fit else 0


def _outcome(service: Service, project: str, name: str, revision: int) -> RefreshOut | None:
    if not (device := service.database.glance(_PROGRESS, project=project, device=name)):
        raise NotFound(f"{name!r} was deleted during its refresh", ("device",))
    if device.outcome and device.learned_revision >= revision:
        version = device.served_version or _inherited(service, project)
        return RefreshOut(model_version=version, **vars(device.outcome))
    if device.failed_revision >= revision:
        raise Unavailable(f"the refresh failed, and the served model stays: {device.error}")
    return None


def _inherited(service: Service, project: str) -> int | None:
    with service.read(project) as scope:
        return inherited_version(scope)
