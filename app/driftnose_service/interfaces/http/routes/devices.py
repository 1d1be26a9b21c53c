from driftnose_service.core.roles import allow
from driftnose_service.features.devices import calibration, logic
from driftnose_service.features.devices.schemas import (
    CalibrationOut,
    DeviceOut,
    DevicesOut,
    EventsOut,
    Replacement,
)
from driftnose_service.features.devices.sensors import report_change
from driftnose_service.features.projects import deletion
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    CallerIn,
    Cursor,
    DeviceIn,
    Limit,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import api_router

router = api_router("devices", PROJECT)


@router.get("/devices")
def list_devices(service: ServiceIn, project: ProjectIn) -> DevicesOut:
    """Every device that has posted a reading."""
    with service.read(project) as scope:
        return logic.show_all(scope)


@router.get("/devices/{device}")
def get_device(service: ServiceIn, project: ProjectIn, device: DeviceIn) -> DeviceOut:
    """A device's health, its served version, and the error of its last refresh if that failed."""
    with service.read(project) as scope:
        return logic.show(scope, device)


@router.get("/devices/{device}/calibration")
def get_calibration(service: ServiceIn, project: ProjectIn, device: DeviceIn) -> CalibrationOut:
    """How well the device's own labels can be told apart, and what to record next."""
    with service.read(project) as scope:
        return calibration.show(scope, device)


@router.get("/devices/{device}/events")
def list_events(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceIn,
    limit: Limit = 100,
    before: Cursor = None,
) -> EventsOut:
    """Changes of health, drifts, faults, and what people did to the device, newest first."""
    with service.read(project) as scope:
        return logic.events(scope, device, limit, before)


@router.post("/devices/{device}/replacements", status_code=204)
@allow("expert")
def report_replacement(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, device: DeviceIn, body: Replacement
) -> None:
    """Say that a sensor was replaced, or that the whole device was moved or rebuilt."""
    with service.write(project, caller) as scope:
        report_change(scope, device, body)


@router.delete("/devices/{device}", status_code=204)
def delete_device(service: ServiceIn, project: ProjectIn, device: DeviceIn) -> None:
    """Delete a device with its readings, labels and models, for good."""
    with service.write(project) as scope:
        deletion.delete_device(scope, device)
