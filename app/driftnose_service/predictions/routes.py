from driftnose_service.predictions import logic
from driftnose_service.predictions.schemas import PredictIn, PredictionsOut, PredictOut
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import (
    PROJECT,
    Cursor,
    DeviceFilter,
    Limit,
    ProjectIn,
    ServiceIn,
)

router = api_router("predictions", PROJECT)


@router.post("/predict")
def predict(service: ServiceIn, project: ProjectIn, body: PredictIn) -> PredictOut:
    """Classify feature vectors with the device's served model. Stores nothing."""
    with service.reading(project) as scope:
        return logic.predict(scope, body)


@router.get("/predictions")
def list_predictions(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceFilter = None,
    limit: Limit = 100,
    after: Cursor = None,
) -> PredictionsOut:
    """One row for every reading, in the order received."""
    with service.reading(project) as scope:
        return logic.history(scope, device, limit, after)
