"""Ask for a refresh now, and wait for the worker to finish it."""

import asyncio
import time

from anyio.to_thread import run_sync
from pydantic import BaseModel, Field
from sqlalchemy import bindparam, select

from driftnose_service.core import lifecycle
from driftnose_service.core.errors import Unavailable
from driftnose_service.core.fields import DEFAULT_DEVICE, Body, DeviceName, examples
from driftnose_service.core.lookups import get_device
from driftnose_service.core.service import Service
from driftnose_service.features.predictions.serving import served_version
from driftnose_service.storage.documents import VerdictName
from driftnose_service.storage.tables import DeviceTable, ProjectTable

FIRST_POLL_SECONDS = 0.002
POLL_SHARE = 0.03  # the pause between polls, as a share of the time waited so far

_UNDER_WAY = (
    select(DeviceTable.id)
    .join(ProjectTable)
    .where(ProjectTable.name == bindparam("project"), DeviceTable.name == bindparam("device"))
    .where(DeviceTable.learned_revision < bindparam("revision"))
    .where(DeviceTable.failed_revision < bindparam("revision"))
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
    revision = await run_sync(_request, service, project, device)
    started = time.monotonic()
    while not (outcome := await run_sync(_outcome, service, project, device, revision)):
        waited = time.monotonic() - started
        if waited > service.config.refresh_timeout_seconds:
            raise Unavailable(f"the refresh is not done after {waited:.0f} s; it goes on meanwhile")
        await asyncio.sleep(min(1, max(FIRST_POLL_SECONDS, POLL_SHARE * waited)))
    return outcome


def _request(service: Service, project: str, name: str) -> int:
    """Make the device due at once, if it is behind. Returns the revision to wait for."""
    with service.write(project) as scope:
        device = get_device(scope, name)
        lifecycle.refresh_requested(scope, device)
    service.wake_worker()
    return device.revision


def _outcome(service: Service, project: str, name: str, revision: int) -> RefreshOut | None:
    if service.database.glance(_UNDER_WAY, project=project, device=name, revision=revision):
        return None
    with service.read(project) as scope:
        device = get_device(scope, name)
        if device.outcome and device.learned_revision >= revision:
            return RefreshOut(model_version=served_version(scope, device), **vars(device.outcome))
        if device.failed_revision >= revision:
            raise Unavailable(f"the refresh failed, and the served model stays: {device.error}")
        return None
