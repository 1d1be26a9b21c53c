"""The process that learns, and the thread of the server that keeps it alive."""

import logging
import multiprocessing
import signal
import threading
from contextlib import suppress
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Semaphore

from driftnose_service.config import Config
from driftnose_service.service import Service

POLL_SECONDS = 0.25
RESTART_SECONDS = 1.0

logger = logging.getLogger(__name__)


def work_off(service: Service) -> bool:
    """Refresh the longest overdue device, if there is one."""
    # Imported here so that the process that answers requests never loads scikit-learn.
    from driftnose_service.refresh.run import due_devices, refresh_device

    for project, device in due_devices(service, limit=1):
        refresh_device(service, project, device)
        return True
    return False


def _work(config: Config, alarm: Semaphore) -> None:
    from threadpoolctl import threadpool_limits

    import driftnose.learner  # noqa: F401  (loads the libraries whose threads are limited below)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this
    threadpool_limits(1)  # leaves the other cores to requests, and is faster at these sizes
    service, server = Service(config), multiprocessing.parent_process()
    while server and server.is_alive():
        while alarm.acquire(block=False):
            pass
        if not work_off(service):
            alarm.acquire(timeout=POLL_SECONDS)


class LocalWorker:
    """Runs refreshes in a child process, and starts another if that one dies."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._context = multiprocessing.get_context("spawn")
        # Unlike an Event, a semaphore has no inner lock that a killed process could keep.
        self._alarm = self._context.Semaphore(0)
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._keep_alive, name="worker-keeper", daemon=True)

    def start(self) -> None:
        self._keeper.start()

    def wake(self) -> None:
        with suppress(ValueError):  # the count is at its maximum
            self._alarm.release()

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join()

    def _spawn(self) -> BaseProcess:
        process = self._context.Process(target=_work, args=(self._config, self._alarm), daemon=True)
        process.start()
        return process

    def _keep_alive(self) -> None:
        process = self._spawn()
        while not self._stopping.wait(RESTART_SECONDS):
            if not process.is_alive():
                logger.error("the worker ended with code %s; starting another", process.exitcode)
                process = self._spawn()
        process.terminate()  # a refresh that is cut short is run again
        process.join()
