from driftnose_service.core.roles import EVERY_ROLE, POSTERS, allow
from driftnose_service.features.traces import logic
from driftnose_service.features.traces.schemas import (
    FeaturesIn,
    FeaturesOut,
    RecordingIn,
    StoredTracesOut,
    TraceOut,
    TracesIn,
)
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    CallerIn,
    IdIn,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import api_router

router = api_router("readings")


@router.post(PROJECT + "/traces")
@allow(*POSTERS)
def post_traces(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: TracesIn
) -> StoredTracesOut:
    """Store raw traces, and treat their features as readings."""
    return StoredTracesOut(readings=logic.store_traces(service, project, body, caller))


@router.post(PROJECT + "/recordings")
@allow(*POSTERS)
def post_recording(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: RecordingIn
) -> StoredTracesOut:
    """Cut a long recording into its exposures, and store each as a trace."""
    return StoredTracesOut(readings=logic.store_recording(service, project, body, caller))


@router.get(PROJECT + "/readings/{id}/trace")
def get_trace(service: ServiceIn, project: ProjectIn, id: IdIn) -> TraceOut:
    """A reading's raw trace, as it was posted."""
    with service.read(project) as scope:
        return logic.show(scope, id)


@router.post("/v1/features")
@allow(*EVERY_ROLE, any_project=True)
def compute_features(body: FeaturesIn) -> FeaturesOut:
    """The features of one trace. Stores nothing."""
    return logic.features_of(body)
