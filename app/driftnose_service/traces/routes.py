from driftnose_service.traces import logic
from driftnose_service.traces.schemas import (
    FeaturesOut,
    StoredTracesOut,
    Trace,
    TraceOut,
    TracesIn,
)
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import PROJECT, IdIn, ProjectIn, ServiceIn

router = api_router("readings")


@router.post(PROJECT + "/traces")
def post_traces(service: ServiceIn, project: ProjectIn, body: TracesIn) -> StoredTracesOut:
    """Store raw traces, and treat their features as readings."""
    return StoredTracesOut(readings=logic.store_traces(service, project, body))


@router.get(PROJECT + "/readings/{id}/trace")
def get_trace(service: ServiceIn, project: ProjectIn, id: IdIn) -> TraceOut:
    """A reading's raw trace, as it was posted."""
    with service.reading(project) as scope:
        return logic.show(scope, id)


@router.post("/v1/features")
def compute_features(body: Trace) -> FeaturesOut:
    """The eight features a sensor of one trace. Stores nothing."""
    return logic.features_of(body)
