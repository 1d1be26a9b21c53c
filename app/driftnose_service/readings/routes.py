from driftnose_service.readings import logic
from driftnose_service.readings.ingest import store_readings
from driftnose_service.readings.schemas import ReadingOut, ReadingsIn, StoredOut
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import PROJECT, IdIn, ProjectIn, ServiceIn

router = api_router("readings", PROJECT)


@router.post("/readings")
def post_readings(service: ServiceIn, project: ProjectIn, body: ReadingsIn) -> StoredOut:
    """Store feature vectors, all or none, and answer each from the served model.

    A known `key` with the same values returns the first reply again; with other values it is 409.
    """
    with service.writing(project) as scope:
        return StoredOut(readings=store_readings(scope, body))


@router.get("/readings/{id}")
def get_reading(service: ServiceIn, project: ProjectIn, id: IdIn) -> ReadingOut:
    """A reading as it was posted, with its answers and its label history."""
    with service.reading(project) as scope:
        return logic.show(scope, id)
