from driftnose_service.core.roles import POSTERS, allow
from driftnose_service.features.versions.refreshing import RefreshIn, RefreshOut, refresh_now
from driftnose_service.interfaces.http.parameters import PROJECT, ProjectIn, ServiceIn
from driftnose_service.interfaces.http.routing import api_router

router = api_router("models", PROJECT)


@router.post("/refresh")
@allow(*POSTERS)
async def refresh(
    service: ServiceIn, project: ProjectIn, body: RefreshIn | None = None
) -> RefreshOut:
    """Return once all that was stored has been learned from, gated, and the queue planned.

    Refreshes also happen by themselves; this call only saves the wait.
    """
    return await refresh_now(service, project, (body or RefreshIn()).device)
