from typing import Annotated

from fastapi import Query

from driftnose_service.core import limits
from driftnose_service.core.roles import allow
from driftnose_service.features.exclusions import logic
from driftnose_service.features.exclusions.schemas import ExclusionIn, ExclusionsOut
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

router = api_router("labels", PROJECT)
After = Annotated[int | None, Query(ge=0, le=limits.LARGEST_ID, description="The last id seen.")]


@router.post("/exclusions")
@allow("expert")
def exclude_readings(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: ExclusionIn
) -> ExclusionsOut:
    """Keep a bad run out of learning and out of the queue. Its readings stay stored."""
    with service.write(project, caller) as scope:
        return logic.exclude(scope, body)


@router.get("/exclusions")
def list_exclusions(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceFilter = None,
    limit: Limit = 100,
    after: After = None,
) -> ExclusionsOut:
    """Every exclusion, lifted ones too, oldest first."""
    with service.read(project) as scope:
        return logic.show_all(scope, device, limit, after)


@router.delete("/exclusions/{id}")
@allow("expert")
def lift_exclusion(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, id: IdIn
) -> ExclusionsOut:
    """Learn from these readings again."""
    with service.write(project, caller) as scope:
        return logic.lift(scope, id)
