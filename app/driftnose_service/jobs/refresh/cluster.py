"""Refreshes on several machines, over Celery. The broker holds nothing that matters.

Each API replica offers the next due devices. A task that is lost is offered again, and one that is
doubled finds nothing to do.
"""

import time
from contextlib import suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from celery.exceptions import OperationalError

from driftnose_service.core.lifecycle import Due, due_devices
from driftnose_service.core.service import Service
from driftnose_service.jobs.refresh.worker import become_worker
from driftnose_service.jobs.repeating import Repeating

QUEUE, TASK = "driftnose", "driftnose.refresh"
POLL_SECONDS = 0.1
OFFER_SECONDS = 5.0  # a task that has not started by then expires, and is offered again
OFFERED = 4  # of each kind at a time; a short queue lets an awaited refresh get ahead


def celery_app(broker: str) -> Celery:
    app = Celery("driftnose", broker=_verifying(broker), set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"max_retries": 0, "socket_connect_timeout": 5},
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app


def _verifying(broker: str) -> str:
    """Kombu checks no certificate unless the URL says so."""
    address = urlsplit(broker)
    if address.scheme != "rediss":
        return broker
    options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(address.query))
    if "none" not in options["ssl_cert_reqs"].lower():
        options.setdefault("ssl_check_hostname", "true")
    return address._replace(query=urlencode(options)).geturl()


class Dispatcher(Repeating):
    def __init__(self, service: Service, broker: str) -> None:
        super().__init__("offering refreshes", self._offer, POLL_SECONDS)
        self._service, self._app = service, celery_app(broker)
        self._offered: dict[Due, float] = {}

    def _offer(self) -> None:
        now = time.monotonic()
        self._offered = {due: at for due, at in self._offered.items() if now - at < OFFER_SECONDS}
        if fresh := [
            due for due in due_devices(self._service, OFFERED) if due not in self._offered
        ]:
            for due in fresh[: self._room()]:
                self._app.send_task(TASK, (due.project, due.device), expires=OFFER_SECONDS)
                self._offered[due] = now

    def _room(self) -> int:
        """Only a worker removes an expired task, so the queue would grow while none runs."""
        with self._app.pool.acquire(block=True) as connection:
            try:
                queue = self._app.amqp.queues[QUEUE](connection.default_channel)
                return max(0, 2 * OFFERED - queue.queue_declare().message_count)
            except connection.connection_errors:
                connection.collect()
                raise


def broker_answers(broker: str) -> bool:
    with suppress(OperationalError), celery_app(broker).connection() as connection:
        return bool(connection.ensure_connection(max_retries=0))
    return False


def work(service: Service, broker: str) -> None:
    """Run one refresh at a time, until a signal ends the process."""
    from driftnose_service.jobs.refresh.run import refresh_devices

    def refresh(project: str, device: str) -> None:
        refresh_devices(service, project, [device])

    become_worker(service)
    app = celery_app(broker)
    app.task(name=TASK)(refresh)
    app.worker_main(["--quiet", "worker", "--pool=solo", "--without-gossip", "--without-heartbeat"])
