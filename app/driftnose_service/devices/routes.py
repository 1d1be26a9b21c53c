from driftnose_service.devices import logic
from driftnose_service.devices.logic import DeviceOut, DevicesOut
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import PROJECT, DeviceIn, ProjectIn, ServiceIn

router = api_router("devices", PROJECT)


@router.get("/devices")
def list_devices(service: ServiceIn, project: ProjectIn) -> DevicesOut:
    """Every device that has posted a reading."""
    with service.reading(project) as scope:
        return logic.show_all(scope)


@router.get("/devices/{device}")
def get_device(service: ServiceIn, project: ProjectIn, device: DeviceIn) -> DeviceOut:
    """A device's health, its served version, and the error of its last refresh if that failed."""
    with service.reading(project) as scope:
        return logic.show(scope, device)
