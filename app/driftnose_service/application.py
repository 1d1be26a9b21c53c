"""Put the features together into one ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer

from driftnose_service.classes.routes import router as classes
from driftnose_service.devices.routes import router as devices
from driftnose_service.exclusions.routes import router as exclusions
from driftnose_service.labels.routes import router as labels
from driftnose_service.predictions.routes import router as predictions
from driftnose_service.projects.routes import router as projects
from driftnose_service.queue.routes import router as queue
from driftnose_service.readings.routes import router as readings
from driftnose_service.refresh.routes import router as refresh
from driftnose_service.refresh.worker import LocalWorker
from driftnose_service.service import Service
from driftnose_service.traces.routes import router as traces
from driftnose_service.versions.routes import router as versions
from driftnose_service.web.guard import Guard
from driftnose_service.web.replies import handle_errors

ROUTERS = (
    *(predictions, readings, traces, projects, devices),
    *(queue, labels, classes, exclusions, refresh, versions),
)
DESCRIPTION = (
    "Online drift correction for electronic noses. A request is stored whole or not at all, and a "
    "2xx reply means that it is on disk."
)


def create_app(service: Service, worker: LocalWorker | None = None) -> FastAPI:
    """The database must be migrated. Without a worker, something else must run the refreshes."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if worker:
            service.wake_worker = worker.wake
            worker.start()
        yield
        if worker:
            worker.stop()
        service.database.close()

    app = FastAPI(
        title="driftnose",
        version=version("driftnose"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
    )
    app.state.service = service
    app.add_middleware(Guard, config=service.config)
    handle_errors(app)
    # The guard checks the token; this only gives /docs its "Authorize" button.
    documented = [Depends(HTTPBearer(auto_error=False))] if service.config.token else []
    for router in ROUTERS:
        app.include_router(router, dependencies=documented)

    @app.get("/healthz", tags=["operations"])
    async def healthz() -> dict[str, str]:
        """200 while the process answers requests."""
        return {"status": "ok"}

    return app
