from driftnose_service.features.versions import logic
from driftnose_service.features.versions.schemas import VersionChoice, VersionOut, VersionsOut
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    CallerIn,
    Cursor,
    DeviceFilter,
    DeviceIn,
    IdIn,
    Limit,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import api_router

router = api_router("models", PROJECT)


@router.get("/versions")
def list_versions(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceFilter = None,
    limit: Limit = 100,
    before: Cursor = None,
) -> VersionsOut:
    """Model versions, newest first, those that the gate refused too."""
    with service.read(project) as scope:
        return logic.show_all(scope, device, limit, before)


@router.get("/versions/{model_version}")
def get_version(service: ServiceIn, project: ProjectIn, model_version: IdIn) -> VersionOut:
    """Why a version was made, what it learned from, and the gate's verdict."""
    with service.read(project) as scope:
        return logic.show(scope, model_version)


@router.post("/devices/{device}/rollback")
def roll_back(
    service: ServiceIn,
    caller: CallerIn,
    project: ProjectIn,
    device: DeviceIn,
    body: VersionChoice | None = None,
) -> VersionOut:
    """Serve another version, by default the previous one, and go on learning from its state.

    The readings and labels that came after it are set aside by an exclusion, which can be lifted.
    """
    with service.write(project, caller) as scope:
        return logic.roll_back(scope, device, body.model_version if body else None)


@router.put("/devices/{device}/pin")
def pin_version(
    service: ServiceIn,
    caller: CallerIn,
    project: ProjectIn,
    device: DeviceIn,
    body: VersionChoice | None = None,
) -> VersionOut:
    """Keep serving one version, by default the served one. Learning and requests go on."""
    with service.write(project, caller) as scope:
        return logic.pin(scope, device, body.model_version if body else None)


@router.delete("/devices/{device}/pin", status_code=204)
def unpin_version(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, device: DeviceIn
) -> None:
    """Let new versions be served again."""
    with service.write(project, caller) as scope:
        logic.unpin(scope, device)
