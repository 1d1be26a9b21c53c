from driftnose_service.refresh.on_demand import RefreshIn, RefreshOut, refresh_now
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import PROJECT, ProjectIn, ServiceIn
from driftnose_service.web.replies import ErrorOut

router = api_router("models", PROJECT)


@router.post("/refresh", responses={503: {"model": ErrorOut, "description": "It failed."}})
async def refresh(
    service: ServiceIn, project: ProjectIn, body: RefreshIn | None = None
) -> RefreshOut:
    """Return once all that was stored has been learned from, gated, and the queue planned.

    Refreshes also happen by themselves; this call only saves the wait.
    """
    return await refresh_now(service, project, (body or RefreshIn()).device)
