from datetime import datetime
from typing import Annotated

from fastapi import Query

from driftnose_service.core.roles import allow
from driftnose_service.features.queue import claims
from driftnose_service.features.queue.requests import open_requests
from driftnose_service.features.queue.schemas import ClaimIn, ClaimsOut, Kind, RequestsOut
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    CallerIn,
    DeviceFilter,
    IdIn,
    Limit,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import api_router

router = api_router("queue", PROJECT)


@router.get("/label-requests")
def list_requests(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceFilter = None,
    kind: Annotated[Kind | None, Query(description="Both kinds if left out.")] = None,
    limit: Limit = 100,
    all: Annotated[bool, Query(description="Add candidates beyond quota and worth.")] = False,
) -> RequestsOut:
    """The unclaimed readings that are worth an expert's time, best first. Changes nothing."""
    with service.read(project) as scope:
        return RequestsOut(requests=open_requests(scope, device, kind, limit, all))


@router.post("/claims")
@allow("expert")
def claim_requests(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: ClaimIn | None = None
) -> ClaimsOut:
    """Lease the named readings, or the next best requests. 409 if someone else holds one."""
    with service.write(project, caller) as scope:
        return claims.claim(scope, body or ClaimIn())


@router.get("/claims")
def list_claims(service: ServiceIn, project: ProjectIn, device: DeviceFilter = None) -> ClaimsOut:
    """The leases that are running."""
    with service.read(project) as scope:
        return claims.show_all(scope, device)


@router.delete("/claims/{reading_id}", status_code=204)
@allow("expert")
def release_claim(
    service: ServiceIn,
    project: ProjectIn,
    reading_id: IdIn,
    claimed_at: Annotated[datetime | None, Query(description="Only the lease made then.")] = None,
) -> None:
    """Give a request back before its lease ends."""
    with service.write(project) as scope:
        claims.release(scope, reading_id, claimed_at)
