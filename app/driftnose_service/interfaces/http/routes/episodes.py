from driftnose_service.core.roles import allow
from driftnose_service.features.episodes import alarms, logic
from driftnose_service.features.episodes.schemas import AlarmsIn, AlarmsOut, EpisodesOut
from driftnose_service.interfaces.http.parameters import (
    PROJECT,
    CallerIn,
    Cursor,
    DeviceFilter,
    Limit,
    ProjectIn,
    ServiceIn,
)
from driftnose_service.interfaces.http.routing import api_router

router = api_router("episodes")


@router.get(PROJECT + "/episodes")
def list_episodes(
    service: ServiceIn,
    project: ProjectIn,
    device: DeviceFilter = None,
    limit: Limit = 100,
    after: Cursor = None,
) -> EpisodesOut:
    """The stretches in which a device smelled something other than `background_class`."""
    with service.read(project) as scope:
        return logic.show_all(scope, device, limit, after)


@router.post("/v1/alarms")
@allow("gateway", any_project=True)
def exchange_alarms(service: ServiceIn, caller: CallerIn, body: AlarmsIn) -> AlarmsOut:
    """For the MQTT bridge: confirm the alarms that it has published, and lease the next."""
    alarms.confirm(service, "mqtt", body.sent, caller.project)
    return AlarmsOut(alarms=alarms.take(service, "mqtt", caller.project))
