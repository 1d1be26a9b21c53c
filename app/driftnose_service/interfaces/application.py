"""Put the features together into one ASGI application."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from typing import Any

from anyio import Semaphore
from fastapi import Request, Response
from fastapi.openapi.utils import get_openapi
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from driftnose_service.core.service import Service
from driftnose_service.interfaces.console import routes as console
from driftnose_service.interfaces.console.rendering import error_page
from driftnose_service.interfaces.http.guard import Guard
from driftnose_service.interfaces.http.metrics import RecordRequests, registry_of
from driftnose_service.interfaces.http.replies import REFUSED, as_refusal, refusal_reply, wants_page
from driftnose_service.interfaces.http.routes import (
    access,
    classes,
    devices,
    episodes,
    exclusions,
    exports,
    imports,
    labels,
    operations,
    predictions,
    projects,
    queue,
    readings,
    refresh,
    traces,
    versions,
)
from driftnose_service.interfaces.http.routing import LARGE_AT_ONCE, Route
from driftnose_service.jobs.refresh.worker import Background

# Routes are tried in turn, so the busiest come first.
ROUTERS = (
    *(predictions.router, readings.router, traces.router),
    *(projects.router, devices.router, queue.router, labels.router, classes.router),
    *(exclusions.router, refresh.router, versions.router, imports.router, exports.router),
    *(episodes.router, access.router, operations.router, operations.probes, console.pages),
)
ROUTES = [route for router in ROUTERS for route in router.routes]
DESCRIPTION = (
    "Online drift correction for electronic noses. A request is stored whole or not at all, and a "
    "2xx reply means that it is on disk. Where tokens are in use, send one as "
    "`Authorization: Bearer <token>`."
)

logger = logging.getLogger(__name__)


def create_app(service: Service, background: Sequence[Background] = ()) -> Starlette:
    """The database must be migrated, and something must run the refreshes."""

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        for work in background:
            work.start()
        logger.info("started")
        yield
        for work in background:
            work.stop()
        service.database.close()
        logger.info("stopped")

    @cache
    def spec() -> dict[str, Any]:
        found = get_openapi(
            title="driftnose", version=version("driftnose"), description=DESCRIPTION, routes=ROUTES
        )
        # This gives /docs its Authorize button. The guard checks tokens, so no route declares one.
        found["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return found | {"security": [{"token": []}, {}]}

    metrics = registry_of(service)
    app = Starlette(
        routes=[
            *ROUTES,
            Route("/openapi.json", spec, methods=["GET"]),
            Mount("/static/swagger", StaticFiles(packages=[("fastapi_offline", "static")])),
            Mount(
                "/static",
                StaticFiles(packages=[("driftnose_service.interfaces.console", "static")]),
            ),
        ],
        middleware=[
            Middleware(RecordRequests, registry=metrics, log=service.config.access_log),
            Middleware(Guard, keyring=service.keyring),
        ],
        exception_handlers=dict.fromkeys(REFUSED, _refuse),
        lifespan=lifespan,
    )
    app.state.service, app.state.metrics, app.state.demo = service, metrics, None
    app.state.large_bodies = Semaphore(LARGE_AT_ONCE)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    refusal = as_refusal(error)
    return error_page(request, refusal) if wants_page(request) else refusal_reply(refusal)
