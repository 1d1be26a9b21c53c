from driftnose_service.core.roles import POSTERS, allow
from driftnose_service.features.readings import commits, logic
from driftnose_service.features.readings.schemas import ReadingOut, ReadingsIn, StoredOut
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    CallerIn,
    IdIn,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import ALSO_BINARY, api_router

router = api_router("readings", PROJECT)


@router.post("/readings", openapi_extra=ALSO_BINARY)
@allow(*POSTERS)
async def post_readings(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: ReadingsIn
) -> StoredOut:
    """Store feature vectors, all or none, and answer each from the served model.

    A known `key` with the same values returns the first reply again; with other values it is 409.
    """
    return {"readings": await commits.post(service, project, body, caller)}


@router.post("/readings/check", status_code=204, openapi_extra=ALSO_BINARY)
@allow(*POSTERS)
def check_readings(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: ReadingsIn
) -> None:
    """Refuse what posting these readings would refuse. Stores nothing."""
    commits.dry_run(service, project, body, caller)


@router.get("/readings/{id}")
def get_reading(service: ServiceIn, project: ProjectIn, id: IdIn) -> ReadingOut:
    """A reading as it was posted, with its answers and its label history."""
    with service.read(project) as scope:
        return logic.show(scope, id)
