from driftnose_service.access.roles import allow
from driftnose_service.refresh.on_demand import RefreshIn, RefreshOut, refresh_now
from driftnose_service.web.parameters import PROJECT, ProjectIn, ServiceIn
from driftnose_service.web.routing import api_router

router = api_router("models", PROJECT)


@router.post("/refresh")
@allow("device", "expert")
async def refresh(
    service: ServiceIn, project: ProjectIn, body: RefreshIn | None = None
) -> RefreshOut:
    """Return once all that was stored has been learned from, gated, and the queue planned.

    Refreshes also happen by themselves; this call only saves the wait.
    """
    return await refresh_now(service, project, (body or RefreshIn()).device)
