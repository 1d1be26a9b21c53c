"""Run the application and its background jobs."""

import signal
import socket
import sys
from contextlib import suppress
from functools import partial

import uvicorn
from starlette.applications import Starlette
from threadpoolctl import threadpool_limits

from driftnose_service.core import logs
from driftnose_service.core.heap import tune_heap
from driftnose_service.core.service import Service
from driftnose_service.interfaces.application import create_app
from driftnose_service.jobs import retention, webhook
from driftnose_service.jobs.refresh.worker import Background, LocalWorker
from driftnose_service.jobs.repeating import Repeating

IDLE_SECONDS = 75  # longer than clients' keep-alive, so no connection is closed during its reuse
OPEN_FILES = 65_536
SHUTDOWN_SECONDS = 20  # for the requests that are under way


def app_for(service: Service, *extra: Background) -> Starlette:
    config = service.config
    refresher: Background
    if config.broker:
        from driftnose_service.jobs.refresh.cluster import Dispatcher

        refresher = Dispatcher(service, config.broker.get_secret_value())
    else:
        refresher = LocalWorker(config)
    service.wake_worker = refresher.wake

    sweep = partial(retention.apply_retention, service)
    background = [refresher, Repeating("retention", sweep, retention.POLL_SECONDS)]
    for name, url, send, seconds in (
        ("the webhook", config.webhook_url, webhook.deliver, webhook.POLL_SECONDS),
        ("alarms", config.episode_webhook_url, webhook.deliver_alarms, webhook.ALARM_POLL_SECONDS),
    ):
        if url and config.webhook_secret:
            secrets = url.get_secret_value(), config.webhook_secret.get_secret_value()
            background.append(Repeating(name, partial(send, service, *secrets), seconds))
    return create_app(service, [*extra, *background])


def run(app: Starlette, listener: socket.socket) -> None:
    """Until SIGINT or SIGTERM."""
    logs.configure()
    _allow_many_connections()
    threadpool_limits(1)  # idle BLAS threads spin, and requests are too small to parallelise
    tune_heap()
    options = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    for stop in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises it again once it has shut down
        signal.signal(stop, lambda *_: sys.exit(0))
    uvicorn.Server(options).run([listener])


def _allow_many_connections() -> None:
    """Raise the limit on open files, because sleeping devices leave their connections open."""
    with suppress(ImportError, ValueError):  # Windows has no such limit, and macOS may refuse
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
