from driftnose_service.core.roles import EVERY_ROLE, allow
from driftnose_service.features.predictions import logic
from driftnose_service.features.predictions.schemas import PredictionsOut, PredictOut
from driftnose_service.features.traces.answering import PredictIn, answer
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    Cursor,
    DeviceFilter,
    Limit,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import ALSO_BINARY, api_router

router = api_router("predictions", PROJECT)


@router.post("/predict", openapi_extra=ALSO_BINARY)
@allow(*EVERY_ROLE)
async def post_predict(service: ServiceIn, project: ProjectIn, body: PredictIn) -> PredictOut:
    """Classify feature vectors or traces with the device's served model. Stores nothing."""
    return {"predictions": await answer(service, project, body)}


@router.get("/predictions")
def list_predictions(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceFilter = None,
    limit: Limit = 100,
    after: Cursor = None,
) -> PredictionsOut:
    """One row for every reading, in the order received."""
    with service.read(project) as scope:
        return logic.history(scope, device, limit, after)
